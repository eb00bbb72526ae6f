//! Homes as other systems, sync tools and mishaps leave them.

use serde_json::Value;
use tokledger_tests::{ClaudeCall, User};

use crate::{LOG, NOON, json, run};

/// Known tokens, and the state of the one source.
fn outcome(user: &User) -> (Value, Value) {
    let mut report = json(user, "total --json");
    (report["totals"]["known_tokens"].take(), report["sources"][0]["status"].take())
}

#[test]
fn what_sync_tools_and_file_managers_leave_is_neither_usage_nor_a_fault() {
    let (user, line) = (User::default(), ClaudeCall::new("a", NOON, 10, 1).line());
    user.write(LOG, &line);
    let beside = |name: &str, content: &[u8]| user.write(&LOG.replace("s1.jsonl", name), content);
    beside("s1 (conflicted copy 2026-03-01).jsonl", line.replace('\n', "\r\n").as_bytes());
    beside(".syncthing.s1.jsonl.tmp", &line.as_bytes()[..40]);
    beside("._s1.jsonl", b"\0\x05\x16\x07\0\x02\0\0Mac OS X        \n\xff");
    assert_eq!(outcome(&user), (11.into(), "ok".into()));

    run(&user, "backup");
    user.configure("backups/.DS_Store", "Bud1");
    assert_eq!(json(&user, "storage --json")["backups"].as_array().unwrap().len(), 1);
}

#[test]
fn forks_whose_parent_was_deleted_unread_count_its_calls_once() {
    let user = User::with_fixtures(&["claude/2.1.358-resume-fork"]);
    let parent = user.home().join(".claude/projects/-home-dev-app/e78c7690-0445-4f08-9c26-b77e01e0a51f");
    std::fs::remove_file(parent.with_extension("jsonl")).unwrap();
    std::fs::remove_dir_all(parent).unwrap();
    // The forks' sums hold all that was billed but the parent's last call. Two compactions are in no other file.
    let (most, compactions) = (221_966 - 20_654, 28_530);
    let tokens = outcome(&user).0.as_u64().unwrap();
    assert!((most - compactions..=most).contains(&tokens), "{tokens}");
}

#[test]
fn settings_that_are_huge_or_not_utf_8_are_refused_with_the_cause() {
    let utf_16 = "\u{feff}timezone = 'UTC'".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let long_list = format!("[sources]\ndisabled = [{}]", "'codex',".repeat(1001)).into_bytes();
    for (content, cause) in [
        (utf_16, "not saved as UTF-8"),
        (vec![b'#'; (4 << 20) + 1], "larger than 4 MiB"),
        (long_list, "more than 1000 entries"),
    ] {
        let user = User::default();
        user.configure("config.toml", "");
        std::fs::write(user.data().join("config.toml"), content).unwrap();
        let refused = run(&user, "daily");
        assert!(refused.status == Some(2) && refused.stderr.contains(cause), "{}", refused.stderr);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_ledger_in_a_folder_of_any_name_is_backed_up_and_restored() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    for name in ["my files ユーザー".as_bytes(), b"file:a?b#c%20", b"caf\xe9"] {
        let user = User::default();
        user.write(LOG, ClaudeCall::new("a", NOON, 10, 1).line());
        let answer = |arguments: &str| {
            let mut command = crate::command(&user, arguments);
            command.current_dir(user.home()).env("TOKLEDGER_HOME", user.home().join(OsStr::from_bytes(name)));
            let run = crate::Run::from(command.output().unwrap());
            assert_eq!(run.status, Some(0), "{arguments}: {}", run.stderr);
            serde_json::from_str::<Value>(&run.stdout).unwrap()
        };
        for arguments in ["--json", "backup --json", "backup copy.db --json", "storage --json"] {
            answer(arguments);
        }
        assert_eq!(answer("restore copy.db --yes --json")["calls"], 1);
    }
}

#[test]
fn a_folder_too_deep_to_search_is_no_clean_zero() {
    let user = User::default();
    let log = |depth| format!(".claude/projects/{}s.jsonl", "a/".repeat(depth));
    user.write(&log(31), ClaudeCall::new("a", NOON, 10, 1).line());
    user.write(&log(32), ClaudeCall::new("b", NOON, 200, 2).line());
    let report: Value = serde_json::from_str(&run(&user, "--json").stdout).unwrap();
    assert_eq!(report["totals"]["known_tokens"], 11);
    assert_eq!(report["sources"][0]["status"], "partial");
}
