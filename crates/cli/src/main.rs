//! The `tokledger` command: it parses arguments, calls the library and renders the answer.

mod app;
mod commands;
mod output;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

/// The exit status when there is no report.
const NO_REPORT: u8 = 2;

fn main() -> ExitCode {
    match commands::Cli::parse().run() {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("error: {error:#}"));
            ExitCode::from(NO_REPORT)
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
