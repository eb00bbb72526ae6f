//! Processes that are killed, and processes that run at once.

use std::io::Write;
use std::process::{Child, Stdio};
use std::time::Instant;

use serde_json::Value;
use tokledger_tests::{ClaudeCall, User};

use crate::{LOG, NOON, Run, command, json, run};

fn spawn(user: &User, arguments: &str, stdin: &str) -> Child {
    let mut child = command(user, arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
    child
}

fn finish(child: Child) -> Run {
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    run
}

/// Calls and known tokens.
fn counts(report: &Value) -> [u64; 2] {
    ["calls", "known_tokens"].map(|key| report["totals"][key].as_u64().unwrap())
}

fn calls(range: std::ops::Range<u64>) -> String {
    range.map(|index| ClaudeCall::new(&index.to_string(), NOON, 10, 1).line()).collect()
}

#[cfg(debug_assertions)]
#[test]
fn a_kill_at_any_step_of_a_commit_loses_and_doubles_nothing() {
    for step in [
        "after-reading",
        "after-records",
        "after-cursor",
        "before-aggregation",
        "before-commit",
        "after-commit",
    ] {
        let user = User::default();
        user.write(LOG, calls(0..3));
        run(&user, "collect");
        user.append(LOG, calls(3..5));
        user.write(".claude/projects/app/fork.jsonl", calls(2..6));
        let killed = command(&user, "collect")
            .current_dir(user.home())
            .env("TOKLEDGER_DIE_AT", step)
            .output()
            .unwrap();
        assert!(!killed.status.success() && killed.stdout.is_empty(), "{step}");
        assert_eq!(
            counts(&json(&user, "--json --no-collect")),
            if step == "after-commit" { [6, 66] } else { [3, 33] },
            "{step}"
        );
        assert_eq!(counts(&json(&user, "--json")), [6, 66], "{step}");
    }
}

/// `TOKLEDGER_KILLS` asks for more than the few that CI has time for.
#[test]
fn a_kill_at_any_moment_of_an_import_loses_and_doubles_nothing() {
    let kills: u32 = std::env::var("TOKLEDGER_KILLS").map_or(8, |kills| kills.parse().unwrap());
    let user = User::with_fixtures(&["claude/2.1.358-resume-fork"]);
    user.write(LOG, calls(0..2500));
    user.write(".claude/projects/app/fork.jsonl", calls(2400..2600));
    let started = Instant::now();
    run(&user, "collect");
    let import = started.elapsed();
    for kill in 0..kills {
        std::fs::remove_dir_all(user.data()).unwrap();
        let mut child = spawn(&user, "collect", "");
        std::thread::sleep(import * kill / kills);
        child.kill().unwrap();
        child.wait().unwrap();
        // The case has 14 calls and 221,966 tokens.
        assert_eq!(counts(&json(&user, "--json")), [2614, 250_566], "killed at {kill}/{kills}");
    }
}

#[test]
fn many_first_runs_at_once_all_answer_and_one_collects() {
    let user = User::default();
    user.write(LOG, calls(0..500));
    let children: Vec<_> = (0..12).map(|_| spawn(&user, "--json", "")).collect();
    for report in
        children.into_iter().map(|child| serde_json::from_str::<Value>(&finish(child).stdout).unwrap())
    {
        assert_eq!((counts(&report), report["revision"].as_u64()), ([500, 5500], Some(1)));
    }
}

#[test]
fn status_lines_answer_while_another_writer_has_the_ledger() {
    let user = User::default();
    user.write(
        LOG,
        ClaudeCall::new("a", NOON, 1_000_000, 0).with("message.model", "claude-haiku-4-5").line(),
    );
    run(&user, "collect");
    let input = r#"{"session_id":"s1","model":{"display_name":"Haiku"},"rate_limits":{"seven_day":{"used_percentage":41.2}}}"#;
    let expected = "Haiku | session $1.00 (1.00M) | today ? | 7d 41% | updating\n";

    let lock = std::fs::File::open(user.data().join("ledger.lock")).unwrap();
    lock.lock().unwrap();
    let children: Vec<_> = (0..50).map(|_| spawn(&user, "statusline", input)).collect();
    children.into_iter().for_each(|child| assert_eq!(finish(child).stdout, expected));
    drop(lock);

    let other_program = rusqlite::Connection::open(user.data().join("ledger.db")).unwrap();
    other_program.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(finish(spawn(&user, "statusline", input)).stdout, expected);
}
