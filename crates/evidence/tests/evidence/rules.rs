//! Each rule of test evidence, with an example that breaks it.

use serde_json::{Value, json};
use tokledger_evidence::attempt::{Counts, Identity, MAX_FILE_BYTES, split_test_id, test_id, validate};
use tokledger_evidence::diagnostics::MAX_FINDINGS;

use crate::streams::{check, events, identity, invalidated, step, text};

/// Asserts that the file is rejected for exactly these faults, each a slug's last word and a line.
#[track_caller]
fn rejects(file: impl AsRef<[u8]>, expected: &[(&str, u64)]) {
    let result = check(file);
    let found: Vec<_> = (result.findings.iter())
        .map(|fault| (fault.slug.trim_start_matches("evidence-"), fault.location.line.unwrap_or(0)))
        .collect();
    assert_eq!(found, expected, "{:#?}", result.findings);
    assert_eq!(result.attempt, None);
}

fn edited(edit: impl FnOnce(&mut Vec<Value>)) -> String {
    let mut events = events();
    edit(&mut events);
    text(&events)
}

#[test]
fn a_well_formed_attempt_is_summed_up_and_its_setup_errors_are_flagged() {
    let result = check(text(&events()));
    let attempt = result.attempt.unwrap();
    let counts = Counts {
        discovered: Some(5),
        selected: 4,
        executed: 2,
        passed: 1,
        failed: 1,
        skipped: 1,
        setup_errors: 2,
    };
    assert_eq!(attempt.counts, counts);
    assert!(attempt.is_infrastructure_error());
    let [warning] = &result.findings[..] else { panic!("{:?}", result.findings) };
    assert_eq!((warning.slug, warning.is_error()), ("evidence-setup-error", false));
}

#[test]
fn what_the_rules_allow_is_accepted() {
    let empty = [
        json!({"kind": "begin", "producerVersion": "p", "discoveredIds": null, "selectedIds": []}),
        json!({"kind": "complete", "counts": {"discovered": null, "selected": 0, "executed": 0, "passed": 0,
                                              "failed": 0, "skipped": 0, "setupErrors": 0}}),
    ];
    assert_eq!(check(text(&empty)).findings, []);
    for file in [
        edited(|events| events[1..9].rotate_right(1)), // the replay comes before its failure
        edited(|events| events[1]["sequence"] = json!(1.0)),
        edited(|events| events[8]["replay"]["token"] = json!("é".repeat(65_536))),
        text(&events()).replace('\n', "\r\n"),
    ] {
        assert!(check(&file).attempt.is_some(), "{:?}", check(&file).findings);
    }
}

#[test]
fn a_file_is_whole_lines_of_utf8_within_the_size_limit() {
    let valid = text(&events());
    rejects("", &[("framing", 1)]);
    rejects("\n", &[("framing", 1)]);
    rejects(valid.trim_end(), &[("framing", 10)]);
    rejects(format!("{valid}\n"), &[("framing", 11)]);
    rejects(valid.replacen('\n', "\n\n", 1), &[("framing", 2)]);
    rejects(format!("\u{feff}{valid}"), &[("framing", 1)]);
    rejects([valid.as_bytes(), b"\xff\n"].concat(), &[("framing", 11)]);

    let padded = |size: usize| " ".repeat(size - valid.len()) + &valid;
    assert!(check(padded(MAX_FILE_BYTES)).attempt.is_some());
    rejects(padded(MAX_FILE_BYTES + 1), &[("framing", 0)]);
}

#[test]
fn unknown_repeated_and_trailing_content_is_rejected() {
    let valid = text(&events());
    rejects(edited(|events| events[1]["note"] = json!(1)), &[("schema", 2)]);
    rejects(edited(|events| events[9]["counts"]["flaky"] = json!(0)), &[("schema", 10)]);
    rejects(edited(|events| events[1]["kind"] = json!("retried")), &[("schema", 2)]);
    rejects(edited(|events| events[1]["protocolVersion"] = json!(2)), &[("schema", 2)]);
    rejects(edited(|events| events[1]["sequence"] = json!(1e30)), &[("schema", 2)]);
    rejects(valid.replace(r#""token":"7""#, r#""token":"7","token":"7""#), &[("syntax", 9)]);
    rejects(valid.replacen('\n', " {}\n", 1), &[("syntax", 1)]);
    rejects(format!("{}\n", "[".repeat(100_000)), &[("syntax", 1)]);
    rejects("[]\n", &[("schema", 1)]);
}

#[test]
fn every_line_has_the_identity_of_the_attempt() {
    for (field, other) in
        [("runId", "x"), ("caseId", "x"), ("stage", "replay"), ("role", "candidate"), ("attempt", "2")]
    {
        rejects(edited(|events| events[3][field] = json!(other)), &[("identity", 4)]);
    }
    let issued = Identity { attempt: "2".to_owned(), ..identity() };
    assert_eq!(validate("f", text(&events()).as_bytes(), Some(&issued)).findings.len(), 10);
    assert!(validate("f", text(&events()).as_bytes(), Some(&identity())).attempt.is_some());
}

#[test]
fn records_are_numbered_by_line_and_one_slip_is_one_fault() {
    rejects(edited(|events| events[2]["sequence"] = json!(1)), &[("sequence", 3)]);
    let gap = |events: &mut Vec<Value>| (4..10).for_each(|line| events[line]["sequence"] = json!(line + 1));
    rejects(edited(gap), &[("sequence", 5)]);
}

#[test]
fn begin_is_first_and_complete_is_last() {
    rejects(text(&events()[1..]), &[("lifecycle", 1)]);
    rejects(text(&events()[..9]), &[("lifecycle", 9)]);
    rejects(edited(|events| events.insert(1, events[0].clone())), &[("lifecycle", 2)]);
    rejects(edited(|events| events.push(events[9].clone())), &[("lifecycle", 11)]);
    rejects(edited(|events| events.push(events[7].clone())), &[("lifecycle", 11)]);
}

#[test]
fn tests_are_unique_discovered_and_selected() {
    rejects(edited(|events| events[0]["discoveredIds"][4] = json!("b")), &[("schema", 1)]);
    rejects(edited(|events| events[0]["discoveredIds"][4] = json!("")), &[("schema", 1)]);
    rejects(edited(|events| events[0]["discoveredIds"][1] = json!("x")), &[("membership", 1)]);
    rejects(edited(|events| events.insert(1, step("started", "e"))), &[("membership", 2)]);
}

#[test]
fn a_test_starts_once_and_only_if_it_will_pass_or_fail() {
    rejects(edited(|events| events.insert(2, step("started", "g/a"))), &[("lifecycle", 3)]);
    rejects(edited(|events| events.insert(6, step("started", "c"))), &[("lifecycle", 7)]);
    rejects(edited(|events| drop(events.remove(1))), &[("lifecycle", 3)]);
    rejects(edited(|events| events.insert(1, step("started", "c"))), &[("lifecycle", 7)]);
    rejects(edited(|events| events.insert(1, step("started", "d"))), &[("lifecycle", 8)]);
}

#[test]
fn every_selected_test_has_exactly_one_outcome() {
    let retried = edited(|events| events.insert(5, step("passed", "b")));
    rejects(&retried, &[("lifecycle", 6)]);
    assert_eq!(check(&retried).findings[0].related[0].location.line, Some(5));

    let cut_short = edited(|events| {
        events[9]["counts"]["skipped"] = json!(0);
        events.remove(5);
    });
    rejects(cut_short, &[("lifecycle", 9)]);
}

#[test]
fn the_one_replay_names_only_failures() {
    rejects(edited(|events| events.insert(8, events[8].clone())), &[("replay", 10)]);
    rejects(edited(|events| events[8]["replay"]["failures"] = json!(["g/a"])), &[("replay", 9)]);
    rejects(edited(|events| events[8]["replay"]["failures"] = json!([])), &[("schema", 9)]);
    rejects(edited(|events| events[8]["replay"]["generator"] = json!("x".repeat(65_537))), &[("replay", 9)]);
}

#[test]
fn each_count_equals_the_recount() {
    for name in ["discovered", "selected", "executed", "passed", "failed", "skipped", "setupErrors"] {
        rejects(edited(|events| events[9]["counts"][name] = json!(9)), &[("counts", 10)]);
    }
    rejects(edited(|events| events[9]["counts"]["discovered"] = Value::Null), &[("counts", 10)]);
}

#[test]
fn invalidated_voids_the_attempt_wherever_it_stands() {
    rejects(text(&[invalidated()]), &[("invalidated", 1)]);
    rejects(edited(|events| events.push(invalidated())), &[("invalidated", 11)]);
    rejects(edited(|events| drop(events.splice(3.., [invalidated()]))), &[("invalidated", 4)]);
    let foreign = edited(|events| {
        events.push(invalidated());
        events[10]["runId"] = json!("other");
    });
    rejects(foreign, &[("identity", 11), ("invalidated", 11)]);
}

#[test]
fn test_ids_escape_their_names() {
    assert_eq!(test_id(["a/b", "~1", "c"]), "a~1b/~01/c");
    assert_eq!(split_test_id("a~1b/~01/c"), ["a/b", "~1", "c"]);
}

#[test]
fn findings_never_repeat_the_values_of_a_foreign_file() {
    let log = r#"{"kind":"my secret","role":"my secret","caseId":"my secret","runId":["my secret"]}"#;
    let result = check(format!("{log}\n\"my secret\"\nmy secret\n"));
    assert!(result.findings.len() > 4);
    assert!(!format!("{:?}", result.findings).contains("secret"));
}

#[test]
fn a_flood_of_faults_is_cut_off() {
    let findings = check("\n".repeat(MAX_FILE_BYTES)).findings;
    assert_eq!(findings.len(), MAX_FINDINGS);
    assert!(findings[MAX_FINDINGS - 1].message.contains("more faults"));
}
