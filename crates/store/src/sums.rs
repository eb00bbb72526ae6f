//! Calls that are known only together, because their details expired or a package left them out.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rusqlite::Row;
use tokledger_core::{Call, Id, Instant, QUARTER_HOUR_MS, Rank, Usage};

use crate::columns::{instant, measures, read_count, read_instant, read_usage, signed};
use crate::{ContextKey, Error, Result, Rollup, SessionKey, Sighting, TimeRange, View};

/// A call with a larger measure is summed alone, so that no sum can overflow.
const LARGEST_SUMMED: u64 = 1 << 40;
/// How many calls of one sum are told apart for the snapshots that state a number of calls.
const MAX_STAND_INS: u64 = 1 << 14;

/// Calls of one context and quarter hour that know the same measures, or a span.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sum {
    /// The times of the first and the last call. Only a span can be undated.
    pub bounds: Option<(Instant, Instant)>,
    /// The identity of the first call, or of the snapshot that a span is the excess of.
    pub witness: Id,
    /// The smallest and the largest input of a call.
    pub inputs: (u64, u64),
    /// How many calls they are. A span need not say.
    pub calls: Option<u64>,
    /// Their sum.
    pub usage: Usage,
}

/// A [`Sum`] in a ledger.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StoredSum {
    /// Its session.
    pub session: SessionKey,
    /// The rest of its context.
    pub context: ContextKey,
    /// Its figures.
    pub sum: Sum,
}

/// What a row of `sums` is for. The table's definition explains each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Expired = 0,
    Imported = 1,
    Copy = 2,
}

/// The columns of a [`StoredSum`].
macro_rules! sum_columns {
    () => {
        concat!(
            "session, context, first_at, last_at, witness, least_input, most_input, calls, ",
            $crate::columns::measures!()
        )
    };
}
pub(crate) use sum_columns;

impl Sum {
    /// The sum of one call.
    pub(crate) fn of(id: Id, at: Instant, usage: Usage) -> Self {
        let input = usage.tokens.known_input();
        Self { bounds: Some((at, at)), witness: id, inputs: (input, input), calls: Some(1), usage }
    }

    /// The UTC quarter hour, counted from 1970, that it starts in.
    pub(crate) fn quarter(&self) -> i64 {
        self.bounds.map_or(0, |(first, _)| first.timestamp_millis().div_euclid(QUARTER_HOUR_MS))
    }

    /// A size that picks the price tier of each of its calls, unless one of `bands` divides them.
    pub fn request_input(&self, bands: &[u64]) -> Option<u64> {
        let (least, most) = self.inputs;
        (!bands.iter().any(|&band| least < band && band <= most)).then_some(least)
    }

    fn merge(&mut self, other: &Self) {
        let first = |sum: &Self| (sum.bounds.map(|(first, _)| first), sum.witness);
        self.witness = first(self).min(first(other)).1;
        self.bounds = self.bounds.zip(other.bounds).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
        self.inputs = (self.inputs.0.min(other.inputs.0), self.inputs.1.max(other.inputs.1));
        self.calls = self.calls.zip(other.calls).map(|(a, b)| a + b);
        self.usage = plus(&self.usage, &other.usage);
    }
}

impl StoredSum {
    /// Reads the [`sum_columns`] at the start of a row.
    pub(crate) fn read(row: &Row<'_>) -> Result<Self> {
        let sum = Sum {
            bounds: read_instant(row, 2)?.zip(read_instant(row, 3)?),
            witness: Id(row.get(4)?),
            inputs: (read_count(row, 5)?.unwrap_or(0), read_count(row, 6)?.unwrap_or(0)),
            calls: read_count(row, 7)?,
            usage: read_usage(row, 8)?,
        };
        Ok(Self { session: row.get(0)?, context: row.get(1)?, sum })
    }

    /// How many [`sum_columns`] there are.
    pub(crate) const COLUMNS: usize = 8 + Usage::MEASURES;

    /// The values of the [`sum_columns`].
    pub(crate) fn values(&self) -> Vec<Option<i64>> {
        let Sum { bounds, witness, inputs: (least, most), calls, usage } = self.sum;
        let (first, last) = bounds.map(|(a, b)| (a.timestamp_millis(), b.timestamp_millis())).unzip();
        let mut values = vec![Some(self.session.0), Some(self.context.0), first, last, Some(witness.0)];
        values.extend([Some(least), Some(most), calls].map(|count| count.map(u64::cast_signed)));
        values.extend(signed(&usage));
        values
    }
}

/// Each measure that either knows.
pub(crate) fn plus(a: &Usage, b: &Usage) -> Usage {
    let (a, b) = (a.to_array(), b.to_array());
    Usage::from_array(std::array::from_fn(|index| {
        a[index].into_iter().chain(b[index]).reduce(u64::saturating_add)
    }))
}

/// Sums calls as finely as the rollups do, and further by `K`.
pub(crate) struct Grouper<K>(BTreeMap<GroupKey<K>, Sum>);

/// With the quarter hour, the size band and the known measures, or else the identity of a huge call.
type GroupKey<K> = (K, SessionKey, ContextKey, i64, usize, Result<u16, Id>);

impl<K: Ord> Grouper<K> {
    pub fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// Adds the sum of one call.
    pub fn add(
        &mut self,
        view: &View,
        kind: K,
        StoredSum { session, context, sum }: StoredSum,
    ) -> Result<()> {
        let band = view.context(context)?.bands.partition_point(|&least| least <= sum.inputs.0);
        let measures = sum.usage.to_array();
        let shape = if measures.iter().any(|measure| *measure > Some(LARGEST_SUMMED)) {
            Err(sum.witness)
        } else {
            Ok(measures.iter().fold(0, |bits, measure| bits << 1 | u16::from(measure.is_some())))
        };
        let key = (kind, session, context, sum.quarter(), band, shape);
        self.0.entry(key).and_modify(|known| known.merge(&sum)).or_insert(sum);
        Ok(())
    }

    pub fn finish(self) -> impl Iterator<Item = (K, StoredSum)> {
        self.0
            .into_iter()
            .map(|((kind, session, context, ..), sum)| (kind, StoredSum { session, context, sum }))
    }
}

impl Sighting {
    /// The call as a sum of one, with what a call of another channel supplies to it.
    pub(crate) fn to_sum(self, supplements: &HashMap<Id, Usage>) -> StoredSum {
        let usage = supplements.get(&self.id).map_or(self.usage, |more| plus(&self.usage, more));
        StoredSum { session: self.session, context: self.context, sum: Sum::of(self.id, self.at, usage) }
    }
}

macro_rules! counted_sums_in_range {
    () => {
        concat!(
            "SELECT ",
            sum_columns!(),
            " FROM sums WHERE first_at >= ? AND first_at < ? AND role < 2 ORDER BY first_at"
        )
    };
}

impl View {
    /// Visits the sums that count and start in a range, in order of time. [`View::rollups`] includes them.
    pub fn sums<E: From<Error>>(
        &self,
        range: TimeRange,
        mut visit: impl FnMut(StoredSum) -> Result<(), E>,
    ) -> Result<(), E> {
        self.each(counted_sums_in_range!(), range.millis(), |row| visit(StoredSum::read(row)?))
    }

    /// Visits the rollups of the counted calls and the sums without details whose quarter hours start in a
    /// range, in order of time.
    pub fn rollups<E: From<Error>>(
        &self,
        range: TimeRange,
        mut visit: impl FnMut(Rollup) -> Result<(), E>,
    ) -> Result<(), E> {
        let round_up =
            |millis: i64| (millis + QUARTER_HOUR_MS - 1).div_euclid(QUARTER_HOUR_MS) * QUARTER_HOUR_MS;
        let (since_ms, until_ms) = range.millis();
        let mut statement = self.connection.prepare_cached(counted_sums_in_range!()).map_err(Error::from)?;
        let read = |row: &Row<'_>| self.as_rollup(StoredSum::read(row)?);
        let mut sums =
            statement.query_and_then([since_ms, until_ms].map(round_up), read).map_err(Error::from)?;
        let mut next = sums.next().transpose()?;
        if next.is_none() {
            return self.rollups_of_calls(range, visit);
        }
        self.rollups_of_calls(range, |rollup| {
            while let Some(sum) = next.take_if(|sum| sum.start <= rollup.start) {
                visit(sum)?;
                next = sums.next().transpose()?;
            }
            visit(rollup)
        })?;
        next.map(Ok).into_iter().chain(sums).try_for_each(|sum| visit(sum?))
    }

    fn as_rollup(&self, StoredSum { session, context, sum }: StoredSum) -> Result<Rollup> {
        Ok(Rollup {
            start: instant(sum.quarter() * QUARTER_HOUR_MS)?,
            session,
            context,
            min_input: sum.request_input(&self.context(context)?.bands).unwrap_or(Rollup::MIXED_INPUTS),
            calls: sum.calls.unwrap_or(0),
            usage: sum.usage,
        })
    }

    pub(crate) fn sums_in_session(&self, session: SessionKey, role: Role) -> Result<Vec<StoredSum>> {
        let sql = concat!("SELECT ", sum_columns!(), " FROM sums WHERE session = ? AND role = ?");
        self.all(sql, (session, role as i64), StoredSum::read)
    }

    /// A session's counted calls, expired or not, as sums. Those that only a package states are left out.
    pub(crate) fn own_sums(&self, session: SessionKey) -> Result<Vec<StoredSum>> {
        let (supplements, mut groups) = (self.supplements(session)?, Grouper::new());
        self.sightings_in_session(session, |seen| match seen.is_counted {
            true => groups.add(self, (), seen.to_sum(&supplements)),
            false => Ok(()),
        })?;
        let mut sums = self.sums_in_session(session, Role::Expired)?;
        sums.extend(groups.finish().map(|((), sum)| sum));
        Ok(sums)
    }

    /// What the paired calls of a session add, by the call that they add it to.
    pub(crate) fn supplements(&self, session: SessionKey) -> Result<HashMap<Id, Usage>> {
        let sql = concat!(
            "SELECT repeats, ",
            measures!(),
            " FROM spans CROSS JOIN pairs ON (call, pairs.session) = (origin, spans.session) WHERE spans.session = ?"
        );
        Ok(self.all(sql, [session], |row| Ok((Id(row.get(0)?), read_usage(row, 1)?)))?.into_iter().collect())
    }

    /// Calls that stand in for the sessions' sums when a snapshot is compared with what it covers. Of each
    /// sum, the first has its identity and all its usage.
    pub(crate) fn stand_ins(&self, sessions: &[SessionKey]) -> Result<Vec<Call>> {
        let sql = concat!("SELECT ", sum_columns!(), ", is_original FROM sums WHERE session = ?");
        let mut sums: Vec<(StoredSum, bool)> = Vec::new();
        for session in sessions {
            sums.extend(
                self.all(sql, [session], |row| Ok((StoredSum::read(row)?, row.get(StoredSum::COLUMNS)?)))?,
            );
        }
        // Sessions that showed the same calls have sums with the same witness.
        sums.sort_by_key(|(stored, is_original)| {
            (stored.sum.witness, std::cmp::Reverse((stored.sum.calls, *is_original)))
        });
        sums.dedup_by_key(|(stored, _)| stored.sum.witness);
        let mut calls = Vec::new();
        for (StoredSum { session, context, sum }, is_original) in sums {
            let Some((first, last)) = sum.bounds else { continue };
            let (context, rank) =
                (self.whole_context(context, session)?, Rank { is_original, ..Rank::FINAL });
            let call = |id, at, usage: Usage| Call { rank, ..Call::new(id, at, context.clone(), usage) };
            calls.push(call(sum.witness, first, sum.usage));
            let others = 1..sum.calls.unwrap_or(0).min(MAX_STAND_INS);
            calls.extend(others.map(|number| call(sum.witness.number(number), last, Usage::default())));
        }
        Ok(calls)
    }

    /// The sums, of one session or of all, that a summary of this window holds, and whether each is a copy.
    pub(crate) fn summarized_sums(
        &self,
        session: Option<SessionKey>,
        window: TimeRange,
    ) -> Result<Vec<(StoredSum, bool)>> {
        macro_rules! select {
            ($condition:literal) => {
                concat!(
                    "SELECT ",
                    sum_columns!(),
                    ", role = 2 FROM sums WHERE last_at >= ?1 AND first_at < ?2 AND ",
                    $condition
                )
            };
        }
        let (sql, third) = match session {
            Some(session) => (select!("session = ?3"), session.0),
            None => (select!("first_at > ?1 - ?3"), QUARTER_HOUR_MS),
        };
        let (since_ms, until_ms) = window.millis();
        self.all(sql, [since_ms, until_ms, third], |row| {
            Ok((StoredSum::read(row)?, row.get(StoredSum::COLUMNS)?))
        })
    }
}
