//! Making reports.

use serde_json::{Value, json};
use uuid::Uuid;

use super::{Extra, Label, LabelValue, Report, Results, Status, Summary, Test, Tool};
use crate::attempt::{Attempt, Outcome, TestResult, split_test_id};

/// The version of CTRF that reports are written in.
pub const SPEC_VERSION: &str = "0.2.0";

/// The one key that tokledger uses in any `extra`.
pub const EXTRA_KEY: &str = "tokledger.evidence";

/// Cuts output into the elements of `stdout` or `stderr`; no output gives `None`.
///
/// ```
/// # use tokledger_evidence::ctrf::output_lines;
/// assert_eq!(output_lines("a\r\n\nb\n").unwrap(), ["a", "", "b"]);
/// ```
pub fn output_lines(output: &str) -> Option<Vec<String>> {
    (!output.is_empty()).then(|| output.lines().map(str::to_owned).collect())
}

impl Summary {
    /// Counts `tests` by status. Its times are 0.
    pub fn of(tests: &[Test]) -> Self {
        let count = |status| tests.iter().filter(|test| test.status == status).count() as i64;
        let flaky = tests.iter().filter(|test| test.flaky.unwrap_or(test.passed_on_retry())).count() as i64;
        Self {
            tests: tests.len() as i64,
            passed: count(Status::Passed),
            failed: count(Status::Failed),
            skipped: count(Status::Skipped),
            pending: count(Status::Pending),
            other: count(Status::Other),
            flaky: (flaky > 0).then_some(flaky),
            ..Self::default()
        }
    }
}

impl Report {
    /// A report of these tests, with a new id and its summary counted.
    pub fn new(tool: Tool, tests: Vec<Test>) -> Self {
        Self {
            report_format: "CTRF".to_owned(),
            spec_version: SPEC_VERSION.to_owned(),
            results: Results { tool, summary: Summary::of(&tests), tests, ..Results::default() },
            report_id: Some(Uuid::new_v4().to_string()),
            generated_by: Some(concat!("tokledger ", env!("CARGO_PKG_VERSION")).to_owned()),
            ..Self::default()
        }
    }

    /// Says when the run began and ended, in milliseconds since 1970.
    pub fn set_times(&mut self, start_ms: i64, stop_ms: i64) {
        let summary = &mut self.results.summary;
        (summary.start, summary.stop, summary.duration) = (start_ms, stop_ms, Some(stop_ms - start_ms));
        summary.extra = None;
    }
}

impl Test {
    /// Whether it passed after a failed attempt, which is what `flaky` means.
    pub fn passed_on_retry(&self) -> bool {
        let mut earlier = self.retry_attempts.iter().flatten();
        self.status == Status::Passed && earlier.any(|attempt| attempt.status == Status::Failed)
    }

    /// Sets a label. Several values become an array, and none leaves the label out.
    pub fn label(&mut self, key: &str, values: impl IntoIterator<Item = impl Into<LabelValue>>) {
        let mut values: Vec<LabelValue> = values.into_iter().map(Into::into).collect();
        let label = match values.len() {
            0 => return,
            1 => Label::One(values.remove(0)),
            _ => Label::Many(values),
        };
        self.labels.get_or_insert_default().insert(key.to_owned(), label);
    }
}

impl From<&str> for LabelValue {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<i64> for LabelValue {
    fn from(number: i64) -> Self {
        Self::Number(number.into())
    }
}

impl From<&Attempt> for Report {
    /// Evidence has no times, so they are 0 and marked unknown in `extra`.
    fn from(attempt: &Attempt) -> Self {
        let tool = Tool { name: attempt.producer_version.clone(), ..Tool::default() };
        let mut report = Self::new(tool, attempt.tests.iter().map(Test::from).collect());
        report.run_id = Some(attempt.identity.run_id.clone());
        report.results.summary.extra = own_extra(json!({ "timesKnown": false }));
        report.results.extra = own_extra(json!({
            "identity": attempt.identity,
            "discovered": attempt.counts.discovered,
            "setupErrors": attempt.setup_errors,
            "infrastructureError": attempt.is_infrastructure_error(),
            "replay": attempt.replay,
        }));
        report
    }
}

impl From<&TestResult> for Test {
    fn from(TestResult { id, outcome }: &TestResult) -> Self {
        let (status, message) = match outcome {
            Outcome::Passed => (Status::Passed, None),
            Outcome::Failed => (Status::Failed, None),
            Outcome::Skipped => (Status::Skipped, None),
            Outcome::SetupFailed(message) => (Status::Other, Some(message.clone())),
        };
        let mut groups = split_test_id(id);
        Self {
            name: groups.pop().filter(|name| !name.is_empty()).unwrap_or_else(|| id.clone()),
            status,
            test_id: Some(id.clone()),
            suite: (!groups.is_empty()).then_some(groups),
            raw_status: message.is_some().then(|| "setup-failed".to_owned()),
            message,
            extra: own_extra(json!({ "durationKnown": false })),
            ..Self::default()
        }
    }
}

fn own_extra(value: Value) -> Option<Extra> {
    Some(Extra::from_iter([(EXTRA_KEY.to_owned(), value)]))
}
