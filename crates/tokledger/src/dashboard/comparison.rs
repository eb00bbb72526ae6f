//! The current day, week or month against the one before.

use chrono::{NaiveDate, TimeDelta};
use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::PeriodKind;

use super::chart::days_between;
use super::measure::{Measure, Quantity};
use crate::{Figures, Grouping, Query, Reader, Result};

/// A period so far, against as many days from the start of the period before.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Comparison {
    /// The length of the period.
    pub period: PeriodKind,
    /// Its first day.
    pub since: NaiveDate,
    /// Today.
    pub until: NaiveDate,
    /// The usage from `since` to `until`.
    pub figures: Figures,
    /// The same in the measure asked for.
    pub current: Quantity,
    /// The usage of the days that it is compared with.
    pub previous: Quantity,
    /// 0.25 for a quarter more than before; `None` if there was none before, or either side is unknown.
    pub change: Option<f64>,
}

impl Reader<'_> {
    /// Compares the current period with the one before.
    pub fn comparison(&self, period: PeriodKind, measure: Measure) -> Result<Comparison> {
        let (calendar, now) = (self.ledger.calendar(None)?, self.ledger.now());
        let start = calendar.period(period, now).start;
        let (since, until) = (calendar.date(start), calendar.date(now));
        let before = calendar.period(period, start - TimeDelta::milliseconds(1));
        let (first, last) = days_between(&calendar, before.start, before.end);
        let totals = |since, until| -> Result<Figures> {
            let query = Query { since: Some(since), until: Some(until), ..Query::new(Grouping::Total) };
            Ok(self.tabulate(&query)?.totals)
        };
        let figures = totals(since, until)?;
        let current = measure.tally(&figures);
        let previous = measure.tally(&totals(first, last.min(first + (until - since)))?);
        Ok(Comparison {
            period,
            since,
            until,
            figures,
            current: measure.quantity(current),
            previous: measure.quantity(previous),
            change: current.share_of(previous).map(|ratio| ratio - 1.0),
        })
    }
}
