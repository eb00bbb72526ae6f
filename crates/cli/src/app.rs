//! What commands share: opening the ledger, collecting first, and the exit status.

use std::cell::OnceCell;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tokledger::{Collect, Collected, Ledger, Options, Progress, Source, SourceStatus};

/// A collection that ends sooner shows no bar.
const PROGRESS_DELAY: Duration = Duration::from_millis(300);

/// For commands that collect what is new before they answer.
#[derive(clap::Args)]
pub struct Freshness {
    /// Answer from the ledger as it is, without reading new logs
    #[arg(long)]
    no_collect: bool,
    /// Accepted as in ccusage; reports never use the network
    #[arg(short = 'O', long, hide = true)]
    offline: bool,
}

impl Freshness {
    /// Opens the ledger and brings it up to date.
    pub fn open(&self) -> Result<Ledger> {
        let ledger = open()?;
        self.refresh(&ledger)?;
        Ok(ledger)
    }

    pub fn collects(&self) -> bool {
        !self.no_collect
    }

    /// Collects, unless told not to.
    pub fn refresh(&self, ledger: &Ledger) -> Result<()> {
        if self.collects() {
            collect(ledger, Collect::default())?;
        }
        Ok(())
    }
}

/// Opens the user's ledger without collecting.
pub fn open() -> Result<Ledger> {
    Ok(Ledger::open(Options::of_process()?)?)
}

/// Collects, with a bar on a terminal if it takes long.
pub fn collect(ledger: &Ledger, how: Collect<'_>) -> Result<Collected> {
    let (started, bar) = (Instant::now(), OnceCell::new());
    let style = ProgressStyle::with_template("Reading logs {bar:30} {bytes} of {total_bytes}")?;
    let show = |progress: Progress| {
        if started.elapsed() >= PROGRESS_DELAY {
            let new = || {
                ProgressBar::new(progress.bytes_total)
                    .with_style(style.clone())
                    .with_finish(ProgressFinish::AndClear)
            };
            bar.get_or_init(new).set_position(progress.bytes_done);
        }
    };
    Ok(ledger.collect_with(Collect { progress: Some(&show), ..how })?)
}

/// 1 if a source failed outright, and else 0.
pub fn status_of(sources: &[Source]) -> ExitCode {
    ExitCode::from(u8::from(sources.iter().any(|source| source.status == SourceStatus::Failed)))
}
