use tokledger::SourceStatus;

use crate::{Host, call};

#[test]
fn a_synchronized_root_is_excluded_with_a_reason_until_it_is_authorized() {
    let host = Host::with("a", &[call("1", 1, 100)]);
    host.write("Dropbox/claude/projects/p/s.jsonl", call("1", 1, 100).line() + &call("2", 1, 20).line());
    let root = "[[sources.roots]]\nagent = 'claude'\npath = '~/Dropbox/claude'\nlabel = 'shared'";
    host.configure("config.toml", root);
    let sources = host.ledger().sources().unwrap();
    let shared = sources.iter().find(|source| source.label.is_some()).unwrap();
    assert_eq!(
        (host.sums(), shared.status, shared.diagnostics[0].code.slug),
        ((1, 100), SourceStatus::Failed, "excluded-origin")
    );
    for entry in ["shared", "~/Dropbox"] {
        host.configure("config.toml", &format!("sources.authorized = ['{entry}']\n{root}"));
        assert_eq!(host.sums(), (2, 120));
        assert!(host.ledger().sources().unwrap().iter().all(|source| source.status == SourceStatus::Ok));
    }
}

#[cfg(unix)]
#[test]
fn a_link_to_synchronized_logs_is_excluded_but_one_to_anything_else_is_not() {
    let host = Host::with("a", &[call("1", 1, 100)]);
    host.write("sync/.stfolder", "");
    host.write("sync/skills/one.md", "");
    std::os::unix::fs::symlink(host.home().join("sync/skills"), host.home().join(".claude/skills")).unwrap();
    assert_eq!(host.sums(), (1, 100));
    host.log("later", &[call("2", 1, 20)]);
    std::fs::rename(host.home().join(".claude/projects"), host.home().join("sync/projects")).unwrap();
    std::os::unix::fs::symlink(host.home().join("sync/projects"), host.home().join(".claude/projects"))
        .unwrap();
    assert_eq!(host.sums(), (1, 100));
}
