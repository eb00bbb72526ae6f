//! Asks before anything is deleted or replaced.

use std::io::{self, IsTerminal};

use anyhow::{Result, bail};

use crate::output;

#[derive(clap::Args)]
pub struct Confirmation {
    /// Go ahead without asking
    #[arg(short, long)]
    yes: bool,
    /// Only show what would happen
    #[arg(short = 'n', long, conflicts_with = "yes")]
    pub dry_run: bool,
}

impl Confirmation {
    /// Like [`Confirmation::ask`], but a step that is harmless needs no answer.
    pub fn ask_unless(&self, is_harmless: bool, question: &str) -> Result<bool> {
        if is_harmless { Ok(!self.dry_run) } else { self.ask(question) }
    }

    /// Whether to go ahead; `false` in a dry run. Fails if the user declines or cannot be asked.
    pub fn ask(&self, question: &str) -> Result<bool> {
        if self.yes || self.dry_run {
            return Ok(self.yes);
        }
        if !io::stdin().is_terminal() {
            bail!("nothing was changed: add --yes to go ahead");
        }
        output::note(format_args!("{question} [y/N]"));
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        if !matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
            bail!("nothing was changed");
        }
        Ok(true)
    }
}

/// What a step did, or would do.
#[derive(serde::Serialize)]
pub struct Outcome<T> {
    pub is_applied: bool,
    #[serde(flatten)]
    pub effect: T,
}

impl<T: serde::Serialize> Outcome<T> {
    /// Prints it as JSON, or else `done` if it was applied.
    pub fn print(&self, as_json: bool, done: impl std::fmt::Display) -> Result<std::process::ExitCode> {
        match (as_json, self.is_applied) {
            (true, _) => output::json(self)?,
            (false, true) => output::line(done)?,
            (false, false) => output::line("Nothing was changed.")?,
        }
        Ok(std::process::ExitCode::SUCCESS)
    }
}
