//! The Common Test Report Format.
//!
//! A [`Report`] is made from an [`Attempt`](crate::attempt::Attempt) or from a list of [`Test`]s, and
//! [`read`] checks one that another tool wrote.

mod build;
mod check;
mod context;
mod report;
mod schema;

pub use build::{EXTRA_KEY, SPEC_VERSION, output_lines};
pub use check::{MAX_REPORT_BYTES, Reading, read, read_file};
pub use context::{Baseline, Environment, MetricDelta, RunInsights, TestInsights};
pub use report::{
    Attachment, Extra, Label, LabelValue, Report, Results, RetryAttempt, Status, Step, Summary, Test, Tool,
};
pub use schema::schema;
