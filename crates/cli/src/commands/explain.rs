use std::process::ExitCode;

use anyhow::Result;
use tokledger::{CallOrder, Page, Query};

use super::selection::Filters;
use crate::app::{self, Freshness};
use crate::output::{self, Format, FormatArgs};

/// How many calls a terminal is shown unless asked otherwise.
const TABLE_CALLS: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// A date, a session's id or the start of it, or a call's id [default: today, unless --session is given]
    #[arg(value_name = "DAY|SESSION|CALL")]
    subject: Option<String>,
    /// List at most this many calls [default: 20 in a table, otherwise all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// List the costliest calls first
    #[arg(long)]
    costliest: bool,
    /// Price everything at today's rates
    #[arg(long)]
    todays_prices: bool,
    #[command(flatten)]
    freshness: Freshness,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    filters: Filters,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let ledger = app::open()?;
        let query = Query { at_todays_prices: self.todays_prices, ..self.filters.query(&ledger)? };
        self.freshness.refresh(&ledger)?;
        let is_table = self.format.get() == Format::Table;
        let page = Page {
            order: if self.costliest { CallOrder::Cost } else { CallOrder::Time },
            descending: self.costliest,
            offset: 0,
            limit: self.limit.unwrap_or(if is_table { TABLE_CALLS } else { usize::MAX }),
        };
        let subject = self.subject.as_deref().or(query.filter.sessions.is_empty().then_some("today"));
        let explanation = ledger.read(|reader| match subject {
            Some(subject) => reader.explain_named(subject, &query, page),
            None => reader.explain(&query, page),
        })?;
        if is_table {
            output::explanation::print(&explanation, &ledger.calendar(query.timezone.as_deref())?.zone)?;
        } else {
            self.format.print(&explanation, || output::explanation::records(&explanation))?;
        }
        Ok(app::status_of(&explanation.sources))
    }
}
