//! Fetches what each snapshot covers, lets the core work out the excess, and stores it as spans.

mod process;
mod summary;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashSet;
use tokledger_core::coverage::resolve_series;
use tokledger_core::{Call, Context, Covers, Id, Instant, Snapshot, Span, Usage};

use super::Writer;
use super::intern::Origin;
use super::pair::supplements_of;
use crate::columns::{bind_all, signed};
use crate::{ContextKey, Result, SessionKey, StoredContext, StoredSnapshot};

/// The kinds of cohort, in the order of their resolution: each may cover the spans of those before it.
const REACHES: [&str; 5] = ["nothing", "session", "process", "session summary", "agent summary"];

impl Writer<'_> {
    pub(super) fn resolve_coverage(&mut self, changed_json: &str) -> Result<()> {
        let mut cohorts = std::mem::take(&mut self.pending.cohorts);
        // A subagent's calls may be covered by a snapshot of any of its ancestors.
        let sql = "WITH RECURSIVE changed (id) AS (
                       SELECT value FROM json_each(?)
                       UNION SELECT parent.id FROM changed JOIN sessions AS child USING (id)
                       JOIN sessions AS parent ON parent.name = child.parent AND parent.agent = child.agent)
                   SELECT cohort FROM changed CROSS JOIN snapshots ON session = changed.id
                   WHERE reach <> 'nothing' AND reach IN ('session', 'process', 'session summary')";
        cohorts.extend(self.column::<i64>(sql, [changed_json])?);
        let mut changed = self.in_order(cohorts.into_iter().collect())?;
        for (order, reach) in REACHES.into_iter().enumerate() {
            let mut due: BTreeSet<_> = changed.extract_if(.., |place| place.0 == order).collect();
            due.extend(self.in_order(match reach {
                "process" => self.affected_processes()?,
                "agent summary" => self.affected_summaries(!due.is_empty())?,
                _ => Vec::new(),
            })?);
            due.into_iter().try_for_each(|(.., cohort)| self.resolve_cohort(cohort))?;
        }
        Ok(())
    }

    /// Cohorts by their reach and then their channel: summaries of a lesser channel cover those of a better one.
    fn in_order(&self, cohorts: Vec<i64>) -> Result<BTreeSet<(usize, impl Ord + use<>, i64)>> {
        let place = |cohort| {
            let sql = "SELECT reach, context FROM snapshots WHERE cohort = ? LIMIT 1";
            let first: Option<(String, ContextKey)> = self.first(sql, [cohort], |row| Ok(row.try_into()?))?;
            let Some((reach, context)) = first else { return Ok((0, None, cohort)) };
            let order = REACHES.iter().position(|known| *known == reach).unwrap_or(0);
            Ok((order, Some(summary::order(&*self.context(context)?)), cohort))
        };
        cohorts.into_iter().map(place).collect()
    }

    fn resolve_cohort(&mut self, cohort: i64) -> Result<()> {
        let stored = self.cohort(cohort)?;
        let snapshots: Vec<Snapshot> = stored.iter().map(|stored| stored.snapshot.clone()).collect();
        let mut spans = match stored.first().map(|first| (first, &first.snapshot.covers)) {
            None => Vec::new(),
            Some((first, Covers::Process { duration_ms })) => self.process_excess(first, *duration_ms)?,
            Some((first, Covers::Summary { same_source, .. })) => {
                self.summary_excess(first, &snapshots, *same_source)?
            }
            Some(_) => resolve_series(&snapshots, &self.series_calls(&stored)?),
        };
        self.drop_expired_spans(&stored, &mut spans)?;
        let sql = "DELETE FROM spans WHERE cohort = ? RETURNING session, context, first_at, last_at";
        let removed: Vec<(_, _, Option<i64>, Option<i64>)> =
            self.all(sql, [cohort], |row| Ok(row.try_into()?))?;
        for (session, context, first, last) in removed {
            let bounds = first
                .and_then(Instant::from_timestamp_millis)
                .zip(last.and_then(Instant::from_timestamp_millis));
            bounds.into_iter().for_each(|bounds| self.pending.touch(session, context, bounds));
        }
        let by_id: BTreeMap<Id, &StoredSnapshot> =
            stored.iter().map(|stored| (stored.snapshot.id(), stored)).collect();
        for span in spans {
            let StoredSnapshot { snapshot, context, .. } = by_id[&span.origin];
            let StoredContext { source, parser, .. } = *self.context(*context)?;
            let whole = Context {
                model: span.part.model.clone(),
                provider: span.part.provider.clone(),
                ..(*snapshot.context).clone()
            };
            let keys = self.intern(Origin { source, parser }, &Arc::new(whole))?;
            self.insert_span(cohort, keys, &span)?;
        }
        Ok(())
    }

    pub(super) fn insert_span(
        &mut self,
        cohort: i64,
        (session, context): (SessionKey, ContextKey),
        span: &Span,
    ) -> Result<()> {
        span.bounds.into_iter().for_each(|bounds| self.pending.touch(session, context, bounds));
        let (first_at, last_at) =
            span.bounds.map(|(first, last)| (first.timestamp_millis(), last.timestamp_millis())).unzip();
        let mut insert = self
            .connection
            .prepare_cached("INSERT INTO spans VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        bind_all(&mut insert, 1, &[cohort, span.origin.0, session.0, context.0].map(Some))?;
        bind_all(&mut insert, 5, &[first_at, last_at, span.part.calls.map(u64::cast_signed)])?;
        bind_all(&mut insert, 8, &signed(&span.part.usage))?;
        Ok(insert.raw_execute().map(drop)?)
    }

    fn series_calls(&self, readings: &[StoredSnapshot]) -> Result<BTreeMap<Option<String>, Vec<Call>>> {
        let mut calls = BTreeMap::new();
        for StoredSnapshot { snapshot, session, .. } in readings {
            if let Covers::Session { with_subagents, .. } = snapshot.covers
                && !calls.contains_key(&snapshot.context.session)
            {
                let sessions = if with_subagents { self.family(*session)? } else { vec![*session] };
                calls.insert(snapshot.context.session.clone(), self.itemised(&sessions)?);
            }
        }
        Ok(calls)
    }

    /// Each call of the sessions once, with what its pair adds, in order of time.
    fn itemised(&self, sessions: &[SessionKey]) -> Result<Vec<Call>> {
        let (mut repeats, mut supplements) = (HashSet::default(), BTreeMap::<i64, Usage>::new());
        for &session in sessions {
            let sql = "SELECT call, repeats FROM pairs WHERE session = ?";
            let pairs: BTreeMap<i64, i64> =
                self.all(sql, [session], |row| Ok(row.try_into()?))?.into_iter().collect();
            let spans = if pairs.is_empty() { Vec::new() } else { self.spans_in_session(session)? };
            let added = spans.into_iter().filter(|span| span.cohort == supplements_of(session));
            supplements.extend(added.filter_map(|span| Some((*pairs.get(&span.origin.0)?, span.usage))));
            repeats.extend(pairs.into_keys());
        }
        let mut calls = self.stand_ins(sessions)?;
        for sighting in
            self.distinct_sightings(sessions)?.iter().filter(|sighting| !repeats.contains(&sighting.id.0))
        {
            let mut call = self.call(sighting)?;
            if let Some(Usage { tokens: added, .. }) = supplements.get(&call.id.0) {
                let tokens = &mut call.usage.tokens;
                tokens.output = Some(tokens.output.unwrap_or(0) + added.output.unwrap_or(0));
                tokens.reasoning = tokens.reasoning.or(added.reasoning);
            }
            calls.push(call);
        }
        calls.sort_unstable_by_key(|call| (call.at, call.id));
        Ok(calls)
    }

    /// Those of the cohorts that have a snapshot which a changed context concerns.
    fn affected(
        &self,
        cohorts: Vec<i64>,
        concerns: impl Fn(&StoredSnapshot, &StoredContext, &StoredContext, (Instant, Instant)) -> Result<bool>,
    ) -> Result<Vec<i64>> {
        if cohorts.is_empty() {
            return Ok(cohorts);
        }
        let changes = self
            .pending
            .contexts
            .iter()
            .map(|(key, bounds)| Ok((self.context(*key)?, *bounds)))
            .collect::<Result<Vec<_>>>()?;
        let mut affected = Vec::new();
        'cohorts: for cohort in cohorts {
            for stored in self.cohort(cohort)? {
                let owner = self.context(stored.context)?;
                for (changed, bounds) in &changes {
                    if concerns(&stored, &owner, changed, *bounds)? {
                        affected.push(cohort);
                        continue 'cohorts;
                    }
                }
            }
        }
        Ok(affected)
    }
}
