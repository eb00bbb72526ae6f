use serde_json::{Value, json};
use tokledger::Dimension;

use crate::home::{Home, T0, with};

const LOG: &str = ".dsh/sessions/app/s1/session.jsonl";

fn header(further: Value) -> Value {
    with(json!({"type": "session", "id": "s1", "createdAt": T0, "cwd": "/app"}), further)
}

fn event(seq: i64, kind: &str, data: Value) -> Value {
    json!({"type": kind, "seq": seq, "time": T0 + seq, "data": with(json!({"turn": 1, "step": 1}), data)})
}

fn usage(output: u64) -> Value {
    json!({"type": "usage", "usage": {"inputTokens": 0, "outputTokens": output}})
}

#[test]
fn a_final_count_replaces_its_sample_and_a_retry_adds_to_it() {
    let events = [
        (event(1, "assistant/chunk", json!({"chunk": usage(80)})), [1, 0, 80]),
        (event(2, "assistant/message", usage(100)), [1, 0, 100]),
        (event(3, "llm/retry-started", json!({})), [1, 0, 100]),
        (event(4, "assistant/message", usage(40)), [2, 0, 140]),
    ];
    let (growing, whole) = (Home::new(), Home::new());
    [&growing, &whole].iter().for_each(|home| home.append(LOG, &[header(json!({}))]));
    for (event, counts) in events {
        [&growing, &whole].iter().for_each(|home| home.append(LOG, &[&event]));
        assert_eq!(growing.counts(), counts);
    }
    assert_eq!(whole.counts(), [2, 0, 140]);
}

#[test]
fn a_failed_attempt_counts_by_its_last_sample_under_the_requested_model() {
    let home = Home::new();
    let stream =
        json!({"stream": [{"chunk": usage(80)}, {"chunk": usage(100)}, {"chunk": {"type": "finish"}}]});
    let request = event(1, "request/context", json!({"provider": "p", "model": "m"}));
    home.append(LOG, &[header(json!({})), request, event(2, "assistant/attempt", stream)]);
    assert_eq!(home.output_by(Dimension::Outcome), ["failed=100"]);
    assert_eq!(home.output_by(Dimension::Model), ["m=100"]);
}

#[test]
fn a_migrated_session_is_not_counted_again() {
    let home = Home::new();
    home.append(LOG, &[header(json!({})), event(9, "assistant/message", usage(100))]);
    assert_eq!(home.counts(), [1, 0, 100]);
    let migrated = [header(json!({"version": 4})), event(2, "assistant/message", usage(100))];
    home.append(".dsh/sessions/app/s1/session.v4.jsonl", &migrated);
    assert_eq!(home.counts(), [1, 0, 100]);
}

#[test]
fn a_fork_counts_only_what_follows_its_own_seed() {
    let reply =
        |seq, step: u64, output| event(seq, "assistant/message", with(usage(output), json!({"step": step})));
    let mark = |seq| event(seq, "session/end-seed", json!({"inherited": true}));
    for seed in
        [json!({"isSeeded": true, "createdAt": T0 + 4}), json!({"seedLength": 4, "createdAt": T0 + 4})]
    {
        let home = Home::new();
        home.append(
            LOG,
            &[header(seed), reply(1, 1, 100), mark(2), reply(3, 2, 20), mark(4), reply(5, 3, 3)],
        );
        assert_eq!(home.counts(), [1, 0, 3]);
    }
}
