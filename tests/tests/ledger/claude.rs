//! What Claude Code does that the captured cases do not show.

use serde_json::{Value, json};
use tokledger::{Dimension, Grouping, Ledger, Options, Query};
use tokledger_tests::{ClaudeCall, User};

use crate::{LOG, NOON, cost, counts, line, only_source, user_with};

fn cost_state(input: u64, output: u64, duration: u64) -> String {
    let sums = json!({"inputTokens": input, "outputTokens": output, "cacheReadInputTokens": 0, "cacheCreationInputTokens": 0});
    let start = 1_772_366_000_000i64;
    format!(
        "{}\n",
        json!({"type": "cost-state", "sessionId": "s1", "startTime": start, "totalDuration": duration, "modelUsage": {"claude-sonnet-4-6[1m]": sums}})
    )
}

fn prompt(at: &str) -> String {
    format!("{}\n", json!({"type": "user", "sessionId": "s1", "timestamp": at}))
}

#[test]
fn a_relay_that_gives_every_response_one_id_loses_none() {
    for shared_id in ["msg_1", "msg_01AAAAAAAAAAAAAAAAAAAAAA"] {
        let block = |session: &str, uuid: &str, parent: &str, input, output| {
            let call = ClaudeCall::new(uuid, NOON, input, output)
                .with("message.id", shared_id)
                .with("requestId", Value::Null);
            call.with("sessionId", session)
                .with("uuid", uuid)
                .with("parentUuid", parent)
                .with("message.stop_reason", "tool_use")
                .line()
        };
        let first = [
            block("s1", "a1", "u1", 100, 1),
            block("s1", "a2", "a1", 100, 5),
            block("s1", "b", "u2", 200, 6),
            block("s1", "c", "u3", 300, 7),
        ];
        let user = User::default();
        for piece in &first {
            user.append(LOG, piece);
            user.collected();
        }
        user.write(".claude/projects/app/copy.jsonl", first.concat());
        user.write(
            ".claude/projects/app/s2.jsonl",
            block("s2", "d", "u4", 4000, 8) + &block("s2", "e", "u5", 5000, 9),
        );
        assert_eq!(counts(&user.totals()), (5, 9635), "{shared_id}");
    }
}

#[test]
fn the_finished_line_counts_whole_when_the_model_changes_mid_stream() {
    let partial = ClaudeCall::new("a", NOON, 900, 50)
        .with("message.stop_reason", Value::Null)
        .with("message.model", "claude-opus-4-6");
    let totals = user_with(partial.line() + &line("a", 100, 20)).totals();
    assert_eq!((counts(&totals), totals.models), ((1, 120), vec!["claude-sonnet-4-6".to_owned()]));
}

#[test]
fn a_cost_state_covers_an_interrupted_reply_that_is_logged_after_it() {
    let interrupted =
        ClaudeCall::new("b", "2026-03-01T12:05:00Z", 200, 1).with("message.stop_reason", Value::Null);
    let user = user_with(line("a", 100, 10) + &cost_state(300, 17, 1) + &interrupted.line());
    assert_eq!(counts(&user.totals()), (2, 317));
    user.append(
        LOG,
        prompt("2026-03-02T09:00:00Z") + &ClaudeCall::new("c", "2026-03-02T09:00:05Z", 4000, 40).line(),
    );
    assert_eq!(counts(&user.totals()), (3, 4357));
}

#[test]
fn an_excess_over_midnight_is_listed_apart_and_never_spread() {
    let late = ClaudeCall::new("b", "2026-03-02T01:00:00Z", 200, 20).line();
    let user = user_with(line("a", 100, 10) + &late + &cost_state(305, 32, 1));
    let daily = user.report(&Query::new(Grouping::Day));
    assert_eq!(daily.rows.iter().map(|row| row.figures.known_tokens).collect::<Vec<_>>(), [110, 220]);
    assert_eq!(
        (daily.spans[0].period.as_deref(), counts(&daily.spans[0].figures)),
        (Some("2026-03-01/2026-03-02"), (0, 7))
    );
    let monthly = user.report(&Query::new(Grouping::Month));
    assert_eq!((monthly.rows[0].figures.known_tokens, monthly.spans.len()), (337, 0));
    let one_day = user.report(&Query { since: "2026-03-02".parse().ok(), ..Query::default() });
    assert_eq!((one_day.totals.known_tokens, one_day.straddling.unwrap().known_tokens), (220, 7));
}

#[test]
fn a_last_run_whose_transcripts_are_gone_is_undated() {
    let user = User::default();
    user.write(".claude/settings.json", "{}");
    let sums = json!({"inputTokens": 40, "outputTokens": 2});
    user.write(
        ".claude.json",
        json!({"projects": {"/p": {"lastSessionId": "gone", "lastModelUsage": {"m": sums}}}}).to_string(),
    );
    let all_time = user.report(&Query::default());
    assert_eq!((all_time.rows.len(), all_time.spans[0].start, all_time.totals.known_tokens), (0, None, 42));
    assert_eq!(
        user.report(&Query { since: "2000-01-01".parse().ok(), ..Query::default() }).totals.known_tokens,
        0
    );
}

#[test]
fn a_declined_attempt_is_shown_apart() {
    let attempt =
        |kind, model, input| json!({"type": kind, "model": model, "input_tokens": input, "output_tokens": 0});
    let iterations = json!([
        attempt("message", "claude-opus-4-6", 90),
        attempt("fallback_message", "claude-sonnet-4-6", 100)
    ]);
    let report =
        user_with(ClaudeCall::new("a", NOON, 100, 10).with("message.usage.iterations", iterations).line())
            .report(&Query::default());
    assert_eq!((counts(&report.totals), counts(&report.declined.unwrap())), ((1, 110), (1, 90)));
}

#[test]
fn cache_lifetimes_and_searches_are_priced_from_the_log() {
    let call = ClaudeCall::new("a", "2026-06-01T12:00:00Z", 0, 0)
        .with("message.usage.cache_creation_input_tokens", 3000)
        .with("message.usage.cache_creation.ephemeral_1h_input_tokens", 1000)
        .with("message.usage.server_tool_use.web_search_requests", 2);
    // 2,000 at $3.75 and 1,000 at $6 a million, and two searches at a cent each.
    assert_eq!(cost(&user_with(call.line()).totals()), "0.0335");
}

#[test]
fn a_marked_copy_belongs_to_its_original_session() {
    let user = user_with(ClaudeCall::new("a", NOON, 100, 10).with("sessionId", "z-parent").line());
    user.write(
        ".claude/projects/app/fork.jsonl",
        ClaudeCall::new("a", NOON, 100, 10).with("sessionId", "a-fork").with("forkedFrom", json!({})).line(),
    );
    let rows = user.report(&Query::new(Grouping::Session)).rows;
    assert_eq!(
        rows.iter().map(|row| row.keys[&Dimension::Session].as_deref()).collect::<Vec<_>>(),
        [Some("z-parent")]
    );
}

#[test]
fn an_unknown_version_counts_and_is_labelled_unverified() {
    let user = user_with(line("a", 100, 10));
    assert!(only_source(&user.collected()).verified);
    user.append(
        LOG,
        ClaudeCall::new("b", NOON, 7, 0).with("version", "9.0.0").with("newField.deep", json!([1])).line(),
    );
    user.append(LOG, ClaudeCall::new("c", NOON, 2, 0).with("version", Value::Null).line());
    let totals = user.totals();
    assert_eq!(
        (counts(&totals), totals.unverified_tokens, only_source(&user.collected()).verified),
        ((3, 119), 9, false)
    );
}

#[test]
fn every_location_is_read() {
    let user = user_with(line("a", 1, 0));
    user.write(".config/claude/projects/app/s.jsonl", line("b", 20, 0));
    user.write("second/projects/app/s.jsonl", line("c", 300, 0));
    let environment = user.options().environment().clone().with_variable("CLAUDE_CONFIG_DIR", "~/second");
    let desktop = environment.config_dir().join("Claude/local-agent-mode-sessions/x");
    user.write(desktop.join(".claude/projects/p/s.jsonl").to_str().unwrap(), line("d", 4000, 0));
    user.write(desktop.join("audit.jsonl").to_str().unwrap(), line("partial duplicate", 9, 9));
    let ledger = Ledger::open(Options::new(environment).folder(user.data())).unwrap();
    ledger.collect().unwrap();
    assert_eq!(counts(&ledger.report(&Query::default()).unwrap().totals), (4, 4321));
}
