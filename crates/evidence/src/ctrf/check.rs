//! Reading reports, and the rules that a schema cannot state.

use std::path::Path;
use std::sync::LazyLock;

use jsonschema::Validator;
use serde::Deserialize;
use serde_json::Value;
use tokledger_core::{Code, codes};

use super::{Report, Status, Summary, Test, schema};
use crate::diagnostics::{Finding, Findings, Location, SourceText, has_errors, quoted};
use crate::files::read_capped;
use crate::json::{self, Locator};

/// The size limit of a report.
pub const MAX_REPORT_BYTES: usize = 64 * 1024 * 1024;

static VALIDATOR: LazyLock<Validator> = LazyLock::new(|| json::validator(&schema()));

/// What a file turned out to be.
#[derive(Debug, Clone, PartialEq)]
pub struct Reading {
    /// The report, if it has the right shape. It may still contradict itself: see `findings`.
    pub report: Option<Report>,
    /// Each broken rule, in the order of the file.
    pub findings: Vec<Finding>,
}

impl Reading {
    /// Whether the file is a report with no error.
    pub fn is_valid(&self) -> bool {
        !has_errors(&self.findings)
    }
}

impl From<Finding> for Reading {
    fn from(fault: Finding) -> Self {
        Self { report: None, findings: vec![fault] }
    }
}

/// [`read`] for a file on disk, of which no more than the limit is read.
pub fn read_file(path: &Path) -> Reading {
    match read_capped(path, MAX_REPORT_BYTES) {
        Ok(bytes) => read(&path.display().to_string(), &bytes),
        Err(error) => Finding::unreadable(path, &error).into(),
    }
}

/// Reads and checks the content of `file`, a report of version 0.x or 1.0.0.
pub fn read(file: &str, bytes: &[u8]) -> Reading {
    let refusal = |message: &str, location| Finding::new(codes::CTRF_SYNTAX, message, location).into();
    if bytes.len() > MAX_REPORT_BYTES {
        return refusal("the file is larger than 64 MiB", Location::of_file(file));
    }
    let source = match SourceText::decode(file, bytes) {
        Ok(source) if source.text().starts_with('\u{feff}') => {
            return refusal("the file starts with a byte order mark", source.locate(0..0));
        }
        Ok(source) => source,
        Err(location) => return refusal("the file is not UTF-8", location),
    };
    match json::parse(source.text()) {
        Ok(value) => {
            let locator = Locator::new(source.text());
            Checker { source: &source, locator, findings: Findings::default() }.check(&value)
        }
        Err(error) => refusal(&error.message, source.locate(error.offset_bytes..error.offset_bytes)),
    }
}

struct Checker<'a> {
    source: &'a SourceText,
    locator: Locator<'a>,
    findings: Findings,
}

impl Checker<'_> {
    fn check(mut self, value: &Value) -> Reading {
        for violation in json::violations(&VALIDATOR, value, "the report") {
            self.report(codes::CTRF_SCHEMA, &violation.pointer, violation.message);
        }
        let has_right_shape = self.findings.is_empty();
        let report = has_right_shape.then(|| Report::deserialize(value).ok()).flatten();
        if let Some(report) = &report {
            if !report.spec_version.starts_with("0.") && report.spec_version != "1.0.0" {
                self.report(codes::CTRF_SCHEMA, "/specVersion", "only versions 0.x and 1.0.0 are known");
            }
            self.check_summary(&report.results.summary, &report.results.tests);
            for (index, test) in report.results.tests.iter().enumerate() {
                self.check_retries(&format!("/results/tests/{index}"), test);
            }
            // Last, so that warnings never crowd out an error.
            self.check_conventions("", value);
        } else if has_right_shape {
            self.report(codes::CTRF_SCHEMA, "", "a number is too large");
        }
        Reading { report, findings: self.findings.into_sorted() }
    }

    fn check_summary(&mut self, stated: &Summary, tests: &[Test]) {
        let counted = Summary::of(tests);
        let counts = [
            ("tests", stated.tests, counted.tests),
            ("passed", stated.passed, counted.passed),
            ("failed", stated.failed, counted.failed),
            ("skipped", stated.skipped, counted.skipped),
            ("pending", stated.pending, counted.pending),
            ("other", stated.other, counted.other),
        ];
        let flaky = stated.flaky.map(|flaky| ("flaky", flaky, counted.flaky.unwrap_or(0)));
        for (name, stated, counted) in counts.into_iter().chain(flaky).filter(|(_, one, other)| one != other)
        {
            let message = format!("`summary.{name}` is {stated}, but a recount gives {counted}");
            self.report(codes::CTRF_COUNTS, &format!("/results/summary/{name}"), message);
        }
        if stated.suites.is_some_and(i64::is_negative) {
            self.report(codes::CTRF_COUNTS, "/results/summary/suites", "`summary.suites` is negative");
        }
    }

    fn check_retries(&mut self, pointer: &str, test: &Test) {
        let mut report = |field: &str, message| {
            self.report(codes::CTRF_RETRIES, &format!("{pointer}/{field}"), message);
        };
        let earlier = test.retry_attempts.as_deref().unwrap_or_default();
        let retries = test.retries.unwrap_or(0);
        if retries != earlier.len() as i64 {
            report("retries", format!("`retries` is {retries}, but `retryAttempts` lists {}", earlier.len()));
        }
        for (index, attempt) in (0..).zip(earlier).filter(|(index, attempt)| attempt.attempt != index + 1) {
            let message = format!("attempt {} stands where {} should", attempt.attempt, index + 1);
            report(&format!("retryAttempts/{index}/attempt"), message);
        }
        if let Some(flaky) = test.flaky.filter(|&flaky| flaky != test.passed_on_retry()) {
            let fact = match (flaky, test.status) {
                (false, _) => "it passed after a failed attempt",
                (true, Status::Passed) => "no earlier attempt failed",
                (true, _) => "it did not pass in the end",
            };
            report("flaky", format!("`flaky` is {flaky}, but {fact}"));
        }
    }

    /// Looks at every `extra`, `stdout` and `stderr` that CTRF defines, at any depth.
    fn check_conventions(&mut self, pointer: &str, value: &Value) {
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            self.check_conventions(&format!("{pointer}/{index}"), item);
        }
        let members = value.as_object().into_iter().flatten();
        for (key, member) in members.filter(|(_, member)| member.is_object() || member.is_array()) {
            let pointer = format!("{pointer}/{key}");
            match (key.as_str(), member) {
                ("labels" | "parameters", _) => {}
                ("extra", Value::Object(extra)) => {
                    for key in extra.keys().filter(|key| key.starts_with("ctrf.") || key.starts_with("ctrf/"))
                    {
                        let pointer = format!("{pointer}/{}", json::escape_step(key));
                        self.report(
                            codes::CTRF_RESERVED_KEY,
                            &pointer,
                            format!("{} is reserved", quoted(key)),
                        );
                    }
                }
                ("stdout" | "stderr", Value::Array(lines)) => {
                    if lines.iter().filter_map(Value::as_str).any(|line| line.contains('\n')) {
                        self.report(
                            codes::CTRF_OUTPUT,
                            &pointer,
                            format!("an element of `{key}` has a line feed"),
                        );
                    }
                }
                _ => self.check_conventions(&pointer, member),
            }
        }
    }

    fn report(&mut self, code: Code, pointer: &str, message: impl Into<String>) {
        self.findings.add(|| Finding::new(code, message, self.source.locate(self.locator.find(pointer))));
    }
}
