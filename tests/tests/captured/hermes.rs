use rusqlite::Connection;
use tokledger::Dimension;

use crate::home::{DAY, Home, T0};

const START: i64 = T0 / 1000;
const NEXT_DAY: i64 = (T0 + DAY) / 1000;
const SUMS: &str = "model, api_call_count, input_tokens, output_tokens, cache_read_tokens DEFAULT 0, cache_write_tokens DEFAULT 0";

/// A session `s` on the model `m`, whose own counters have this input.
fn state(home: &Home, path: &str, calls: u64, input: u64) -> Connection {
    let sql = format!(
        "CREATE TABLE sessions (id, started_at, ended_at, {SUMS});
         CREATE TABLE session_model_usage (session_id, task, first_seen, last_seen, {SUMS});
         INSERT INTO sessions VALUES ('s', {START}, {START} + 60, 'm', {calls}, {input}, 0, 0, 0)"
    );
    home.database(path, &sql)
}

fn add_row(state: &Connection, task: &str, last_seen: i64, calls: i64, input: i64) {
    let sql = "INSERT INTO session_model_usage VALUES ('s', ?, ?, ?, 'm', ?, ?, 0, 0, 0)";
    state.execute(sql, (task, START, last_seen, calls, input)).unwrap();
}

fn logged(second: u32, input: u64) -> String {
    format!(
        "2026-06-01 10:00:{second:02},000 INFO [s] agent.conversation_loop: API call #1: model=m provider=p in={input} out=0"
    )
}

#[test]
fn a_row_over_two_days_stays_one_span() {
    let home = Home::new();
    add_row(&state(&home, ".hermes/state.db", 3, 1000), "", NEXT_DAY, 3, 1000);
    for _ in 0..2 {
        let report = home.daily();
        assert!(report.rows.is_empty());
        let spans: Vec<_> =
            report.spans.iter().map(|span| (span.figures.calls, span.figures.known_tokens)).collect();
        assert_eq!((spans, report.totals.known_tokens), (vec![(3, 1000)], 1000));
        home.database(".hermes/state.db", "UPDATE sessions SET ended_at = ended_at + 1");
    }
}

#[test]
fn an_auxiliary_task_adds_to_the_main_loop_and_the_session_does_not() {
    let home = Home::new();
    let state = state(&home, ".hermes/profiles/work/state.db", 1, 100);
    add_row(&state, "", START, 1, 100);
    add_row(&state, "title_generation", START, 1, 20);
    assert_eq!(home.counts(), [2, 120, 0]);
}

#[test]
fn growth_between_scans_leaves_the_first_sum_on_its_own_day() {
    let home = Home::new();
    let state = state(&home, ".hermes/state.db", 1, 100);
    add_row(&state, "", START, 1, 100);
    assert_eq!(home.counts(), [1, 100, 0]);
    let sql = "UPDATE session_model_usage SET input_tokens = 150, api_call_count = 2, last_seen = ?";
    state.execute(sql, [NEXT_DAY]).unwrap();
    let report = home.daily();
    assert_eq!((report.rows[0].figures.known_tokens, report.spans[0].figures.known_tokens), (100, 50));
}

#[test]
fn totals_that_only_the_session_has_count_without_a_model() {
    let home = Home::new();
    add_row(&state(&home, ".hermes/state.db", 1, 130), "", START, 1, 100);
    home.append(".hermes/logs/agent.log", &[logged(1, 100), logged(2, 30)]);
    assert_eq!(home.counts(), [2, 130, 0]);
    assert!(home.output_by(Dimension::Model).contains(&"?=0".to_owned()));
}

#[test]
fn a_database_from_before_model_rows_counts_once_after_its_migration() {
    let home = Home::new();
    let state = state(&home, ".augure-desktop/state.db", 2, 100);
    state.execute_batch("ALTER TABLE session_model_usage RENAME TO later").unwrap();
    let totals = home.totals();
    assert_eq!(
        (totals.agents, totals.models, totals.unverified_tokens),
        (vec!["augure-desktop".into()], vec!["m".into()], 100)
    );
    state.execute_batch("ALTER TABLE later RENAME TO session_model_usage").unwrap();
    add_row(&state, "", START, 2, 100);
    assert_eq!(home.counts(), [2, 100, 0]);
}

#[test]
fn a_review_counts_once_whichever_file_comes_first_and_when_the_log_rotates() {
    let home = Home::new();
    home.append(".hermes/logs/agent.log", &[logged(1, 100), logged(2, 7)]);
    assert_eq!(home.counts(), [2, 107, 0]);
    add_row(&state(&home, ".hermes/state.db", 1, 100), "", START, 1, 100);
    assert_eq!(home.counts(), [2, 107, 0]);
    std::fs::rename(home.path(".hermes/logs/agent.log"), home.path(".hermes/logs/agent.log.1")).unwrap();
    home.write(".hermes/logs/agent.log", "");
    assert_eq!(home.counts(), [2, 107, 0]);
}
