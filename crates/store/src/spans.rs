//! Reading spans, and the snapshots behind them.

use rusqlite::Row;
use serde::{Deserialize, Serialize};
use tokledger_core::{Covers, Id, Instant, Part, Position, Snapshot, Usage};

use crate::columns::{measures, read_count, read_instant, read_usage};
use crate::{ContextKey, Error, FileKey, Result, SessionKey, TimeRange, View};

/// Usage that counts on top of the calls.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StoredSpan {
    /// The snapshot that it is the excess of, or the paired call that supplies it.
    pub origin: Id,
    /// The first and last instant that it can lie in; `None` if it is undated.
    pub bounds: Option<(Instant, Instant)>,
    /// Its session.
    pub session: SessionKey,
    /// The rest of its context.
    pub context: ContextKey,
    /// How many calls it says it holds.
    pub calls: Option<u64>,
    /// Its sum.
    pub usage: Usage,
    pub(crate) cohort: i64,
}

/// A snapshot as one file shows it.
#[derive(Debug, Clone, PartialEq)]
pub struct StoredSnapshot {
    /// The record.
    pub snapshot: Snapshot,
    /// The file that it was read from.
    pub file: FileKey,
    /// Its session.
    pub session: SessionKey,
    /// The rest of its context.
    pub context: ContextKey,
}

/// A snapshot less its context. The order of the fields settles which of two sightings counts.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct SnapshotBody {
    edition: u64,
    to: Option<Instant>,
    parts: Vec<Part>,
    from: Option<Instant>,
    covers: Covers,
    series: Id,
    sequence: u64,
    position: Position,
}

impl From<Snapshot> for SnapshotBody {
    fn from(Snapshot { series, sequence, edition, from, to, parts, covers, position, .. }: Snapshot) -> Self {
        Self { edition, to, parts, from, covers, series, sequence, position }
    }
}

macro_rules! select_spans {
    ($condition:literal) => {
        concat!(
            "SELECT cohort, origin, session, context, first_at, last_at, calls, ",
            measures!(),
            " FROM spans WHERE ",
            $condition
        )
    };
}

fn read_span(row: &Row<'_>) -> Result<StoredSpan> {
    Ok(StoredSpan {
        cohort: row.get(0)?,
        origin: Id(row.get(1)?),
        session: row.get(2)?,
        context: row.get(3)?,
        bounds: read_instant(row, 4)?.zip(read_instant(row, 5)?),
        calls: read_count(row, 6)?,
        usage: read_usage(row, 7)?,
    })
}

impl View {
    /// Visits the spans that touch a range. Undated ones are in [`TimeRange::ALL`] only.
    pub fn spans<E: From<Error>>(
        &self,
        range: TimeRange,
        mut visit: impl FnMut(StoredSpan) -> Result<(), E>,
    ) -> Result<(), E> {
        let visit = |row: &Row<'_>| visit(read_span(row)?);
        match range {
            TimeRange::ALL => self.each(select_spans!("true"), [], visit),
            _ => self.each(select_spans!("last_at >= ? AND first_at < ?"), range.millis(), visit),
        }
    }

    /// The spans of a session.
    pub fn spans_in_session(&self, session: SessionKey) -> Result<Vec<StoredSpan>> {
        self.all(select_spans!("session = ?"), [session], read_span)
    }

    /// The snapshot that a span is the excess of; `None` for what a paired call supplies.
    pub fn snapshot_behind(&self, span: &StoredSpan) -> Result<Option<StoredSnapshot>> {
        Ok(self.cohort(span.cohort)?.into_iter().find(|stored| stored.snapshot.id() == span.origin))
    }

    /// Visits every snapshot of every file.
    pub fn snapshots<E: From<Error>>(
        &self,
        mut visit: impl FnMut(StoredSnapshot) -> Result<(), E>,
    ) -> Result<(), E> {
        self.each("SELECT file, session, context, body FROM snapshots", [], |row| {
            visit(self.read_snapshot(row)?)
        })
    }

    /// The best sighting of each snapshot in a cohort.
    pub(crate) fn cohort(&self, cohort: i64) -> Result<Vec<StoredSnapshot>> {
        let sql = "SELECT file, session, context, body FROM snapshots WHERE cohort = ?";
        let mut snapshots = self.all(sql, [cohort], |row| self.read_snapshot(row))?;
        snapshots.sort_by_cached_key(|StoredSnapshot { snapshot, .. }| {
            (snapshot.id(), std::cmp::Reverse(SnapshotBody::from(snapshot.clone())), snapshot.context.clone())
        });
        snapshots.dedup_by_key(|stored| stored.snapshot.id());
        Ok(snapshots)
    }

    pub(crate) fn read_snapshot(&self, row: &Row<'_>) -> Result<StoredSnapshot> {
        let (file, session, context, body): (_, _, _, String) = row.try_into()?;
        let SnapshotBody { edition, to, parts, from, covers, series, sequence, position } =
            serde_json::from_str(&body)?;
        let whole = self.whole_context(context, session)?;
        let snapshot =
            Snapshot { series, sequence, edition, context: whole, from, to, parts, covers, position };
        Ok(StoredSnapshot { snapshot, file, session, context })
    }
}
