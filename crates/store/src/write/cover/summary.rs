//! Summaries, which yield to everything else that is known of their window.

use foldhash::HashSet;
use tokledger_core::coverage::{Tally, pool_summaries};
use tokledger_core::{Channel, Covers, Snapshot, Span, Usage};

use crate::{ContextKey, Result, Sighting, StoredContext, StoredSnapshot, StoredSum, TimeRange, Writer};

impl Writer<'_> {
    pub(super) fn affected_summaries(&self, has_new_summaries: bool) -> Result<Vec<i64>> {
        let sql =
            "SELECT DISTINCT cohort FROM snapshots WHERE reach <> 'nothing' AND reach = 'agent summary'";
        // One summary may yield to another, whose spans are not made yet.
        if has_new_summaries {
            return self.column(sql, []);
        }
        self.affected(self.column(sql, [])?, |stored, owner, changed, (first, last)| {
            let Covers::Summary { since, until, .. } = stored.snapshot.covers else { return Ok(false) };
            Ok(shares_an_agent(owner, changed)
                && Some(last) >= since
                && until.is_none_or(|until| first <= until))
        })
    }

    pub(super) fn summary_excess(
        &self,
        first: &StoredSnapshot,
        readings: &[Snapshot],
        same_source: bool,
    ) -> Result<Vec<Span>> {
        let owner = self.context(first.context)?;
        let session = first.snapshot.context.session.as_ref().map(|_| first.session);
        let sql = "SELECT DISTINCT cohort FROM snapshots WHERE reach <> 'nothing'
                   AND (reach = 'agent summary' OR (reach = 'session summary' AND session = ?))";
        let summaries: HashSet<i64> = self.column(sql, [session])?.into_iter().collect();
        let mut spans = Vec::new();
        for pool in pool_summaries(readings) {
            let window = TimeRange::inclusive(pool.since, pool.until);
            let mut covered = Tally::default();
            let mut cover = |context: ContextKey, usage: &Usage, calls: Option<u64>, is_summary: bool| {
                let other = self.context(context)?;
                let is_in_scope = if same_source {
                    other.source == owner.source
                } else {
                    other.host == owner.host && shares_an_agent(&owner, &other)
                };
                if is_in_scope && (!is_summary || order(&other) < order(&owner)) {
                    covered.add_usage(&other.context.model, &other.context.provider, usage, calls);
                }
                Result::<()>::Ok(())
            };
            let mut other_spans = Vec::new();
            let mut visit = |seen: Sighting| {
                if seen.is_counted && window.contains(seen.at) {
                    cover(seen.context, &seen.usage, Some(1), false)
                } else {
                    Ok(())
                }
            };
            match session {
                Some(session) => {
                    // A process meters its subagents under its own session.
                    let is_metric = owner.context.channel == Channel::Telemetry;
                    for session in if is_metric { self.family(session)? } else { vec![session] } {
                        self.sightings_in_session(session, &mut visit)?;
                        other_spans.extend(self.spans_in_session(session)?);
                    }
                }
                None => {
                    self.sightings(window, &mut visit)?;
                    self.spans(window, |span| {
                        other_spans.push(span);
                        Result::<()>::Ok(())
                    })?;
                }
            }
            for StoredSum { context, sum, .. } in self.summarized_sums(session, window)? {
                cover(context, &sum.usage, sum.calls, false)?;
            }
            for span in
                other_spans.iter().filter(|span| span.bounds.is_none_or(|bounds| window.touches(bounds)))
            {
                cover(span.context, &span.usage, span.calls, summaries.contains(&span.cohort))?;
            }
            spans.extend(pool.resolve(&covered));
        }
        Ok(spans)
    }
}

/// A total that another tool saved for several agents together names them all, as in `a+b`.
fn shares_an_agent(a: &StoredContext, b: &StoredContext) -> bool {
    a.agent == b.agent || a.agent.split('+').any(|agent| b.agent.split('+').any(|other| other == agent))
}

/// Of two summaries, the greater yields: that of the lesser channel, or else of more agents.
pub(super) fn order(summary: &StoredContext) -> (Channel, usize, String) {
    (summary.context.channel, summary.agent.split('+').count(), summary.agent.clone())
}
