//! Deletes the sums, spans and snapshots of days that are no longer kept at all.

use foldhash::{HashMap, HashSet};
use tokledger_core::coverage::process_window;
use tokledger_core::{Covers, Id, Instant, Snapshot, Span};

use crate::{Result, SessionKey, StoredSnapshot, Writer};

/// The time before which the usage of a row's machine has expired.
macro_rules! floor {
    () => {
        "(SELECT expired_before FROM contexts CROSS JOIN sources ON sources.id = source
          CROSS JOIN hosts ON hosts.id = host WHERE contexts.id = context)"
    };
}

impl Writer<'_> {
    pub(super) fn expire_summaries(&mut self, horizon_ms: i64) -> Result<()> {
        let latest_ms = self.gate.floors.values().copied().fold(horizon_ms, i64::max);
        let sql = "UPDATE hosts SET expired_before = max(?1, coalesce(expired_before, ?1)) WHERE id IN (
                       SELECT host FROM (SELECT context, last_at FROM sums WHERE first_at < ?2 AND role < 2
                                         UNION ALL SELECT context, last_at FROM spans WHERE last_at < ?2
                                         UNION ALL SELECT context, last_at FROM imported WHERE last_at < ?2)
                       CROSS JOIN contexts ON contexts.id = context CROSS JOIN sources ON sources.id = source
                       CROSS JOIN hosts ON hosts.id = host WHERE last_at < max(?1, coalesce(expired_before, ?1)))";
        if latest_ms == i64::MIN || self.execute(sql, [horizon_ms, latest_ms])? == 0 {
            return Ok(());
        }
        self.gate.reload(&self.view)?;
        self.connection.execute_batch(concat!(
            "DELETE FROM imported WHERE last_at < ",
            floor!(),
            ";",
            "UPDATE sums SET role = 3 WHERE role < 2 AND last_at < ",
            floor!(),
            ";",
            "DELETE FROM spans WHERE last_at < ",
            floor!(),
            ";",
        ))?;
        self.delete_what_nothing_needs()
    }

    /// A counter that runs on past the horizon is still compared with its earlier readings and calls.
    fn delete_what_nothing_needs(&mut self) -> Result<()> {
        let mut live = self.live_sessions()?;
        let sql = "SELECT DISTINCT cohort FROM snapshots";
        let mut cohorts = HashMap::default();
        for cohort in self.column::<i64>(sql, [])? {
            cohorts.insert(cohort, self.cohort(cohort)?);
        }
        let mut needed_since: Option<Instant> = None;
        let mut dead = Vec::new();
        let mut kept_for = Vec::new();
        for (&cohort, readings) in &cohorts {
            let is_live = |stored: &StoredSnapshot| self.is_live(stored, &live);
            let is_series_live = readings.iter().map(is_live).collect::<Result<Vec<_>>>()?.contains(&true);
            for stored in readings {
                let is_day = matches!(stored.snapshot.covers, Covers::Summary { .. })
                    && stored.snapshot.context.session.is_none();
                if !is_series_live || (is_day && !is_live(stored)?) {
                    dead.push((cohort, stored));
                    continue;
                }
                let since = match stored.snapshot.covers {
                    Covers::Summary { since, .. } if is_day => Some(since.unwrap_or(Instant::MIN_UTC)),
                    Covers::Process { duration_ms } => self
                        .session_bounds(stored.session)?
                        .map(|bounds| process_window(bounds, duration_ms).0),
                    _ => None,
                };
                needed_since = needed_since.into_iter().chain(since).min();
                if !is_day && stored.snapshot.covers != Covers::Nothing {
                    kept_for.push(stored.session);
                }
            }
        }
        for session in kept_for.into_iter().collect::<HashSet<_>>() {
            live.extend(self.family(session)?);
        }
        for (cohort, StoredSnapshot { snapshot, .. }) in dead {
            self.execute("DELETE FROM snapshots WHERE cohort = ? AND id = ?", [cohort, snapshot.id().0])?;
            self.note_expired(snapshot.id(), 0, None)?;
            self.note_expired(series_mark(snapshot), 0, None)?;
        }
        let sql = concat!(
            "DELETE FROM sums WHERE role >= 2 AND session NOT IN (SELECT value FROM json_each(?)) AND last_at < ? AND last_at < ",
            floor!(),
            " RETURNING session"
        );
        let needed_since_ms = needed_since.map_or(i64::MAX, |at| at.timestamp_millis());
        for session in self
            .column(sql, (serde_json::to_string(&live)?, needed_since_ms))?
            .into_iter()
            .collect::<HashSet<_>>()
        {
            self.note_expired(session_mark(self.session(session)?.name.as_deref()), 0, None)?;
        }
        Ok(())
    }

    /// The sessions with usage that is kept, their ancestors, and all the subagents of those.
    fn live_sessions(&self) -> Result<HashSet<SessionKey>> {
        let sql = "WITH RECURSIVE
                   above (id) AS (
                       SELECT session FROM runs UNION SELECT session FROM sums WHERE role < 2 UNION SELECT session FROM spans
                       UNION SELECT parent.id FROM above JOIN sessions AS child USING (id)
                       JOIN sessions AS parent ON parent.name = child.parent AND parent.agent = child.agent),
                   below (id) AS (
                       SELECT id FROM above UNION SELECT child.id FROM below JOIN sessions AS parent USING (id)
                       JOIN sessions AS child ON parent.name = child.parent AND parent.agent = child.agent)
                   SELECT id FROM below JOIN sessions USING (id) WHERE name <> ''";
        Ok(self.column(sql, [])?.into_iter().collect())
    }

    fn is_live(&self, stored: &StoredSnapshot, sessions: &HashSet<SessionKey>) -> Result<bool> {
        let floor_ms = self.gate.floor_ms(self.context(stored.context)?.host);
        let Snapshot { to, covers, context, .. } = &stored.snapshot;
        let is_in_live_session = sessions.contains(&stored.session);
        Ok(match to {
            Some(to) if to.timestamp_millis() >= floor_ms => true,
            Some(_) => is_in_live_session && *covers != Covers::Nothing,
            None => is_in_live_session || context.session.is_none() || floor_ms == i64::MIN,
        })
    }

    /// Leaves out the excess that lies in expired days, or that a counter has carried over from them.
    pub(in crate::write) fn drop_expired_spans(
        &self,
        readings: &[StoredSnapshot],
        spans: &mut Vec<Span>,
    ) -> Result<()> {
        if self.gate.floors.is_empty() {
            return Ok(());
        }
        let first = readings
            .iter()
            .map(|stored| &stored.snapshot)
            .min_by_key(|snapshot| (snapshot.sequence, snapshot.to));
        let mut floors_ms = HashMap::default();
        for StoredSnapshot { snapshot, context, .. } in readings {
            let floor_ms = self.gate.floor_ms(self.context(*context)?.host);
            let covers_session = snapshot.covers != Covers::Nothing && snapshot.context.session.is_some();
            let carries_over = first == Some(snapshot)
                && snapshot.from.is_none_or(|from| from.timestamp_millis() < floor_ms)
                && (self.has_expired(series_mark(snapshot))?
                    || (covers_session
                        && self.has_expired(session_mark(snapshot.context.session.as_deref()))?));
            floors_ms.insert(snapshot.id(), (!carries_over).then_some(floor_ms));
        }
        spans.retain(|span| {
            floors_ms[&span.origin].is_some_and(|floor_ms| {
                span.bounds.is_none_or(|(_, last)| last.timestamp_millis() >= floor_ms)
            })
        });
        Ok(())
    }
}

/// In `expired`, says that earlier readings of a series are gone.
fn series_mark(snapshot: &Snapshot) -> Id {
    snapshot.series.text("expired series")
}

/// In `expired`, says that earlier calls of a session are gone.
fn session_mark(name: Option<&str>) -> Id {
    Id::of("expired session").text(name.unwrap_or_default())
}
