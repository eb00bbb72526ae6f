//! How long usage is kept.
//!
//! The limits are in the ledger, not in the settings, so that nothing is deleted that was not confirmed.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, Ordering};

use chrono::{Days, NaiveDate, TimeDelta};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokledger_core::{Calendar, Instant, QUARTER_HOUR_MS, Zone};
use tokledger_store::{Expiry, Horizons, Policy, TimeRange, View, Writer};

use crate::{Error, Ledger, Result};

/// How many local days, today included, usage is kept. `None`, the default, is without limit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// For single calls. Older ones stay in every total, as sums by quarter hour, session and model.
    pub details_days: Option<NonZeroU32>,
    /// For anything at all.
    pub summaries_days: Option<NonZeroU32>,
}

/// What setting a [`Retention`] deletes today.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct RetentionPreview {
    /// The limits.
    pub retention: Retention,
    /// The zone of their days. It stays with them if the zone of reports changes.
    pub timezone: String,
    /// The first day whose single calls are kept.
    pub details_since: Option<NaiveDate>,
    /// The first day of which anything is kept.
    pub summaries_since: Option<NaiveDate>,
    /// The usage that stays only as sums.
    pub details: Loss,
    /// The usage that leaves the totals.
    pub summaries: Loss,
    /// How many backups lose the same.
    pub backups: u64,
}

/// An amount of usage, and the days that it lies in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Loss {
    /// Its calls.
    pub calls: u128,
    /// Its known input and output.
    pub known_tokens: u128,
    /// Its first local day.
    pub first_day: Option<NaiveDate>,
    /// Its last local day.
    pub last_day: Option<NaiveDate>,
}

impl Loss {
    pub(crate) fn add(&mut self, calls: u64, known_tokens: u128, (first, last): (NaiveDate, NaiveDate)) {
        self.calls += u128::from(calls);
        self.known_tokens += known_tokens;
        self.first_day = Some(self.first_day.map_or(first, |known| known.min(first)));
        self.last_day = self.last_day.max(Some(last));
    }

    /// Adds the calls of a range, with or without their details.
    pub(crate) fn of_calls(view: &View, range: TimeRange, calendar: &Calendar) -> Result<Self> {
        let mut loss = Self::default();
        view.rollups(range, |rollup| {
            let day = calendar.date(rollup.start);
            loss.add(rollup.calls, rollup.usage.tokens.known_tokens(), (day, day));
            Result::<()>::Ok(())
        })?;
        Ok(loss)
    }
}

impl Ledger {
    /// The limits in force.
    pub fn retention(&self) -> Result<Retention> {
        let Policy { details_days, summaries_days, .. } = self.store.view()?.policy()?;
        let [details_days, summaries_days] =
            [details_days, summaries_days].map(|days| days.and_then(NonZeroU32::new));
        Ok(Retention { details_days, summaries_days })
    }

    /// Says what [`Ledger::set_retention`] would delete, and changes nothing.
    ///
    /// Fails if details would be kept for longer than summaries.
    pub fn preview_retention(&self, retention: Retention) -> Result<RetentionPreview> {
        let policy = self.policy_for(retention)?;
        let (view, (calendar, horizons)) = (self.store.view()?, self.horizons(&policy));
        let mut summaries = Loss::default();
        if let Some(until) = horizons.summaries {
            let range = TimeRange { since: None, until: Some(until) };
            summaries = Loss::of_calls(&view, range, &calendar)?;
            view.spans(range, |span| {
                if let Some((first, last)) = span.bounds.filter(|(_, last)| *last < until) {
                    summaries.add(
                        span.calls.unwrap_or(0),
                        span.usage.tokens.known_tokens(),
                        (calendar.date(first), calendar.date(last)),
                    );
                }
                Result::<()>::Ok(())
            })?;
        }
        let mut details = Loss::default();
        if horizons.details > horizons.summaries {
            view.sightings(TimeRange { since: horizons.summaries, until: horizons.details }, |seen| {
                if seen.is_counted {
                    let day = calendar.date(seen.at);
                    details.add(1, seen.usage.tokens.known_tokens(), (day, day));
                }
                Result::<()>::Ok(())
            })?;
        }
        Ok(RetentionPreview {
            retention,
            timezone: calendar.zone.name().to_owned(),
            details_since: horizons.details.max(horizons.summaries).map(|at| calendar.date(at)),
            summaries_since: horizons.summaries.map(|at| calendar.date(at)),
            details,
            summaries,
            backups: self.backups()?.len() as u64,
        })
    }

    /// Sets the limits, and deletes what lies beyond them from the ledger and its backups. From then on each
    /// collection and import does the same. Nothing that has expired comes back, whatever the later limits.
    ///
    /// Setting `cancel`, from any thread, fails with [`Error::Cancelled`] and changes nothing.
    pub fn set_retention(
        &self,
        retention: Retention,
        cancel: Option<&AtomicBool>,
    ) -> Result<RetentionPreview> {
        let (preview, policy) = (self.preview_retention(retention)?, self.policy_for(retention)?);
        self.write(|writer| {
            writer.set_policy(&policy)?;
            let is_cancelled = || cancel.is_some_and(|flag| flag.load(Ordering::Relaxed));
            if writer.expire(self.horizons(&policy).1, &is_cancelled)? == Expiry::Cancelled || is_cancelled()
            {
                return Err(Error::Cancelled);
            }
            writer.commit()?;
            self.trim_backups(writer)
        })?;
        Ok(preview)
    }

    /// Expires what the ledger's limits say. `true` asks for [`Ledger::trim_backups`] after the commit.
    pub(crate) fn apply_retention(&self, writer: &mut Writer<'_>) -> Result<bool> {
        let policy = writer.policy()?;
        let horizons =
            if policy == Policy::default() { Horizons::default() } else { self.horizons(&policy).1 };
        Ok(writer.expire(horizons, &|| false)? == Expiry::Moved)
    }

    /// Expires, commits and trims the backups if a new day has begun.
    pub(crate) fn catch_up_with_retention(&self, writer: &mut Writer<'_>) -> Result<()> {
        if self.apply_retention(writer)? {
            writer.commit()?;
            self.trim_backups(writer)?;
        }
        Ok(())
    }

    /// Makes a copy of the ledger lose whatever `original` has agreed to lose.
    pub(crate) fn follow(&self, original: &View, copy: &mut Writer<'_>) -> Result<()> {
        copy.set_policy(&original.policy()?)?;
        let forgotten_at = original.projects_forgotten_at()?;
        if forgotten_at > copy.projects_forgotten_at()? {
            forgotten_at.into_iter().try_for_each(|at| copy.forget_projects(at))?;
        }
        self.apply_retention(copy).map(drop)
    }

    fn policy_for(&self, Retention { details_days, summaries_days }: Retention) -> Result<Policy> {
        if let Some((details, summaries)) =
            details_days.zip(summaries_days).filter(|(details, summaries)| details > summaries)
        {
            return Err(Error::Query(format!(
                "details cannot be kept for {details} days when summaries are kept for only {summaries}"
            )));
        }
        let zone = self.calendar(None)?.zone.name().to_owned();
        Ok(Policy {
            details_days: details_days.map(u32::from),
            summaries_days: summaries_days.map(u32::from),
            zone: details_days.or(summaries_days).map(|_| zone),
        })
    }

    fn horizons(&self, policy: &Policy) -> (Calendar, Horizons) {
        let zone = policy.zone.as_deref().and_then(|name| Zone::named(name).ok());
        let calendar = Calendar::new(zone.unwrap_or_else(|| self.environment().zone.clone()));
        let today = calendar.date(self.now());
        let horizon = |days: Option<u32>| {
            let first = today.checked_sub_days(Days::new(days?.saturating_sub(1).into()))?;
            let start: Instant =
                calendar.start_of(Some(first).filter(|day| crate::dates::is_reportable(*day))?);
            Some(start - TimeDelta::milliseconds(start.timestamp_millis().rem_euclid(QUARTER_HOUR_MS)))
        };
        let horizons =
            Horizons { details: horizon(policy.details_days), summaries: horizon(policy.summaries_days) };
        (calendar, horizons)
    }
}
