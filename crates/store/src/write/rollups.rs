//! Keeps the rollups equal to the sum of the counted calls.

use foldhash::HashMap;
use rusqlite::params;
use tokledger_core::{Instant, QUARTER_HOUR_MS, Usage};

use super::Writer;
use crate::columns::{bind_all, signed};
use crate::{ContextKey, Result, SessionKey, Sighting};

/// A call with a larger measure is summed alone. It would take 2^23 smaller ones in a row to overflow it.
const LARGEST_SUMMED: u64 = 1 << 40;
const MAX_DELTAS: usize = 1 << 14;

/// Quarter, session, context, least input and shape.
type Key = [i64; 5];

#[derive(Clone, Copy)]
struct Delta {
    calls: i64,
    measures: [Option<i64>; Usage::MEASURES],
}

/// Changes to the rollups that have not been written yet.
#[derive(Default)]
pub struct Deltas(HashMap<Key, Delta>);

impl Deltas {
    /// Adds a call if `sign` is 1, and takes it out if -1.
    pub fn count(
        &mut self,
        sign: i64,
        (session, context): (SessionKey, ContextKey),
        bands: &[u64],
        row: i64,
        at: Instant,
        usage: &Usage,
    ) {
        let measures = signed(usage);
        let is_huge = usage.to_array().iter().any(|measure| *measure > Some(LARGEST_SUMMED));
        let shape = if is_huge {
            -row
        } else {
            measures.iter().fold(0, |bits, measure| bits << 1 | i64::from(measure.is_some()))
        };
        let input = usage.tokens.known_input();
        let min_input = bands.iter().rfind(|&&least| least <= input).map_or(0, |least| least.cast_signed());
        let key = [at.timestamp_millis().div_euclid(QUARTER_HOUR_MS), session.0, context.0, min_input, shape];
        let delta = self.0.entry(key).or_insert(Delta { calls: 0, measures: [None; Usage::MEASURES] });
        delta.calls += sign;
        for (sum, measure) in delta.measures.iter_mut().zip(measures) {
            *sum = measure.map(|measure| sum.unwrap_or(0) + sign * measure);
        }
    }
}

impl Writer<'_> {
    /// Takes the bands anew and sums the counted calls again, as a new price threshold requires.
    pub fn rebuild_rollups(&mut self) -> Result<()> {
        self.settle()?;
        for key in self.context_keys()? {
            let stored = self.context(key)?;
            let bands = serde_json::to_string(&(self.bands)(&stored.agent, &stored.context))?;
            self.execute("UPDATE contexts SET bands = ? WHERE id = ?", params![bands, key])?;
        }
        self.dictionary.contexts.borrow_mut().clear();
        self.execute("DELETE FROM rollups", [])?;
        for run in self.column("SELECT id FROM runs", [])? {
            for sighting in self.sightings_in_run(run)?.iter().filter(|sighting| sighting.is_counted) {
                self.count(1, sighting)?;
            }
        }
        self.flush_rollups()
    }

    pub(super) fn count(&mut self, sign: i64, sighting: &Sighting) -> Result<()> {
        let Sighting { session, context, row, at, .. } = *sighting;
        let stored = self.context(context)?;
        self.deltas.count(sign, (session, context), &stored.bands, row, at, &sighting.usage);
        self.flush_rollups_if_full()
    }

    pub(super) fn flush_rollups_if_full(&mut self) -> Result<()> {
        if self.deltas.0.len() >= MAX_DELTAS { self.flush_rollups() } else { Ok(()) }
    }

    pub(super) fn flush_rollups(&mut self) -> Result<()> {
        let changes_something =
            |delta: &Delta| delta.calls != 0 || delta.measures.iter().flatten().any(|&change| change != 0);
        let mut deltas: Vec<_> =
            self.deltas.0.drain().filter(|(_, delta)| changes_something(delta)).collect();
        deltas.sort_unstable_by_key(|(key, _)| *key);
        let mut upsert = self.connection.prepare_cached(
            "INSERT INTO rollups VALUES (?, ?, ?, ?, ?, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16)
             ON CONFLICT DO UPDATE SET calls = calls + ?6, total_input = total_input + ?7,
                 uncached_input = uncached_input + ?8, cache_read = cache_read + ?9, cache_write = cache_write + ?10,
                 cache_write_long = cache_write_long + ?11, output = output + ?12, reasoning = reasoning + ?13,
                 web_searches = web_searches + ?14, file_searches = file_searches + ?15, reported_nanos = reported_nanos + ?16",
        )?;
        for (key, delta) in deltas {
            bind_all(&mut upsert, 1, &key.map(Some))?;
            bind_all(&mut upsert, 6, &[Some(delta.calls)])?;
            bind_all(&mut upsert, 7, &delta.measures)?;
            upsert.raw_execute()?;
            if delta.calls < 0 {
                self.execute("DELETE FROM rollups WHERE (quarter, session, context, min_input, shape, calls) = (?, ?, ?, ?, ?, 0)", key)?;
            }
        }
        Ok(())
    }
}
