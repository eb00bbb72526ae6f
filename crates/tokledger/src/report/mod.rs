//! Sums the ledger by period and by anything else.

mod ccusage;
mod figures;
mod profile;
mod query;
mod scope;
mod table;

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::Instant;

pub use ccusage::CcusageReport;
pub use figures::{Cost, CostKind, Figures};
pub(crate) use figures::{Entry, Sum};
pub use query::{Dimension, Filter, Grouping, Query};
pub(crate) use scope::Scope;

use crate::{Reader, Result, Source, SourceStatus};

/// A row's value for each dimension that the report is broken down by; `None` where it is unknown.
pub type Keys = std::collections::BTreeMap<Dimension, Option<String>>;

/// The answer to a [`Query`]. Its `rows` and `spans` add up to its `totals`.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Report {
    /// The revision of the ledger that everything here comes from.
    pub revision: u64,
    /// The zone of the periods and dates.
    pub timezone: String,
    /// What a row stands for.
    pub grouping: Grouping,
    /// What the rows are broken down by, with what that implies: a model's provider, a session's agent.
    pub by: Vec<Dimension>,
    /// The first day asked for.
    pub since: Option<NaiveDate>,
    /// The last day asked for.
    pub until: Option<NaiveDate>,
    /// Whether amounts are at today's prices instead of those at the time of each call.
    pub at_todays_prices: bool,
    /// In order of time, and within a period the largest first.
    pub rows: Vec<Row>,
    /// Usage inside the range that lies in no single period, or is undated.
    pub spans: Vec<Row>,
    /// All rows and spans together.
    pub totals: Figures,
    /// Spans that reach beyond the range. An unknown part of them lies inside; none is in the totals.
    pub straddling: Option<Figures>,
    /// Attempts that a model declined before another answered. They may be billed, and are not in the totals.
    pub declined: Option<Figures>,
    /// The state of each source that the filter's agents have.
    pub sources: Vec<Source>,
}

/// The usage of one period, session or span.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Row {
    /// The period's label, or the session's name. A span has its first and last period, as `first/last`.
    pub period: Option<String>,
    /// The start of the period; otherwise of the first quarter hour with usage.
    pub start: Option<Instant>,
    /// The first instant after the period; otherwise after the last quarter hour with usage.
    pub end: Option<Instant>,
    /// Whether the period is not over yet, or the range cuts it.
    pub is_partial: bool,
    /// Its value for each dimension.
    #[serde(flatten)]
    #[schemars(schema_with = "keys_schema")]
    pub keys: Keys,
    /// Its figures.
    #[serde(flatten)]
    pub figures: Figures,
}

fn keys_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    let property = |dimension: Dimension| {
        (dimension.label().to_owned(), serde_json::json!({"type": ["string", "null"]}))
    };
    schemars::json_schema!({"type": "object", "properties": serde_json::Map::from_iter(Dimension::ALL.map(property))})
}

impl Report {
    /// Whether a source failed outright, so that the figures may lack all that is new in it.
    pub fn lacks_a_source(&self) -> bool {
        self.sources.iter().any(|source| source.status == SourceStatus::Failed)
    }
}

impl Reader<'_> {
    /// Answers a query. It reads the rollups, not the calls, unless percentiles are asked for.
    ///
    /// Fails on an unknown zone or agent, and on a range that ends before it starts.
    pub fn report(&self, query: &Query) -> Result<Report> {
        Ok(Report { sources: self.sources_of(&query.filter)?, ..self.tabulate(query)? })
    }

    /// A report without the state of the sources.
    pub(crate) fn tabulate(&self, query: &Query) -> Result<Report> {
        table::Table::fill(Scope::new(self, query)?)
    }
}
