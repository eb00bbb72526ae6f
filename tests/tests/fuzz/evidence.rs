use tokledger::evidence::attempt::{Identity, Outcome, Plan, Replay, Writer, validate};
use tokledger::evidence::ctrf::{self, Report};
use tokledger::evidence::diagnostics::{Style, has_errors, render};

use crate::fuzz;
use crate::mutate::mutated;

fn sample() -> Vec<u8> {
    let ids = ["g/a", "b", "c", "d"].map(str::to_owned);
    let identity = Identity { run_id: "r".to_owned(), ..Identity::standalone("c") };
    let mut writer = Writer::begin(Vec::new(), identity, Plan::of_all("p", ids.to_vec())).unwrap();
    let outcomes = [Outcome::Passed, Outcome::Failed, Outcome::Skipped, Outcome::SetupFailed("m".to_owned())];
    ids.iter().zip(outcomes).for_each(|(id, outcome)| writer.conclude(id, outcome).unwrap());
    let replay = Replay { token: "7".to_owned(), generator: "g".to_owned(), failures: ids[1..2].to_vec() };
    writer.replay(replay, Vec::new()).unwrap();
    writer.complete().unwrap().0
}

#[test]
fn mutated_evidence_is_rejected_with_a_cause_or_gives_a_valid_report() {
    let sample = sample();
    fuzz(300, |_, rng| {
        let validation = validate("e", &mutated(&sample, rng), None);
        assert_eq!(validation.attempt.is_none(), has_errors(&validation.findings));
        validation.findings.iter().for_each(|finding| drop(render(finding, &[], Style::Plain)));
        if let Some(attempt) = &validation.attempt {
            assert!(ctrf::read("r", &serde_json::to_vec(&Report::from(attempt)).unwrap()).is_valid());
        }
    });
}

#[test]
fn mutated_ctrf_is_rejected_with_a_cause_or_can_be_written_again() {
    let mut report =
        Report { report_id: None, ..Report::from(&validate("e", &sample(), None).attempt.unwrap()) };
    let earlier = ctrf::RetryAttempt { attempt: 1, status: ctrf::Status::Failed, ..Default::default() };
    let test = &mut report.results.tests[0];
    (test.retries, test.retry_attempts, test.flaky) = (Some(1), Some(vec![earlier]), Some(true));
    let sample = serde_json::to_vec_pretty(&report).unwrap();
    fuzz(300, |_, rng| {
        let reading = ctrf::read("r", &mutated(&sample, rng));
        match &reading.report {
            Some(report) => {
                assert_eq!(
                    ctrf::read("r", &serde_json::to_vec(report).unwrap()).is_valid(),
                    reading.is_valid()
                );
            }
            None => assert!(!reading.is_valid()),
        }
    });
}
