use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use tokledger::{Collect, Collected, Source};

use crate::{app, output};

#[derive(clap::Args)]
pub struct Args {
    /// Read every log again and rebuild the rollups; calls whose logs are gone stay
    #[arg(long)]
    rescan: bool,
    /// Only these agents
    #[arg(short, long, value_name = "ID", value_delimiter = ',')]
    agent: Vec<String>,
    /// Print JSON
    #[arg(short, long)]
    json: bool,
}

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    collected: Collected,
    sources: &'a [Source],
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let ledger = app::open()?;
        let collected = app::collect(
            &ledger,
            Collect { rescan: self.rescan, agents: &self.agent, ..Collect::default() },
        )?;
        let sources = ledger.sources()?;
        if self.json {
            output::json(&Answer { collected, sources: &sources })?;
        } else {
            let Collected { records_read, files_read, revision, .. } = collected;
            let [records, files] = [(records_read, "record"), (files_read, "file")]
                .map(|(count, noun)| output::counted(count, noun));
            output::line(format_args!("Read {records} from {files}. The ledger is at revision {revision}."))?;
        }
        output::notes::on_sources(&ledger, &sources);
        Ok(app::status_of(&sources))
    }
}
