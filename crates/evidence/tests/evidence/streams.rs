//! Evidence built without the writer, so that the validator is tested on its own.

use serde_json::{Value, json};
use tokledger_evidence::attempt::{Identity, Role, Stage, Validation, validate};

pub fn identity() -> Identity {
    let text = str::to_owned;
    Identity {
        run_id: text("r"),
        case_id: text("c"),
        stage: Stage::Test,
        role: Role::Baseline,
        attempt: text("1"),
    }
}

pub fn step(kind: &str, test_id: &str) -> Value {
    json!({"kind": kind, "testId": test_id})
}

/// An attempt with nine of the ten kinds; its lines are numbered in the comments, from 1.
pub fn events() -> Vec<Value> {
    vec![
        // 1
        json!({"kind": "begin", "producerVersion": "p 1", "discoveredIds": ["g/a", "b", "c", "d", "e"],
               "selectedIds": ["g/a", "b", "c", "d"]}),
        // 2 to 6
        step("started", "g/a"),
        step("started", "b"),
        step("passed", "g/a"),
        step("failed", "b"),
        step("skipped", "c"),
        // 7 to 10
        json!({"kind": "setup-failed", "testId": "d", "message": "timed out"}),
        json!({"kind": "setup-error", "message": "no disk"}),
        json!({"kind": "replay", "replay": {"token": "7", "generator": "g", "failures": ["b"]},
               "counterexample": ["private input"]}),
        json!({"kind": "complete", "counts": {"discovered": 5, "selected": 4, "executed": 2, "passed": 1,
                                              "failed": 1, "skipped": 1, "setupErrors": 2}}),
    ]
}

pub fn invalidated() -> Value {
    json!({"kind": "invalidated", "sequence": -1, "message": "crashed"})
}

/// Puts each event in its envelope; fields that the event has itself win.
pub fn records(events: &[Value]) -> Vec<Value> {
    let record = |(sequence, event): (usize, &Value)| {
        let mut record = json!({"protocolVersion": 1, "runId": "r", "caseId": "c", "stage": "test",
                                "role": "baseline", "attempt": "1", "sequence": sequence});
        record.as_object_mut().unwrap().extend(event.as_object().unwrap().clone());
        record
    };
    events.iter().enumerate().map(record).collect()
}

pub fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

pub fn text(events: &[Value]) -> String {
    lines(&records(events))
}

pub fn check(text: impl AsRef<[u8]>) -> Validation {
    validate("evidence.jsonl", text.as_ref(), None)
}

pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(5);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
