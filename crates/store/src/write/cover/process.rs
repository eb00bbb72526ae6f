//! Snapshots of one run of an agent, which may have passed through several sessions.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashSet;
use tokledger_core::coverage::{process_window, resolve_process};
use tokledger_core::{Covers, Id, Span};

use crate::{Result, SessionKey, StoredContext, StoredSnapshot, TimeRange, Writer};

impl Writer<'_> {
    fn window_of(&self, session: SessionKey, duration_ms: u64) -> Result<TimeRange> {
        let window = self.session_bounds(session)?.map(|bounds| process_window(bounds, duration_ms));
        Ok(window.map_or(TimeRange::ALL, |(first, last)| TimeRange::inclusive(first, last)))
    }

    pub(super) fn process_excess(&self, stored: &StoredSnapshot, duration_ms: u64) -> Result<Vec<Span>> {
        let sql =
            "SELECT 1 FROM snapshots WHERE reach <> 'nothing' AND reach = 'session' AND session = ? LIMIT 1";
        if !self.column::<i64>(sql, [stored.session])?.is_empty() {
            return Ok(Vec::new());
        }
        let (owner, window) = (self.context(stored.context)?, self.window_of(stored.session, duration_ms)?);
        let mut sessions = BTreeSet::new();
        self.each(
            "SELECT session, context FROM runs WHERE last_at >= ? AND first_at < ?",
            window.millis(),
            |row| {
                let (session, context): (SessionKey, _) = row.try_into()?;
                if session != stored.session && shares_project(&owner, &*self.context(context)?) {
                    sessions.insert(session);
                }
                Result::<()>::Ok(())
            },
        )?;
        let own = self.itemised(&[stored.session])?;
        let own_ids: HashSet<Id> = own.iter().map(|call| call.id).collect();
        let mut others = self.itemised(&Vec::from_iter(sessions))?;
        others.retain(|call| window.contains(call.at) && !own_ids.contains(&call.id));
        Ok(resolve_process(&stored.snapshot, &own, &others))
    }

    /// The process snapshots, besides those of changed sessions, that may have passed through one.
    pub(super) fn affected_processes(&self) -> Result<Vec<i64>> {
        // More calls only ever shrink an excess, so one that is gone stays gone unless calls were lost.
        let sql = "SELECT DISTINCT cohort FROM snapshots WHERE reach <> 'nothing' AND reach = 'process'
                   AND (? OR EXISTS (SELECT 1 FROM spans WHERE spans.cohort = snapshots.cohort))";
        self.affected(
            self.column(sql, [!self.pending.shrunk_sessions.is_empty()])?,
            |stored, owner, changed, bounds| {
                let Covers::Process { duration_ms } = stored.snapshot.covers else { return Ok(false) };
                Ok(shares_project(owner, changed)
                    && self.window_of(stored.session, duration_ms)?.touches(bounds))
            },
        )
    }
}

/// Whether `other` is of the same agent and machine, and ran in the owner's project or below it.
fn shares_project(owner: &StoredContext, other: &StoredContext) -> bool {
    let projects = owner.context.project.as_ref().zip(other.context.project.as_ref());
    (owner.host, &owner.agent) == (other.host, &other.agent)
        && projects.is_some_and(|(outer, inner)| Path::new(inner).starts_with(outer))
}
