use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use tokledger_core::{Code, codes};

use super::lifecycle::{Fault, Lifecycle};
use super::record::schema_violations;
use super::{Attempt, Event, Identity, MAX_FILE_BYTES, Record};
use crate::diagnostics::{Finding, Findings, Location, SourceText, quoted};
use crate::files::read_capped;
use crate::json::{self, Locator};

/// What an evidence file turned out to be.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
pub struct Validation {
    /// The attempt, unless the file breaks a rule.
    pub attempt: Option<Attempt>,
    /// Each broken rule, in the order of the file. A well-formed file can still have a warning.
    pub findings: Vec<Finding>,
}

impl From<Finding> for Validation {
    fn from(fault: Finding) -> Self {
        Self { attempt: None, findings: vec![fault] }
    }
}

/// [`validate`] for a file on disk, of which no more than the limit is read.
pub fn validate_file(path: &Path, expected: Option<&Identity>) -> Validation {
    match read_capped(path, MAX_FILE_BYTES) {
        Ok(bytes) => validate(&path.display().to_string(), &bytes, expected),
        Err(error) => Finding::unreadable(path, &error).into(),
    }
}

/// Checks the content of `file` against the schema and the rules of identity, sequence, lifecycle,
/// membership and counts. Every line must have the `expected` identity, or else that of the first.
pub fn validate(file: &str, bytes: &[u8], expected: Option<&Identity>) -> Validation {
    let refusal = |message, location| Finding::new(codes::EVIDENCE_FRAMING, message, location).into();
    if bytes.len() > MAX_FILE_BYTES {
        return refusal("the file is larger than 8 MiB", Location::of_file(file));
    }
    match SourceText::decode(file, bytes) {
        Err(location) => refusal("the file is not UTF-8", location),
        Ok(source) if bytes.is_empty() => refusal("the file is empty", source.locate(0..0)),
        Ok(source) => Reader::new(&source, expected).read(),
    }
}

struct Reader<'a> {
    source: &'a SourceText,
    /// The lines so far; the last is the one being read.
    lines: Vec<Range<usize>>,
    identity: Option<Identity>,
    next_sequence: i64,
    lifecycle: Option<Lifecycle>,
    /// A record was unreadable or absent, so what else seems to be missing may not be.
    has_lost_track: bool,
    findings: Findings,
}

impl<'a> Reader<'a> {
    fn new(source: &'a SourceText, expected: Option<&Identity>) -> Self {
        Self {
            source,
            lines: Vec::new(),
            identity: expected.cloned(),
            next_sequence: 0,
            lifecycle: None,
            has_lost_track: false,
            findings: Findings::default(),
        }
    }

    fn read(mut self) -> Validation {
        let source = self.source;
        for (bytes, text) in source.lines() {
            self.lines.push(bytes);
            self.read_line(text);
            if self.findings.is_overflowing() {
                break;
            }
        }
        if !source.text().ends_with('\n') {
            self.report(codes::EVIDENCE_FRAMING, "the last line does not end with a line feed");
        }
        if !self.has_lost_track && self.lifecycle.as_ref().is_some_and(|state| !state.is_complete()) {
            self.report(codes::EVIDENCE_LIFECYCLE, "the file ends without `complete`");
        }

        let well_formed =
            self.lifecycle.take().zip(self.identity.take()).filter(|_| self.findings.is_empty());
        let attempt = well_formed.map(|(lifecycle, identity)| lifecycle.summary(identity));
        if let Some(attempt) = attempt.as_ref().filter(|attempt| attempt.is_infrastructure_error()) {
            let message = format!("the run had {} setup error(s)", attempt.counts.setup_errors);
            self.report(codes::EVIDENCE_SETUP_ERROR, message);
        }
        Validation { attempt, findings: self.findings.into_sorted() }
    }

    fn read_line(&mut self, line: &str) {
        let text = line.trim_start_matches('\u{feff}');
        if text.len() < line.len() {
            self.report(codes::EVIDENCE_FRAMING, "the line starts with a byte order mark");
        }
        if text.trim().is_empty() {
            return self.report(codes::EVIDENCE_FRAMING, "the line is blank");
        }
        let Some(record) = self.decode(text) else {
            self.has_lost_track = true;
            self.next_sequence = self.next_sequence.saturating_add(1);
            return;
        };

        let expected = self.identity.get_or_insert_with(|| record.identity.clone());
        for field in expected.differences(&record.identity).collect::<Vec<_>>() {
            self.report(codes::EVIDENCE_IDENTITY, format!("`{field}` is not that of this attempt"));
        }
        if let Event::Invalidated { message } = &record.event {
            self.has_lost_track = true;
            let message = format!("the producer declared the attempt void: {}", quoted(message));
            return self.report(codes::EVIDENCE_INVALIDATED, message);
        }
        // After a gap or a stray number, either way of counting on is only the same fault again.
        let by_line = self.lines.len() as i64 - 1;
        if record.sequence != by_line && record.sequence != self.next_sequence {
            self.report(
                codes::EVIDENCE_SEQUENCE,
                format!("`sequence` is {}, not {by_line}", record.sequence),
            );
        }
        self.next_sequence = record.sequence.saturating_add(1);
        if !self.has_lost_track {
            self.follow(record.event);
        }
    }

    /// Reports faults of syntax and schema, and gives the record if it can be made out in spite of them.
    fn decode(&mut self, text: &str) -> Option<Record> {
        let start = self.lines.last()?.end - text.len();
        let at = |bytes: Range<usize>| self.source.locate(start + bytes.start..start + bytes.end);
        let value = match json::parse(text) {
            Ok(value) => value,
            Err(json::SyntaxError { message, offset_bytes }) => {
                let location = at(offset_bytes..offset_bytes);
                self.findings.add(|| Finding::new(codes::EVIDENCE_SYNTAX, message, location));
                return None;
            }
        };
        let violations = schema_violations(&value);
        let record = Record::deserialize(&value).ok();
        if violations.is_empty() && record.is_none() {
            self.report(codes::EVIDENCE_SCHEMA, "a number is too large");
            return None;
        }
        let mut locator = Locator::new(text);
        for json::Violation { pointer, message } in violations {
            self.findings.add(|| Finding::new(codes::EVIDENCE_SCHEMA, message, at(locator.find(&pointer))));
        }
        record
    }

    fn follow(&mut self, event: Event) {
        let faults = match (&mut self.lifecycle, event) {
            (Some(lifecycle), event) => {
                let faults = lifecycle.check(&event);
                lifecycle.apply(event, self.lines.len() - 1);
                faults
            }
            (None, Event::Begin(plan)) => {
                let (lifecycle, faults) = Lifecycle::begin(plan);
                self.lifecycle = Some(lifecycle);
                faults
            }
            (None, _) => {
                self.has_lost_track = true;
                return self.report(codes::EVIDENCE_LIFECYCLE, "the first record is not `begin`");
            }
        };
        faults.into_iter().for_each(|fault| self.report_fault(fault));
    }

    fn report(&mut self, code: Code, message: impl Into<String>) {
        self.report_fault(Fault { code, message: message.into(), line: None, earlier_line: None });
    }

    fn report_fault(&mut self, fault: Fault) {
        let at = |line: usize| self.source.locate(self.lines[line].clone());
        self.findings.add(|| {
            let finding =
                Finding::new(fault.code, fault.message, at(fault.line.unwrap_or(self.lines.len() - 1)));
            match fault.earlier_line {
                Some(line) => finding.with_related(at(line), "the earlier record"),
                None => finding,
            }
        });
    }
}
