use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use tokledger::evidence::attempt::{Counts, validate_file};
use tokledger::evidence::ctrf::{self, Report};

use crate::output::findings::{self, FindingsFormat};
use crate::output::{self, counted};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check a file of test evidence; exits 1 if it breaks a rule
    Validate {
        /// One attempt, as JSON Lines
        file: PathBuf,
        /// The file is a CTRF report instead
        #[arg(long)]
        ctrf: bool,
        #[command(flatten)]
        format: FindingsFormat,
    },
    /// Print a file of test evidence as a CTRF report; exits 1 with no report if it breaks a rule
    Ctrf {
        /// One attempt, as JSON Lines
        file: PathBuf,
    },
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let is_valid = match self {
            Self::Validate { file, ctrf, format } => {
                let (findings, summary) = if ctrf {
                    let reading = ctrf::read_file(&file);
                    let tests = reading.report.as_ref().filter(|_| reading.is_valid());
                    let summary = tests.map(|report| counted(report.results.tests.len() as u64, "test"));
                    (reading.findings, summary)
                } else {
                    let validation = validate_file(&file, None);
                    (validation.findings, validation.attempt.map(|attempt| describe(attempt.counts)))
                };
                format.print(&findings, &[])?;
                match &summary {
                    _ if format.is_json() => {}
                    Some(summary) => output::line(format_args!("{} is valid: {summary}", file.display()))?,
                    None => output::note(format_args!(
                        "{} is not valid: {}",
                        file.display(),
                        findings::tally(&findings)
                    )),
                }
                summary.is_some()
            }
            Self::Ctrf { file } => {
                let validation = validate_file(&file, None);
                findings::show(&validation.findings, &[]);
                validation
                    .attempt
                    .as_ref()
                    .map(|attempt| output::json(&Report::from(attempt)))
                    .transpose()?
                    .is_some()
            }
        };
        Ok(ExitCode::from(u8::from(!is_valid)))
    }
}

fn describe(Counts { selected, passed, failed, skipped, setup_errors, .. }: Counts) -> String {
    let (tests, errors) = (counted(selected, "test"), counted(setup_errors, "setup error"));
    format!("{tests}, {passed} passed, {failed} failed, {skipped} skipped, {errors}")
}
