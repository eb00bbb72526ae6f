use serde_json::{Value, json};
use tokledger::Dimension;

use crate::home::{Home, T0};

#[test]
fn the_old_cli_counts_a_response_once_across_forks_and_subagent_files() {
    let status = |id: &str, output: u64| json!({"type": "StatusUpdate", "payload": {"message_id": id, "token_usage": {"input_other": 1, "input_cache_read": 9, "output": output}}});
    let line = |message: Value| json!({"timestamp": 1_780_308_000.5, "message": message});
    let wrapped = json!({"type": "SubagentEvent", "payload": {"event": status("b", 20)}});
    let idle = json!({"type": "StatusUpdate", "payload": {"token_usage": null}});
    let home = Home::new();
    home.append(".kimi/sessions/h/s/wire.jsonl", &[line(status("a", 1)), line(wrapped), line(idle)]);
    home.append(".kimi/sessions/h/s/subagents/x/wire.jsonl", &[line(status("b", 20))]);
    home.append(".kimi/sessions/h/fork/wire.jsonl", &[line(status("a", 1))]);
    assert_eq!(home.counts(), [2, 20, 21]);
    assert_eq!(home.output_by(Dimension::Purpose), ["main=1", "subagent=20"]);
}

#[test]
fn an_alias_gives_way_to_the_real_model_even_when_a_scan_falls_between() {
    let home = Home::new();
    let wire = ".config/kimi-desktop/daimon-share/daimon/runtime/kimi-code/home/sessions/wd_a/s/agents/main/wire.jsonl";
    let record = |time: i64, scope: &str, output: u64| json!({"type": "usage.record", "model": "alias", "usageScope": scope, "time": time, "usage": {"inputOther": 1, "output": output}});
    home.append(wire, &[record(T0, "turn", 1)]);
    assert_eq!(home.output_by(Dimension::Model), ["alias=1"]);
    let end = json!({"type": "context.append_loop_event", "event": {"type": "step.end", "model": "real"}});
    let request = json!({"type": "llm.request", "model": "requested"});
    home.append(wire, &[end, record(T0 + 1, "session", 20), request, record(T0 + 2, "turn", 300)]);
    assert_eq!(home.output_by(Dimension::Model), ["real=21", "requested=300"]);
    assert_eq!(home.output_by(Dimension::Agent), ["kimi-work=321"]);
}

#[test]
fn a_fork_owns_only_its_own_call() {
    let by_session = Home::copy_of("fixtures/kimi/2.11.1-fork").output_by(Dimension::Session);
    assert_eq!(by_session[0], "session_64e7ac70-0442-4aa6-9fe5-4b0b8b9b140b=342");
}
