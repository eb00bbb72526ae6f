//! Checks an [`Adapter`] against fixtures. Every built-in adapter goes through this.
//!
//! A fixture is a folder with `home/`, a home folder as the agent left it, and `expected.json`, which is an
//! [`Expected`]. Prompts and replies in it read [`CANARY`]. The fixture is only read: each [`Check`] works on a copy.
//!
//! ```
//! use tokledger::conformance::Kit;
//!
//! # let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/claude/resumed-copy");
//! // For an agent of your own: `Kit::default().adapter(MyAdapter)`.
//! let failures = Kit::default().check(folder);
//! assert!(failures.is_empty(), "{failures:#?}");
//! ```

mod checks;
mod damage;
mod expected;
mod trial;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

pub use expected::{Counts, Expected};

use self::trial::Fixture;
use crate::{Adapter, Environment, Options};

/// What stands for private text in a fixture. It must never reach the ledger.
pub const CANARY: &str = "CANARY-BODY";

/// The built-in adapters, and any added to them.
#[derive(Clone)]
pub struct Kit {
    options: Options,
}

/// What a fixture is put through.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Check {
    /// It can be loaded, and names a known agent.
    Fixture,
    /// Read whole, it gives the expected totals, labelled as verified only if its agent is.
    Whole,
    /// No [`CANARY`] is in the ledger or in a report.
    Private,
    /// The agent's files stay as they were, and none is added.
    Untouched,
    /// A second collection reads nothing, and a rescan changes nothing.
    Repeated,
    /// A copy of the agent's folders adds nothing.
    Copied,
    /// The totals outlive logs that are overwritten or deleted.
    Durable,
    /// Files that are caught half written, at any byte, give the same totals in the end.
    Incremental,
    /// So do files that arrive one after another, in either order.
    Reordered,
    /// Truncated and mutated files cause no panic, and never give zero without a diagnostic.
    Damaged,
}

/// A check that did not hold.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    /// Which.
    pub check: Check,
    /// What went wrong.
    pub message: String,
}

/// Why a check did not hold, whether the ledger, the file system or a comparison said so.
type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

impl Default for Kit {
    fn default() -> Self {
        Self { options: Options::new(Environment::with_home("")) }
    }
}

impl Kit {
    /// Adds an adapter. It takes the place of any other with its agent's id.
    pub fn adapter(self, adapter: impl Adapter + 'static) -> Self {
        Self { options: self.options.adapter(adapter) }
    }

    /// Puts one fixture through every [`Check`]. It conforms if nothing is returned.
    ///
    /// All adapters read the fixture, so one that counts another's files fails. A panic is a failure too.
    #[must_use]
    pub fn check(&self, fixture: impl AsRef<Path>) -> Vec<Failure> {
        let mut failures = Failures::default();
        if let Some(fixture) = failures.run(Check::Fixture, || Fixture::load(&self.options, fixture.as_ref()))
        {
            checks::run_all(&fixture, &mut failures);
        }
        failures.0
    }
}

#[derive(Default)]
struct Failures(Vec<Failure>);

impl Failures {
    fn run<T>(&mut self, check: Check, body: impl FnOnce() -> Outcome<T>) -> Option<T> {
        let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| Err("it panicked".into()));
        outcome.map_err(|error| self.0.push(Failure { check, message: error.to_string() })).ok()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.check, self.message)
    }
}

fn require(holds: bool, otherwise: impl Into<String>) -> Outcome {
    if holds { Ok(()) } else { Err(otherwise.into().into()) }
}
