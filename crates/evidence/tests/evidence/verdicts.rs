use tokledger_evidence::attempt::Outcome::{Failed, Passed, SetupFailed, Skipped};
use tokledger_evidence::attempt::{
    Case, Ending, Identity, Mutation, Outcome, Plan, Replay, Role, Stage, StageRun, Verdict, Writer,
};

use crate::streams::{check, identity};

/// A stage that ran the tests `intended` and `other`.
struct Tests {
    role: Role,
    stage: Stage,
    attempt: &'static str,
    producer: &'static str,
    code: i32,
    outcomes: [Outcome; 2],
    seed: Option<&'static str>,
}

const BASELINE: Tests = Tests {
    role: Role::Baseline,
    stage: Stage::Test,
    attempt: "1",
    producer: "p 1",
    code: 0,
    outcomes: [Passed, Passed],
    seed: None,
};

fn baseline(change: impl FnOnce(&mut Tests)) -> StageRun {
    let mut tests = BASELINE;
    change(&mut tests);
    let identity =
        Identity { role: tests.role, stage: tests.stage, attempt: tests.attempt.into(), ..identity() };
    let ids = vec!["intended".to_owned(), "other".to_owned()];
    let mut writer = Writer::begin(Vec::new(), identity, Plan::of_all(tests.producer, ids.clone())).unwrap();
    ids.iter().zip(tests.outcomes).for_each(|(id, outcome)| writer.conclude(id, outcome).unwrap());
    if let Some(seed) = tests.seed {
        let replay = Replay { token: seed.into(), generator: "g".into(), failures: ids[..1].to_vec() };
        writer.replay(replay, Vec::new()).unwrap();
    }
    let evidence = Some(Box::new(check(writer.complete().unwrap().0)));
    StageRun { stage: tests.stage, ending: Ending::Exited { code: tests.code, evidence } }
}

fn candidate(change: impl FnOnce(&mut Tests)) -> StageRun {
    baseline(|tests| {
        (tests.role, tests.code, tests.outcomes[0]) = (Role::Candidate, 1, Failed);
        change(tests);
    })
}

fn exited(stage: Stage, code: i32) -> StageRun {
    StageRun { stage, ending: Ending::Exited { code, evidence: None } }
}

/// The verdict on a case that is caught but for `change`.
fn verdict(change: impl FnOnce(&mut Case)) -> Verdict {
    let mut case = Case {
        intended: ["intended".to_owned()].into(),
        requires_replay: false,
        mutation: Mutation::Applied,
        baseline: vec![baseline(|_| {})],
        candidate: vec![candidate(|_| {}), exited(Stage::Build, 0)],
    };
    change(&mut case);
    case.verdict()
}

fn with_candidate(change: impl FnOnce(&mut Tests)) -> Verdict {
    verdict(|case| case.candidate[0] = candidate(change))
}

#[test]
fn faults_of_the_machinery_are_never_a_detection() {
    let rejected = Ending::Exited { code: 1, evidence: Some(Box::new(check("{}\n"))) };
    for found in [
        verdict(|case| case.candidate[0].ending = rejected),
        verdict(|case| case.candidate[0] = exited(Stage::Test, 1)),
        verdict(|case| case.candidate.push(exited(Stage::Teardown, 2))),
        verdict(|case| case.baseline.push(exited(Stage::Setup, 1))),
        verdict(|case| case.candidate.push(candidate(|_| {}))),
        with_candidate(|tests| tests.outcomes[1] = SetupFailed("crash".into())),
        with_candidate(|tests| tests.producer = "p 2"),
        with_candidate(|tests| tests.role = Role::Baseline),
    ] {
        assert_eq!(found, Verdict::InfrastructureError);
    }
}

#[test]
fn the_baseline_must_run_and_pass_the_intended_tests() {
    for found in [
        verdict(|case| case.baseline.clear()),
        verdict(|case| case.baseline[0] = baseline(|tests| tests.outcomes[0] = Skipped)),
        verdict(|case| case.baseline[0] = baseline(|tests| tests.outcomes[1] = Failed)),
        verdict(|case| {
            (case.baseline[0], case.mutation) = (baseline(|tests| tests.code = 1), Mutation::Empty)
        }),
    ] {
        assert_eq!(found, Verdict::NotRun);
    }
}

#[test]
fn the_first_verdict_that_applies_is_given() {
    let time_out = |case: &mut Case| case.candidate[0].ending = Ending::TimedOut;
    let break_build = |case: &mut Case| case.candidate[1] = exited(Stage::Build, 1);
    assert_eq!(
        verdict(|case| {
            time_out(case);
            case.mutation = Mutation::Rejected
        }),
        Verdict::InvalidMutation
    );
    assert_eq!(
        verdict(|case| {
            time_out(case);
            break_build(case)
        }),
        Verdict::TimedOut
    );
    assert_eq!(verdict(break_build), Verdict::UnexpectedBuildFailure);
    assert_eq!(with_candidate(|tests| tests.outcomes = [Skipped, Failed]), Verdict::Uncovered);
    assert_eq!(with_candidate(|tests| (tests.code, tests.outcomes[0]) = (0, Passed)), Verdict::Survived);
    assert_eq!(with_candidate(|_| {}), Verdict::Caught);
    assert_eq!(with_candidate(|tests| tests.outcomes[1] = Failed), Verdict::WrongFailure);
    assert_eq!(with_candidate(|tests| tests.outcomes[0] = Passed), Verdict::WrongFailure);
    assert_eq!(with_candidate(|tests| tests.code = 139), Verdict::WrongFailure);
}

#[test]
fn a_required_replay_must_repeat_the_failure_in_a_new_attempt() {
    let replayed = |change: fn(&mut Tests)| {
        let again = candidate(|tests| {
            (tests.stage, tests.attempt, tests.seed) = (Stage::Replay, "2", Some("7"));
            change(tests);
        });
        let first = candidate(|tests| tests.seed = Some("7"));
        verdict(|case| (case.requires_replay, case.candidate) = (true, vec![first, again]))
    };
    assert_eq!(replayed(|_| {}), Verdict::Caught);
    assert_eq!(replayed(|tests| tests.seed = Some("8")), Verdict::WrongFailure);
    assert_eq!(replayed(|tests| tests.attempt = "1"), Verdict::WrongFailure);
    assert_eq!(replayed(|tests| tests.outcomes[1] = Failed), Verdict::WrongFailure);
    assert_eq!(verdict(|case| case.requires_replay = true), Verdict::WrongFailure);
}
