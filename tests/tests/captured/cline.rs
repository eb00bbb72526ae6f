use serde_json::{Value, json};
use tokledger::Dimension;

use crate::home::{Home, T0, iso, with};

const MESSAGES: &str = ".cline/data/sessions/s/s.messages.json";

fn task(editor: &str, extension: &str, file: &str) -> String {
    format!(".config/{editor}/User/globalStorage/{extension}/tasks/t/{file}")
}

fn item(say: &str, ts: i64, text: Value) -> Value {
    json!({"type": "say", "say": say, "ts": T0 + ts, "text": text.to_string()})
}

fn request(ts: i64, input: u64, output: u64) -> Value {
    item(
        "api_req_started",
        ts,
        json!({"tokensIn": input, "tokensOut": output, "cacheReads": 50, "cost": 0.5}),
    )
}

fn reply(ts: i64, further: Value) -> Value {
    with(json!({"id": format!("m{ts}"), "role": "assistant", "ts": T0 + ts}), further)
}

fn logged(ts: i64, input: u64) -> Value {
    json!({"level": 30, "time": iso(T0 + ts), "event": "task.tokens",
           "properties": {"ulid": "s", "tokensIn": input, "tokensOut": 10, "reasoningTokenCount": 4}})
}

#[test]
fn reasoning_is_added_once_whichever_file_comes_first() {
    let messages =
        json!({"messages": [reply(1, json!({"metrics": {"inputTokens": 100, "outputTokens": 10}}))]});
    let files = [(MESSAGES, messages, 10), (".cline/data/logs/cline.log", logged(1, 100), 14)];
    for [first, second] in [[0, 1], [1, 0]] {
        let home = Home::new();
        home.append(files[first].0, &[&files[first].1]);
        assert_eq!(home.counts(), [1, 100, files[first].2]);
        home.append(files[second].0, &[&files[second].1]);
        assert_eq!(home.counts(), [1, 100, 14]);
    }
}

#[test]
fn a_sum_on_the_last_reply_of_a_turn_covers_the_logged_calls() {
    let home = Home::new();
    let sum = json!({"metrics": {"inputTokens": 300, "outputTokens": 20}});
    home.write(MESSAGES, json!({"messages": [reply(1, json!({})), reply(2, sum)]}));
    assert_eq!(home.counts(), [0, 300, 20]);
    home.append(".cline/data/logs/cline.log", &[logged(1, 100), logged(2, 200)]);
    assert_eq!(home.counts(), [2, 300, 28]);
}

#[test]
fn the_manifest_counts_when_no_message_has_counts() {
    let home = Home::new();
    home.write(MESSAGES, json!({"messages": [reply(1, json!({}))]}));
    home.write(
        ".cline/data/sessions/s/s.json",
        json!({"metadata": {"usage": {"inputTokens": 300, "outputTokens": 20}}}),
    );
    assert_eq!(home.counts(), [0, 300, 20]);
}

#[test]
fn a_fork_whose_origin_is_gone_still_pairs_with_the_hub() {
    let home = Home::copy_of("fixtures/cline/3.0.76-subagent-fork-compact");
    home.remove(".cline/data/sessions/1798894878943_dlc5m");
    assert_eq!(home.counts(), [9, 9491 + 105_011 + 15_937, 5304]);
}

#[test]
fn restated_requests_count_once_whether_or_not_they_were_collected() {
    let path = task("Code", "saoudrizwan.claude-dev", "ui_messages.json");
    for was_collected in [true, false] {
        let home = Home::new();
        home.write(&path, json!([request(1, 100, 1), request(2, 200, 20)]));
        if was_collected {
            assert_eq!(home.counts(), [2, 400, 21]);
        }
        let deleted =
            item("deleted_api_reqs", 3, json!({"tokensIn": 200, "tokensOut": 20, "cacheReads": 50}));
        let subagents = item("subagent_usage", 4, json!({"tokensIn": 7, "tokensOut": 300}));
        home.write(&path, json!([request(1, 100, 1), deleted, subagents]));
        assert_eq!(home.counts()[1..], [407, 321]);
    }
}

#[test]
fn the_oldest_requests_are_finished_by_another_item() {
    let home = Home::new();
    let items = [
        item("api_req_started", 1, json!({"request": "text"})),
        item("api_req_finished", 2, json!({"tokensIn": 5, "tokensOut": 1})),
    ];
    home.write(".cline/data/tasks/t/ui_messages.json", json!(items));
    assert_eq!(home.counts(), [1, 5, 1]);
}

#[test]
fn in_roo_and_its_forks_input_includes_the_cache_unless_it_cannot() {
    let members = [
        ("roo-code", "Code", "rooveterinaryinc.roo-cline", 0),
        ("zoo-code", "VSCodium", "zoocodeorganization.zoo-code", 0),
        ("kilo-legacy", "Cursor", "kilocode.kilo-code", 0),
        ("ibm-bob", "IBM Bob", "ibm.bob-code", 101),
    ];
    for (agent, editor, extension, inexact_tokens) in members {
        let home = Home::new();
        let prompt =
            "<model>typed</model>\n# Current Mode\n<slug>code</slug>\n<name>Code</name>\n<model>m</model>\n";
        home.write(&task(editor, extension, "api_conversation_history.json"), json!([{"content": prompt}]));
        home.write(
            &task(editor, extension, "ui_messages.json"),
            json!([request(1, 100, 1), request(2, 3, 20)]),
        );
        let totals = home.totals();
        assert_eq!(
            (totals.total_input, totals.inexact_tokens, totals.agents),
            (Some(153), inexact_tokens, vec![agent.to_owned()])
        );
        assert_eq!(home.output_by(Dimension::Model), ["m=21"]);
    }
}
