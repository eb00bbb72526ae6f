//! What people see.

use tokledger_tests::{ClaudeCall, User};

use crate::{LOG, NOON, run};

fn sample() -> User {
    User::with_fixtures(&["claude/resumed-copy", "claude/advisor-iterations", "codex/counter-reset"])
}

#[test]
fn tables_look_as_they_did() {
    let user = sample();
    let commands = [
        "daily",
        "monthly --by model",
        "session",
        "total --by agent --percentiles",
        "blocks",
        "weekly --csv",
        "explain 2026-04-08",
    ];
    for arguments in commands {
        let run = run(&user, arguments);
        let shown = (run.stdout + &run.stderr).replace(user.home().to_str().unwrap(), "~").replace('\\', "/");
        insta::assert_snapshot!(arguments.replace([' ', '-'], "_"), shown);
    }
}

#[test]
fn help_looks_as_it_did() {
    let help = |arguments| run(&User::default(), arguments).stdout.replace("tokledger.exe", "tokledger");
    insta::assert_snapshot!("help", help("-h"));
    insta::assert_snapshot!("explain_help", help("explain -h"));
}

#[test]
fn tables_fit_80_columns_whatever_the_names_and_sizes() {
    let user = sample();
    let call = ClaudeCall::new("a", NOON, 987_654_321_000, 123_456_789)
        .with("cwd", "/很长的名字".repeat(30))
        .with("sessionId", "s".repeat(200));
    user.write(LOG, call.line());
    for arguments in [
        "daily",
        "hourly --by model",
        "daily --by project,branch",
        "session",
        "monthly --by source --percentiles",
        "sources --all",
    ] {
        let table = run(&user, arguments).stdout;
        assert!(
            table.lines().count() > 3 && table.lines().all(|line| console::measure_text_width(line) <= 80),
            "{arguments}\n{table}"
        );
    }
}

#[test]
fn logged_names_reach_neither_the_terminal_nor_a_spreadsheet_as_commands() {
    let user = User::default();
    let call = ClaudeCall::new("a", NOON, 1, 1)
        .with("message.model", "=cmd()\u{1b}[2J\u{9b}\u{7}\u{202e}\nx")
        .with("gitBranch", "@x,\"y\"");
    user.write(LOG, call.line());
    for arguments in [
        "daily --by model",
        "daily --by model --csv",
        "daily --by model --json",
        "explain 2026-03-01",
        "explain 2026-03-01 --csv",
    ] {
        let run = run(&user, arguments);
        assert!(
            run.stdout.contains("=cmd")
                && !(run.stdout + &run.stderr).contains(['\u{1b}', '\u{9b}', '\u{7}', '\u{202e}']),
            "{arguments}"
        );
    }
    let csv = run(&user, "total --by model,branch --csv").stdout;
    assert!(
        csv.lines().count() == 2 && csv.contains(",'=cmd()") && csv.contains(",\"'@x,\"\"y\"\"\","),
        "{csv}"
    );
}

#[test]
fn completions_and_the_manual_name_the_commands() {
    for arguments in
        ["completions bash", "completions zsh", "completions fish", "completions powershell", "man"]
    {
        assert!(run(&User::default(), arguments).stdout.contains("statusline"), "{arguments}");
    }
}

#[test]
fn an_export_and_a_report_end_on_the_same_day() {
    let user = User::default();
    let yesterday = (chrono::Utc::now() - chrono::Days::new(1)).to_rfc3339();
    let calls =
        [("old", crate::NOON), ("new", &yesterday)].map(|(id, at)| ClaudeCall::new(id, at, 10, 1).line());
    user.write(crate::LOG, calls.concat());
    assert_eq!(crate::json(&user, "total --json --until 7d")["totals"]["calls"], 1);
    assert_eq!(run(&user, "export --format jsonl --until 7d").stdout.lines().count(), 1);
}
