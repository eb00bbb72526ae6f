use serde_json::{Value, json};

use crate::home::{Home, T0, iso};

const CAPTURE: &str = "fixtures/copilot/1.0.102-subagent-compact-fork-killed";
const EVENTS: &str = ".copilot/session-state/s/events.jsonl";

fn event(kind: &str, at: i64, data: Value) -> Value {
    json!({"type": kind, "id": format!("e{at}"), "timestamp": iso(at), "data": data})
}

fn shutdown(at: i64, calls: u64) -> Value {
    let metrics = json!({"requests": {"count": calls}, "usage": {"inputTokens": 100 * calls, "outputTokens": 10 * calls}});
    event("session.shutdown", at, json!({"modelMetrics": {"m": metrics}}))
}

#[test]
fn any_store_that_is_left_gives_every_call_once() {
    let parent = ".copilot/session-state/e37ea125-8ced-4d79-ae23-caf71fcde28f";
    for removed in [".copilot/session-store.db", ".copilot/session-state", parent] {
        let home = Home::copy_of(CAPTURE);
        home.remove(removed);
        assert_eq!(home.counts(), [10, 8247 + 114_771 + 14_642, 5515], "{removed}");
    }
}

#[test]
fn sums_of_older_releases_go_on_over_resumes_restarts_and_forks() {
    let home = Home::new();
    let compaction = json!({"compactionTokensUsed": {"input": 7, "output": 1}});
    let history = [
        shutdown(T0 + 1, 2),
        shutdown(T0 + 2, 3),
        event("session.compaction_complete", T0 + 3, compaction),
        shutdown(T0 + 4, 1),
    ];
    home.append(EVENTS, &[event("session.start", T0, json!({"sessionId": "s"}))]);
    home.append(EVENTS, &history);
    assert_eq!(home.counts(), [5, 407, 41]);
    let fork = ".copilot/session-state/f/events.jsonl";
    home.append(fork, &[event("session.start", T0 + 5, json!({"sessionId": "f"}))]);
    home.append(fork, &history);
    home.append(fork, &[shutdown(T0 + 6, 2)]);
    assert_eq!(home.counts(), [6, 507, 51]);
}

#[test]
fn spans_rows_and_sums_describe_the_same_calls() {
    let home = Home::new();
    home.append(EVENTS, &[event("session.start", T0, json!({"sessionId": "s"})), shutdown(T0 + 5000, 3)]);
    let span = |id: &str, operation: &str| {
        json!({"traceId": "t", "spanId": id, "startTime": [T0 / 1000 + 1, 0], "attributes": {
            "gen_ai.operation.name": operation, "gen_ai.conversation.id": "s", "gen_ai.response.model": "m",
            "gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 10}})
    };
    home.append(".copilot/otel/a.jsonl", &[span("1", "chat"), span("2", "chat"), span("3", "invoke_agent")]);
    let sql = "CREATE TABLE assistant_usage_events (id, session_id, model, input_tokens, output_tokens, created_at);
               INSERT INTO assistant_usage_events VALUES (1, 's', 'm', 100, 10, '2026-06-01 10:00:02')";
    home.database(".copilot/session-store.db", sql);
    assert_eq!((home.counts(), home.totals().span_tokens), ([3, 300, 30], 110));
}
