//! Reading single calls.

use std::cmp::Reverse;

use rusqlite::{Params, Row, params};
use tokledger_core::{Call, Id, Instant, Position, Rank, Usage};

use crate::columns::{instant, measures, read_instant, read_position, read_rank, read_usage};
use crate::{ContextKey, Error, FileKey, Result, SessionKey, StoredContext, TimeRange, View};

/// A call as one file shows it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sighting {
    /// The identity of the call.
    pub id: Id,
    /// The id that another channel knows it by.
    pub link: Option<Id>,
    /// When it happened.
    pub at: Instant,
    /// The session that it is seen in.
    pub session: SessionKey,
    /// The rest of its context.
    pub context: ContextKey,
    /// What it used.
    pub usage: Usage,
    /// Its standing among the sightings of the call.
    pub rank: Rank,
    /// Whether this is the sighting that the totals hold.
    pub is_counted: bool,
    /// The file that it was read from.
    pub file: FileKey,
    /// Where in the file.
    pub position: Position,
    pub(crate) row: i64,
    pub(crate) run: i64,
    pub(crate) generation: i64,
}

/// Counts that lost to others of equal rank.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Conflict {
    /// The file that gave them.
    pub file: FileKey,
    /// Where in the file.
    pub position: Position,
    /// The counts.
    pub usage: Usage,
}

macro_rules! select_sightings {
    ($($rest:expr),+) => {
        concat!(
            "SELECT s.id, s.run, r.generation, r.file, r.session, s.context, s.is_counted, s.call, s.link, s.at,
                    s.line, s.offset_bytes, s.standing, s.edition, ", measures!(), " FROM ", $($rest),+
        )
    };
}

macro_rules! in_runs_where {
    ($condition:literal) => {
        select_sightings!(
            "runs r CROSS JOIN sightings s ON s.id BETWEEN r.first_sighting AND r.last_sighting WHERE ",
            $condition
        )
    };
}

fn read(row: &Row<'_>) -> Result<Sighting> {
    Ok(Sighting {
        row: row.get(0)?,
        run: row.get(1)?,
        generation: row.get(2)?,
        file: row.get(3)?,
        session: row.get(4)?,
        context: row.get(5)?,
        is_counted: row.get(6)?,
        id: Id(row.get(7)?),
        link: row.get::<_, Option<i64>>(8)?.map(Id),
        at: instant(row.get(9)?)?,
        position: read_position(row, 10)?,
        rank: read_rank(row, 12)?,
        usage: read_usage(row, 14)?,
    })
}

impl View {
    fn each_sighting<E: From<Error>>(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(Sighting) -> Result<(), E>,
    ) -> Result<(), E> {
        self.each(sql, params, |row| visit(read(row)?))
    }

    /// Visits every sighting in a range, counted or not, in the order of their arrival.
    pub fn sightings<E: From<Error>>(
        &self,
        range: TimeRange,
        visit: impl FnMut(Sighting) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = in_runs_where!("r.last_at >= ?1 AND r.first_at < ?2 AND s.at >= ?1 AND s.at < ?2");
        self.each_sighting(sql, range.millis(), visit)
    }

    /// Visits every sighting in a session, counted or not.
    pub fn sightings_in_session<E: From<Error>>(
        &self,
        session: SessionKey,
        visit: impl FnMut(Sighting) -> Result<(), E>,
    ) -> Result<(), E> {
        self.each_sighting(in_runs_where!("r.session = ?"), [session], visit)
    }

    pub(crate) fn sightings_in_run(&self, run: i64) -> Result<Vec<Sighting>> {
        self.all(in_runs_where!("r.id = ?"), [run], read)
    }

    pub(crate) fn sighting(&self, row: i64) -> Result<Option<Sighting>> {
        self.first(
            select_sightings!("sightings s CROSS JOIN runs r ON r.id = s.run WHERE s.id = ?"),
            [row],
            read,
        )
    }

    /// The rows that a call is filed under, the best first. During a commit, some may be gone.
    pub(crate) fn rows_of(&self, call: Id) -> Result<Vec<i64>> {
        self.column(
            "SELECT sighting FROM calls WHERE id = ?1 UNION ALL SELECT sighting FROM copies WHERE call = ?1",
            [call.0],
        )
    }

    /// All sightings of a call, the best first.
    pub fn sightings_of(&self, call: Id) -> Result<Vec<Sighting>> {
        self.rows_of(call)?.into_iter().filter_map(|row| self.sighting(row).transpose()).collect()
    }

    /// The record that a sighting was made from.
    pub fn call(&self, sighting: &Sighting) -> Result<Call> {
        let Sighting { id, link, at, usage, rank, position, .. } = *sighting;
        Ok(Call {
            id,
            link,
            at,
            context: self.whole_context(sighting.context, sighting.session)?,
            usage,
            rank,
            position,
        })
    }

    /// Orders the sightings of one call by their content alone, so that arrival never decides. After the
    /// rank come the newer parser, the larger counts, and the earlier time, as replays are stamped later.
    pub(crate) fn merit(&self, sighting: &Sighting) -> Result<impl Ord + use<>> {
        let StoredContext { parser, source, .. } = *self.context(sighting.context)?;
        let context = self.whole_context(sighting.context, sighting.session)?;
        let size = (sighting.usage.tokens.known_tokens(), sighting.usage);
        // A package may leave out the project, which must not make its copy the better one.
        let origin = (context.project.is_none(), context, self.precedence(source)?, sighting.position);
        Ok((sighting.rank, parser, size, Reverse((sighting.at, origin))))
    }

    /// The counts that lost to a call's own at equal rank.
    pub fn conflicts_of(&self, call: Id) -> Result<Vec<Conflict>> {
        self.all("SELECT file, line, offset_bytes, usage FROM conflicts WHERE call = ?", [call.0], |row| {
            let usage = serde_json::from_str(&row.get::<_, String>(3)?)?;
            Ok(Conflict { file: row.get(0)?, position: read_position(row, 1)?, usage })
        })
    }

    /// The calls that have conflicts.
    pub fn conflicted_calls(&self) -> Result<foldhash::HashSet<Id>> {
        Ok(self.column("SELECT call FROM conflicts", [])?.into_iter().map(Id).collect())
    }

    /// The calls of lesser channels that repeat this one.
    pub fn repeats_of(&self, sighting: &Sighting) -> Result<Vec<Id>> {
        let sql = "SELECT call FROM pairs WHERE session = ? AND repeats = ?";
        Ok(self.column(sql, (sighting.session, sighting.id.0))?.into_iter().map(Id).collect())
    }

    /// The call of a better channel that this one repeats.
    pub fn repeated_call(&self, call: Id) -> Result<Option<Id>> {
        Ok(self.column("SELECT repeats FROM pairs WHERE call = ?", [call.0])?.pop().map(Id))
    }

    /// The times of the first and the last call that a session's files show, copies included.
    pub fn session_bounds(&self, session: SessionKey) -> Result<Option<(Instant, Instant)>> {
        let sql =
            "SELECT min(first_at), max(last_at) FROM (SELECT first_at, last_at FROM runs WHERE session = ?1
                   UNION ALL SELECT first_at, last_at FROM sums WHERE session = ?1)";
        self.one(sql, params![session], |row| Ok(read_instant(row, 0)?.zip(read_instant(row, 1)?)))
    }
}
