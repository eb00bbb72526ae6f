use serde_json::{Value, json};
use tokledger_evidence::ctrf::{self, Report, output_lines};

use crate::streams::{check, events, text};

/// The report of the sample attempt, with everything that tokledger ever adds.
pub fn exported() -> Report {
    let mut report = Report::from(&check(text(&events())).attempt.unwrap());
    let test = &mut report.results.tests[1];
    test.tags = Some(vec!["smoke".to_owned()]);
    test.label("owners", ["qa", "platform"]);
    test.label("priority", [2]);
    test.label("nothing", [""; 0]);
    test.stdout = output_lines("one\r\n\nthree\n");
    test.stderr = output_lines("");
    report
}

#[test]
fn an_attempt_maps_to_a_report() {
    let report = json!(exported());
    let untimed = json!({"tokledger.evidence": {"durationKnown": false}});
    let results = json!({
        "tool": {"name": "p 1"},
        "summary": {"tests": 4, "passed": 1, "failed": 1, "skipped": 1, "pending": 0, "other": 1,
                    "start": 0, "stop": 0, "extra": {"tokledger.evidence": {"timesKnown": false}}},
        "tests": [
            {"name": "a", "suite": ["g"], "testId": "g/a", "status": "passed", "duration": 0, "extra": untimed},
            {"name": "b", "testId": "b", "status": "failed", "duration": 0, "extra": untimed, "tags": ["smoke"],
             "labels": {"owners": ["qa", "platform"], "priority": 2}, "stdout": ["one", "", "three"]},
            {"name": "c", "testId": "c", "status": "skipped", "duration": 0, "extra": untimed},
            {"name": "d", "testId": "d", "status": "other", "duration": 0, "extra": untimed,
             "rawStatus": "setup-failed", "message": "timed out"},
        ],
        "extra": {"tokledger.evidence": {
            "identity": {"runId": "r", "caseId": "c", "stage": "test", "role": "baseline", "attempt": "1"},
            "discovered": 5, "setupErrors": ["no disk"], "infrastructureError": true,
            "replay": {"token": "7", "generator": "g", "failures": ["b"]},
        }},
    });
    assert_eq!(report["results"], results);
    assert_eq!((&report["reportFormat"], &report["specVersion"]), (&json!("CTRF"), &json!("0.2.0")));
    assert_ne!(report["reportId"], json!(exported())["reportId"]);
}

#[test]
fn our_reports_read_back_unchanged() {
    let report = exported();
    let reading = ctrf::read("r.json", &serde_json::to_vec(&report).unwrap());
    assert_eq!((reading.report, reading.findings), (Some(report), Vec::new()));
}

/// The slug and the text at fault of each finding, after a change to a valid report of one flaky test.
fn faults(change: impl FnOnce(&mut Value, &mut Value)) -> Vec<String> {
    let mut test = json!({"name": "t", "status": "passed", "duration": 5, "retries": 1, "flaky": true,
                          "retryAttempts": [{"attempt": 1, "status": "failed"}]});
    let mut report = json!({"reportFormat": "CTRF", "specVersion": "1.0.0", "results": {"tool": {"name": "x"},
        "summary": {"tests": 1, "passed": 1, "failed": 0, "skipped": 0, "pending": 0, "other": 0, "start": 1, "stop": 2}}});
    change(&mut report, &mut test);
    report["results"]["tests"] = json!([test]);
    let file = report.to_string();
    let described = ctrf::read("r.json", file.as_bytes()).findings.into_iter().map(|finding| {
        let bytes =
            finding.location.byte_start.unwrap() as usize..finding.location.byte_end.unwrap() as usize;
        format!("{} {:.12}", finding.slug, &file[bytes])
    });
    described.collect()
}

#[test]
fn only_extra_may_hold_unknown_keys() {
    assert!(
        faults(|_, test| test["extra"] = json!({"acme.x": {"stdout": ["a\nb"], "any": null}})).is_empty()
    );
    assert_eq!(faults(|_, test| test["owner"] = json!("qa")), ["ctrf-schema \"qa\""]);
    assert_eq!(faults(|report, _| report["results"]["environment"] = json!({"a/b": 7})), ["ctrf-schema 7"]);
    assert_eq!(faults(|_, test| test["extra"] = json!({"ctrf/x": 3})), ["ctrf-reserved-key 3"]);
}

#[test]
fn fields_have_the_types_of_the_format() {
    assert!(faults(|_, test| test["labels"] = json!({"mixed": ["a", 1.5, true]})).is_empty());
    assert_eq!(faults(|_, test| test["labels"] = json!({"none": []})), ["ctrf-schema []"]);
    assert_eq!(faults(|_, test| test["status"] = json!("Passed")), ["ctrf-schema \"Passed\""]);
    assert_eq!(faults(|_, test| test["suite"] = json!([])), ["ctrf-schema []"]);
    assert_eq!(faults(|_, test| test["duration"] = json!(1.5)), ["ctrf-schema 1.5"]);
    assert_eq!(faults(|_, test| test["message"] = Value::Null), ["ctrf-schema null"]);
    assert_eq!(faults(|report, _| report["reportId"] = json!("7")), ["ctrf-schema \"7\""]);
    assert_eq!(faults(|report, _| report["specVersion"] = json!("2.0.0")), ["ctrf-schema \"2.0.0\""]);
    assert_eq!(faults(|_, test| test["stdout"] = json!(["a\nb"])), [r#"ctrf-output ["a\nb"]"#]);
}

#[test]
fn the_summary_counts_the_tests() {
    for name in ["tests", "passed", "failed", "skipped", "pending", "other", "flaky", "suites"] {
        assert_eq!(faults(|report, _| report["results"]["summary"][name] = json!(-3)), ["ctrf-counts -3"]);
    }
}

#[test]
fn retries_list_the_attempts_before_the_final_one() {
    assert_eq!(faults(|_, test| test["retries"] = json!(2)), ["ctrf-retries 2"]);
    assert_eq!(faults(|_, test| test["retryAttempts"][0]["attempt"] = json!(4)), ["ctrf-retries 4"]);
    assert_eq!(faults(|_, test| test["retryAttempts"][0]["status"] = json!("other")), ["ctrf-retries true"]);
    assert_eq!(faults(|_, test| test["flaky"] = json!(false)), ["ctrf-retries false"]);
}

#[test]
fn a_report_is_plain_utf8_json() {
    for (file, line) in
        [(&b"\xef\xbb\xbf{}"[..], 1), (b"{\n\xff}", 2), (b"{\n\"a\":1,\n\"a\":1}", 3), (b"", 1)]
    {
        let reading = ctrf::read("r.json", file);
        assert!(!reading.is_valid());
        assert_eq!(
            (reading.findings[0].slug, reading.findings[0].location.line),
            ("ctrf-syntax", Some(line))
        );
    }
}

#[test]
fn of_a_huge_report_only_the_first_schema_fault_is_sought() {
    let mut report = serde_json::json!(tokledger_evidence::ctrf::Report::new(Default::default(), Vec::new()));
    report["results"]["tool"]["name"] = "runner".into();
    let mut faults = |tests| {
        report["results"]["tests"] = vec![serde_json::json!({}); tests].into();
        tokledger_evidence::ctrf::read("report.json", report.to_string().as_bytes()).findings.len()
    };
    // Each test lacks its name, status and duration.
    assert_eq!([faults(2), faults(200_001)], [6, 1]);
}

#[test]
fn a_report_of_too_many_values_is_refused() {
    let reading = ctrf::read("r.json", format!("[{}0]", "0,".repeat(3_000_000)).as_bytes());
    assert_eq!(reading.findings[0].message, "too large: there are more than 3000000 values");
}
