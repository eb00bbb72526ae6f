//! Compares what is derived from the calls with the calls themselves.
//!
//! Both sides are poured into a [`Balance`] with opposite signs. That takes one pass and no memory to speak
//! of, and shares no code with the writer.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};

use chrono::NaiveDate;
use foldhash::quality::FixedState;
use tokledger_core::{Instant, QUARTER_HOUR_MS, Usage};

use crate::{ContextKey, Error, Result, Rollup, SessionKey, TimeRange, View};

/// What a recount of the calls found.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SumsAudit {
    /// The calls that count.
    pub calls: u64,
    /// The calls that count only in sums, because their details have expired.
    pub archived_calls: u64,
    /// The UTC days on which the rollups are not the sum of the calls.
    pub wrong_days: Vec<NaiveDate>,
    /// Whether some call is not filed under its identity, or does not count exactly once.
    pub is_misfiled: bool,
}

/// A sum of amounts, each weighted by an odd hash of its key. It returns to 0 when the same amounts are
/// taken out under the same keys. One difference never cancels, and several only by a chance of about 2^-60.
#[derive(Default)]
struct Balance(i64);

impl Balance {
    fn add(&mut self, key: impl Hash, amount: i64) {
        let weight = FixedState::default().hash_one(key).cast_signed() | 1;
        self.0 = self.0.wrapping_add(weight.wrapping_mul(amount));
    }
}

/// The calls that one rollup stands for.
struct Group {
    at: Instant,
    session: SessionKey,
    context: ContextKey,
    min_input: u64,
}

#[derive(Default)]
struct Days(BTreeMap<NaiveDate, Balance>);

impl Days {
    fn add(&mut self, sign: i64, group: Group, calls: u64, usage: &Usage) {
        let measures = usage.to_array();
        let quarter = group.at.timestamp_millis().div_euclid(QUARTER_HOUR_MS);
        let key = (quarter, group.session, group.context, group.min_input, measures.map(|one| one.is_some()));
        let key = FixedState::default().hash_one(key);
        let balance = self.0.entry(group.at.date_naive()).or_default();
        // A rollup of no calls must not balance: it would show a session that was not there.
        for (index, amount) in measures.into_iter().flatten().chain([calls.max(1)]).enumerate() {
            balance.add((key, index, calls == 0), amount.cast_signed().wrapping_mul(sign));
        }
    }
}

impl View {
    /// Sums the calls again and compares that with the rollups. Fails with [`Error::Damaged`] on a call
    /// or an archived sum that cannot be true or cannot be reached.
    pub fn audit_sums(&self) -> Result<SumsAudit> {
        let (mut days, mut filing) = (Days::default(), Balance::default());
        let (mut sightings, mut calls) = (0, 0);
        self.sightings(TimeRange::ALL, |seen| {
            seen.usage.validate().map_err(|fault| Error::Damaged(format!("in a call, {fault}")))?;
            sightings += 1;
            filing.add((seen.id.0, seen.row, false), 1);
            if seen.is_counted {
                calls += 1;
                filing.add((seen.id.0, seen.row, true), 1);
                let (bands, input) = (&self.context(seen.context)?.bands, seen.usage.tokens.known_input());
                let min_input = bands.iter().copied().filter(|&least| least <= input).max().unwrap_or(0);
                let group = Group { at: seen.at, session: seen.session, context: seen.context, min_input };
                days.add(1, group, 1, &seen.usage);
            }
            Result::<()>::Ok(())
        })?;
        if self.column::<i64>("SELECT count(*) FROM sightings", [])? != [sightings] {
            return Err(Error::Damaged("some calls belong to no file".to_owned()));
        }

        // What cannot be read among the derived rows is one more way for them to be wrong.
        let mut unreadable_from = None;
        let mut last_day = NaiveDate::default();
        let outcome = self.rollups_of_calls(TimeRange::ALL, |rollup| {
            let Rollup { start: at, session, context, min_input, calls, usage } = rollup;
            last_day = at.date_naive();
            days.add(-1, Group { at, session, context, min_input }, calls, &usage);
            Result::<()>::Ok(())
        });
        match outcome {
            Err(Error::Damaged(_)) => unreadable_from = Some(last_day),
            other => other?,
        }
        let sql = "SELECT id, sighting, id NOT IN (SELECT call FROM pairs) FROM calls
                   UNION ALL SELECT call, sighting, 0 FROM copies";
        self.each(sql, [], |row| {
            let (call, sighting, is_counted): (i64, i64, bool) = row.try_into()?;
            filing.add((call, sighting, false), -1);
            filing.add((call, sighting, true), -i64::from(is_counted));
            Result::<()>::Ok(())
        })?;

        let unbalanced = days.0.into_iter().filter(|(_, balance)| balance.0 != 0).map(|(day, _)| day);
        let mut wrong_days: Vec<_> = unbalanced.collect();
        wrong_days.extend(unreadable_from.filter(|_| wrong_days.is_empty()));
        Ok(SumsAudit { calls, archived_calls: self.audit_archive()?, wrong_days, is_misfiled: filing.0 != 0 })
    }
}
