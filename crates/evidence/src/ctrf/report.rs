//! The parts of a report. Times are milliseconds, since 1970 where they are instants.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};

use super::schema::object;
use super::{Baseline, Environment, RunInsights, TestInsights};

/// Free-form data. Each key starts with the name of its owner, and only the owner knows what it means.
pub type Extra = Map<String, Value>;

object! {
    /// One run of tests.
    Report {
        /// Always `CTRF`.
        #[schemars(extend("const" = "CTRF"))]
        report_format: String,
        /// The version of the format.
        #[schemars(pattern(r"^[0-9]+\.[0-9]+\.[0-9]+$"))]
        spec_version: String,
        /// What happened.
        results: Results,
    } optional {
        /// A UUID; a changed report gets a new one.
        #[schemars(extend("format" = "uuid"))]
        report_id: String,
        /// The run, which several reports may share.
        #[schemars(length(min = 1))]
        run_id: String,
        /// When the report was made, in RFC 3339 form.
        #[schemars(extend("format" = "date-time"))]
        timestamp: String,
        /// The program that made it.
        generated_by: String,
        /// Trends over several runs.
        insights: RunInsights,
        /// The report that trends compare with.
        baseline: Baseline,
        /// What CTRF does not define.
        extra: Extra,
    }
}

object! {
    /// The tests and their totals.
    Results {
        /// What ran them.
        tool: Tool,
        /// The totals.
        summary: Summary,
        /// Each test.
        tests: Vec<Test>,
    } optional {
        /// Where they ran.
        environment: Environment,
        /// What CTRF does not define.
        extra: Extra,
    }
}

object! {
    /// A test runner.
    Tool {
        /// Its name.
        #[schemars(length(min = 1))]
        name: String,
    } optional {
        /// Its version.
        version: String,
        /// What CTRF does not define.
        extra: Extra,
    }
}

object! {
    /// How many tests have each status.
    Summary {
        /// All tests.
        tests: i64,
        /// Those that are [`Status::Passed`].
        passed: i64,
        /// Those that are [`Status::Failed`].
        failed: i64,
        /// Those that are [`Status::Skipped`].
        skipped: i64,
        /// Those that are [`Status::Pending`].
        pending: i64,
        /// Those that are [`Status::Other`].
        other: i64,
        /// When the run began.
        start: i64,
        /// When it ended.
        stop: i64,
    } optional {
        /// Those that passed only on a retry.
        flaky: i64,
        /// The number of suites.
        suites: i64,
        /// How long it took.
        duration: i64,
        /// What CTRF does not define.
        extra: Extra,
    }
}

object! {
    /// One test, as of its final attempt.
    Test {
        /// Its name.
        #[schemars(length(min = 1))]
        name: String,
        /// How it ended.
        status: Status,
        /// How long the final attempt took.
        duration: i64,
    } optional {
        /// A UUID; `test_id` is preferred.
        #[schemars(extend("format" = "uuid"))]
        id: String,
        /// What names it in every run.
        #[schemars(length(min = 1))]
        test_id: String,
        /// What names it in this run.
        #[schemars(length(min = 1))]
        execution_id: String,
        /// What names the final attempt. Older validators reject it.
        #[schemars(length(min = 1))]
        attempt_id: String,
        /// Its groups, outermost first.
        #[schemars(length(min = 1))]
        suite: Vec<String>,
        /// The runner's own word for the status.
        raw_status: String,
        /// Classes without a key.
        tags: Vec<String>,
        /// Metadata with keys.
        labels: BTreeMap<String, Label>,
        /// Its kind, such as `unit`.
        r#type: String,
        /// The file that defines it.
        file_path: String,
        /// When it began.
        start: i64,
        /// When it ended.
        stop: i64,
        /// Why it ended as it did.
        message: String,
        /// The stack at the failure.
        trace: String,
        /// The code at the failure.
        snippet: String,
        /// The line in its file.
        line: i64,
        /// Its output, one line an element.
        stdout: Vec<String>,
        /// Its error output, one line an element.
        stderr: Vec<String>,
        /// Files that it left.
        attachments: Vec<Attachment>,
        /// The number of attempts before the final one.
        #[schemars(range(min = 0))]
        retries: i64,
        /// Those attempts.
        #[schemars(length(min = 1))]
        retry_attempts: Vec<RetryAttempt>,
        /// Whether it passed after a failed attempt.
        flaky: bool,
        /// A model's comment.
        ai: String,
        /// The worker that ran it.
        thread_id: String,
        /// The browser that it used.
        browser: String,
        /// The device that it used.
        device: String,
        /// An image in Base64.
        screenshot: String,
        /// Its inputs.
        parameters: Map<String, Value>,
        /// Its parts.
        steps: Vec<Step>,
        /// Its trends.
        insights: TestInsights,
        /// What CTRF does not define.
        extra: Extra,
    }
}

object! {
    /// An attempt before the final one.
    RetryAttempt {
        /// Its number, from 1.
        #[schemars(range(min = 1))]
        attempt: i64,
        /// How it ended.
        status: Status,
    } optional {
        /// What names it.
        #[schemars(length(min = 1))]
        attempt_id: String,
        /// How long it took.
        #[schemars(range(min = 0))]
        duration: i64,
        /// When it began.
        start: i64,
        /// When it ended.
        stop: i64,
        /// Why it ended as it did.
        message: String,
        /// The stack at the failure.
        trace: String,
        /// The code at the failure.
        snippet: String,
        /// The line in its file.
        line: i64,
        /// Its output, one line an element.
        stdout: Vec<String>,
        /// Its error output, one line an element.
        stderr: Vec<String>,
        /// Files that it left.
        attachments: Vec<Attachment>,
        /// What CTRF does not define.
        extra: Extra,
    }
}

object! {
    /// A file that a test left.
    Attachment {
        /// What it is.
        name: String,
        /// Its media type.
        content_type: String,
        /// Where it is.
        path: String,
    } optional {
        /// What names it.
        #[schemars(length(min = 1))]
        attachment_id: String,
        /// What CTRF does not define.
        extra: Extra,
    }
}

object! {
    /// A part of a test.
    Step {
        /// What it does.
        name: String,
        /// How it ended.
        status: Status,
    } optional {
        /// What CTRF does not define.
        extra: Extra,
    }
}

/// How a test ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It held.
    Passed,
    /// It did not hold.
    Failed,
    /// It did not run.
    Skipped,
    /// It is yet to be written or run.
    Pending,
    /// None of these.
    #[default]
    Other,
}

/// What a label's key stands for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Label {
    /// One value.
    One(LabelValue),
    /// At least one, of any types.
    Many(#[schemars(length(min = 1))] Vec<LabelValue>),
}

/// A value of a label.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum LabelValue {
    /// Text.
    Text(String),
    /// A number.
    Number(Number),
    /// Yes or no.
    Flag(bool),
}
