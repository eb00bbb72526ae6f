//! The commands: a module, a variant and a match arm for each.

mod blocks;
mod budget;
mod check;
mod collect;
mod confirm;
mod evidence;
mod explain;
mod export;
mod import;
mod prices;
mod receiver;
mod reference;
mod report;
mod retention;
mod schedule;
mod selection;
mod sources;
mod statusline;
mod storage;
mod verify;
mod watch;

use std::process::ExitCode;

use anyhow::Result;
use tokledger::Grouping;

/// Exact token usage and cost of AI coding agents, from a private ledger that outlives their logs
#[derive(clap::Parser)]
#[command(name = "tokledger", version, args_conflicts_with_subcommands = true, max_term_width = 100)]
#[command(after_help = "Without a command, runs `daily`.\n\
    Exit status: 0 with a report, 1 with a report that lacks a failed source, 2 with none.")]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    daily: report::Args,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Usage by day
    Daily(report::Args),
    /// Usage by hour
    Hourly(report::Args),
    /// Usage by week
    Weekly(report::Args),
    /// Usage by month
    Monthly(report::Args),
    /// Usage by session
    Session(report::Args),
    /// Usage of the whole range, in one row or broken down with --by
    Total(report::Args),
    /// Five-hour windows, with burn rate, projection and the plan's limits
    Blocks(blocks::Args),
    /// Where the figures of a day, a session or a call come from
    Explain(explain::Args),
    /// One line for Claude Code's status line
    Statusline(statusline::Args),
    /// The rates of a model, or of the models in the ledger and what is unpriced
    Prices(prices::Args),
    /// Usage against the budgets in config.toml, with a forecast
    Budget(budget::Args),
    /// Read what is new in the agents' logs into the ledger
    Collect(collect::Args),
    /// Keep collecting, with a live view of today
    Watch(watch::Args),
    /// Install, inspect or remove the system task that collects in the background
    #[command(subcommand)]
    Schedule(schedule::Command),
    /// Receive the agents' OpenTelemetry, which holds calls that their logs lack
    #[command(subcommand)]
    Receiver(receiver::Command),
    /// The agents found, and the state of each
    Sources(sources::Args),
    /// Write a package for another machine, or flat rows for a warehouse
    Export(export::Args),
    /// Merge a package, another ledger or a saved ccusage report, or undo that
    Import(import::Args),
    /// Show or set how long usage is kept
    Retention(retention::Args),
    /// The size of the ledger and its backups
    Storage(storage::Storage),
    /// Copy the ledger, also while it is in use
    Backup(storage::Backup),
    /// Replace the ledger with a backup
    Restore(storage::Restore),
    /// Print the JSON Schema of a command's output
    Schema(reference::Schema),
    /// Print a completion script for a shell
    Completions(reference::Completions),
    /// Print the manual page
    Man(reference::Man),
    /// Find faults in the settings, prices, logs and ledger
    Check(check::Args),
    /// Prove the ledger against its own records and the logs that still exist
    Verify(verify::Args),
    /// Validate test evidence, or convert it to CTRF
    #[command(subcommand)]
    Evidence(evidence::Command),
}

impl Cli {
    pub fn run(self) -> Result<ExitCode> {
        match self.command.unwrap_or(Command::Daily(self.daily)) {
            Command::Daily(args) => args.run(Grouping::Day),
            Command::Hourly(args) => args.run(Grouping::Hour),
            Command::Weekly(args) => args.run(Grouping::Week),
            Command::Monthly(args) => args.run(Grouping::Month),
            Command::Session(args) => args.run(Grouping::Session),
            Command::Total(args) => args.run(Grouping::Total),
            Command::Blocks(args) => args.run(),
            Command::Explain(args) => args.run(),
            Command::Statusline(args) => args.run(),
            Command::Schema(args) => args.run(),
            Command::Completions(args) => args.run(),
            Command::Man(args) => args.run(),
            Command::Prices(args) => args.run(),
            Command::Budget(args) => args.run(),
            Command::Collect(args) => args.run(),
            Command::Watch(args) => args.run(),
            Command::Schedule(command) => command.run(),
            Command::Receiver(command) => command.run(),
            Command::Sources(args) => args.run(),
            Command::Export(args) => args.run(),
            Command::Import(args) => args.run(),
            Command::Retention(args) => args.run(),
            Command::Storage(args) => args.run(),
            Command::Backup(args) => args.run(),
            Command::Restore(args) => args.run(),
            Command::Check(args) => args.run(),
            Command::Verify(args) => args.run(),
            Command::Evidence(command) => command.run(),
        }
    }
}
