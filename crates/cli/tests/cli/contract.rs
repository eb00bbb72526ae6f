//! Exit statuses, errors and the shape of the JSON.

use std::process::Stdio;

use serde_json::{Value, json};
use tokledger_tests::{ClaudeCall, User};

use crate::{LOG, NOON, Run, command, json, run};

#[test]
fn a_first_run_without_agents_says_what_to_do_and_still_prints_an_object() {
    let user = User::default();
    let table = run(&user, "");
    assert_eq!((table.status, table.stdout.as_str()), (Some(0), ""));
    assert!(
        table.stderr.contains("No agent's logs were found") && table.stderr.contains("[[sources.roots]]")
    );
    let report = json(&user, "daily --json --timezone UTC");
    assert_eq!(
        [&report["rows"], &report["spans"], &report["sources"], &report["totals"]["cost"]],
        [&json!([]); 4]
    );
    assert_eq!(
        [&report["timezone"], &report["totals"]["calls"], &report["totals"]["output"]],
        [&json!("UTC"), &json!(0), &Value::Null]
    );
}

#[test]
fn a_wrong_argument_is_named_and_gives_no_report() {
    let user = User::with_fixtures(&["claude/resumed-copy"]);
    for (arguments, named) in [
        ("daily --sinc 1d", "--sinc"),
        ("daily --since 2026-02-30", "2026-02-30"),
        ("daily --until 03/01/2026", "03/01/2026"),
        ("daily --since 2026-03-02 --until 2026-03-01", "2026-03-02"),
        ("weekly -z Mars/Olympus", "Mars/Olympus"),
        ("daily --agent clod", "clod"),
        ("collect --agent clod", "clod"),
        ("daily --by colour", "colour"),
        ("hourly --format ccusage", "ccusage"),
        ("explain nothing", "nothing"),
        ("statusline", "JSON"),
    ] {
        let run = run(&user, arguments);
        assert!(
            run.status == Some(2) && run.stdout.is_empty() && run.stderr.contains(named),
            "{arguments}: {}",
            run.stderr
        );
    }
}

#[test]
fn skipped_lines_exit_0_and_a_failed_source_exits_1_with_the_report() {
    let user = User::default();
    user.write(LOG, ClaudeCall::new("a", NOON, 10, 1).line() + "CANARY-BODY\n");
    let partial = run(&user, "daily");
    assert!(
        partial.status == Some(0)
            && partial.stderr.contains("T0103")
            && partial.stderr.contains("s1.jsonl:2")
    );
    assert!(!partial.stderr.contains("CANARY"));
    user.write(".codex/sessions/rollout.jsonl", "{\"other\":1}\n");
    let failed = run(&user, "daily --json");
    let report: Value = serde_json::from_str(&failed.stdout).unwrap();
    assert_eq!(
        (failed.status, &report["totals"]["known_tokens"], &report["sources"][1]["status"]),
        (Some(1), &json!(11), &json!("failed"))
    );
}

#[test]
fn no_collect_only_answers() {
    let user = User::with_fixtures(&["claude/resumed-copy"]);
    assert_eq!(json(&user, "--json --no-collect")["totals"]["calls"], 0);
    assert_eq!(json(&user, "collect --json")["files_read"], 2);
    assert_eq!(json(&user, "--json --no-collect --since 20260407")["totals"]["calls"], 1);
    assert_eq!(json(&user, "collect --rescan --json")["files_read"], 2);
}

#[test]
fn counts_beyond_the_safe_integers_of_javascript_are_exact() {
    let user = User::default();
    user.write(
        LOG,
        ["a", "b", "c"].map(|id| ClaudeCall::new(id, NOON, 9_223_372_036_854_775_807, 0).line()).concat(),
    );
    assert!(run(&user, "--json").stdout.contains("\"known_tokens\":27670116110564327421"));
    assert!(run(&user, "--csv").stdout.contains(",27670116110564327421,"));
}

#[test]
fn all_sources_lists_every_agent_and_whether_it_has_tokens() {
    let listing = json(&User::with_fixtures(&["codex/counter-reset"]), "sources --all --json");
    let of = |agent: &str| {
        listing["sources"]
            .as_array()
            .unwrap()
            .iter()
            .find(|source| source["agent"] == agent)
            .map(|source| json!([source["status"], source["tokens"]]))
    };
    assert_eq!(
        [of("codex"), of("claude"), of("crush")],
        [json!(["ok", true]), json!(["not_found", true]), json!(["not_found", false])].map(Some)
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let user = User::with_fixtures(&["claude/resumed-copy"]);
    for arguments in
        ["daily", "daily --json", "daily --csv", "explain 2026-04-06", "completions bash", "man", "schema"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run =
            Run::from(command(&user, arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap());
        assert_eq!((run.status, run.stderr.as_str()), (Some(0), ""), "{arguments}");
    }
}

/// After a deliberate change: `tokledger schema NAME > docs/schemas/NAME.json`.
#[test]
fn json_output_fits_the_published_schemas() {
    let user =
        User::with_fixtures(&["claude/2.1.358-interactive", "claude/damaged-lines", "codex/counter-reset"]);
    for (name, commands) in [
        ("report", &["daily --by model,project --percentiles", "session", "hourly --since 2030-01"][..]),
        ("sources", &["sources --all"]),
        ("blocks", &["blocks"]),
        ("prices", &["prices"]),
        ("model-prices", &["prices deepseek-v4-pro"]),
        ("budget", &["budget"]),
        ("explain", &["explain 2027-01-02"]),
    ] {
        let published =
            std::fs::read(format!("{}/../../docs/schemas/{name}.json", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let schema: Value = serde_json::from_slice(&published).unwrap();
        assert!(schema == json(&user, &format!("schema {name}")), "docs/schemas/{name}.json is out of date");
        let validator = jsonschema::validator_for(&schema).unwrap();
        commands
            .iter()
            .for_each(|command| validator.validate(&json(&user, &format!("{command} --json"))).unwrap());
        assert!(!validator.is_valid(&json!({"sources": [{"agent": 1}]})));
    }
}

#[test]
fn the_ccusage_format_has_its_shape() {
    let user = User::with_fixtures(&["claude/resumed-copy"]);
    // 5 uncached at $3, 15,300 written for an hour at $6, and 520 of output at $15, a million.
    let counts =
        json!({"inputTokens": 5, "outputTokens": 520, "cacheCreationTokens": 15_300, "cacheReadTokens": 0});
    let with = |more: Value| {
        Value::Object(
            counts
                .as_object()
                .unwrap()
                .clone()
                .into_iter()
                .chain(more.as_object().unwrap().clone())
                .collect(),
        )
    };
    let row = with(json!({
        "agent": "all", "period": "2026-04-08", "totalTokens": 15_825, "totalCost": 0.099615, "metadata": {"agents": ["claude"]},
        "modelsUsed": ["claude-sonnet-4-6"], "modelBreakdowns": [with(json!({"modelName": "claude-sonnet-4-6", "cost": 0.099615}))],
    }));
    let totals = with(json!({"totalTokens": 15_825, "totalCost": 0.099615}));
    assert_eq!(json(&user, "daily --format ccusage -s 20260407"), json!({"daily": [row], "totals": totals}));
    assert_eq!(json(&user, "monthly --format ccusage")["monthly"][0]["period"], "2026-04");
    assert_eq!(
        json(&user, "session --format ccusage")["session"][0]["metadata"],
        json!({"lastActivity": "2026-04-06T15:00:09.186Z"})
    );
}
