//! Finds what is wrong with a user's settings, prices, logs and ledger.
//!
//! ```
//! use tokledger::check::{Check, check};
//! use tokledger::{Environment, Options};
//!
//! # let home = tempfile::tempdir()?;
//! std::fs::write(home.path().join("config.toml"), "timezone = 'Europe/Berlim'")?;
//! let options = Options::new(Environment::with_home(home.path())).folder(home.path());
//! let checked = check(&options, Check::default())?;
//! assert_eq!(checked.findings[0].help, "did you mean `Europe/Berlin`?");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod expiry;
mod explain;
mod files;
mod outline;
mod settings_schema;
mod syntax;
mod usage;

use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::codes;
use tokledger_evidence::diagnostics::{Finding, Location, SourceText, apply_fixes, has_errors, waive};

use crate::{Error, Options, Result};
use files::UserFile;

/// How to check. The default collects what is new, as a report does, and changes no file of the user's.
#[derive(Debug, Clone, Copy, Default)]
pub struct Check {
    /// First applies the machine-applicable, unwaived fixes to the settings and the price file.
    pub fix: bool,
    /// Judges the logs by the last collection.
    pub skip_collection: bool,
}

/// What a check found.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Checked {
    /// The open findings, then the waived ones.
    pub findings: Vec<Finding>,
    /// How many fixes were applied before these were found.
    pub applied_fixes: usize,
    /// False if the settings or prices cannot be used, so that logs and ledger were not examined.
    pub is_complete: bool,
    /// The user's own files, which are the only ones that a rendering may quote.
    #[serde(skip)]
    pub showable: Vec<SourceText>,
}

impl Checked {
    /// Whether an error remains that no waiver accepts, or one that keeps every other command from running.
    pub fn has_errors(&self) -> bool {
        has_errors(&self.findings) || !self.is_complete
    }
}

/// Examines the settings, the price file, the sources and the ledger. Faults in any of them are findings.
///
/// Fails only if a fix cannot be written, or the ledger cannot be used for a cause outside it.
pub fn check(options: &Options, how: Check) -> Result<Checked> {
    let mut checked =
        Checked { findings: Vec::new(), applied_fixes: 0, is_complete: true, showable: Vec::new() };
    let settings_file = options.settings.is_none().then_some(UserFile::Settings);
    for file in settings_file.into_iter().chain([UserFile::Prices]) {
        if how.fix {
            checked.applied_fixes += fix(file, options)?;
        }
        let examined = file.examine(options);
        checked.is_complete &= examined.is_usable;
        checked.findings.extend(examined.findings);
        checked.showable.extend(examined.source);
    }
    let own_findings = checked.findings.len();
    if checked.is_complete {
        match usage::examine(options, how) {
            // The ledger refuses some of the unknown agents that were found above.
            Err(Error::Settings { .. }) if own_findings > 0 => checked.is_complete = false,
            Err(Error::Settings { path, line, message }) => {
                let location =
                    Location { line: Some(line as u64), ..Location::of_file(path.display().to_string()) };
                checked.findings.push(Finding::new(codes::INVALID_VALUE, message, location));
                checked.is_complete = false;
            }
            findings => checked.findings.extend(findings?),
        }
    }

    let is_in_own_file =
        |finding: &Finding| checked.showable.iter().any(|own| own.file() == finding.location.file);
    let mut findings = std::mem::take(&mut checked.findings);
    let found = findings.len();
    for source in &checked.showable {
        waive(source, &mut findings, |finding| !is_in_own_file(finding));
    }
    // Findings about waivers belong with the others of their files. One may be for what went unexamined.
    let mut of_waivers = findings.split_off(found);
    of_waivers.retain(|finding| checked.is_complete || finding.code != codes::UNUSED_WAIVER.code);
    findings.splice(own_findings..own_findings, of_waivers);
    findings.sort_by_key(|finding| finding.waiver.is_some());
    Ok(Checked { findings, ..checked })
}

/// A fix can uncover another fault, as one of syntax does, so this works in rounds.
fn fix(file: UserFile, options: &Options) -> Result<usize> {
    let path = file.path(options);
    let mut total = 0;
    for round in 1.. {
        let mut examined = file.examine(options);
        let Some(source) = &examined.source else { break };
        waive(source, &mut examined.findings, |_| false);
        let applied = apply_fixes(&path, &examined.findings).map_err(Error::io(&path))?;
        total += applied;
        if applied == 0 || round >= files::allowed_passes(source.text()) {
            break;
        }
    }
    Ok(total)
}
