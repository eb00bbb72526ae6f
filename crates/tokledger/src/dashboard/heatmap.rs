//! A year of days, each with a shade.

use std::collections::HashMap;

use chrono::{Days, NaiveDate};
use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::PeriodKind;

use super::measure::{Measure, Quantity, Tally};
use crate::{Grouping, Query, Reader, Result};

const WEEKS_BEFORE_THIS: u64 = 52;
const SHADES: usize = 4;

/// This week and the 52 before it.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Heatmap {
    /// Every day from the start of a week to today.
    pub days: Vec<HeatmapDay>,
    /// Their usage together, with spans that lie in no single one.
    pub total: Quantity,
    /// How many of them have usage.
    pub active_days: u64,
    /// The most days in a row with usage.
    pub longest_streak_days: u64,
}

/// One day of a [`Heatmap`].
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct HeatmapDay {
    /// The local day.
    pub date: NaiveDate,
    /// Its usage.
    pub quantity: Quantity,
    /// 0 for none or unknown; otherwise its quartile, from 1 to 4, among the days that have some.
    pub level: u8,
}

impl Reader<'_> {
    /// The last year's usage, day by day.
    pub fn heatmap(&self, measure: Measure) -> Result<Heatmap> {
        let (calendar, now) = (self.ledger.calendar(None)?, self.ledger.now());
        let today = calendar.date(now);
        let first =
            calendar.date(calendar.period(PeriodKind::Week, now).start) - Days::new(WEEKS_BEFORE_THIS * 7);
        let report =
            self.tabulate(&Query { since: Some(first), until: Some(today), ..Query::new(Grouping::Day) })?;
        let by_date: HashMap<NaiveDate, Tally> = report
            .rows
            .iter()
            .filter_map(|row| Some((calendar.date(row.start?), measure.tally(&row.figures))))
            .collect();
        let mut sizes: Vec<i128> =
            by_date.values().map(|tally| tally.units()).filter(|&units| units > 0).collect();
        sizes.sort_unstable();

        let dates: Vec<_> = first.iter_days().take_while(|date| *date <= today).collect();
        let day = |&date: &NaiveDate| {
            let tally = by_date.get(&date).copied().unwrap_or_default();
            let no_larger = sizes.partition_point(|&size| size <= tally.units());
            let level = (no_larger * SHADES).div_ceil(sizes.len().max(1)) as u8;
            HeatmapDay { date, quantity: measure.quantity(tally), level }
        };
        let streaks = dates.split(|date| !by_date.contains_key(date)).map(<[_]>::len);
        Ok(Heatmap {
            days: dates.iter().map(day).collect(),
            total: measure.quantity(measure.tally(&report.totals)),
            active_days: by_date.len() as u64,
            longest_streak_days: streaks.max().unwrap_or(0) as u64,
        })
    }
}
