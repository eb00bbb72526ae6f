use serde_json::{Value, json};
use tokledger::Dimension;

use crate::home::{Home, T0, iso, with};

const CHAT: &str = ".gemini/tmp/app/chats/session-1.jsonl";

fn header(session: &str, started: i64) -> Value {
    json!({"sessionId": session, "startTime": iso(started)})
}

fn reply(id: &str, output: u64) -> Value {
    json!({"id": id, "type": "gemini", "timestamp": iso(T0 + 1), "model": "m", "tokens": {"input": 10, "output": output}})
}

#[test]
fn the_last_counts_of_a_message_win_in_both_formats() {
    let home = Home::new();
    home.append(CHAT, &[header("s", T0), reply("a", 100), reply("b", 100), reply("b", 80)]);
    home.write(
        ".gemini/tmp/app/chats/session-1.json",
        with(header("s", T0), json!({"messages": [reply("a", 100)]})),
    );
    assert_eq!(home.counts(), [2, 20, 180]);
}

#[test]
fn an_imported_message_stays_with_the_session_that_made_it() {
    let home = Home::new();
    home.append(
        ".gemini/tmp/app/chats/session-0.jsonl",
        &[header("import", T0 + 9), json!({"$set": {"messages": [reply("a", 5)]}})],
    );
    assert_eq!(home.output_by(Dimension::Session), ["import=5"]);
    home.append(CHAT, &[header("s", T0), reply("a", 5)]);
    assert_eq!(home.output_by(Dimension::Session), ["s=5"]);
}

#[test]
fn tool_prompts_are_input_and_thoughts_are_output() {
    let home = Home::new();
    let tokens = json!({"input": 100, "cached": 40, "tool": 7, "output": 10, "thoughts": 3, "total": 120});
    home.append(CHAT, &[header("s", T0), with(reply("a", 0), json!({"tokens": tokens}))]);
    assert_eq!((home.counts(), home.totals().uncached_input), ([1, 107, 13], Some(67)));
}

#[test]
fn a_document_caught_half_written_changes_nothing() {
    let (home, path) = (Home::new(), ".gemini/tmp/app/chats/session-1.json");
    home.write(path, with(header("s", T0), json!({"messages": [reply("a", 1)]})));
    assert_eq!(home.counts(), [1, 10, 1]);
    let grown = with(header("s", T0), json!({"messages": [reply("a", 1), reply("b", 2)]})).to_string();
    home.write(path, &grown[..grown.len() / 2]);
    assert_eq!((home.daily().totals.calls, home.codes()), (1, vec!["unfinished"]));
    home.write(path, grown);
    assert_eq!(home.counts(), [2, 20, 3]);
}

#[test]
fn a_reply_whose_counts_were_renamed_is_noticed() {
    let home = Home::new();
    home.append(CHAT, &[header("s", T0).to_string(), reply("a", 1).to_string().replace("tokens", "usage")]);
    assert_eq!(home.codes(), ["missing-usage"]);
}
