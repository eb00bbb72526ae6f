use std::process::ExitCode;

use anyhow::Result;
use tokledger::{Dimension, Grouping, Query, WeekStart, spreadsheet};

use super::selection::Selection;
use crate::app::{self, Freshness};
use crate::output::{self, Format, FormatArgs};

#[derive(clap::Args)]
pub struct Args {
    /// Break rows down by agent, model, provider, project, branch, session, source, host, purpose or outcome
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    by: Vec<Dimension>,
    /// The same as --by model
    #[arg(short, long)]
    breakdown: bool,
    /// Add tokens-per-call percentiles
    #[arg(long)]
    percentiles: bool,
    /// Price everything at today's rates, not those at the time of each call
    #[arg(long)]
    todays_prices: bool,
    /// The first day of the week
    #[arg(short = 'w', long, value_name = "DAY", alias = "start-of-week")]
    week_start: Option<WeekStart>,
    /// The order of the rows
    #[arg(short, long, value_parser = ["asc", "desc"], default_value = "asc")]
    order: String,
    #[command(flatten)]
    freshness: Freshness,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    selection: Selection,
}

impl Args {
    pub fn run(self, grouping: Grouping) -> Result<ExitCode> {
        let ledger = app::open()?;
        let query = Query {
            grouping,
            by: self.by.into_iter().chain(self.breakdown.then_some(Dimension::Model)).collect(),
            week_start: self.week_start,
            percentiles: self.percentiles,
            at_todays_prices: self.todays_prices,
            ..self.selection.query(&ledger)?
        };
        self.freshness.refresh(&ledger)?;
        if self.format.get() == Format::Ccusage {
            let (report, sources) = ledger.read(|reader| {
                Ok((reader.ccusage_report(&query, self.order == "desc")?, reader.sources()?))
            })?;
            output::json(&report)?;
            output::notes::on_sources(&ledger, &sources);
            return Ok(app::status_of(&sources));
        }
        let mut report = ledger.report(&query)?;
        if self.order == "desc" {
            report.rows.reverse();
        }
        match self.format.get() {
            Format::Table => {
                output::report::table(&report).print_table()?;
                output::notes::on_report(&report);
            }
            Format::Csv => output::csv(spreadsheet::report_lines(&report))?,
            Format::Json | Format::Ccusage => output::json(&report)?,
        }
        output::notes::on_sources(&ledger, &report.sources);
        Ok(app::status_of(&report.sources))
    }
}
