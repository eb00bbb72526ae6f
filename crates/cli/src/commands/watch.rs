use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Result, bail};
use console::Term;
use tokledger::schedule::{Event, Scheduler, Status, Watching};
use tokledger::{Dimension, Grouping, Ledger, Query, Report};

use crate::{app, output};

/// How soon a new day or a resized terminal is noticed.
const TICK: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Args {
    /// Break today down by agent, model, provider, project, branch, session, source, host, purpose or outcome
    #[arg(long, value_name = "WHAT", value_delimiter = ',', default_value = "agent,model")]
    by: Vec<Dimension>,
    /// The zone whose day it is
    #[arg(short = 'z', long, value_name = "ZONE")]
    timezone: Option<String>,
    /// Print a JSON report whenever today changes
    #[arg(short, long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let mut ledger = app::open()?;
        ledger.today(self.timezone.as_deref())?;
        let (sender, statuses) = mpsc::channel();
        let _scheduler = Scheduler::start(ledger.clone(), move |event| {
            if let Event::Status(status) = event {
                // The receiver is gone only while the command ends.
                let _ = sender.send(status);
            }
        });
        let (terminal, mut shown, mut told) = (Term::stdout(), None, Vec::new());
        let mut latest: Option<Status> = None;
        loop {
            match statuses.recv_timeout(TICK) {
                Ok(next) => latest = statuses.try_iter().last().or(Some(next)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => bail!("the scheduler has stopped"),
            }
            let Some(status) = &latest else { continue };
            // Until each source has been read once, an empty day would be a wrong one.
            let is_starting =
                status.sources.iter().any(|source| source.scans == 0 && source.next_run.is_some());
            let (today, notes) = (ledger.today(self.timezone.as_deref())?, notes(status));
            let view = Some((status.revision, today, terminal.size_checked(), notes.clone()));
            if is_starting || view == shown {
                continue;
            }
            // New prices and settings apply as they would to any report; faults in them are among the notes.
            ledger = ledger.reopen().unwrap_or(ledger);
            let report = self.report(&ledger, today)?;
            if terminal.is_term() && !self.json {
                draw(&terminal, &report, today, &notes)?;
            } else {
                notes.iter().filter(|note| !told.contains(*note)).for_each(output::note);
                if self.json {
                    output::json(&report)?
                } else {
                    output::report::table(&report).print_table()?
                }
            }
            (shown, told) = (view, notes);
        }
    }

    fn report(&self, ledger: &Ledger, today: chrono::NaiveDate) -> Result<Report> {
        let (by, timezone) = (self.by.clone(), self.timezone.clone());
        let query =
            Query { by, timezone, since: Some(today), until: Some(today), ..Query::new(Grouping::Total) };
        Ok(ledger.report(&query)?)
    }
}

/// Draws over the last view, which does not flicker as clearing first would.
fn draw(terminal: &Term, report: &Report, today: chrono::NaiveDate, notes: &[String]) -> Result<()> {
    let (height, width) = terminal.size();
    let mut foot = vec![String::new()];
    let faulty = report.sources.iter().filter(|source| source.status.is_faulty());
    foot.extend(
        faulty.map(|source| format!("{}: {}; see `tokledger sources`.", source.agent, source.status.label())),
    );
    if report.totals.unpriced_tokens > 0 {
        foot.push(format!("{} have no price.", output::counted(report.totals.unpriced_tokens, "token")));
    }
    foot.extend(notes.iter().cloned().chain(["Press Ctrl-C to stop.".to_owned()]));

    let mut lines = vec![format!("Today, {today} ({})", report.timezone), String::new()];
    if report.rows.is_empty() {
        lines.push("No calls yet.".to_owned());
    } else {
        lines.extend(output::report::table(report).lines(width.into()));
    }
    // What does not fit is cut above the totals.
    let excess = (lines.len() + foot.len() + 1).saturating_sub(height.into());
    if let Some(last_row) = lines.len().checked_sub(3).filter(|last_row| excess > 0 && excess < *last_row) {
        lines.splice(last_row - excess..=last_row, ["…".to_owned()]);
    }
    lines.extend(foot.iter().map(|line| output::printable(line)));
    terminal.move_cursor_to(0, 0)?;
    for line in &lines {
        terminal.clear_line()?;
        terminal.write_line(line)?;
    }
    Ok(terminal.clear_to_end_of_screen()?)
}

fn notes(status: &Status) -> Vec<String> {
    let mut notes = match &status.settings_error {
        Some(error) => vec![format!("Nothing is read until this is corrected: {error}")],
        None if !status.is_enabled => vec!["Automatic collection is disabled in the settings.".to_owned()],
        None => Vec::new(),
    };
    for source in &status.sources {
        let agent = &source.agent;
        notes.extend(source.error.as_ref().map(|error| format!("{agent}: the last scan failed: {error}")));
        match &source.watching {
            Watching::Polling { reason } => {
                notes.push(format!("{agent}: polling every 10 seconds, since {reason}."))
            }
            Watching::Off if status.is_enabled => notes.push(format!("{agent}: not watched.")),
            Watching::Off | Watching::Events => {}
        }
    }
    notes
}
