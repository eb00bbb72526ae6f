use std::borrow::Cow;

use crate::{Code, Position, Record};

/// A stretch of one file, as an adapter hands it to the ledger. It is stored whole or not at all.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Batch {
    /// Set on the first batch of a reading.
    pub start: Option<Start>,
    /// What the stretch says.
    pub records: Vec<Record>,
    /// What could not be used.
    pub problems: Vec<Problem>,
    /// Where and in what state the next reading goes on; `None` keeps the last cursor.
    pub cursor: Option<String>,
    /// Set on the last batch of a reading that was not interrupted.
    pub end: Option<End>,
}

/// How a reading relates to the one before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// It goes on from the cursor.
    Continued,
    /// The content is new. Its records replace their earlier selves, and those that are gone still count.
    Replaced,
    /// The same content is read again. What the earlier reading found in it and this one does not is dropped.
    Reparsed,
}

/// How a reading ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// It reached the end of the file.
    Complete,
    /// The content cannot be read, and will not be tried again until it changes.
    Rejected,
    /// The file could not be read this time.
    Postponed,
}

/// One kind of fault in a file. The message never holds text from the file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    /// Its kind.
    pub code: Code,
    /// What is wrong.
    pub message: Cow<'static, str>,
    /// Where it is first seen.
    pub position: Position,
    /// How often it is seen.
    pub count: u64,
}
