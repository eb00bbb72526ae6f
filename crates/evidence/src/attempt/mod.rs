//! Test evidence v1: what happened in one attempt at running tests, one JSON [`Record`] a line.
//!
//! A [`Writer`] can only produce a well-formed file. [`validate`] checks anyone's file and sums it up as an
//! [`Attempt`]. A [`Case`] compares the attempts on unchanged and edited code and gives a [`Verdict`].

mod identity;
mod lifecycle;
mod record;
mod summary;
mod validate;
mod verdict;
mod writer;

pub use identity::{Assignment, AssignmentError, Identity, Role, Stage};
pub use record::{Counts, Event, Plan, Record, Replay, SCHEMA, split_test_id, test_id};
pub use summary::{Attempt, Outcome, TestResult};
pub use validate::{Validation, validate, validate_file};
pub use verdict::{Case, Ending, Mutation, StageRun, Verdict};
pub use writer::{WriteError, Writer};

/// The size limit of an evidence file.
pub const MAX_FILE_BYTES: usize = 8 * 1024 * 1024;
