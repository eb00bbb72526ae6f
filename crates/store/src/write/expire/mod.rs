//! Deletes what the owner has agreed to lose, and keeps it from coming back.
//!
//! An expired call leaves its share of a row in `sums`, and its bare identity in `expired`. The sums go on
//! standing for the calls wherever a snapshot covers them, and the identities turn later sightings away.

mod details;
mod gate;
mod projects;
mod summaries;

use rusqlite::params;
use tokledger_core::{Id, Instant};

pub(super) use gate::Gate;
pub use projects::hidden_path;

use super::Writer;
use crate::columns::bind_all;
use crate::sums::{Role, sum_columns};
use crate::{Policy, Result, StoredSum};

/// The first instants that are kept. Each is the start of a quarter hour; `None` keeps everything.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Horizons {
    /// Of single calls.
    pub details: Option<Instant>,
    /// Of anything.
    pub summaries: Option<Instant>,
}

/// How [`Writer::expire`] ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expiry {
    /// The horizons are those of the last time.
    Kept,
    /// The horizons have moved, so copies of the ledger are due as well.
    Moved,
    /// It stopped part of the way. Drop the writer, and nothing has changed.
    Cancelled,
}

/// A row of `sums` besides its figures.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Standing {
    pub role: Role,
    pub is_original: bool,
    pub import: Option<i64>,
}

impl Writer<'_> {
    /// Stores how long usage is kept. Deleting is up to [`Writer::expire`].
    pub fn set_policy(&mut self, policy: &Policy) -> Result<()> {
        let sql = "UPDATE custody SET details_days = ?1, summaries_days = ?2, zone = ?3
                   WHERE (details_days, summaries_days, zone) IS NOT (?1, ?2, ?3)";
        self.execute(sql, params![policy.details_days, policy.summaries_days, policy.zone]).map(drop)
    }

    /// Deletes what lies before the horizons, and whatever has come in for days that expired earlier.
    pub fn expire(&mut self, horizons: Horizons, is_cancelled: &dyn Fn() -> bool) -> Result<Expiry> {
        if horizons == Horizons::default() && self.gate.floors.is_empty() {
            return Ok(Expiry::Kept);
        }
        self.settle()?;
        let [details_ms, summaries_ms] = [horizons.details.max(horizons.summaries), horizons.summaries]
            .map(|horizon| horizon.map_or(i64::MIN, |at| at.timestamp_millis()));
        self.overwrite_deletions()?;
        let sql = "UPDATE custody SET horizons = ?1, details_before = max(coalesce(details_before, ?2), ?2)
                   WHERE horizons IS NOT ?1";
        let has_moved = self.execute(sql, [Id(0).number(details_ms).number(summaries_ms).0, details_ms])? > 0;
        let changes = self.connection.total_changes();
        self.expire_details(details_ms, is_cancelled)?;
        if is_cancelled() {
            return Ok(Expiry::Cancelled);
        }
        self.expire_summaries(summaries_ms)?;
        if has_moved {
            self.execute("DELETE FROM limit_readings WHERE at < ?", [details_ms])?;
            self.delete_displaced(details_ms)?;
        }
        if self.connection.total_changes() > changes {
            self.delete_unused()?;
        }
        self.gate.reload(&self.view)?;
        Ok(if has_moved { Expiry::Moved } else { Expiry::Kept })
    }

    /// Deleted rows would otherwise stay readable in the file's free pages.
    pub(super) fn overwrite_deletions(&self) -> Result<()> {
        Ok(self.connection.execute_batch("PRAGMA secure_delete = ON")?)
    }

    fn delete_displaced(&self, before_ms: i64) -> Result<()> {
        let sql = "UPDATE imports SET is_final = 1 WHERE id IN (SELECT import FROM displaced WHERE at < ?)";
        self.execute(sql, [before_ms])?;
        self.execute("DELETE FROM displaced WHERE import IN (SELECT id FROM imports WHERE is_final)", [])
            .map(drop)
    }

    /// Names and paths go with the last record that has them.
    pub(super) fn delete_unused(&mut self) -> Result<()> {
        self.settle()?;
        self.connection.execute_batch(
            "DELETE FROM contexts WHERE id NOT IN (
                 SELECT value ->> '$[0][2]' FROM rollups, json_each(page)
                 UNION SELECT context FROM runs UNION SELECT context FROM sums
                 UNION SELECT context FROM sightings WHERE NOT is_counted UNION SELECT context FROM spans
                 UNION SELECT context FROM snapshots UNION SELECT context FROM imported);
             WITH RECURSIVE used (id) AS (
                 SELECT session FROM runs UNION SELECT session FROM sums UNION SELECT session FROM spans
                 UNION SELECT session FROM snapshots UNION SELECT session FROM imported
                 UNION SELECT parent.id FROM used JOIN sessions AS child USING (id)
                 JOIN sessions AS parent ON parent.name = child.parent AND parent.agent = child.agent)
             DELETE FROM sessions WHERE id NOT IN used;
             DELETE FROM repositories WHERE project NOT IN (SELECT coalesce(facts ->> 'project', '') FROM contexts);
             DELETE FROM files WHERE is_gone AND id NOT IN (SELECT file FROM runs UNION SELECT file FROM snapshots);",
        )?;
        self.forget_caches();
        Ok(())
    }

    fn forget_caches(&mut self) {
        self.view.dictionary = Default::default();
        self.interned.forget_keys();
    }

    pub(super) fn insert_sum(&self, standing: Standing, sum: &StoredSum) -> Result<()> {
        let mut insert = self.connection.prepare_cached(concat!(
            "INSERT INTO sums (role, is_original, import, ",
            sum_columns!(),
            ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        ))?;
        bind_all(
            &mut insert,
            1,
            &[Some(standing.role as i64), Some(standing.is_original.into()), standing.import],
        )?;
        bind_all(&mut insert, 4, &sum.values())?;
        Ok(insert.raw_execute().map(drop)?)
    }

    fn note_expired(&self, id: Id, scope: i64, import: Option<i64>) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO expired VALUES (?, ?, ?)", params![id.0, scope, import]).map(drop)
    }
}

/// Tells the few sessions that show one call apart, in three bytes.
fn scope_of(session: Option<&str>) -> i64 {
    Id::of(session.unwrap_or_default()).0 >> 40
}
