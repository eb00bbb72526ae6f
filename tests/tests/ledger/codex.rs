//! What Codex does that the captured cases do not show.

use serde_json::{Value, json};
use tokledger::{Dimension, Grouping, Query};
use tokledger_tests::{User, codex_count, codex_meta, codex_turn};

use crate::{NOON, cost, counts};

const LATER: &str = "2026-03-02T12:00:00Z";

fn count(at: &str, last: u64, total: u64) -> String {
    codex_count(at, (last, 0), (total, 0), Value::Null)
}

fn record(response: &str, input: u64) -> String {
    let usage = json!({"input_tokens": input, "cached_input_tokens": 0, "output_tokens": 0});
    format!(
        "{}\n",
        json!({"timestamp": NOON, "type": "token_usage_record", "payload": {"response_id": response, "usage": usage}})
    )
}

fn user_with(rollouts: &[String]) -> User {
    let user = User::default();
    for (index, rollout) in rollouts.iter().enumerate() {
        user.write(&format!(".codex/sessions/rollout-{index}.jsonl"), rollout);
    }
    user
}

fn by_day(user: &User) -> Vec<(u128, u128)> {
    user.report(&Query::default()).rows.iter().map(|row| counts(&row.figures)).collect()
}

#[test]
fn replays_without_turn_ids_stay_with_the_original_at_any_depth() {
    let meta = |thread, parent: Option<&str>| codex_meta(LATER, thread, json!({"forked_from_id": parent}));
    let history = meta("a", None) + &count(LATER, 100, 100);
    let child = meta("b", Some("a")) + &history + &count(LATER, 20, 120);
    let grandchild = meta("c", Some("b")) + &child + &count(LATER, 3, 123);
    assert_eq!(
        by_day(&user_with(&[grandchild, child, meta("a", None) + &count(NOON, 100, 100)])),
        [(1, 100), (2, 23)]
    );
}

#[test]
fn equal_counts_in_other_threads_or_turns_are_other_calls() {
    let thread = |name, turn| {
        codex_meta(NOON, name, json!({}))
            + &codex_turn(NOON, turn, "gpt-5")
            + &count(NOON, 100, 100)
            + &count(NOON, 100, 200)
    };
    let user =
        user_with(&[thread("a", None), thread("b", None), thread("c", Some("t1")), thread("d", Some("t2"))]);
    assert_eq!(counts(&user.totals()), (8, 800));
}

#[test]
fn the_two_streams_join_in_either_order_and_in_a_replay_of_one() {
    let start = |thread, fields| codex_meta(NOON, thread, fields) + &codex_turn(NOON, Some("turn"), "gpt-5");
    let parent = [
        start("a", json!({})),
        record("r1", 100),
        count(NOON, 100, 100),
        count(NOON, 100, 200),
        record("r2", 100),
        record("r2", 100),
    ];
    let child =
        start("b", json!({"forked_from_id": "a"})) + &count(LATER, 100, 100) + &count(LATER, 100, 200);
    assert_eq!(by_day(&user_with(&[parent.concat(), child])), [(2, 200)]);
}

#[test]
fn a_total_inherited_without_a_replay_is_not_usage() {
    let fork = |thread, fields| codex_meta(NOON, thread, fields) + &codex_turn(NOON, Some(thread), "gpt-5");
    let old = fork("old", json!({"forked_from_id": "a"})) + &count(NOON, 20, 5020);
    let new = fork("new", json!({"forked_from_id": "a", "history_base": {}}))
        + &count(NOON, 900, 5000)
        + &record("r", 3)
        + &count(NOON, 3, 5003);
    assert_eq!(counts(&user_with(&[old, new]).totals()), (2, 23));
}

#[test]
fn the_tier_and_model_in_force_apply_to_each_call() {
    let at = "2026-12-01T12:00:00Z";
    let settings =
        json!({"type": "thread_settings_applied", "thread_settings": {"service_tier": "priority"}});
    let rollout = [
        codex_meta(at, "a", json!({})),
        count(at, 7, 7),
        codex_turn(at, None, "gpt-5"),
        count(at, 100_000, 100_007),
        format!("{}\n", json!({"timestamp": at, "type": "event_msg", "payload": settings})),
        count(at, 100_000, 200_007),
    ];
    let report =
        user_with(&[rollout.concat()]).report(&Query { by: vec![Dimension::Model], ..Query::default() });
    // $1.25 a million, and twice that for priority. A later setting does not name the first call's model.
    assert_eq!((cost(&report.totals), report.totals.unpriced_tokens), ("0.375".to_owned(), 7));
    assert_eq!(report.rows[1].keys[&Dimension::Model], None);
}

#[test]
fn subagents_can_fold_into_their_parent() {
    let spawned = |parent| json!({"source": {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}});
    let rollouts = [("a", json!({}), 100), ("b", spawned("a"), 20), ("c", spawned("b"), 3)];
    let user = user_with(
        &rollouts
            .map(|(thread, fields, input)| codex_meta(NOON, thread, fields) + &count(NOON, input, input)),
    );
    assert_eq!(user.report(&Query::new(Grouping::Session)).rows.len(), 3);
    let folded = user.report(&Query { fold_subagents: true, ..Query::new(Grouping::Session) });
    assert_eq!(
        (folded.rows[0].period.as_deref(), counts(&folded.rows[0].figures), folded.totals.sessions),
        (Some("a"), (3, 123), 1)
    );
}
