use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use indicatif::HumanBytes;
use serde::Serialize;
use tokledger::{Ledger, Options, Reclaimed};

use super::confirm::{Confirmation, Outcome};
use crate::app;
use crate::output::{self, counted, note};

#[derive(clap::Args)]
pub struct Storage {
    /// Give unused space back to the system first; no usage is deleted
    #[arg(long)]
    reclaim: bool,
    /// Print JSON
    #[arg(short, long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Backup {
    /// A new file; by default one in the ledger's `backups` folder, where retention applies to it
    file: Option<PathBuf>,
    /// Print JSON
    #[arg(short, long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Restore {
    /// The backup; `storage` lists them
    file: PathBuf,
    #[command(flatten)]
    confirmation: Confirmation,
    /// Print JSON
    #[arg(short, long)]
    json: bool,
}

#[derive(Serialize)]
struct Sizes<'a> {
    #[serde(flatten)]
    storage: &'a tokledger::Storage,
    reclaimed: Option<&'a Reclaimed>,
}

impl Storage {
    pub fn run(self) -> Result<ExitCode> {
        let ledger = app::open()?;
        let reclaimed = self.reclaim.then(|| ledger.reclaim()).transpose()?;
        let storage = ledger.storage()?;
        if self.json {
            output::json(&Sizes { storage: &storage, reclaimed: reclaimed.as_ref() })?;
        } else {
            let row = |name: &str, bytes, remark: &dyn std::fmt::Display| {
                output::line(format!("{name:<10}{:>11}  {remark}", HumanBytes(bytes).to_string()).trim_end())
            };
            row("Database", storage.database_bytes, &storage.path)?;
            row("  unused", storage.free_bytes, &"")?;
            row("Log (WAL)", storage.wal_bytes, &"")?;
            row("Backups", storage.backup_bytes, &"")?;
            storage.backups.iter().try_for_each(|backup| row("", backup.bytes, &backup.path.display()))?;
        }
        match reclaimed {
            Some(Reclaimed { was_blocked: true, .. }) => {
                note(
                    "warning: another program is reading the ledger, so its space could not be given back. Nothing is lost; try again later.",
                );
                return Ok(ExitCode::from(1));
            }
            Some(Reclaimed { freed_bytes, .. }) => note(format_args!("Freed {}.", HumanBytes(freed_bytes))),
            None => {}
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Backup {
    pub fn run(self) -> Result<ExitCode> {
        let ledger = app::open()?;
        let backup = ledger.backup(self.file.as_deref())?;
        if self.json { output::json(&backup) } else { output::line(backup.path.display()) }?;
        if self.file.is_some() && ledger.retention()? != Default::default() {
            note("Retention reaches this file only when it is restored: delete it yourself in time.");
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Restore {
    pub fn run(self) -> Result<ExitCode> {
        let options = Options::of_process()?;
        let mut effect = Ledger::preview_restore(options.clone(), &self.file)?;
        let before = effect
            .calls_before
            .map_or("cannot be read".to_owned(), |calls| format!("has {}", counted(calls, "call")));
        note(format_args!(
            "The ledger {before}; restored, it has {}. The present one is kept as a backup.",
            counted(effect.calls, "call")
        ));
        let is_applied = self.confirmation.ask("Replace the ledger?")?;
        if is_applied {
            effect = Ledger::restore(options, &self.file)?;
        }
        let kept = effect
            .replaced
            .as_ref()
            .map(|path| format!(" The ledger that was replaced is {}.", path.display()));
        Outcome { is_applied, effect }.print(self.json, format_args!("Restored.{}", kept.unwrap_or_default()))
    }
}
