use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use tokledger::ExportFormat;

use super::selection;
use crate::app::{self, Freshness};
use crate::output::{self, counted, note};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Package {
    /// Every call
    Detail,
    /// Sums by quarter hour, session and model
    Aggregate,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Rows {
    Jsonl,
    Csv,
}

#[derive(clap::Args)]
pub struct Args {
    /// Where to write; without it, or with `-`, to standard output
    file: Option<PathBuf>,
    /// Write a package for `tokledger import` on another machine
    #[arg(long, value_enum, ignore_case = true, value_name = "KIND", conflicts_with_all = ["format", "since", "until"])]
    package: Option<Package>,
    /// Write flat rows for a warehouse; by default the file's extension decides
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Rows>,
    /// Include projects, branches and the folders of sources
    #[arg(long)]
    projects: bool,
    /// Rows from this UTC day on
    #[arg(short, long, value_name = "DATE")]
    since: Option<String>,
    /// Rows up to and including this UTC day
    #[arg(short, long, value_name = "DATE")]
    until: Option<String>,
    #[command(flatten)]
    freshness: Freshness,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let file = self.file.as_deref().filter(|file| *file != "-");
        let extension =
            file.and_then(Path::extension).map(|extension| extension.to_string_lossy().to_lowercase());
        let format = match (self.package, self.format, extension.as_deref()) {
            (Some(_), ..) if file.is_none() && std::io::IsTerminal::is_terminal(&std::io::stdout()) => {
                bail!("a package is not text: name a file for it")
            }
            (Some(Package::Detail), ..) => ExportFormat::Detail,
            (Some(Package::Aggregate), ..) => ExportFormat::Aggregate,
            (_, Some(Rows::Csv), _) | (_, None, Some("csv")) => ExportFormat::Csv,
            (_, Some(Rows::Jsonl), _) | (_, None, Some("jsonl" | "ndjson")) => ExportFormat::Jsonl,
            _ => bail!(
                "say what to write: --package detail, --package aggregate, --format jsonl or --format csv"
            ),
        };
        let ledger = self.freshness.open()?;
        let today = ledger.today(Some("UTC"))?;
        let (since, until) = selection::range(self.since.as_deref(), self.until.as_deref(), today)?;
        let what = tokledger::Export { format, projects: self.projects, since, until };
        match file {
            Some(file) => note(format_args!(
                "Wrote {} to {}.",
                counted(ledger.export(&what, file)?.records, "record"),
                file.display()
            )),
            None => match ledger.export_to(&what, Path::new("standard output"), output::stdout()) {
                Err(tokledger::Error::Io { cause, .. }) => return Err(cause.into()),
                exported => drop(exported?),
            },
        }
        let sources = ledger.sources()?;
        output::notes::on_sources(&ledger, &sources);
        Ok(app::status_of(&sources))
    }
}
