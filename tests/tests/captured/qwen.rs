use serde_json::{Value, json};
use tokledger::Dimension;

use crate::home::{Home, T0, iso};

const CHAT: &str = ".qwen/projects/app/chats/s.jsonl";

fn reply(uuid: &str, total: u64) -> Value {
    json!({"uuid": uuid, "sessionId": "s", "timestamp": iso(T0), "type": "assistant", "model": "m",
           "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "thoughtsTokenCount": 4, "totalTokenCount": total}})
}

fn exit(at: i64, requests: u64) -> Value {
    json!({"sessionId": "s", "timestamp": at,
           "models": {"m": {"requests": requests, "inputTokens": 100 * requests, "outputTokens": 10 * requests}}})
}

#[test]
fn without_events_the_replies_count_and_the_total_places_their_thoughts() {
    let home = Home::new();
    home.append(
        ".qwen/tmp/0a1b/chats/s.jsonl",
        &[reply("inside", 110), reply("equal", 110), reply("on top", 114)],
    );
    assert_eq!(home.counts(), [3, 300, 34]);
}

#[test]
fn a_side_call_counts_once_from_the_ledger_and_the_exit_sums() {
    let home = Home::new();
    let line = |id: &str| json!({"id": id, "sessionId": "s", "timestamp": iso(T0), "model": "m", "inputTokens": 100, "outputTokens": 10});
    home.append(".qwen/usage_record.jsonl", &[exit(T0 + 9, 2)]);
    assert_eq!(home.counts(), [2, 200, 20]);
    home.append(".qwen/usage/token-usage-2026-06.jsonl", &[line("1"), line("2")]);
    assert_eq!(home.counts(), [2, 200, 20]);
    home.append(CHAT, &[reply("a", 110)]);
    assert_eq!((home.counts(), home.totals().span_tokens), ([2, 200, 20], 0));
}

#[test]
fn exit_sums_are_not_added_up_when_the_chat_is_gone() {
    let home = Home::new();
    home.append(".qwen/usage_record.jsonl", &[exit(T0, 2), exit(T0 + 9, 3)]);
    assert_eq!(home.counts(), [3, 300, 30]);
}

#[test]
fn calls_are_told_apart_by_purpose() {
    // Subagent: 325 + 291. Main: 161 + 305 + 892 + 402 + 634. The rest of 5911 is housekeeping.
    let home = Home::copy_of("fixtures/qwen/0.24.4-subagent-fork-compact");
    assert_eq!(home.output_by(Dimension::Purpose), ["auxiliary=2901", "main=2394", "subagent=616"]);
}
