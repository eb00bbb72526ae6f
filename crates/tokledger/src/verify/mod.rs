//! Proves a ledger against its own records and against the logs that still exist.
//!
//! ```
//! use tokledger::verify::{Verify, verify};
//! use tokledger::{Environment, Options};
//!
//! # let home = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/claude/resumed-copy/home");
//! # let folder = tempfile::tempdir()?;
//! let options = Options::new(Environment::with_home(home)).folder(folder.path());
//! assert!(verify(&options, Verify::default())?.is_sound());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod export;
mod steps;

use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::{Instant, codes};
use tokledger_evidence::diagnostics::{Finding, Location};
use tokledger_store::FileKey;

use crate::{Error, Ledger, Options, Paths, Result};

/// How to verify. The default collects what is new, so that every log can be compared, and repairs nothing.
#[derive(Debug, Clone, Copy, Default)]
pub struct Verify {
    /// Leaves the ledger as it is. Logs that changed since the last collection are not compared.
    pub skip_collection: bool,
    /// Backs a damaged ledger up, repairs what follows from the records or can be read from the logs again,
    /// and verifies once more.
    pub repair: bool,
}

/// What a verification found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Verification {
    /// Every step, in order.
    pub steps: Vec<Step>,
    /// The steps that had failed, if a repair was made before these results.
    pub repaired: Vec<StepKind>,
    /// The copy of the ledger that was made before that repair.
    pub backup: Option<String>,
    /// When it began.
    pub started_at: Instant,
    /// When it ended.
    pub ended_at: Instant,
}

/// One step of a verification.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Step {
    /// Which it is.
    pub kind: StepKind,
    /// How it ended.
    pub status: StepStatus,
    /// What it examined, or why it did not.
    pub summary: String,
    /// The damage, and how to repair it.
    pub findings: Vec<Finding>,
}

/// What a step proves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    /// The database file is intact, and its rows refer to rows that exist.
    Database,
    /// Each call counts once, and the rollups are the sum of the calls.
    Rollups,
    /// The spans are what the agents' running sums leave over.
    Spans,
    /// The ledger holds what the logs say when they are read from scratch.
    Logs,
}

/// How a step ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    /// It found no damage.
    Passed,
    /// It found damage.
    Failed,
    /// It could not be made, and proves nothing.
    Skipped,
}

impl StepKind {
    /// Every step, in order.
    pub const ALL: [Self; 4] = [Self::Database, Self::Rollups, Self::Spans, Self::Logs];

    /// The name used in JSON and on screen.
    pub fn label(self) -> &'static str {
        ["database", "rollups", "spans", "logs"][self as usize]
    }
}

impl StepStatus {
    /// The name used in JSON and on screen.
    pub fn label(self) -> &'static str {
        ["passed", "failed", "skipped"][self as usize]
    }
}

impl Step {
    fn new(kind: StepKind, summary: impl Into<String>, findings: Vec<Finding>) -> Self {
        let status = if findings.is_empty() { StepStatus::Passed } else { StepStatus::Failed };
        Self { kind, status, summary: summary.into(), findings }
    }

    fn skipped(kind: StepKind, reason: &str) -> Self {
        Self { status: StepStatus::Skipped, ..Self::new(kind, reason, Vec::new()) }
    }
}

impl Verification {
    /// Whether no step found damage.
    pub fn is_sound(&self) -> bool {
        failed(&self.steps).is_empty()
    }
}

/// Checks the database, sums the records again, reads the logs from scratch into a temporary ledger, and
/// compares. Damage is a result, not an error.
///
/// Fails if the settings are wrong, or the ledger cannot be used for a cause outside it.
pub fn verify(options: &Options, how: Verify) -> Result<Verification> {
    let started_at = (options.clock)();
    let (steps, repaired, backup) = match Ledger::open(options.clone())
        .and_then(|ledger| ledger.verify_and_repair(how))
    {
        Err(Error::Store(error)) if error.is_damage() => {
            let mut steps = StepKind::ALL.map(|kind| Step::skipped(kind, "the database is damaged"));
            steps[0] =
                Step::new(StepKind::Database, "it cannot be relied on", vec![damage(&options.paths, &error)]);
            (steps.into(), Vec::new(), None)
        }
        other => other?,
    };
    Ok(Verification { steps, repaired, backup, started_at, ended_at: (options.clock)() })
}

impl Ledger {
    fn verify_and_repair(&self, how: Verify) -> Result<(Vec<Step>, Vec<StepKind>, Option<String>)> {
        let (steps, differing_files) = self.run_steps(how)?;
        let damaged = failed(&steps);
        if !how.repair || damaged.is_empty() {
            return Ok((steps, Vec::new(), None));
        }
        let backup = self.store.backup_path(&self.backup_name("before-repair"))?;
        self.store.back_up(&backup)?;
        self.repair(&differing_files)?;
        Ok((self.run_steps(how)?.0, damaged, Some(backup.display().to_string())))
    }

    fn repair(&self, differing_files: &[FileKey]) -> Result<()> {
        self.write(|writer| {
            writer.rederive()?;
            Ok(differing_files.iter().try_for_each(|file| writer.read_again(*file))?)
        })?;
        if !differing_files.is_empty() {
            self.collect()?;
        }
        Ok(())
    }
}

fn failed(steps: &[Step]) -> Vec<StepKind> {
    steps.iter().filter(|step| step.status == StepStatus::Failed).map(|step| step.kind).collect()
}

/// The finding for a ledger whose content cannot be relied on.
pub(crate) fn damage(paths: &Paths, error: &tokledger_store::Error) -> Finding {
    let message = match error {
        tokledger_store::Error::Damaged(fault) => format!("the ledger is damaged: {fault}"),
        other => other.to_string(),
    };
    Finding::new(codes::UNUSABLE_LEDGER, message, Location::of_file(paths.ledger().display().to_string()))
}
