use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How much a finding matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Nothing is lost.
    Note,
    /// Some usage may be missing or in doubt.
    Warning,
    /// Something could not be used at all.
    Error,
}

/// A kind of finding. Codes and slugs are stable; [`crate::codes`] lists them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct Code {
    /// Such as `T0101`.
    pub code: &'static str,
    /// Such as `bad-line`.
    pub slug: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// What to do about it.
    pub help: &'static str,
}

/// A place in a file. In a database, `line` is the row id.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Position {
    /// From 1; 0 stands for the whole file.
    pub line: u64,
    /// Where the line starts, after any decompression.
    pub offset_bytes: u64,
}

/// A finding about a log or the ledger. Its message never holds text from a log, which may be a prompt.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Diagnostic {
    /// What kind of finding it is.
    #[serde(flatten)]
    pub code: Code,
    /// What is wrong.
    pub message: String,
    /// The file at fault.
    pub file: String,
    /// Where in the file it is first seen.
    #[serde(flatten)]
    pub position: Position,
    /// How often the file has it.
    pub count: u64,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.code.code, self.file)?;
        if self.position.line > 0 {
            write!(f, ":{}", self.position.line)?;
        }
        write!(f, ": {}", self.message)?;
        if self.count > 1 {
            write!(f, " ({} times)", self.count)?;
        }
        Ok(())
    }
}
