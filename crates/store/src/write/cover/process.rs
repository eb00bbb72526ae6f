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
        let own = self.itemised(&[stored.session])?;
        // The snapshot may name the project in another way than its calls do.
        let projects: BTreeSet<&String> =
            own.iter().flat_map(|call| &call.context.project).chain(&owner.context.project).collect();
        let mut sessions = BTreeSet::new();
        self.each(
            "SELECT session, context FROM runs WHERE last_at >= ?1 AND first_at < ?2
             UNION ALL SELECT session, context FROM sums WHERE first_at >= ?1 AND first_at < ?2",
            window.millis(),
            |row| {
                let (session, context): (SessionKey, _) = row.try_into()?;
                let other = self.context(context)?;
                if session != stored.session
                    && is_peer(&owner, &other)
                    && (projects.is_empty() || projects.iter().any(|project| lies_in(project, &other)))
                {
                    sessions.insert(session);
                }
                Result::<()>::Ok(())
            },
        )?;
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
                let window = if is_peer(owner, changed) {
                    self.window_of(stored.session, duration_ms)?
                } else {
                    return Ok(false);
                };
                let is_in_project = || owner.context.project.iter().all(|project| lies_in(project, changed));
                Ok(if window == TimeRange::ALL { is_in_project() } else { window.touches(bounds) })
            },
        )
    }
}

fn is_peer(owner: &StoredContext, other: &StoredContext) -> bool {
    (owner.host, &owner.agent) == (other.host, &other.agent)
}

/// Where projects are not kept, any call may.
fn lies_in(project: &str, other: &StoredContext) -> bool {
    other.context.project.as_ref().is_none_or(|folder| Path::new(folder).starts_with(project))
}
