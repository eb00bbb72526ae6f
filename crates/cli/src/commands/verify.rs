use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use tokledger::Options;
use tokledger::evidence::attempt::{Assignment, Identity};
use tokledger::verify::{Verification, Verify, verify};

use crate::output::{self, findings};

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 if the ledger is sound, 1 if it is damaged, 2 if it was not verified."
)]
pub struct Args {
    /// Back the ledger up, repair what follows from the records or the logs, and verify again
    #[arg(long)]
    repair: bool,
    /// Leave the ledger as it is; logs that changed since the last collection are not compared
    #[arg(long)]
    no_collect: bool,
    /// Also write test evidence to this file
    #[arg(long, value_name = "FILE")]
    evidence: Option<PathBuf>,
    /// Also write a CTRF report to this file
    #[arg(long, value_name = "FILE")]
    ctrf: Option<PathBuf>,
    /// Print JSON
    #[arg(short, long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let options = Options::of_process()?;
        let assignment =
            Assignment::from_env(|name| options.environment().variable(name).map(OsStr::to_owned))?;
        let verification =
            verify(&options, Verify { skip_collection: self.no_collect, repair: self.repair })?;
        self.export(&verification, assignment)?;
        output::even_if_unread(if self.json { output::json(&verification) } else { print(&verification) })?;
        Ok(ExitCode::from(u8::from(!verification.is_sound())))
    }

    fn export(&self, verification: &Verification, assignment: Option<Assignment>) -> Result<()> {
        let identity =
            assignment.as_ref().map_or_else(|| Identity::standalone("verify"), |one| one.identity.clone());
        let mut evidence = Vec::new();
        let report = serde_json::to_vec_pretty(&verification.export(&mut evidence, identity)?)?;
        if let Some(assignment) = assignment {
            let written = assignment.create_file().and_then(|mut file| file.write_all(&evidence));
            written.with_context(|| format!("cannot write {}", assignment.path.display()))?;
        }
        for (path, content) in [(&self.evidence, evidence), (&self.ctrf, report)] {
            if let Some(path) = path {
                fs::write(path, content).with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        Ok(())
    }
}

fn print(verification: &Verification) -> std::io::Result<()> {
    for step in &verification.steps {
        findings::show(&step.findings, &[]);
    }
    if let Some(backup) = &verification.backup {
        output::note(format_args!("The ledger as it was before the repair is in {backup}."));
    }
    if !verification.repaired.is_empty() {
        let steps: Vec<_> = verification.repaired.iter().map(|kind| kind.label()).collect();
        output::line(format_args!("After a repair of the {}:", steps.join(" and ")))?;
    }
    for step in &verification.steps {
        output::line(format_args!("{:<8} {:<7} {}", step.kind.label(), step.status.label(), step.summary))?;
    }
    output::line(if verification.is_sound() { "The ledger is sound." } else { "The ledger is damaged." })
}
