use crate::user::{User, claude_call};

#[test]
fn a_broken_rule_is_reported_with_its_line_and_gives_no_report() {
    let user = User::new();
    user.run("verify --evidence e.jsonl");
    assert_eq!(user.run("evidence validate e.jsonl").status, 0);
    assert_eq!(user.run("evidence ctrf e.jsonl").json()["results"]["summary"]["tests"], 4);

    user.write("e.jsonl", user.read("e.jsonl").replace("\"sequence\":2", "\"sequence\":7"));
    let ran = user.run("evidence validate e.jsonl --format json");
    assert_eq!((ran.status, ran.findings()), (1, vec!["evidence-sequence:3".to_owned()]));
    let ran = user.run("evidence ctrf e.jsonl");
    assert!(ran.status == 1 && ran.stdout.is_empty() && ran.stderr.contains("e.jsonl:3"), "{ran:?}");
}

#[test]
fn a_missing_file_or_an_agents_log_is_refused_without_quoting_it() {
    let user = User::new();
    user.write("log.jsonl", claude_call("a", "my secret", 1));
    for file in ["log.jsonl", "absent.jsonl", "--ctrf log.jsonl"] {
        let ran = user.run(&format!("evidence validate {file}"));
        assert!(ran.status == 1 && !ran.stderr.contains("secret"), "{ran:?}");
    }
    assert!(!user.path("ledger.db").exists());
}
