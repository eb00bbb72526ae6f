use std::sync::LazyLock;

use jsonschema::Validator;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Identity;
use crate::json::{self, Violation};

/// The JSON Schema of one line.
pub const SCHEMA: &str = include_str!("../../schema/evidence-record.json");

static VALIDATOR: LazyLock<Validator> =
    LazyLock::new(|| json::validator(&serde_json::from_str(SCHEMA).expect("the built-in schema is JSON")));

pub(super) fn schema_violations(record: &Value) -> Vec<Violation> {
    json::violations(&VALIDATOR, record, "the record")
}

/// One line of evidence.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// Always 1.
    pub protocol_version: u8,
    /// The attempt that it belongs to.
    #[serde(flatten)]
    pub identity: Identity,
    /// The number of its line, from 0; -1 for [`Event::Invalidated`].
    pub sequence: i64,
    /// What it tells.
    #[serde(flatten)]
    pub event: Event,
}

/// The ten kinds of record.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Event {
    /// The first line.
    Begin(Plan),
    /// A test began.
    Started {
        /// The test.
        test_id: String,
    },
    /// A started test passed.
    Passed {
        /// The test.
        test_id: String,
    },
    /// A started test failed an assertion.
    Failed {
        /// The test.
        test_id: String,
    },
    /// A test was not run.
    Skipped {
        /// The test.
        test_id: String,
    },
    /// A test gave no result, as after a crash or a timeout.
    SetupFailed {
        /// The test.
        test_id: String,
        /// Why.
        message: String,
    },
    /// Something went wrong outside any test.
    SetupError {
        /// What.
        message: String,
    },
    /// How to repeat a property test's failure.
    Replay {
        /// Its seed and settings.
        replay: Replay,
        /// The failing input. It may be sensitive, so it is never exported or shown.
        counterexample: Vec<String>,
    },
    /// The last line.
    Complete {
        /// The producer's own count.
        counts: Counts,
    },
    /// The producer broke down; the whole attempt is void.
    Invalidated {
        /// Why.
        message: String,
    },
}

/// What an attempt sets out to run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    /// The program that writes the evidence, and its version.
    pub producer_version: String,
    /// Every test that exists; `None` is unknown, not none.
    pub discovered_ids: Option<Vec<String>>,
    /// The tests that will get an outcome.
    pub selected_ids: Vec<String>,
}

impl Plan {
    /// The plan to run every test there is.
    pub fn of_all(producer_version: impl Into<String>, test_ids: Vec<String>) -> Self {
        let discovered_ids = Some(test_ids.clone());
        Self { producer_version: producer_version.into(), discovered_ids, selected_ids: test_ids }
    }
}

/// What a property test needs to fail again in the same way.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Replay {
    /// The seed.
    pub token: String,
    /// The generator's settings.
    pub generator: String,
    /// The tests that fail with them.
    pub failures: Vec<String>,
}

/// The totals of an attempt.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    /// Tests that exist, if known.
    pub discovered: Option<u64>,
    /// Tests that were to get an outcome.
    pub selected: u64,
    /// Passed plus failed.
    pub executed: u64,
    /// Tests that passed.
    pub passed: u64,
    /// Tests that failed.
    pub failed: u64,
    /// Tests that were skipped.
    pub skipped: u64,
    /// `setup-error` records plus `setup-failed` records.
    pub setup_errors: u64,
}

/// The id of a test, from the names of its groups and its own: `["a/b", "c"]` is `a~1b/c`.
pub fn test_id<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().map(json::escape_step).collect::<Vec<_>>().join("/")
}

/// The inverse of [`test_id`].
pub fn split_test_id(id: &str) -> Vec<String> {
    id.split('/').map(|name| name.replace("~1", "/").replace("~0", "~")).collect()
}
