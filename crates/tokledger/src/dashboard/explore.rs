//! A chart and a sorted, paged table of the same usage.

use std::cmp::Ordering;
use std::num::NonZeroU16;

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokledger_core::Instant;

use super::chart::{days_between, within};
use super::{Chart, ChartQuery};
use crate::{
    CallOrder, CostKind, Dimension, Explanation, Figures, Grouping, Keys, Ledger, Page, Query, Reader,
    Result, Row, Source,
};

/// One selection of usage, and how to show it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExploreQuery {
    /// The range and filter of both chart and table, and the table's rows.
    pub query: Query,
    /// Takes this many days up to today instead of the query's range.
    pub last_days: Option<NonZeroU16>,
    /// How to draw the chart.
    pub chart: ChartQuery,
    /// Lists single calls, with their explanation, instead of the query's rows.
    pub lists_calls: bool,
    /// What the table is sorted by. Calls sort by time, tokens, input, output or cost.
    pub sort: SortKey,
    /// Whether the largest or latest comes first.
    pub is_descending: bool,
    /// The page, from 0. Past the end, the last is given.
    pub page: u32,
    /// Rows on a page.
    pub page_size: NonZeroU16,
}

/// A column to sort by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the others are named after the fields of `Figures`")]
pub enum SortKey {
    /// The period, or else the latest usage.
    Time,
    /// The values of the dimensions.
    Name,
    Calls,
    Sessions,
    TotalInput,
    UncachedInput,
    CacheRead,
    CacheWrite,
    Output,
    Reasoning,
    KnownTokens,
    CacheRatio,
    /// The reference cost, one currency after the other.
    Cost,
    /// The estimated cost, likewise.
    Estimate,
    /// The reported cost, likewise.
    Reported,
}

/// The answer to an [`ExploreQuery`], from one revision.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Exploration {
    /// The revision that everything here comes from.
    pub revision: u64,
    /// The query that was answered, with its range resolved.
    pub query: Query,
    /// The usage over time, with the totals of all pages.
    pub chart: Chart,
    /// The page given, from 0.
    pub page: u32,
    /// The rows on all pages.
    pub row_count: u32,
    /// The rows on this page.
    pub rows: Vec<TableRow>,
    /// Instead of them, the calls on this page, with the rates and spans of all pages.
    pub explanation: Option<Explanation>,
    /// The state of each source that the filter's agents have.
    pub sources: Vec<Source>,
}

/// A row or span of a report, with what it takes to drill into it.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct TableRow {
    /// The start of its period, or else of its usage.
    pub start: Option<Instant>,
    /// Its first and last local day inside the range, unless it is undated.
    pub days: Option<(NaiveDate, NaiveDate)>,
    /// Whether its period is not over yet, or the range cuts it.
    pub is_partial: bool,
    /// Whether it lies in no single period.
    pub is_span: bool,
    /// Its value for each dimension.
    pub keys: Keys,
    /// Its figures.
    pub figures: Figures,
    /// Its part of the totals, in the chart's measure.
    pub fraction: Option<f64>,
}

impl Ledger {
    /// A chart and one page of a table, both of the usage that the query selects.
    pub fn explore(&self, asked: &ExploreQuery) -> Result<Exploration> {
        let query = self.resolve_range(asked)?;
        self.read(|reader| match asked.lists_calls {
            true => reader.explore_calls(&query, asked),
            false => reader.explore_rows(&query, asked),
        })
    }

    pub(super) fn resolve_range(&self, asked: &ExploreQuery) -> Result<Query> {
        let mut query = asked.query.clone();
        if let Some(days) = asked.last_days {
            (query.since, query.until) = Some(self.last_days(days, query.timezone.as_deref())?).unzip();
        }
        Ok(query)
    }

    /// The values that a filter on `dimension` could take in a selection, the most used first.
    pub fn filter_values(&self, asked: &ExploreQuery, dimension: Dimension) -> Result<Vec<String>> {
        let query = Query { grouping: Grouping::Total, by: vec![dimension], ..self.resolve_range(asked)? };
        let rows = self.read(|reader| reader.tabulate(&query))?.rows;
        let mut seen = foldhash::HashSet::default();
        let values = rows.into_iter().filter_map(|mut row| row.keys.remove(&dimension).flatten());
        Ok(values.filter(|value| seen.insert(value.clone())).collect())
    }
}

impl Reader<'_> {
    fn explore_calls(&self, query: &Query, asked: &ExploreQuery) -> Result<Exploration> {
        let explain = || self.explain(query, asked.call_page(asked.page as usize));
        let (mut explanation, chart) = self.both(explain, |reader| reader.chart(query, asked.chart))?;
        let page = asked.page_among(explanation.calls.call_count as usize);
        if page != asked.page as usize {
            explanation.calls = self.calls(query, asked.call_page(page))?;
        }
        Ok(Exploration {
            revision: self.revision(),
            query: query.clone(),
            chart,
            page: page as u32,
            row_count: explanation.calls.call_count as u32,
            rows: Vec::new(),
            explanation: Some(explanation),
            sources: self.sources_of(&query.filter)?,
        })
    }

    fn explore_rows(&self, query: &Query, asked: &ExploreQuery) -> Result<Exploration> {
        let (chart, report) = self.both(|| self.chart(query, asked.chart), |reader| reader.report(query))?;
        let calendar = self.calendar_of(query)?;
        let rows = report.rows.iter().map(|row| (row, false));
        let mut rows: Vec<_> = rows.chain(report.spans.iter().map(|span| (span, true))).collect();
        rows.sort_by(|(a, _), (b, _)| asked.sort.compare(a, b, asked.is_descending));

        let page_size = usize::from(asked.page_size.get());
        let page = asked.page_among(rows.len());
        let measure = asked.chart.measure;
        let table_row = |&(row, is_span): &(&Row, bool)| TableRow {
            start: row.start,
            days: row
                .start
                .zip(row.end)
                .map(|(start, end)| within(query, days_between(&calendar, start, end))),
            is_partial: row.is_partial,
            is_span,
            keys: row.keys.clone(),
            figures: row.figures.clone(),
            fraction: measure.tally(&row.figures).share_of(measure.tally(&report.totals)),
        };
        Ok(Exploration {
            revision: report.revision,
            query: query.clone(),
            chart,
            page: page as u32,
            row_count: rows.len() as u32,
            rows: rows.iter().skip(page * page_size).take(page_size).map(table_row).collect(),
            explanation: None,
            sources: report.sources.clone(),
        })
    }
}

impl ExploreQuery {
    fn page_among(&self, row_count: usize) -> usize {
        (self.page as usize).min(row_count.saturating_sub(1) / usize::from(self.page_size.get()))
    }

    pub(super) fn call_page(&self, page: usize) -> Page {
        let order = match self.sort {
            SortKey::KnownTokens => CallOrder::Tokens,
            SortKey::TotalInput => CallOrder::Input,
            SortKey::Output => CallOrder::Output,
            SortKey::Cost => CallOrder::Cost,
            _ => CallOrder::Time,
        };
        let limit = usize::from(self.page_size.get());
        Page { order, descending: self.is_descending, offset: page.saturating_mul(limit), limit }
    }
}

impl SortKey {
    /// Unknown values come last either way.
    fn compare(self, a: &Row, b: &Row, is_descending: bool) -> Ordering {
        fn by<'a, K: Ord>(
            rows: [&'a Row; 2],
            is_descending: bool,
            key: impl Fn(&'a Row) -> Option<K>,
        ) -> Ordering {
            match rows.map(key) {
                [Some(a), Some(b)] if is_descending => b.cmp(&a),
                [Some(a), Some(b)] => a.cmp(&b),
                [a, b] => a.is_none().cmp(&b.is_none()),
            }
        }
        let count =
            |count: fn(&Figures) -> Option<u128>| by([a, b], is_descending, |row| count(&row.figures));
        let cost = |kind| {
            by([a, b], is_descending, |row| {
                row.figures.costs(kind).next().map(|cost| (cost.currency, cost.amount))
            })
        };
        match self {
            Self::Time => by([a, b], is_descending, |row| row.end),
            Self::Name => by([a, b], is_descending, |row| Some((&row.period, &row.keys))),
            Self::Calls => count(|figures| Some(figures.calls)),
            Self::Sessions => count(|figures| Some(figures.sessions.into())),
            Self::TotalInput => count(|figures| figures.total_input),
            Self::UncachedInput => count(|figures| figures.uncached_input),
            Self::CacheRead => count(|figures| figures.cache_read),
            Self::CacheWrite => count(|figures| figures.cache_write),
            Self::Output => count(|figures| figures.output),
            Self::Reasoning => count(|figures| figures.reasoning),
            Self::KnownTokens => count(|figures| Some(figures.known_tokens)),
            // The bits of floats that are not negative sort as the floats do.
            Self::CacheRatio => count(|figures| figures.cache_ratio.map(|ratio| ratio.to_bits().into())),
            Self::Cost => cost(CostKind::Reference),
            Self::Estimate => cost(CostKind::Estimate),
            Self::Reported => cost(CostKind::Reported),
        }
    }
}
