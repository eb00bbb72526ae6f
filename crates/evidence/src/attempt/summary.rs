use schemars::JsonSchema;
use serde::Serialize;

use super::{Counts, Identity, Replay};

/// A well-formed attempt, summed up. Only [`validate`](super::validate) and a [`Writer`](super::Writer)
/// make one, so a rejected file can never be taken for results.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Attempt {
    /// Which attempt it is.
    pub identity: Identity,
    /// The program that wrote it.
    pub producer_version: String,
    /// Every selected test, in the order of selection.
    pub tests: Vec<TestResult>,
    /// What went wrong outside any test.
    pub setup_errors: Vec<String>,
    /// How to repeat its failures.
    pub replay: Option<Replay>,
    /// The totals.
    pub counts: Counts,
}

/// How one test ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct TestResult {
    /// The test.
    pub id: String,
    /// Its outcome.
    pub outcome: Outcome,
}

/// The four ways for a test to end.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// It ran and held.
    Passed,
    /// It ran and did not hold.
    Failed,
    /// It did not run.
    Skipped,
    /// It gave no result, for this reason.
    SetupFailed(String),
}

impl Attempt {
    /// Whether setup went wrong, which makes the run neither a pass nor a detection.
    pub fn is_infrastructure_error(&self) -> bool {
        self.counts.setup_errors > 0
    }

    /// The ids of the tests that ended so.
    pub fn ids_with(&self, outcome: Outcome) -> impl Iterator<Item = &str> {
        self.tests.iter().filter(move |test| test.outcome == outcome).map(|test| test.id.as_str())
    }
}
