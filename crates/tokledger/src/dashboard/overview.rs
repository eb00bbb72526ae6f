//! Everything for a first page.

use std::num::NonZeroU16;

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokledger_core::PeriodKind;

use super::chart::rank;
use super::{Chart, ChartQuery, Comparison, Heatmap, Share};
use crate::{Blocks, BudgetStatus, Dimension, Figures, Grouping, Ledger, Query, Result, Source};

/// What the overview shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OverviewQuery {
    /// How many days, up to today, the chart and the rankings cover.
    pub last_days: NonZeroU16,
    /// How to draw them. Its measure is also that of the comparisons and the heatmap.
    pub chart: ChartQuery,
}

/// Recent usage at a glance, from one revision.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Overview {
    /// The revision that everything here comes from.
    pub revision: u64,
    /// The first day of the chart and the rankings.
    pub since: NaiveDate,
    /// Today.
    pub until: NaiveDate,
    /// Whether the ledger holds any usage, however old.
    pub has_usage: bool,
    /// Today, this week and this month.
    pub comparisons: Vec<Comparison>,
    /// The last days.
    pub chart: Chart,
    /// Their largest projects.
    pub projects: Vec<Share>,
    /// What their tokens were.
    pub token_mix: TokenMix,
    /// The last year.
    pub heatmap: Heatmap,
    /// The five-hour windows that are open, and the limits that agents have recorded.
    pub windows: Blocks,
    /// Each budget in its current period.
    pub budgets: Vec<BudgetStatus>,
    /// The state of each source.
    pub sources: Vec<Source>,
}

/// Each kind of token as a fraction of the known tokens; `None` if no record knows it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct TokenMix {
    /// Input read from a cache.
    pub cache_read: Option<f64>,
    /// Input written to a cache.
    pub cache_write: Option<f64>,
    /// Input outside any cache.
    pub uncached_input: Option<f64>,
    /// Output.
    pub output: Option<f64>,
}

impl Ledger {
    /// Recent usage at a glance.
    pub fn overview(&self, query: OverviewQuery) -> Result<Overview> {
        let (since, until) = self.last_days(query.last_days, None)?;
        let recent = Query { since: Some(since), until: Some(until), ..Query::new(Grouping::Total) };
        let by_project = Query { by: vec![Dimension::Project], ..recent.clone() };
        let measure = query.chart.measure;
        self.read(|reader| {
            let recent_days = || {
                let comparisons = [PeriodKind::Day, PeriodKind::Week, PeriodKind::Month]
                    .into_iter()
                    .map(|period| reader.comparison(period, measure))
                    .collect::<Result<_>>()?;
                Ok((reader.chart(&recent, query.chart)?, reader.tabulate(&by_project)?, comparisons))
            };
            let ((chart, projects, comparisons), heatmap) =
                reader.both(recent_days, |reader| reader.heatmap(measure))?;
            let budgets = reader.budgets()?;
            Ok(Overview {
                revision: reader.revision(),
                since,
                until,
                has_usage: heatmap.active_days > 0
                    || !reader.tabulate(&Query::new(Grouping::Total))?.rows.is_empty(),
                comparisons,
                projects: rank(&projects, measure)?,
                token_mix: TokenMix::of(&chart.totals),
                chart,
                heatmap,
                windows: reader.active_blocks(&Query::default())?,
                budgets: budgets.budgets,
                sources: budgets.sources,
            })
        })
    }
}

impl TokenMix {
    fn of(figures: &Figures) -> Self {
        let fraction = |part: Option<u128>| {
            part.filter(|_| figures.known_tokens > 0).map(|part| part as f64 / figures.known_tokens as f64)
        };
        Self {
            cache_read: fraction(figures.cache_read),
            cache_write: fraction(figures.cache_write),
            uncached_input: fraction(figures.uncached_input),
            output: fraction(figures.output),
        }
    }
}
