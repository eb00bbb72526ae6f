//! Whether the tests noticed an edit to the code.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;

use super::{Attempt, Outcome, Role, Stage, Validation};

/// One edit, and what happened with and without it. Exit codes and intended tests are in no evidence
/// file, so the caller supplies them.
#[derive(Debug, Clone)]
pub struct Case {
    /// The tests that should fail on the edited code.
    pub intended: BTreeSet<String>,
    /// Whether their failure counts only once a replay has reproduced it.
    pub requires_replay: bool,
    /// Whether the edit was made.
    pub mutation: Mutation,
    /// The stages that ran on the unchanged code.
    pub baseline: Vec<StageRun>,
    /// The stages that ran on the edited code.
    pub candidate: Vec<StageRun>,
}

/// What became of the edit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mutation {
    /// It changed the code.
    Applied,
    /// It changed nothing.
    Empty,
    /// It could not be made.
    Rejected,
}

/// One stage's process.
#[derive(Debug, Clone)]
pub struct StageRun {
    /// Which stage.
    pub stage: Stage,
    /// How it ended.
    pub ending: Ending,
}

/// How a stage's process ended.
#[derive(Debug, Clone)]
pub enum Ending {
    /// It was stopped for taking too long. What it wrote is cut short, and is not read.
    TimedOut,
    /// It exited.
    Exited {
        /// Its exit code.
        code: i32,
        /// Its evidence. The `test` and `replay` stages must leave some.
        evidence: Option<Box<Validation>>,
    },
}

/// The judgement on a case. The first that applies is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// A hook or setup failed, or evidence is missing, rejected or of something else.
    InfrastructureError,
    /// The unchanged code did not pass the intended tests.
    NotRun,
    /// The edit was rejected or empty.
    InvalidMutation,
    /// A stage on the edited code took too long.
    TimedOut,
    /// The edited code did not build.
    UnexpectedBuildFailure,
    /// An intended test did not run on the edited code.
    Uncovered,
    /// No test noticed the edit.
    Survived,
    /// Exactly the intended tests failed.
    Caught,
    /// Something failed, but not as intended.
    WrongFailure,
}

impl StageRun {
    fn exit_code(&self) -> Option<i32> {
        match self.ending {
            Ending::Exited { code, .. } => Some(code),
            Ending::TimedOut => None,
        }
    }

    fn attempt(&self) -> Option<&Attempt> {
        match &self.ending {
            Ending::Exited { evidence, .. } => evidence.as_ref()?.attempt.as_ref(),
            Ending::TimedOut => None,
        }
    }

    fn is_faulty(&self, role: Role) -> bool {
        let is_hook = matches!(self.stage, Stage::Setup | Stage::Teardown);
        let has_bad_evidence = match &self.ending {
            Ending::TimedOut => false,
            Ending::Exited { evidence: None, .. } => matches!(self.stage, Stage::Test | Stage::Replay),
            Ending::Exited { .. } => self.attempt().is_none_or(|attempt| {
                let identity = &attempt.identity;
                attempt.is_infrastructure_error() || identity.stage != self.stage || identity.role != role
            }),
        };
        has_bad_evidence || (is_hook && self.exit_code() != Some(0))
    }
}

impl Case {
    /// Judges the case.
    pub fn verdict(&self) -> Verdict {
        if self.has_infrastructure_fault() {
            return Verdict::InfrastructureError;
        } else if !self.has_passing_baseline() {
            return Verdict::NotRun;
        } else if self.mutation != Mutation::Applied {
            return Verdict::InvalidMutation;
        } else if self.candidate.iter().any(|run| run.exit_code().is_none()) {
            return Verdict::TimedOut;
        } else if self.candidate.iter().any(|run| run.stage == Stage::Build && run.exit_code() != Some(0)) {
            return Verdict::UnexpectedBuildFailure;
        }
        let Some((code, tests)) = result_of(&self.candidate, Stage::Test) else { return Verdict::Uncovered };
        let (passed, failed) = (ids(tests, Outcome::Passed), ids(tests, Outcome::Failed));
        let is_as_intended = !failed.is_empty() && failed.iter().copied().eq(&self.intended);
        if !self.intended.iter().all(|id| passed.contains(id.as_str()) || failed.contains(id.as_str())) {
            Verdict::Uncovered
        } else if code == 0 && failed.is_empty() {
            Verdict::Survived
        } else if code == 1 && is_as_intended && (!self.requires_replay || self.is_reproduced(tests)) {
            Verdict::Caught
        } else {
            Verdict::WrongFailure
        }
    }

    fn has_infrastructure_fault(&self) -> bool {
        let is_faulty = |runs: &[StageRun], role| {
            let mut seen = HashSet::new();
            runs.iter().any(|run| run.is_faulty(role) || !seen.insert(run.stage))
        };
        let attempts = self.baseline.iter().chain(&self.candidate).filter_map(StageRun::attempt);
        let origins: HashSet<_> = attempts.map(|one| (&one.identity.run_id, &one.producer_version)).collect();
        is_faulty(&self.baseline, Role::Baseline)
            || is_faulty(&self.candidate, Role::Candidate)
            || origins.len() > 1
    }

    fn has_passing_baseline(&self) -> bool {
        self.baseline.iter().all(|run| run.exit_code() == Some(0))
            && result_of(&self.baseline, Stage::Test).is_some_and(|(_, tests)| {
                let passed = ids(tests, Outcome::Passed);
                tests.counts.failed == 0
                    && !passed.is_empty()
                    && self.intended.iter().all(|id| passed.contains(id.as_str()))
            })
    }

    fn is_reproduced(&self, first: &Attempt) -> bool {
        fn recipe(attempt: &Attempt) -> Option<(&str, &str, BTreeSet<&String>)> {
            let replay = attempt.replay.as_ref()?;
            Some((&replay.token, &replay.generator, replay.failures.iter().collect()))
        }
        result_of(&self.candidate, Stage::Replay).is_some_and(|(code, again)| {
            code == 1
                && again.identity.attempt != first.identity.attempt
                && recipe(first).is_some()
                && recipe(first) == recipe(again)
                && ids(first, Outcome::Failed) == ids(again, Outcome::Failed)
        })
    }
}

fn result_of(runs: &[StageRun], stage: Stage) -> Option<(i32, &Attempt)> {
    let run = runs.iter().find(|run| run.stage == stage)?;
    run.exit_code().zip(run.attempt())
}

fn ids(attempt: &Attempt, outcome: Outcome) -> BTreeSet<&str> {
    attempt.ids_with(outcome).collect()
}
