use std::ffi::OsString;

use proptest::prelude::*;
use tokledger_evidence::attempt::{
    Assignment, AssignmentError, Identity, Outcome, Plan, Replay, Role, Stage, WriteError, Writer,
};

use crate::streams::{check, events, identity, records, seeded};

fn ids(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| name.to_string()).collect()
}

fn replay(failure: &str) -> Replay {
    Replay { token: "7".to_owned(), generator: "g".to_owned(), failures: ids(&[failure]) }
}

#[test]
fn the_writer_produces_the_records_of_the_format() -> Result<(), WriteError> {
    let plan = Plan {
        selected_ids: ids(&["g/a", "b", "c", "d"]),
        ..Plan::of_all("p 1", ids(&["g/a", "b", "c", "d", "e"]))
    };
    let mut writer = Writer::begin(Vec::new(), identity(), plan)?;
    writer.start("g/a")?;
    writer.start("b")?;
    writer.pass("g/a")?;
    writer.fail("b")?;
    writer.conclude("c", Outcome::Skipped)?;
    writer.conclude("d", Outcome::SetupFailed("timed out".to_owned()))?;
    writer.setup_error("no disk")?;
    writer.replay(replay("b"), ids(&["private input"]))?;
    let (bytes, attempt) = writer.complete()?;

    let written = serde_json::Deserializer::from_slice(&bytes).into_iter::<serde_json::Value>();
    assert_eq!(written.map(Result::unwrap).collect::<Vec<_>>(), records(&events()));
    assert_eq!(check(&bytes).attempt, Some(attempt));
    Ok(())
}

#[test]
fn an_impossible_plan_or_identity_writes_nothing() {
    let plan = Plan::of_all("p", ids(&["a"]));
    for (identity, plan) in [
        (identity(), Plan::of_all("p", ids(&["a", "a"]))),
        (identity(), Plan::of_all("", ids(&["a"]))),
        (identity(), Plan { selected_ids: ids(&["b"]), ..plan.clone() }),
        (Identity::standalone("not a case id"), plan),
    ] {
        let mut out = Vec::new();
        assert!(matches!(Writer::begin(&mut out, identity, plan), Err(WriteError::Refused(_))));
        assert_eq!(out, b"");
    }
}

#[test]
fn an_abandoned_or_incomplete_attempt_is_marked_void() {
    let endings: [fn(Writer<&mut Vec<u8>>); 3] = [
        |writer| drop(writer),
        |writer| assert!(writer.complete().is_err()),
        |writer| assert!(writer.invalidate("crashed").is_ok()),
    ];
    for end in endings {
        let mut out = Vec::new();
        end(Writer::begin(&mut out, identity(), Plan::of_all("p", ids(&["a"]))).unwrap());
        let slugs: Vec<_> = check(&out).findings.iter().map(|finding| finding.slug).collect();
        assert_eq!(slugs, ["evidence-invalidated"]);
    }
}

#[test]
fn a_record_that_would_pass_the_size_limit_is_refused() {
    let mut writer = Writer::begin(Vec::new(), identity(), Plan::of_all("p", Vec::new())).unwrap();
    std::assert_matches!(writer.setup_error(&"x".repeat(8 << 20)), Err(WriteError::Refused(_)));
    assert_eq!(check(writer.complete().unwrap().0).findings, []);
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn no_order_of_calls_gives_an_invalid_file(calls in prop::collection::vec((0..7, 0..4usize), 0..30)) {
        let names = ["a", "b", "c", "not selected"];
        let mut writer = Writer::begin(Vec::new(), identity(), Plan::of_all("p", ids(&names[..3]))).unwrap();
        for (call, test) in calls {
            let _refusal = match call {
                0 | 1 => writer.start(names[test]),
                2 => writer.pass(names[test]),
                3 => writer.fail(names[test]),
                4 => writer.conclude(names[test], Outcome::Skipped),
                5 => writer.setup_error("e"),
                _ => writer.replay(replay(names[test]), Vec::new()),
            };
        }
        for name in names {
            let _refusal = writer.start(name).and(writer.fail(name));
        }
        let (bytes, attempt) = writer.complete().unwrap();
        prop_assert_eq!(check(&bytes).attempt, Some(attempt));
    }
}

fn assignment(path: &str, changed: (&str, Option<&str>)) -> Result<Option<Assignment>, AssignmentError> {
    Assignment::from_env(|name| {
        let value = match name.strip_prefix("HENI_")? {
            name if name == changed.0 => changed.1?,
            "EVIDENCE_FILE" => path,
            "STAGE" => "replay",
            "ROLE" => "candidate",
            "ATTEMPT" => "a2",
            _ => "x",
        };
        Some(OsString::from(value))
    })
}

#[test]
fn a_runner_assigns_the_identity_and_a_new_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a2").join("evidence.jsonl");
    let assigned = assignment(path.to_str().unwrap(), ("", None)).unwrap().unwrap();
    assert_eq!((assigned.identity.stage, assigned.identity.role), (Stage::Replay, Role::Candidate));
    assert!(assigned.create_file().is_ok() && path.exists());
    assert_eq!(assigned.create_file().unwrap_err().kind(), std::io::ErrorKind::AlreadyExists);
}

#[test]
fn partial_or_impossible_runner_variables_are_errors() {
    let path = "out/a2/evidence.jsonl";
    assert_eq!(Assignment::from_env(|_| None), Ok(None));
    assert_eq!(assignment(path, ("ROLE", None)), Err(AssignmentError::Partial(vec!["HENI_ROLE"])));
    for (name, value) in
        [("STAGE", "lint"), ("RUN_ID", ""), ("CASE_ID", "a b"), ("EVIDENCE_FILE", "a1/evidence.jsonl")]
    {
        let error = assignment(path, (name, Some(value))).unwrap_err();
        assert!(error.to_string().starts_with(&format!("HENI_{name} must be")), "{error}");
    }
}
