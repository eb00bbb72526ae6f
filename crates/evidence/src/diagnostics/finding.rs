use std::io;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::{Code, Diagnostic, Severity, codes};

use super::quoted;

/// The most findings that one file gets; the last one then says that there are more.
pub const MAX_FINDINGS: usize = 1000;

/// One thing that is wrong. Its fields, in this order, are a stable interface.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Finding {
    /// Such as `T0202`.
    pub code: &'static str,
    /// Such as `unknown-key`.
    pub slug: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// Where it is.
    #[serde(flatten)]
    pub location: Location,
    /// What to do about it.
    pub help: String,
    /// Other places that bear on it.
    pub related: Vec<Related>,
    /// Possible repairs, best first.
    pub fixes: Vec<Fix>,
    /// The comment that accepts it, if any.
    pub waiver: Option<Waiver>,
}

/// A file and as much as is known of a range in it. Ends are exclusive.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Location {
    /// The path of the file.
    pub file: String,
    /// From 1.
    pub line: Option<u64>,
    /// From 1, in characters.
    pub column: Option<u64>,
    /// From 1.
    pub end_line: Option<u64>,
    /// From 1, in characters.
    pub end_column: Option<u64>,
    /// From 0.
    pub byte_start: Option<u64>,
    /// From 0.
    pub byte_end: Option<u64>,
}

/// A second place that explains a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Related {
    /// Where it is.
    #[serde(flatten)]
    pub location: Location,
    /// What stands there.
    pub message: String,
}

/// A repair, whose edits are made together or not at all.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Fix {
    /// What it does.
    pub message: String,
    /// Whether a program may make it unasked.
    pub applicability: Applicability,
    /// The changes.
    pub edits: Vec<Edit>,
}

/// How sure a fix is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Applicability {
    /// The text can have meant nothing else.
    MachineApplicable,
    /// It is a guess.
    MaybeIncorrect,
}

/// One replacement in a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Edit {
    /// The range to replace.
    #[serde(flatten)]
    pub location: Location,
    /// What the range must still hold.
    pub original: String,
    /// What it is to hold.
    pub replacement: String,
}

/// A `# waive CODE: reason` comment that accepts a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Waiver {
    /// The reason that it gives.
    pub reason: String,
    /// The line of the comment.
    pub line: u64,
}

impl Location {
    /// A file as a whole.
    pub fn of_file(file: impl Into<String>) -> Self {
        Self { file: file.into(), ..Self::default() }
    }
}

impl Finding {
    /// A finding with its code's severity and help.
    pub fn new(code: Code, message: impl Into<String>, location: Location) -> Self {
        Self {
            code: code.code,
            slug: code.slug,
            severity: code.severity,
            message: message.into(),
            location,
            help: code.help.to_owned(),
            related: Vec::new(),
            fixes: Vec::new(),
            waiver: None,
        }
    }

    /// The finding for a file that cannot be read.
    pub fn unreadable(path: &Path, error: &io::Error) -> Self {
        let location = Location::of_file(path.display().to_string());
        Self::new(codes::UNREADABLE_FILE, format!("the file cannot be read: {error}"), location)
            .with_help("Check the path and the permissions.")
    }

    /// Replaces the code's general help.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = help.into();
        self
    }

    /// Points at a second place.
    pub fn with_related(mut self, location: Location, message: impl Into<String>) -> Self {
        self.related.push(Related { location, message: message.into() });
        self
    }

    /// Offers a repair.
    pub fn with_fix(mut self, message: impl Into<String>, applicability: Applicability, edit: Edit) -> Self {
        self.fixes.push(Fix { message: message.into(), applicability, edits: vec![edit] });
        self
    }

    /// Asks "did you mean", with the edit that writes `meant`. Only a certain one is machine-applicable.
    pub fn suggest(self, edit: Edit, meant: &str, is_certain: bool) -> Self {
        let meant = quoted(meant);
        let sure = if is_certain { Applicability::MachineApplicable } else { Applicability::MaybeIncorrect };
        self.with_help(format!("did you mean {meant}?")).with_fix(format!("replace with {meant}"), sure, edit)
    }

    /// Whether it is an error that no waiver accepts.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error && self.waiver.is_none()
    }
}

/// Whether an error remains.
pub fn has_errors(findings: &[Finding]) -> bool {
    findings.iter().any(Finding::is_error)
}

impl From<&Diagnostic> for Finding {
    /// A log's finding knows only where its line starts.
    fn from(diagnostic: &Diagnostic) -> Self {
        let Diagnostic { code, message, file, position, count } = diagnostic;
        let mut location = Location::of_file(file);
        if position.line > 0 {
            let (line, offset) = (Some(position.line), Some(position.offset_bytes));
            (location.line, location.column, location.byte_start) = (line, Some(1), offset);
            (location.end_line, location.end_column, location.byte_end) = (line, Some(1), offset);
        }
        let message = if *count > 1 { format!("{message} ({count} times)") } else { message.clone() };
        Self::new(*code, message, location)
    }
}

/// The findings of one file, which stop growing at [`MAX_FINDINGS`].
#[derive(Default)]
pub(crate) struct Findings {
    list: Vec<Finding>,
    has_more: bool,
}

impl Findings {
    /// Makes the finding only while there is room.
    pub fn add(&mut self, finding: impl FnOnce() -> Finding) {
        if self.list.len() < MAX_FINDINGS {
            self.list.push(finding());
        } else {
            self.has_more = true;
        }
    }

    pub fn is_overflowing(&self) -> bool {
        self.has_more
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// In the order of the file.
    pub fn into_sorted(mut self) -> Vec<Finding> {
        self.list.sort_by_key(|finding| finding.location.byte_start);
        if let Some(last) = self.list.last_mut().filter(|_| self.has_more) {
            last.message += " (more faults follow and are not listed)";
        }
        self.list
    }
}
