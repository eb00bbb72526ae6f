//! Answers shaped for charts and tables, so that a front end needs no arithmetic of its own.

mod both;
mod chart;
mod comparison;
mod explore;
mod export;
mod heatmap;
mod measure;
mod overview;

use std::num::NonZeroU16;

use chrono::{Days, NaiveDate};

pub use chart::{Bar, Chart, ChartQuery, Series, Share};
pub use comparison::Comparison;
pub use explore::{Exploration, ExploreQuery, SortKey, TableRow};
pub use export::TableFormat;
pub use heatmap::{Heatmap, HeatmapDay};
pub use measure::{Measure, Quantity};
pub use overview::{Overview, OverviewQuery, TokenMix};

use crate::{Ledger, Result};

impl Ledger {
    /// The first and last of some days that end with today.
    fn last_days(&self, days: NonZeroU16, zone: Option<&str>) -> Result<(NaiveDate, NaiveDate)> {
        let today = self.today(zone)?;
        Ok((today - Days::new(u64::from(days.get()) - 1), today))
    }
}
