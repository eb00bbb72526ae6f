//! Retention, backups and exchange through the binary: confirmation, kills, a full disk and the network.

#[path = "../proof/user.rs"]
#[expect(dead_code, reason = "it serves another test binary too")]
mod user;

use std::process::Command;

use user::{User, claude_call};

fn with_calls(name: &str, count: u32) -> User {
    let mut user = User::new();
    user.variables.push(("TOKLEDGER_HOST", name.to_owned()));
    let lines = (0..count).map(|id| claude_call(&format!("msg_{name}{id:0>24}"), "claude-sonnet-4-6", 5));
    user.write(".claude/projects/p/s.jsonl", lines.collect::<String>());
    user
}

/// Gives `to` the file `package`.
fn hand_over(from: &User, to: &User) {
    assert_eq!(from.run("export --package detail package").status, 0);
    std::fs::copy(from.path("package"), to.path("package")).unwrap();
}

/// Runs tokledger through another program, which gets it as its last argument but for `arguments`.
fn run_through(user: &User, wrapper: &[&str], arguments: &str) -> std::io::Result<std::process::Output> {
    Command::new(wrapper[0])
        .args(&wrapper[1..])
        .arg(env!("CARGO_BIN_EXE_tokledger"))
        .args(arguments.split(' '))
        .current_dir(user.path(""))
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .envs(["HOME", "USERPROFILE", "TOKLEDGER_HOME"].map(|name| (name, user.path(""))))
        .envs(user.variables.iter().cloned())
        .output()
}

#[test]
fn nothing_is_deleted_or_replaced_without_confirmation() {
    let (a, b) = (with_calls("a", 2), with_calls("b", 1));
    b.run("collect");
    assert_eq!(b.run("backup copy.db").status, 0);
    hand_over(&a, &b);
    assert_eq!(b.run("import package --dry-run --json").json()["calls_change"], 2);
    assert_eq!(b.totals()["calls"], 1);
    for step in ["import --undo", "restore copy.db", "retention --summaries 1"] {
        assert_eq!(b.run("import package").status, 0);
        let refused = b.run(step);
        assert!(
            refused.status == 2 && refused.stderr.contains("calls") && refused.stderr.contains("--yes"),
            "{refused:?}"
        );
        assert_eq!(b.run(&format!("{step} --dry-run --json")).json()["is_applied"], false);
        assert_eq!(b.totals()["calls"], 3);
        assert_eq!(b.run(&format!("{step} --yes")).status, 0);
        assert_eq!(b.totals()["calls"], u8::from(!step.starts_with("retention")));
    }
    assert_eq!(b.run("retention --json").json()["summaries_days"], 1);
    assert_eq!(b.run("retention forget-projects").status, 2);
    assert_eq!(b.run("storage --reclaim --json").json()["backups"].as_array().unwrap().len(), 1);
}

#[test]
fn a_ledger_with_archives_and_imports_verifies() {
    let (a, b) = (with_calls("a", 2), with_calls("b", 1));
    hand_over(&a, &b);
    for step in [
        "collect",
        "import package",
        "retention --details 1 --yes",
        "verify",
        "retention forget-projects --yes",
        "verify",
    ] {
        let ran = b.run(step);
        assert_eq!(ran.status, 0, "{step}: {ran:?}");
    }
    assert_eq!(b.totals()["calls"], 3);
}

#[cfg(all(unix, debug_assertions))]
#[test]
fn an_import_that_is_killed_leaves_nothing_and_can_be_repeated() {
    let (a, b) = (with_calls("a", 50), with_calls("b", 1));
    hand_over(&a, &b);
    b.run("collect");
    for step in ["during-import", "before-aggregation", "before-commit"] {
        let killed =
            run_through(&b, &["env", &format!("TOKLEDGER_DIE_AT={step}")], "import package").unwrap();
        assert_eq!((killed.status.code(), &b.totals()["calls"]), (None, &1.into()), "{step}");
    }
    assert_eq!((b.run("import package").status, &b.totals()["calls"]), (0, &51.into()));
}

#[cfg(unix)]
#[test]
fn a_full_disk_is_named_and_loses_nothing() {
    let (a, b) = (with_calls("a", 4000), with_calls("b", 1));
    hand_over(&a, &b);
    b.run("collect");
    b.write(".claude/projects/p/more.jsonl", with_calls("c", 4000).read(".claude/projects/p/s.jsonl"));
    // At most 128 KiB a file, whichever size of block the shell counts in.
    let limited = ["sh", "-c", "trap '' XFSZ; ulimit -f 128; exec \"$@\"", "sh"];
    for step in ["collect", "import package", "backup"] {
        let failed = run_through(&b, &limited, step).unwrap();
        let message = String::from_utf8_lossy(&failed.stderr);
        assert!(failed.status.code() == Some(2) && message.contains("disk is full"), "{step}: {message}");
        assert_eq!(b.totals()["calls"], 1);
    }
    assert_eq!(b.run("storage --json").json()["backup_bytes"], 0);
    assert_eq!([b.run("collect").status, b.run("import package").status], [0, 0]);
    assert_eq!(b.totals()["calls"], 8001);
}

/// The filter kills the process at its first `socket` call. It holds for this thread and its children.
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[test]
fn collecting_reporting_and_importing_open_no_socket() {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
    let (a, b) = (with_calls("a", 2), with_calls("b", 1));
    let socket = if cfg!(target_arch = "x86_64") { 41 } else { 198 };
    let architecture = std::env::consts::ARCH.try_into().unwrap();
    let filter = SeccompFilter::new(
        [(socket, Vec::new())].into(),
        SeccompAction::Allow,
        SeccompAction::KillProcess,
        architecture,
    );
    let program = BpfProgram::try_from(filter.unwrap()).unwrap();
    let watched = move || {
        seccompiler::apply_filter(&program).unwrap();
        hand_over(&a, &b);
        for step in ["collect", "import package", "daily", "sources", "export --format csv", "backup"] {
            assert_eq!(b.run(step).status, 0, "{step}");
        }
        assert_eq!(b.totals()["calls"], 3);
    };
    std::thread::spawn(watched).join().unwrap();
}
