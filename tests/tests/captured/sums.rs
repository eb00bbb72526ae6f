//! The agents that log less than calls with times.

use std::fs::File;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};
use tokledger::Dimension;

use crate::home::{DAY, Home, T0, iso};

fn continue_session(id: &str, outputs: &[u64], own_output: u64) -> Value {
    let item =
        |output: &u64| json!({"message": {"usage": {"prompt_tokens": 10, "completion_tokens": output}}});
    json!({"sessionId": id, "history": outputs.iter().map(item).collect::<Vec<_>>(), "usage": {"completionTokens": own_output}})
}

#[test]
fn continue_keeps_equal_calls_and_those_that_leave_the_history() {
    let home = Home::new();
    home.write(".continue/sessions/a.json", continue_session("a", &[1, 1], 2));
    home.write(".continue/sessions/b.json", continue_session("b", &[1], 1));
    home.write(".continue/sessions/fork.json", continue_session("fork", &[1, 1], 0));
    assert_eq!(home.counts(), [3, 30, 3]);
    assert!(home.daily().rows.is_empty(), "without an index nothing dates the calls");
    home.write(".continue/sessions/a.json", continue_session("a", &[20], 22));
    assert_eq!(home.counts(), [4, 40, 23]);
}

/// Each turn is a prompt and a reply with this output.
fn write_continue_turns(home: &Home, file: &str, outputs: &[u64], own_output: u64, written_at: i64) {
    let mut session = continue_session("a", outputs, own_output);
    let replies = session["history"].as_array().unwrap().iter();
    session["history"] =
        replies.flat_map(|reply| [json!({"message": {"role": "user"}}), reply.clone()]).collect();
    home.write(
        ".continue/sessions/sessions.json",
        json!([{"sessionId": "a", "dateCreated": T0.to_string()}]),
    );
    let file = format!(".continue/sessions/{file}");
    home.write(&file, session);
    let time = UNIX_EPOCH + Duration::from_millis(written_at as u64);
    File::options().write(true).open(home.path(&file)).unwrap().set_modified(time).unwrap();
}

/// The output on the day of `T0`, and that in spans.
fn dated_and_spanning(home: &Home) -> [u128; 2] {
    let report = home.daily();
    assert!(report.rows.iter().all(|row| row.period.as_deref() == Some("2026-06-01")));
    [&report.rows, &report.spans].map(|rows| rows.iter().filter_map(|row| row.figures.output).sum())
}

#[test]
fn continue_dates_a_first_turn_whatever_the_time_of_its_file() {
    // The second has lost its first turn to a compaction.
    for (own_output, expected) in [(21, [1, 20]), (321, [0, 21])] {
        let home = Home::new();
        write_continue_turns(&home, "a.json", &[1, 20], own_output, T0 + 30 * DAY);
        assert_eq!(dated_and_spanning(&home), expected);
    }
}

#[test]
fn a_later_copy_of_a_continue_session_widens_no_span() {
    for order in [[T0 + 1000, T0 + DAY], [T0 + DAY, T0 + 1000]] {
        let home = Home::new();
        for (file, written_at) in ["a.json", "copy.json"].into_iter().zip(order) {
            write_continue_turns(&home, file, &[1, 20], 21, written_at);
            assert_eq!(home.counts(), [2, 20, 21]);
        }
        assert_eq!(dated_and_spanning(&home), [21, 0]);
    }
}

#[test]
fn vibe_counts_sums_that_a_compaction_carried_over_once() {
    let home = Home::new();
    for (folder, id, parent, output) in [
        ("session_1_aaaaaaaa", "aaaaaaaa-1", None, 100),
        ("session_2_bbbbbbbb", "bbbbbbbb-1", Some("aaaaaaaa-1"), 120),
        ("session_3_cccccccc", "cccccccc-1", Some("bbbbbbbb-1"), 3),
        ("session_1_aaaaaaaa/agents/explore_4_dddddddd", "dddddddd-1", Some("aaaaaaaa-1"), 4000),
    ] {
        let meta = json!({"session_id": id, "parent_session_id": parent, "start_time": iso(T0), "end_time": iso(T0 + 9),
            "config": {"active_model": "alias", "models": [{"alias": "alias", "name": "m"}]},
            "stats": {"session_prompt_tokens": 2 * output, "session_completion_tokens": output}});
        home.write(&format!(".vibe/logs/session/{folder}/meta.json"), meta);
    }
    assert_eq!(
        home.output_by(Dimension::Session),
        ["aaaaaaaa-1=100", "bbbbbbbb-1=20", "cccccccc-1=3", "dddddddd-1=4000"]
    );
    let totals = home.totals();
    assert_eq!((totals.calls, totals.cache_read, totals.models), (0, None, vec!["m".to_owned()]));
}

#[test]
fn crush_gives_the_cost_of_its_root_sessions_and_no_tokens() {
    let home = Home::copy_of("tests/data/crush-0.46.1-tools");
    home.write(
        ".local/share/crush/projects.json",
        json!({"projects": [{"data_dir": home.path("app/.crush")}]}),
    );
    // 0.14064255 + 0.0838143; the subagent's 0.04850745 is inside the first.
    assert_eq!(
        (home.reported_cost().as_str(), home.totals().total_input, home.totals().output),
        ("0.22445685", None, None)
    );
    home.database("app/.crush/crush.db", "UPDATE sessions SET cost = cost + 1 WHERE id LIKE '506da1f8%'");
    assert_eq!(home.reported_cost(), "1.22445685");
}

#[test]
fn aider_is_never_shown_as_exact() {
    for (case, tokens) in [("streamed", 4810 + 10), ("unstreamed", 24_825 + 904)] {
        let totals = Home::copy_of(&format!("tests/data/aider-0.86.2-{case}")).totals();
        assert_eq!(
            (totals.calls, totals.known_tokens, totals.inexact_tokens, totals.cache_read),
            (2, tokens, tokens, None)
        );
    }
}
