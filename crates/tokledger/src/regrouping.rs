//! What another zone or week start does to the history.

use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::PeriodKind;
use tokledger_store::TimeRange;

use crate::{Ledger, Loss, Result, WeekStart};

/// What another zone or week start does to the history. Choosing one deletes nothing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Regrouping {
    /// The zone.
    pub timezone: String,
    /// Calls, with or without their details: they regroup exactly.
    pub exact: Loss,
    /// Sums that reach over several of the zone's days. They are shown apart, and never spread.
    pub apart_from_days: Vec<Stretch>,
    /// The same for weeks.
    pub apart_from_weeks: Vec<Stretch>,
}

/// Usage known only as a sum over some days.
pub type Stretch = Loss;

impl Ledger {
    /// Says how the history regroups in another zone or with another week start.
    pub fn preview_regrouping(
        &self,
        timezone: Option<&str>,
        week_start: Option<WeekStart>,
    ) -> Result<Regrouping> {
        let (view, mut calendar) = (self.store.view()?, self.calendar(timezone)?);
        calendar.week_start = week_start.map_or(calendar.week_start, |start| start.0);
        let mut spans = Vec::new();
        view.spans(TimeRange::ALL, |span| {
            spans.extend(
                span.bounds.map(|bounds| (bounds, span.calls.unwrap_or(0), span.usage.tokens.known_tokens())),
            );
            Result::<()>::Ok(())
        })?;
        spans.sort_unstable();
        let apart = |kind| {
            let mut stretches: Vec<Stretch> = Vec::new();
            for &((first, last), calls, tokens) in
                spans.iter().filter(|((first, last), ..)| !calendar.period(kind, *first).contains(*last))
            {
                let days = (calendar.date(first), calendar.date(last));
                let mut stretch =
                    stretches.pop_if(|stretch| stretch.last_day >= Some(days.0)).unwrap_or_default();
                stretch.add(calls, tokens, days);
                stretches.push(stretch);
            }
            stretches
        };
        Ok(Regrouping {
            timezone: calendar.zone.name().to_owned(),
            exact: Loss::of_calls(&view, TimeRange::ALL, &calendar)?,
            apart_from_days: apart(PeriodKind::Day),
            apart_from_weeks: apart(PeriodKind::Week),
        })
    }
}
