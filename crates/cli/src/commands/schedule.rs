use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use tokledger::schedule::{SourceRuns, TaskState, TaskStatus, run_task};
use tokledger::{Instant, Ledger, Options};

use crate::app;
use crate::output::{self, Cell, Column, Sheet};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Have the system collect in the background, as [schedule] in config.toml says
    Install {
        /// Print the definitions and change nothing
        #[arg(long, conflicts_with = "json")]
        dry_run: bool,
        #[command(flatten)]
        answer: Answer,
    },
    /// Ask the system about the task, and show each agent's last and next run
    Status(Answer),
    /// Remove the task
    Remove(Answer),
    /// Collect what is due; this is what the task runs
    #[command(hide = true)]
    Run {
        /// The file that `install` wrote
        #[arg(long, value_name = "FILE")]
        task: PathBuf,
    },
}

#[derive(clap::Args)]
pub struct Answer {
    /// Print JSON
    #[arg(short, long)]
    json: bool,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let program = || std::env::current_exe().context("cannot find this program's own path");
        match self {
            Self::Install { dry_run: true, .. } => {
                for definition in app::open()?.task(program()?).definitions()? {
                    output::note(definition.path.display());
                    std::io::stdout().write_all(definition.text.as_bytes())?;
                }
                Ok(ExitCode::SUCCESS)
            }
            Self::Install { answer, .. } => answer.print(|ledger| Ok(ledger.task(program()?).install()?)),
            Self::Status(answer) => answer.print(|ledger| Ok(ledger.task(program()?).status()?)),
            Self::Remove(answer) => answer.print(|ledger| Ok(ledger.task(program()?).remove()?)),
            Self::Run { task } => {
                let failed = run_task(Options::of_process()?, &task)?.failed;
                failed.iter().for_each(|(agent, error)| output::note(format_args!("{agent}: {error}")));
                Ok(ExitCode::from(u8::from(!failed.is_empty())))
            }
        }
    }
}

impl Answer {
    fn print(self, act: impl FnOnce(&Ledger) -> Result<TaskStatus>) -> Result<ExitCode> {
        let ledger = app::open()?;
        let status = act(&ledger)?;
        if self.json {
            output::json(&status)?;
        } else {
            describe(&ledger, &status)?;
        }
        Ok(ExitCode::from(u8::from(status.state == TaskState::Unknown)))
    }
}

fn describe(ledger: &Ledger, status: &TaskStatus) -> Result<()> {
    let state = match status.state {
        TaskState::NotInstalled => "is not installed",
        TaskState::Active => "is active",
        TaskState::Inactive => "is not active",
        TaskState::Foreign => "is another program's",
        TaskState::Unknown => "is in an unknown state",
    };
    let problem = status.problem.as_ref().map_or_default(|problem| format!(": {problem}"));
    output::line(format_args!("The {} {} {state}{problem}.", status.kind, status.name))?;
    if !status.is_enabled {
        output::line("Automatic collection is disabled in the settings, so nothing is read.")?;
    }
    if status.sources.is_empty() {
        return Ok(());
    }
    let zone = ledger.calendar(None)?.zone;
    let time =
        |at: Option<Instant>| at.map_or("-".to_owned(), |at| zone.local(at).format("%F %R").to_string());
    let mut sheet = Sheet::new(["Agent", "Schedule", "Last run", "Next run"].map(Column::text));
    for source in &status.sources {
        let row = [
            &source.agent,
            &timing(source),
            &time(source.last_run),
            &time(source.next_run.map(|run| run.at)),
        ];
        sheet.push(row.map(|text| Cell::from(text.as_str())));
        source.error.iter().for_each(|error| output::note(format_args!("{}: {error}", source.agent)));
    }
    Ok(sheet.print_table()?)
}

fn timing(source: &SourceRuns) -> String {
    let Some(rule) = &source.rule else { return "on request".to_owned() };
    let every = rule.every.map(|every| format!("every {every}"));
    every.into_iter().chain(rule.at.iter().map(ToString::to_string)).collect::<Vec<_>>().join(", ")
}
