//! Usage over time, stacked by a dimension.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::{NaiveDate, TimeDelta};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokledger_core::{Calendar, Instant, Period, PeriodKind};

use super::measure::{Measure, Quantity, Tally};
use crate::report::Scope;
use crate::{Dimension, Error, Figures, Grouping, Keys, Query, Reader, Report, Result, Row};

/// The largest values of a dimension get a series each, and the rest share one.
const NAMED_SERIES: usize = 7;
/// More bars would be hairlines, and call for a longer period.
const LEGIBLE_BARS: i64 = 200;
/// Beyond this many months, those without usage get no bar.
const MAX_BARS: usize = 1_000;

/// How to draw the usage that a [`Query`] selects.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChartQuery {
    /// What the bars measure.
    pub measure: Measure,
    /// What they are divided by.
    pub stack: Dimension,
    /// What a bar stands for. Without one, or if it would make over 200 bars, one is chosen to fit.
    pub interval: Option<PeriodKind>,
}

/// Stacked bars. The bars and what is `unplaced` add up to the totals.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Chart {
    /// What the bars measure.
    pub measure: Measure,
    /// What they are divided by.
    pub stack: Dimension,
    /// What a bar stands for.
    pub interval: PeriodKind,
    /// Every period of the range, with or without usage.
    pub bars: Vec<Bar>,
    /// From the bottom of the stack up, the largest first.
    pub series: Vec<Series>,
    /// Usage that lies in no single bar.
    pub unplaced: Option<Quantity>,
    /// All the selected usage, in the chart's measure.
    pub total: Quantity,
    /// The same in full.
    pub totals: Figures,
    /// Spans that reach beyond the range, and are not in the totals.
    pub straddling: Option<Figures>,
}

/// One period of a [`Chart`].
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Bar {
    /// Its first instant.
    pub start: Instant,
    /// Its first local day inside the range.
    pub first_day: NaiveDate,
    /// Its last local day inside the range.
    pub last_day: NaiveDate,
    /// Whether the period is not over yet, or the range cuts it.
    pub is_partial: bool,
    /// All series together.
    pub total: Quantity,
}

/// One value of a dimension, and how much of the usage it has.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Share {
    /// The value, with any that makes it unique, such as a model's provider; `None` for all the smaller ones.
    pub keys: Option<Keys>,
    /// Its usage in the whole range.
    pub total: Quantity,
    /// The same as a fraction of all usage.
    pub fraction: Option<f64>,
}

/// One layer of a [`Chart`].
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Series {
    /// What it stands for.
    pub share: Share,
    /// Its usage in each bar.
    pub values: Vec<Quantity>,
    /// Where it ends in each bar, on top of the series before it. For drawing only.
    pub tops: Vec<f64>,
}

impl Reader<'_> {
    /// Draws the usage that `query` selects. The query's own grouping and breakdown are ignored.
    pub fn chart(&self, query: &Query, how: ChartQuery) -> Result<Chart> {
        let calendar = self.calendar_of(query)?;
        let tabulate = |interval| {
            self.tabulate(&Query { grouping: grouping_of(interval), by: vec![how.stack], ..query.clone() })
        };
        let guess = match (query.since.zip(query.until), how.interval) {
            (Some(days), wanted) => fit(wanted, days),
            (None, None) => PeriodKind::Week,
            // A wrong guess costs another pass, and the first rollup is cheap to find.
            (None, wanted) => {
                let last = query.until.unwrap_or_else(|| calendar.date(self.ledger.now()));
                fit(wanted, (self.first_day_with_calls(query)?.unwrap_or(last), last))
            }
        };
        let mut report = tabulate(guess)?;
        let mut interval = guess;
        // Shorter periods show more exactly how far an open range reaches, so this may take two rounds.
        for _ in 0..2 {
            let fitting = extent(&report, &calendar).map_or(interval, |days| fit(how.interval, days));
            if fitting != interval {
                (interval, report) = (fitting, tabulate(fitting)?);
            }
        }
        let periods = periods(&report, &calendar, interval);

        let ranked = rank(&report, how.measure)?;
        let mut layers = vec![vec![Tally::default(); periods.len()]; ranked.len()];
        for row in &report.rows {
            let layer = ranked.iter().position(|share| share.keys.as_ref() == Some(&row.keys));
            let bar = periods.partition_point(|period| Some(period.start) < row.start);
            layers[layer.unwrap_or(ranked.len() - 1)][bar].add(how.measure.tally(&row.figures))?;
        }
        let mut stacked = vec![Tally::default(); periods.len()];
        let mut series = Vec::new();
        for (share, layer) in ranked.into_iter().zip(layers) {
            stacked.iter_mut().zip(&layer).try_for_each(|(sum, tally)| sum.add(*tally))?;
            series.push(Series {
                share,
                values: layer.into_iter().map(|tally| how.measure.quantity(tally)).collect(),
                tops: stacked.iter().map(|tally| how.measure.height(*tally)).collect(),
            });
        }
        let bars = periods.iter().zip(stacked).map(|(period, total)| {
            let whole = days_between(&calendar, period.start, period.end);
            let (first_day, last_day) = within(query, whole);
            let is_partial = (first_day, last_day) != whole || period.end > self.ledger.now();
            Bar { start: period.start, first_day, last_day, is_partial, total: how.measure.quantity(total) }
        });
        let unplaced = sum(&report.spans, how.measure)?;
        Ok(Chart {
            measure: how.measure,
            stack: how.stack,
            interval,
            bars: bars.collect(),
            series,
            unplaced: (!report.spans.is_empty()).then(|| how.measure.quantity(unplaced)),
            total: how.measure.quantity(how.measure.tally(&report.totals)),
            totals: report.totals,
            straddling: report.straddling,
        })
    }

    fn first_day_with_calls(&self, query: &Query) -> Result<Option<NaiveDate>> {
        let mut first = None;
        let stopped = Scope::new(self, query)?.rollups(|entry| {
            first = entry.day;
            Err(Error::Cancelled)
        });
        match stopped {
            Ok(()) | Err(Error::Cancelled) => Ok(first),
            Err(error) => Err(error),
        }
    }

    pub(super) fn calendar_of(&self, query: &Query) -> Result<Calendar> {
        let calendar = self.ledger.calendar(query.timezone.as_deref())?;
        Ok(Calendar { week_start: query.week_start.map_or(calendar.week_start, |start| start.0), ..calendar })
    }
}

/// The largest values of a report's dimensions, then one share for the rest.
pub(super) fn rank(report: &Report, measure: Measure) -> Result<Vec<Share>> {
    let mut tallies = BTreeMap::<&Keys, Tally>::new();
    for row in report.rows.iter().chain(&report.spans) {
        tallies.entry(&row.keys).or_default().add(measure.tally(&row.figures))?;
    }
    let mut ranked: Vec<_> = tallies.into_iter().map(|(keys, tally)| (Some(keys), tally)).collect();
    ranked.sort_by_key(|(_, tally)| Reverse(tally.units()));
    if ranked.len() > NAMED_SERIES + 1 {
        let mut rest = Tally::default();
        ranked.drain(NAMED_SERIES..).try_for_each(|(_, tally)| rest.add(tally))?;
        ranked.push((None, rest));
    }
    let whole = measure.tally(&report.totals);
    let share = |(keys, tally): (Option<&Keys>, Tally)| Share {
        keys: keys.cloned(),
        total: measure.quantity(tally),
        fraction: tally.share_of(whole),
    };
    Ok(ranked.into_iter().map(share).collect())
}

fn sum(rows: &[Row], measure: Measure) -> Result<Tally> {
    let mut sum = Tally::default();
    rows.iter().try_for_each(|row| sum.add(measure.tally(&row.figures)))?;
    Ok(sum)
}

/// The first and last local day from `start` up to, but without, `end`.
pub(super) fn days_between(calendar: &Calendar, start: Instant, end: Instant) -> (NaiveDate, NaiveDate) {
    (calendar.date(start), calendar.date(end - TimeDelta::milliseconds(1)))
}

/// Cuts a period's days to a query's range.
pub(super) fn within(query: &Query, (first, last): (NaiveDate, NaiveDate)) -> (NaiveDate, NaiveDate) {
    (query.since.map_or(first, |since| since.max(first)), query.until.map_or(last, |until| until.min(last)))
}

/// The days asked for; where the range is open, as far as there is usage.
fn extent(report: &Report, calendar: &Calendar) -> Option<(NaiveDate, NaiveDate)> {
    let used = report.rows.first().and_then(|row| row.start).zip(report.rows.last().and_then(|row| row.end));
    let (first, last) = used.map(|(start, end)| days_between(calendar, start, end)).unzip();
    report.since.or(first).zip(report.until.or(last))
}

fn fit(wanted: Option<PeriodKind>, (first, last): (NaiveDate, NaiveDate)) -> PeriodKind {
    let days = (last - first).num_days() + 1;
    let bars = |kind| match kind {
        PeriodKind::Hour => days * 25,
        PeriodKind::Day => days,
        PeriodKind::Week => days / 7 + 2,
        PeriodKind::Month => 0,
    };
    let legible = [(PeriodKind::Hour, 2), (PeriodKind::Day, 100), (PeriodKind::Week, 750)]
        .into_iter()
        .find_map(|(kind, most_days)| (days <= most_days).then_some(kind));
    wanted.filter(|&kind| bars(kind) <= LEGIBLE_BARS).or(legible).unwrap_or(PeriodKind::Month)
}

fn periods(report: &Report, calendar: &Calendar, kind: PeriodKind) -> Vec<Period> {
    let Some((first, last)) = extent(report, calendar) else { return Vec::new() };
    let next =
        |period: &Period| (calendar.date(period.end) <= last).then(|| calendar.period(kind, period.end));
    let first = calendar.period(kind, calendar.start_of(first));
    let mut periods: Vec<_> = std::iter::successors(Some(first), next).take(MAX_BARS + 1).collect();
    if periods.len() > MAX_BARS {
        // Centuries of months: only those with usage are drawn.
        periods = report.rows.iter().filter_map(|row| Some(calendar.period(kind, row.start?))).collect();
        periods.dedup();
    }
    periods
}

fn grouping_of(interval: PeriodKind) -> Grouping {
    match interval {
        PeriodKind::Hour => Grouping::Hour,
        PeriodKind::Day => Grouping::Day,
        PeriodKind::Week => Grouping::Week,
        PeriodKind::Month => Grouping::Month,
    }
}
