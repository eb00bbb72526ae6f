use serde_json::json;

use crate::user::{Ran, User, claude_call};

const LOG: &str = ".claude/projects/p/s.jsonl";

fn check(file: &str, content: impl AsRef<[u8]>) -> Ran {
    let user = User::new();
    user.write(file, content);
    user.run("check --format json")
}

#[test]
fn a_new_user_has_nothing_to_fix() {
    let ran = User::new().run("check --format json");
    assert_eq!((ran.status, ran.stdout.as_str()), (0, ""));
}

#[test]
fn the_output_is_stable_to_the_byte() {
    let user = User::new();
    user.write(
        "config.toml",
        "timezone = \"Europe/Berlim\"\n# waive T0202: for later\nWeekStart = \"sun\"\n",
    );
    let expected = r#"{"code":"T0204","slug":"unknown-zone","severity":"error","message":"unknown time zone `Europe/Berlim`","file":F,"line":1,"column":12,"end_line":1,"end_column":27,"byte_start":11,"byte_end":26,"help":"did you mean `Europe/Berlin`?","related":[],"fixes":[{"message":"replace with `Europe/Berlin`","applicability":"maybe-incorrect","edits":[{"file":F,"line":1,"column":13,"end_line":1,"end_column":26,"byte_start":12,"byte_end":25,"original":"Europe/Berlim","replacement":"Europe/Berlin"}]}],"waiver":null}
{"code":"T0202","slug":"unknown-key","severity":"error","message":"unknown key `WeekStart`","file":F,"line":3,"column":1,"end_line":3,"end_column":10,"byte_start":52,"byte_end":61,"help":"did you mean `week_start`?","related":[],"fixes":[{"message":"replace with `week_start`","applicability":"machine-applicable","edits":[{"file":F,"line":3,"column":1,"end_line":3,"end_column":10,"byte_start":52,"byte_end":61,"original":"WeekStart","replacement":"week_start"}]}],"waiver":{"reason":"for later","line":2}}
"#;
    let ran = user.run("check --format json");
    assert_eq!(ran.stdout.replace(&json!(user.path("config.toml")).to_string(), "F"), expected);
    assert_eq!(ran.status, 1);
}

#[test]
fn every_fault_of_a_file_is_found_once_with_what_was_meant() {
    let lines = [
        ("timezon = 'UTC'", "did you mean `timezone`?"),
        ("week_start = 'mondya'", "did you mean `monday`?"),
        ("month_start_day = '15'", "write `15`"),
        ("[sources]", ""),
        ("timezone = 'UTC'", "this key belongs above the first [table]"),
        ("disabled = ['codx', 'work', '~/old', 'Claude']", "did you mean `codex`?"),
        ("[[sources.roots]]", ""),
        ("agent = 'claude-code'", "did you mean `claude`?"),
        ("pth = 'x'", "did you mean `path`?"),
        ("label = 'work'", ""),
        ("[sorces]", "did you mean `sources`?"),
        ("anything = 1", ""),
        ("[schedule.sources.codx]", "did you mean `codex`?"),
        ("evry = '1h'", "did you mean `every`?"),
        ("[[budgets]]", ""),
        ("period = 'mnth'", "did you mean `month`?"),
        ("token = 5", "did you mean `tokens`?"),
    ];
    let expected = (1..)
        .zip(lines)
        .filter(|(_, (_, help))| !help.is_empty())
        .map(|(line, (_, help))| json!([line, help]));
    let text = lines.map(|(line, _)| line).join("\n");
    for text in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let found =
            check("config.toml", text).lines().into_iter().map(|one| json!([one["line"], one["help"]]));
        assert_eq!(Vec::from_iter(found), Vec::from_iter(expected.clone()));
    }
}

#[test]
fn faults_of_the_price_file_are_placed_and_bring_on_no_others() {
    let cards = "[[card]]\nmodel = 'x'\nchannel = 'own'\ninptu = 1\n[[card]]\nmodel = 'y'\ninput = -1\n\
                 [[billing]]\nagent = 'cloude'\nchannel = 'own'\n";
    assert_eq!(
        check("prices.toml", cards).findings(),
        ["unknown-key:4", "invalid-price:7", "unknown-agent:9"]
    );
    assert_eq!(
        check("prices.toml", "[[billing]]\nagent = 'cloude'\nchannel = 'openai'").findings(),
        ["unknown-agent:2"]
    );
    assert_eq!(check("prices.snapshot", "cut sho").findings(), ["damaged-prices:null"]);
    assert_eq!(check("prices.toml", "[[billing]]\nchannel = 'none'").findings(), ["invalid-price:2"]);
}

#[test]
fn a_file_that_is_not_toml_is_one_finding_of_the_same_shape() {
    assert_eq!(check("config.toml", "\n[sources\n").findings(), ["syntax-error:2"]);
    assert_eq!(check("config.toml", "timezone = 'UTC'\ntimezone = 'UTC'").findings(), ["syntax-error:2"]);
    assert_eq!(check("prices.toml", b"\xff\xfea\0").findings(), ["syntax-error:1"]);
    assert_eq!(check("config.toml", "# waive T0201: no\n= 1").status, 1);
    assert_eq!(check("config.toml/x", "").findings(), ["unreadable-file:null"]);
}

#[test]
fn check_passes_a_waived_fault_only_if_the_other_commands_do() {
    for (settings, is_accepted) in [
        ("# waive T0202: a later release has it\n# which one?\ncolour = 'red'", true),
        ("# waive unknown-key: later\r\n[later]\r\nkey = 1", true),
        ("[[budgets]]\nperiod = 'day'\ntokens = 5\n# waive T0202: later\nrolls_over = true", true),
        ("# waive T0204: only the laptop knows it\ntimezone = 'Europe/Berlim'", true),
        ("# waive T0205: only on the laptop\nsources.disabled = ['our-agent']", true),
        ("# waive T0202: later\n\ncolour = 'red'", false),
        ("# waive T0202\ncolour = 'red'", false),
        ("# waive T0204: another code\ncolour = 'red'", false),
        ("[privacy]\n# waive T0203: no default is safe\nprojects = 'no'", false),
        ("[[budgets]]\nperiod = 'day'\ntokens = 5\n# waive T0205: elsewhere\nagent = 'our-agent'", false),
    ] {
        let user = User::new();
        user.write("config.toml", settings);
        let statuses = ["check", "budget"].map(|command| user.run(command).status);
        assert_eq!(statuses, if is_accepted { [0, 0] } else { [1, 2] }, "{settings}");
    }
}

#[test]
fn fix_applies_what_is_certain_and_keeps_everything_else() {
    let user = User::new();
    let settings = |fixed: bool| {
        let pick = |before, after| if fixed { after } else { before };
        let lines = [
            "# my settings",
            pick("Time-Zone = “America/New York” # home", "timezone = \"America/New_York\" # home"),
            pick("week_start\u{a0}= 'mondya'", "week_start = 'mondya'"),
            "# waive T0203: a test",
            "month_start_day = '15'",
            pick("sources.disabled = codex", "sources.disabled = [\"codex\"]"),
            "[[sources.roots]]",
            "agent = 'claude'",
            pick(r#"path = "C:\Users\me""#, r"path = 'C:\Users\me'"),
            "Path = 'the key is taken'",
        ];
        lines.join("\r\n")
    };
    user.write("config.toml", settings(false));
    user.write("prices.toml", "[[card]]\nmodel = 'x'\nInput = 1 # USD\n");

    let ran = user.run("check --fix");
    assert_eq!(user.read("config.toml"), settings(true));
    assert_eq!(user.read("prices.toml"), "[[card]]\nmodel = 'x'\ninput = 1 # USD\n");
    assert!(ran.stderr.contains("applied 8 fix(es)") && ran.stderr.contains("2 errors, 1 waived"), "{ran:?}");
    assert_eq!((ran.status, ran.stdout.as_str()), (1, ""));
    assert!(user.run("check --fix").stderr.contains("applied 0 fix(es)"));
}

#[test]
fn a_bad_log_line_is_placed_but_never_quoted_or_fixed() {
    let user = User::new();
    let log = claude_call("a", "claude-sonnet-4-5", 1) + "{\"type\":\"assistant\",\"usage\": my secret\n";
    user.write(LOG, &log);
    user.write(".claude/settings.json", r#"{"cleanupPeriodDays": 3650}"#);
    assert_eq!(user.run("check --json").findings(), ["bad-line:2"]);
    let ran = user.run("check --fix");
    assert!(ran.stderr.contains("s.jsonl:2") && !ran.stderr.contains("secret"), "{ran:?}");
    assert_eq!((ran.status, user.read(LOG)), (0, log));
}

#[test]
fn unpriced_models_are_named_and_can_be_waived_or_priced() {
    let user = User::new();
    user.write(LOG, claude_call("a", "our-model\u{1b}[2J", 5) + &claude_call("b", "claude-sonnet-4-5", 5));
    user.write(".claude/settings.json", r#"{"cleanupPeriodDays": 3650}"#);
    let ran = user.run("check");
    assert!(
        ran.stderr.contains("15 tokens of the model `our-model") && !ran.stderr.contains('\u{1b}'),
        "{ran:?}"
    );

    user.write("config.toml", "# waive unpriced-model: it runs locally\n");
    assert_eq!(user.run("check --json").json()["waiver"], json!({"reason": "it runs locally", "line": 1}));
}

#[test]
fn an_agent_that_deletes_uncollected_logs_is_reported_without_quoting_its_settings() {
    let user = User::new();
    user.write(LOG, claude_call("a", "claude-sonnet-4-5", 1));
    let message = || user.run("check --json").json()["message"].as_str().unwrap().to_owned();
    assert!(message().contains("after 30 days"));

    user.write(".claude/settings.json", r#"{"env": {"KEY": "my secret"}, "cleanupPeriodDays": 7}"#);
    assert!(message().contains("after 7 days"));
    assert!(!user.run("check").stderr.contains("secret"));

    user.write(".claude/settings.json", r#"{"cleanupPeriodDays": 3650}"#);
    user.write(".gemini/settings.json", r#"{"general": {"sessionRetention": {"maxAge": "2w"}}}"#);
    assert!(message().starts_with("Gemini CLI deletes its logs after 14 days"));
    user.write("config.toml", "sources.disabled = ['gemini']");
    assert_eq!(user.run("check --json").stdout, "");
}

#[test]
fn a_damaged_ledger_is_a_finding_and_stays_as_it_is() {
    let user = User::new();
    user.write("ledger.db", "not a database, but long enough to be taken for the header of one");
    let ran = user.run("check --json");
    assert_eq!((ran.status, ran.findings()), (1, vec!["unusable-ledger:null".to_owned()]));
    assert!(user.read("ledger.db").starts_with("not a database"));
}
