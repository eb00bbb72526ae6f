//! What totals do not show: whose usage it is, and how stores that change in place are followed.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokledger::adapters::{Platform, Support, registry};
use tokledger::conformance::Expected;
use tokledger::{Dimension, Environment, Grouping, Ledger, Options, Query};

/// A copy of a fixture's home, with a ledger under the default settings.
struct Home {
    scratch: TempDir,
    original: PathBuf,
    ledger: Ledger,
}

impl Home {
    fn of(fixture: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let environment = Environment::with_home(scratch.path().join("home"));
        let environment = Environment { platform: Platform::Linux, ..environment };
        let original = crate::repository().join("fixtures").join(fixture);
        let variables = Expected::load(&original).unwrap().variables;
        let environment =
            variables.iter().fold(environment, |all, (name, value)| all.with_variable(name, value));
        let ledger = Ledger::open(Options::new(environment).folder(scratch.path().join("ledger"))).unwrap();
        let home = Self { scratch, original, ledger };
        home.restore();
        home
    }

    fn restore(&self) {
        for entry in walkdir::WalkDir::new(&self.original).into_iter().map(Result::unwrap) {
            let copy = self.scratch.path().join(entry.path().strip_prefix(&self.original).unwrap());
            match entry.file_type().is_dir() {
                true => fs::create_dir_all(copy).unwrap(),
                false => fs::write(copy, fs::read(entry.path()).unwrap()).unwrap(),
            }
        }
    }

    fn path(&self, file: &str) -> PathBuf {
        self.scratch.path().join("home").join(file)
    }

    fn execute(&self, database: &str, sql: &str) {
        rusqlite::Connection::open(self.path(database)).unwrap().execute_batch(sql).unwrap();
    }

    fn report(&self, query: &Query) -> Value {
        self.ledger.collect().unwrap();
        serde_json::to_value(self.ledger.report(query).unwrap()).unwrap()
    }

    /// The output of each day, then that of the spans and that of all.
    fn output_by_day(&self) -> Value {
        let report = self.report(&Query::new(Grouping::Day));
        let outputs = |name: &str| Value::from_iter(list(&report[name]).map(|row| row["output"].clone()));
        json!([outputs("rows"), outputs("spans"), report["totals"]["output"]])
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

#[test]
fn usage_belongs_to_the_session_model_and_project_that_made_it() {
    let cases: &[(&str, &[&str])] = &[
        (
            "antigravity/retries-and-copies",
            &["c1 gemini-3.1-pro /work/my app main 589", "c2 gemini-3.1-pro /work/my app main 61"],
        ),
        (
            "antigravity-cli/times-from-steps",
            &["c1 - /work/my app main 37", "c1 gemini-3.1-pro /work/my app main 631"],
        ),
        (
            "amp/ledger-and-fork",
            &["T-0 - - main 33", "T-1 claude-sonnet-4-5 - main 589", "T-2 gpt-5.2 - main 37"],
        ),
        (
            "augment/fork-and-summary",
            &[
                "s1 claude-sonnet-4-5 - main 570",
                "s2 claude-haiku-4-5 - auxiliary 37",
                "s2 claude-sonnet-4-5 - main 61",
            ],
        ),
        ("codebuddy/cli-and-ide", &["s1 glm-5.2 /work/app main 457", "s2 kimi-k2.7 - main 61"]),
        (
            "commandcode/fork",
            &["s1 claude-sonnet-4-5 /work/app main 570", "s2 claude-sonnet-4-5 /work/app main 61"],
        ),
        (
            "grok/fork-and-subagent",
            &[
                "s1 grok-4 /work/app main 150",
                "s1 grok-code-fast-1 /work/app main 420",
                "s3 grok-4 /work/app main 61",
            ],
        ),
        (
            "jcode/journal-and-child",
            &["session_one claude-sonnet-4-5 /work/app main 570", "session_two gpt-5.2 /work/app main 37"],
        ),
        (
            "codebuddy/usage-lines",
            &["s1 claude-sonnet-4-5 /work/app main 200", "s1 glm-5.2 /work/app main 37"],
        ),
        ("piebald/archive-and-devices", &["k1 gpt-5 /work/app main 260", "k2 claude-sonnet-4-5 - main 30"]),
        (
            "warp/fork-and-child",
            &[
                "c1 claude-sonnet-4-5 /work/app main 500",
                "c2 claude-sonnet-4-5 /work/app main 70",
                "c3 - /work/app subagent 6",
            ],
        ),
        (
            "zcode/purposes",
            &[
                "s1 GLM-5.2 /work/app auxiliary 20",
                "s1 GLM-5.2 /work/app main 1",
                "s2 GLM-5.2 /work/app subagent 300",
                "s3 GLM-5.2 /work/app main 4000",
            ],
        ),
        ("junie/repeated-event", &["session-260914-100000 claude-sonnet-4-5 /work/app main 272"]),
        ("mcode/profiles", &["s1 MiniMax-M3 /work/app main 570", "s2 - /work/app main 61"]),
        (
            "muse/frames-and-subagent",
            &["s1 muse-spark-1.3 /work/app main 570", "s2 muse-spark-1.3 - subagent 61"],
        ),
        (
            "mux/fork-and-side-calls",
            &[
                "w1 claude-sonnet-4-5 - auxiliary 420",
                "w1 claude-sonnet-4-5 - main 150",
                "w2 claude-sonnet-4-5 /work/app auxiliary 37",
                "w2 claude-sonnet-4-5 /work/app main 61",
            ],
        ),
    ];
    let by = vec![Dimension::Session, Dimension::Model, Dimension::Project, Dimension::Purpose];
    let query = Query { by, ..Query::new(Grouping::Total) };
    let describe = |row: &Value| {
        let keys = ["session", "model", "project", "purpose"].map(|key| row[key].as_str().unwrap_or("-"));
        format!("{} {}", keys.join(" "), row["output"])
    };
    for (fixture, expected) in cases {
        let mut rows: Vec<_> = list(&Home::of(fixture).report(&query)["rows"]).map(describe).collect();
        rows.sort();
        assert_eq!(rows, *expected, "{fixture}");
    }
}

#[test]
fn reported_costs_keep_their_unit_and_count_once() {
    for (fixture, amount, currency) in [
        ("codewhale/two-roots", "0.95", "USD"),
        ("codewhale/forks", "1.75", "USD"),
        // 20 cents with the fork, and 5 in the child.
        ("warp/fork-and-child", "0.25", "USD"),
        // Six calls of 12,500,000 ticks.
        ("grok/fork-and-subagent", "0.0075", "USD"),
        ("reasonix/markers-and-sums", "0.0126", "CNY"),
    ] {
        let report = Home::of(fixture).report(&Query::new(Grouping::Total));
        let costs = list(&report["totals"]["cost"]).filter(|cost| cost["kind"] == "reported");
        let costs: Vec<_> = costs.map(|cost| json!([cost["amount"], cost["currency"]])).collect();
        assert_eq!(costs, [json!([amount, currency])], "{fixture}");
    }
}

#[test]
fn a_running_total_that_grows_leaves_the_earlier_day_as_it_was() {
    let home = Home::of("zed/thread-totals");
    assert_eq!(home.output_by_day(), json!([[570, 98], [], 668]));
    home.execute(
        ".local/share/zed/threads/threads.db",
        r#"UPDATE threads SET updated_at = '2026-09-17T09:00:00Z', data = json_patch(data, '{
            "cumulative_token_usage": {"input_tokens": 900, "output_tokens": 100,
            "cache_read_input_tokens": 9000, "cache_creation_input_tokens": 260}}') WHERE id = 't2'"#,
    );
    assert_eq!(home.output_by_day(), json!([[570, 98], [39], 707]));
}

#[test]
fn a_goose_total_that_is_carried_into_its_ledger_counts_once() {
    let home = Home::of("goose/ledger-and-older-sessions");
    home.execute(
        ".local/share/goose/sessions/sessions.db",
        "DROP TABLE usage_ledger;
         DELETE FROM sessions WHERE id = '20260915_1';
         UPDATE sessions SET updated_at = created_at, accumulated_input_tokens = 4200,
             accumulated_output_tokens = 150, accumulated_cache_read_tokens = 0,
             accumulated_cache_write_tokens = 3000 WHERE id = '20260914_1'",
    );
    assert_eq!(home.output_by_day(), json!([[33, 150], [], 183]));
    home.restore();
    assert_eq!(home.output_by_day(), json!([[33, 570, 98], [], 701]));
}

#[test]
fn antigravity_calls_that_lose_their_steps_count_once() {
    let home = Home::of("antigravity-cli/times-from-steps");
    assert_eq!(home.output_by_day(), json!([[150, 98], [420], 668]));
    home.execute(".gemini/antigravity-cli/conversations/c1.db", "DELETE FROM steps WHERE idx IN (1, 2)");
    assert_eq!(home.output_by_day(), json!([[150, 98], [420], 668]));
}

#[test]
fn a_zcode_call_that_finishes_in_place_is_read_again() {
    let home = Home::of("zcode/statuses");
    assert_eq!(home.output_by_day(), json!([[570, 37], [], 607]));
    let finish = "UPDATE model_usage SET status = 'completed', output_tokens = 5 WHERE id = 'u4'";
    home.execute(".zcode/cli/db/db.sqlite", finish);
    assert_eq!(home.output_by_day(), json!([[570, 42], [], 612]));
}

#[test]
fn a_grok_subagent_that_was_read_before_its_summary_is_withdrawn() {
    let (home, summary) =
        (Home::of("grok/fork-and-subagent"), ".grok/sessions/%2Fwork%2Fapp/s2/summary.json");
    let content = fs::read(home.path(summary)).unwrap();
    fs::remove_file(home.path(summary)).unwrap();
    home.ledger.collect().unwrap();
    fs::write(home.path(summary), content).unwrap();
    assert_eq!(home.output_by_day(), json!([[570, 61], [], 631]));
}

#[test]
fn a_fork_stays_in_its_line_when_its_ancestors_are_deleted() {
    let home = Home::of("warp/fork-and-child");
    assert_eq!(home.output_by_day(), json!([[506, 70], [], 576]));
    home.execute(
        ".local/state/warp-terminal/warp.sqlite",
        "UPDATE agent_conversations SET conversation_id = 'c5', conversation_data = json_set(conversation_data,
             '$.server_conversation_token', 't5', '$.forked_from_server_conversation_token', 't2',
             '$.conversation_usage_metadata.total_charged_usage.output_tokens', 571) WHERE conversation_id = 'c2';
         DELETE FROM agent_conversations WHERE conversation_id = 'c1'",
    );
    assert_eq!(home.output_by_day()[2], 577);

    let (home, last) = (Home::of("codewhale/forks"), ".codewhale/sessions/s3.json");
    home.ledger.collect().unwrap();
    fs::remove_file(home.path(".codewhale/sessions/s2.json")).unwrap();
    fs::write(home.path(last), fs::read_to_string(home.path(last)).unwrap().replace("1.75", "2")).unwrap();
    let report = home.report(&Query::new(Grouping::Total));
    assert_eq!(
        json!([report["totals"]["cost"][0]["amount"], report["sources"][0]["status"]]),
        json!(["2", "ok"])
    );
}

#[test]
fn the_editors_spans_in_a_shared_file_are_not_copilot_clis() {
    assert_eq!(Home::of("vscode-copilot-traces/exported-file").output_by_day(), json!([[900], [], 900]));
}

#[test]
fn hosts_that_repeat_other_agents_add_nothing_by_default() {
    let hosts = [
        "devin-desktop/repeated-update",
        "lmstudio/responses",
        "omnigent/framed-totals",
        "open-design/relayed-turns",
    ];
    for fixture in hosts {
        assert_eq!(Home::of(fixture).output_by_day(), json!([[], [], null]), "{fixture}");
    }
}

#[test]
fn a_product_without_counts_is_detected_with_its_reason() {
    let home = Home::of("fx/repeated-generation");
    fs::create_dir_all(home.path(".config/Cursor/User")).unwrap();
    home.ledger.collect().unwrap();
    let sources = serde_json::to_value(home.ledger.sources().unwrap()).unwrap();
    let cursor = list(&sources).find(|source| source["agent"] == "cursor").unwrap();
    assert_eq!(json!([cursor["status"], cursor["tokens"]]), json!(["detected", false]));
    for agent in registry().into_iter().map(|adapter| adapter.agent()) {
        assert!(agent.support != Support::None || !agent.gaps.is_empty(), "{} gives no reason", agent.id);
    }
}
