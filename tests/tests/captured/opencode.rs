use rusqlite::Connection;
use serde_json::{Value, json};
use tokledger::Dimension;

use crate::home::{Home, T0, with};

const DATABASE: &str = ".local/share/opencode/opencode.db";

fn store(home: &Home, path: &str) -> Connection {
    let sql = format!(
        "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0;
         CREATE TABLE session (id PRIMARY KEY, parent_id, directory, version, time_created);
         CREATE TABLE message (id PRIMARY KEY, session_id, time_updated, data);
         INSERT INTO session VALUES ('s', NULL, '/app', '1.19.5', {T0}), ('fork', NULL, '/app', '99.0.0', {T0} + 500)"
    );
    home.database(path, &sql)
}

fn reply(created: i64, input: i64, output: i64) -> Value {
    json!({"role": "assistant", "modelID": "m", "time": {"created": created, "completed": created + 1},
           "tokens": {"input": input, "output": output, "reasoning": 0}})
}

fn put(store: &Connection, id: &str, session: &str, updated: i64, data: Value) {
    let sql =
        "INSERT INTO message VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET time_updated = ?3, data = ?4";
    store.execute(sql, (id, session, updated, data.to_string())).unwrap();
}

#[test]
fn a_live_database_is_followed_through_updates_corrections_and_deletions() {
    let home = Home::new();
    let store = store(&home, DATABASE);
    for (updated, input, output, counts) in
        [(1, 0, 0, [0, 0, 0]), (2, 5, 100, [1, 5, 100]), (3, 5, 80, [1, 5, 80])]
    {
        put(&store, "a", "s", T0 + updated, reply(T0, input, output));
        assert_eq!(home.counts(), counts);
    }
    store.execute_batch("DELETE FROM message").unwrap();
    put(&store, "b", "s", T0 + 9, reply(T0 + 9, 1, 1));
    assert_eq!(home.counts(), [2, 6, 81]);
}

#[test]
fn a_locked_database_keeps_its_results_and_says_so() {
    let home = Home::new();
    let store = store(&home, DATABASE);
    store.pragma_update(None, "journal_mode", "DELETE").unwrap();
    put(&store, "a", "s", T0, reply(T0, 5, 100));
    assert_eq!(home.counts(), [1, 5, 100]);
    put(&store, "b", "s", T0, reply(T0 + 1, 1, 1));
    store.execute_batch("BEGIN EXCLUSIVE").unwrap();
    assert_eq!((home.codes(), home.daily().totals.output), (vec!["busy-source"], Some(100)));
    store.execute_batch("COMMIT").unwrap();
    assert_eq!(home.counts(), [2, 6, 101]);
}

#[test]
fn equal_originals_are_two_calls_and_their_copies_none() {
    let home = Home::new();
    let store = store(&home, DATABASE);
    for (id, session) in [("a", "s"), ("b", "s"), ("c", "fork"), ("d", "fork")] {
        put(&store, id, session, T0 + 600, reply(T0, 5, 100));
    }
    assert_eq!(home.output_by(Dimension::Session), ["s=200"]);
}

#[test]
fn all_three_stores_count_a_message_once() {
    let home = Home::new();
    let store = store(&home, DATABASE);
    home.write(".local/share/opencode/storage/message/s/a.json", reply(T0, 5, 100));
    put(&store, "a", "s", T0, reply(T0, 5, 100));
    store.execute_batch("CREATE TABLE session_message (id, session_id, type, time_updated, data)").unwrap();
    for (id, created, output) in [("a", T0, 100), ("b", T0 + 9, 7)] {
        let data = with(
            reply(created, 5, output),
            json!({"role": null, "modelID": null, "model": {"id": "m", "providerID": "p"}}),
        );
        let sql = "INSERT INTO session_message VALUES (?, 's', 'assistant', ?, ?)";
        store.execute(sql, (id, created, data.to_string())).unwrap();
    }
    assert_eq!(home.counts(), [2, 10, 107]);
    assert_eq!(home.output_by(Dimension::Project), ["/app=107"]);
}

#[test]
fn an_unknown_release_counts_as_unverified_and_a_bad_row_costs_only_itself() {
    let home = Home::new();
    let store = store(&home, DATABASE);
    put(&store, "a", "s", T0, reply(T0, 5, 100));
    put(&store, "b", "fork", T0, reply(T0 + 600, 1, 2));
    put(&store, "c", "s", T0, reply(T0 + 700, -1, 2));
    let totals = home.daily().totals;
    assert_eq!(
        (totals.known_tokens, totals.unverified_tokens, home.codes()),
        (108, 3, vec!["invalid-tokens"])
    );
}

#[test]
fn a_database_of_another_shape_is_no_clean_zero() {
    let home = Home::new();
    home.database(DATABASE, "CREATE TABLE message (id, body)");
    assert_eq!(home.codes(), ["unknown-format"]);
}

#[test]
fn kilo_counts_the_cost_of_a_subagent_once() {
    // The sum of `session.cost`, which holds each session's own calls.
    assert_eq!(Home::copy_of("fixtures/kilo/7.7.7-subagent-fork-compact").reported_cost(), "0.13658145");
}

#[test]
fn forks_of_opencode_are_read_in_their_own_folders() {
    let home = Home::new();
    put(&store(&home, ".local/share/mimocode/mimocode.db"), "a", "s", T0, reply(T0 / 1000, 1, 1));
    put(&store(&home, ".local/share/icodemate/icodemate.db"), "a", "s", T0, reply(T0 + 5, 1, 20));
    let line = json!({"type": "assistant", "sessionId": "c", "timestamp": "2026-06-01T10:00:00Z",
                      "message": {"id": "x", "usage": {"input_tokens": 1, "output_tokens": 300}}});
    home.append(".icodemate/cli/projects/app/c.jsonl", &[line]);
    assert_eq!(home.output_by(Dimension::Agent), ["icodemate=320", "mimocode=1"]);
}
