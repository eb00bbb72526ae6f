use std::io::{IsTerminal, Read};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use tokledger::{CostKind, Figures, Instant, StatusInput, StatusLine};

use crate::app::{self, Freshness};
use crate::output::{self, amounts, compact, duration, report::cost};

#[derive(clap::Args)]
#[command(
    after_help = "In ~/.claude/settings.json:\n  \"statusLine\": {\"type\": \"command\", \"command\": \"tokledger statusline\"}"
)]
pub struct Args {
    /// Print JSON
    #[arg(short, long)]
    json: bool,
    #[command(flatten)]
    freshness: Freshness,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        ensure!(
            !std::io::stdin().is_terminal(),
            "Claude Code runs this command with JSON on stdin; see `tokledger statusline --help`"
        );
        let mut input = Vec::new();
        std::io::stdin().take(StatusInput::MAX_BYTES as u64 + 1).read_to_end(&mut input)?;
        let input = StatusInput::parse(&String::from_utf8_lossy(&input))?;
        let ledger = app::open()?;
        let status = ledger.status_line(&input, self.freshness.collects())?;
        if self.json { output::json(&status) } else { output::line(line(&status, ledger.now())) }?;
        // Claude Code blanks the line on any other status, so faults are shown in it instead.
        Ok(ExitCode::SUCCESS)
    }
}

fn line(status: &StatusLine, now: Instant) -> String {
    let spent = |figures: &Figures| match figures.known_tokens {
        0 if status.is_behind || status.has_faults => "?".to_owned(),
        0 => "nothing".to_owned(),
        tokens => format!("{} ({})", cost(figures, CostKind::Reference), compact(tokens)),
    };
    let mut parts = Vec::from_iter(status.model.clone());
    parts.extend(status.session.iter().map(|session| format!("session {}", spent(session))));
    parts.push(format!("today {}", spent(&status.today)));
    if let Some((block, pace)) = status.window.as_ref().and_then(|block| Some((block, block.pace.as_ref()?)))
    {
        let origin = if block.is_inferred { " (inferred)" } else { "" };
        parts.push(format!(
            "window {}, {}/h, {} left{origin}",
            spent(&block.figures),
            amounts(&pace.cost_per_hour),
            duration(pace.minutes_left)
        ));
    }
    for reading in status.limits.iter().map(|limit| &limit.reading) {
        let left =
            reading.resets_at.map(|at| format!(" ({})", duration((at - now).num_minutes().unsigned_abs())));
        parts.push(format!(
            "{} {:.0}%{}",
            output::limit_name(reading),
            reading.used_percent,
            left.unwrap_or_default()
        ));
    }
    parts.extend(status.context_percent.map(|percent| format!("context {percent:.0}%")));
    parts.extend(status.is_behind.then(|| "updating".to_owned()));
    parts.extend(status.has_faults.then(|| "some logs unread".to_owned()));
    parts.join(" | ")
}
