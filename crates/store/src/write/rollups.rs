//! Keeps the rollups equal to the sum of the counted calls.

use foldhash::HashMap;
use rusqlite::params;
use tokledger_core::{Instant, QUARTER_HOUR_MS, Usage};

use super::Writer;
use crate::columns::signed;
use crate::page::{Key, Paged, read_page};
use crate::{ContextKey, Result, SessionKey, Sighting};

/// A call with a larger measure is summed alone. It would take 2^23 smaller ones in a row to overflow it.
const LARGEST_SUMMED: u64 = 1 << 40;
const MAX_DELTAS: usize = 1 << 15;
const PAGE_ROLLUPS: usize = 64;

/// The nearest page whose key compares so with the one given, and its row.
macro_rules! page_from {
    ($comparison:literal, $order:literal) => {
        concat!(
            "SELECT *, rowid FROM rollups
             WHERE (quarter, session, context, min_input, shape) ",
            $comparison,
            " (?, ?, ?, ?, ?)
             ORDER BY quarter ",
            $order,
            ", session ",
            $order,
            ", context ",
            $order,
            ", min_input ",
            $order,
            ", shape ",
            $order,
            " LIMIT 1"
        )
    };
}

/// Changes to the rollups that have not been written yet.
#[derive(Default)]
pub struct Deltas {
    places: HashMap<Key, usize>,
    changes: Vec<Paged<i64>>,
}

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
        // A call mostly falls in the rollup that the one before it began.
        let place = match self.changes.last() {
            Some(Paged(last, ..)) if *last == key => self.changes.len() - 1,
            _ => *self.places.entry(key).or_insert_with(|| {
                self.changes.push(Paged(key, 0, [None; Usage::MEASURES]));
                self.changes.len() - 1
            }),
        };
        self.changes[place].add(sign, measures.map(|measure| measure.map(|measure| sign * measure)));
    }
}

impl Paged<i64> {
    /// Only damage can make it overflow, which the audit then finds.
    fn add(&mut self, calls: i64, measures: [Option<i64>; Usage::MEASURES]) {
        self.1 = self.1.wrapping_add(calls);
        for (sum, measure) in self.2.iter_mut().zip(measures) {
            *sum = measure.map(|measure| sum.unwrap_or(0).wrapping_add(measure));
        }
    }

    fn is_nothing(&self) -> bool {
        self.1 == 0 && self.2.iter().flatten().all(|&measure| measure == 0)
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
        if self.deltas.changes.len() >= MAX_DELTAS { self.flush_rollups() } else { Ok(()) }
    }

    pub(super) fn flush_rollups(&mut self) -> Result<()> {
        let mut changes = std::mem::take(&mut self.deltas).changes;
        changes.retain(|change| !change.is_nothing());
        changes.sort_unstable_by_key(|change| change.0);
        let mut rest = &changes[..];
        while let Some(&Paged(key, ..)) = rest.first() {
            let next = self.first(page_from!(">", ""), key, |row| Ok(<(_, _, _, _, _)>::try_from(row)?))?;
            let count = rest.partition_point(|change| next.is_none_or(|next| change.0 < Key::from(next)));
            self.change_page(rest.split_off(..count).unwrap_or_default())?;
        }
        Ok(())
    }

    /// Applies changes that all belong in one page, and divides it if it grows too long.
    fn change_page(&self, changes: &[Paged<i64>]) -> Result<()> {
        let found = self.first(page_from!("<=", "DESC"), changes[0].0, |row| {
            Ok((row.get::<_, i64>(6)?, read_page(row)?))
        })?;
        let (row, mut rollups) = found.unwrap_or_default();
        self.execute("DELETE FROM rollups WHERE rowid = ?", [row])?;
        rollups.extend(changes);
        rollups.sort_by_key(|rollup| rollup.0);
        rollups.dedup_by(|change, rollup| {
            (change.0 == rollup.0).then(|| rollup.add(change.1, change.2)).is_some()
        });
        rollups.retain(|rollup| rollup.1 != 0);
        let pages = rollups.len().div_ceil(PAGE_ROLLUPS).max(1);
        for page in rollups.chunks(rollups.len().div_ceil(pages).max(1)) {
            let [a, b, c, d, e] = page[0].0;
            self.execute(
                "INSERT INTO rollups VALUES (?, ?, ?, ?, ?, ?)",
                (a, b, c, d, e, serde_json::to_string(page)?),
            )?;
        }
        Ok(())
    }
}
