use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use tokledger::{Source, SourceStatus};

use crate::app::{self, Freshness};
use crate::output::{self, Cell, Column, Format, FormatArgs, Sheet};

#[derive(clap::Args)]
pub struct Args {
    /// Also list the agents that are not on this machine
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    freshness: Freshness,
    #[command(flatten)]
    format: FormatArgs,
}

/// The agents found, and the state of each.
#[derive(Serialize, schemars::JsonSchema)]
#[schemars(rename = "Sources")]
pub struct Answer<'a> {
    sources: &'a [Source],
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let ledger = self.freshness.open()?;
        let sources = ledger.read(|reader| if self.all { reader.all_sources() } else { reader.sources() })?;
        self.format.print(&Answer { sources: &sources }, || sheet(&sources))?;
        if self.format.get() == Format::Table {
            for source in sources.iter().filter(|source| source.status == SourceStatus::Detected) {
                output::note(format_args!("{}: {}", source.name, source.gaps));
            }
            sources.iter().flat_map(|source| &source.diagnostics).for_each(output::note);
            output::notes::on_no_sources(&ledger, &sources);
        }
        Ok(app::status_of(&sources))
    }
}

fn sheet(sources: &[Source]) -> Sheet {
    let columns = [
        Column::text("Agent"),
        Column::text("Status"),
        Column::text("Counts"),
        Column::number("Files"),
        Column::number("Deleted").optional(),
        Column::path("Source"),
    ];
    let mut sheet = Sheet::new(columns);
    for source in sources {
        let counts = match (source.tokens, source.verified) {
            (false, _) => "none",
            (true, true) => "verified",
            (true, false) => "unverified",
        };
        let place = source.label.as_ref().or(source.root.as_ref()).unwrap_or(&source.name);
        let [files, deleted] =
            [source.files, source.deleted_files].map(|count| Cell::Count(Some(count.into())));
        sheet.push([
            source.agent.as_str().into(),
            source.status.label().into(),
            counts.into(),
            files,
            deleted,
            place.as_str().into(),
        ]);
    }
    sheet
}
