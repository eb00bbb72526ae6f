//! Keeps a call that two channels describe from counting twice.

use std::cmp::Reverse;

use foldhash::HashSet;
use tokledger_core::pairing::{Pair, pair};
use tokledger_core::{Call, Id, Part, Span};

use super::Writer;
use crate::{Result, SessionKey, Sighting};

impl Writer<'_> {
    /// Pairs anew each changed session that has, or may have had, more than one channel.
    pub(super) fn pair_sessions(&mut self, changed_json: &str) -> Result<()> {
        let sql = "SELECT value FROM json_each(?) WHERE (SELECT min(channel) FROM runs WHERE session = value)
                                                      < (SELECT max(channel) FROM runs WHERE session = value)
                   UNION SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM pairs WHERE session = value)";
        let shrunk_json = serde_json::to_string(&self.pending.shrunk_sessions)?;
        let sessions: Vec<SessionKey> = self.column(sql, [changed_json, &shrunk_json])?;
        if sessions.is_empty() {
            return Ok(());
        }
        sessions.into_iter().try_for_each(|session| self.pair_session(session))?;
        self.settle_calls()
    }

    fn pair_session(&mut self, session: SessionKey) -> Result<()> {
        let sightings = self.distinct_sightings(&[session])?;
        let calls = sightings.iter().map(|sighting| self.call(sighting)).collect::<Result<Vec<Call>>>()?;
        let pairs = pair(&calls);
        let ids = |pair: &Pair| (calls[pair.secondary].id.0, calls[pair.primary].id.0);
        let now: HashSet<(i64, i64)> = pairs.iter().map(ids).collect();
        let sql = "SELECT call, repeats FROM pairs WHERE session = ?";
        let before: HashSet<(i64, i64)> =
            self.all(sql, [session], |row| Ok(row.try_into()?))?.into_iter().collect();
        for &(call, _) in before.difference(&now) {
            self.execute("DELETE FROM pairs WHERE call = ? AND session = ?", (call, session))?;
            self.pending.unsettled.push(Id(call));
        }
        for &(call, repeats) in now.difference(&before) {
            self.execute("INSERT INTO pairs VALUES (?, ?, ?)", (call, session, repeats))?;
            self.pending.unsettled.push(Id(call));
        }

        let cohort = supplements_of(session);
        self.execute("DELETE FROM spans WHERE cohort = ?", [cohort])?;
        for Pair { primary, secondary, supplement } in pairs {
            // A fork may hold both halves of a pair again; the supplement stays in the best sighting's session.
            let Some(tokens) = supplement else { continue };
            if self.sightings_of(calls[secondary].id)?.first().is_some_and(|best| best.session == session) {
                let Sighting { at, context, .. } = sightings[primary];
                let part = Part { calls: Some(0), usage: tokens.into(), ..Part::default() };
                self.insert_span(
                    cohort,
                    (session, context),
                    &Span { origin: calls[secondary].id, bounds: Some((at, at)), part },
                )?;
            }
        }
        Ok(())
    }

    /// The best sighting of each call that the sessions' files show, whether or not it is the one counted.
    pub(super) fn distinct_sightings(&self, sessions: &[SessionKey]) -> Result<Vec<Sighting>> {
        let mut sightings = Vec::new();
        for &session in sessions {
            self.sightings_in_session(session, |sighting| {
                sightings.push(sighting);
                Result::<()>::Ok(())
            })?;
        }
        sightings.sort_unstable_by_key(|seen| {
            (seen.id, Reverse((seen.is_counted, seen.rank, seen.usage)), seen.at)
        });
        sightings.dedup_by_key(|sighting| sighting.id);
        Ok(sightings)
    }
}

/// The cohort of the spans that a session's paired calls supply.
pub(crate) fn supplements_of(session: SessionKey) -> i64 {
    Id::of("supplements").number(session.0).0
}
