use std::process::ExitCode;

use anyhow::Result;
use tokledger::Options;
use tokledger::check::{Check, check};

use crate::output::findings::{self, FindingsFormat};
use crate::output::note;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 1 while an error remains, and else 0.")]
pub struct Args {
    /// First apply the fixes that are certain, to config.toml and prices.toml
    #[arg(long)]
    fix: bool,
    /// Judge the logs by the last collection, without reading new ones
    #[arg(long)]
    no_collect: bool,
    #[command(flatten)]
    format: FindingsFormat,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let checked =
            check(&Options::of_process()?, Check { fix: self.fix, skip_collection: self.no_collect })?;
        if self.fix {
            note(format_args!("applied {} fix(es)", checked.applied_fixes));
        }
        self.format.print(&checked.findings, &checked.showable)?;
        if !self.format.is_json() {
            note(findings::tally(&checked.findings));
        }
        if !checked.is_complete {
            note("The logs and the ledger were not checked: no command runs with these settings or prices.");
        }
        Ok(ExitCode::from(u8::from(checked.has_errors())))
    }
}
