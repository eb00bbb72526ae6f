use serde_json::json;
use tokledger_core::parse_rfc3339;
use tokledger_evidence::history::{Build, BuildDiagnostic, History, Run, RunType, Scenario, TestFile, Uuid};

fn run(step: u32, day: u32, compiled: Build) -> Run {
    let at = |hour| parse_rfc3339(&format!("2026-03-{day:02}T{hour}:00:00Z")).unwrap();
    let scenario = Scenario { requirements: vec!["V01: sums".into()], tests: vec!["adds".into()] };
    Run {
        id: Uuid::from_u128(u128::from(99 - day)),
        r#type: RunType::Test,
        reason: "release".into(),
        created_at: at(10),
        completed_at: at(11),
        step,
        files: vec![TestFile { location: "tests/a.rs".into(), content: "fn adds() {}".into(), scenario }],
        compiled,
    }
}

#[test]
fn a_run_has_the_documented_fields() {
    let diagnostics = vec![BuildDiagnostic {
        file: Some("tests/a.rs".into()),
        category: "error".into(),
        code: Some("E0308".into()),
        start: Some(3),
        length: Some(4),
        message_text: "mismatched types".into(),
    }];
    let expected = json!({
        "id": "00000000-0000-0000-0000-000000000062", "type": "test", "reason": "release", "step": 0,
        "created_at": "2026-03-01T10:00:00Z", "completed_at": "2026-03-01T11:00:00Z",
        "files": [{"location": "tests/a.rs", "content": "fn adds() {}",
                   "scenario": {"requirements": ["V01: sums"], "tests": ["adds"]}}],
        "compiled": {"type": "failure", "diagnostics": [{"file": "tests/a.rs", "category": "error",
                     "code": "E0308", "start": 3, "length": 4, "messageText": "mismatched types"}]},
    });
    assert_eq!(json!(run(0, 1, Build::Failure { diagnostics })), expected);
}

#[test]
fn runs_come_back_in_order_and_those_of_older_steps_are_stale() {
    let folder = tempfile::tempdir().unwrap();
    let history = History::in_folder(folder.path().join("history"));
    assert_eq!(history.runs().unwrap(), []);

    let runs = [run(0, 1, Build::Exception { error: "no linker".into() }), run(1, 2, Build::Success)];
    let files = runs.each_ref().map(|run| history.add(run).unwrap());
    assert_eq!(history.runs().unwrap(), runs);
    assert_eq!(runs.map(|run| run.is_stale(1)), [true, false]);

    std::fs::write(&files[0], "{").unwrap();
    assert!(history.runs().unwrap_err().to_string().contains(files[0].to_str().unwrap()));
}
