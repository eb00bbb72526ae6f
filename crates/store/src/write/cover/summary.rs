//! Summaries, which yield to everything else that is known of their window.

use std::sync::Arc;

use foldhash::HashSet;
use tokledger_core::coverage::{Tally, pool_summaries};
use tokledger_core::{Channel, Covers, Id, Snapshot, Span, Usage};

use crate::{
    HostKey, Result, SessionKey, Sighting, StoredContext, StoredSnapshot, StoredSpan, StoredSum, TimeRange,
    View, Writer,
};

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
        let scope = Scope { view: self, owner, session, same_source, summaries };
        let mut spans = Vec::new();
        for pool in pool_summaries(readings) {
            let covered = scope.covered(TimeRange::inclusive(pool.since, pool.until))?;
            spans.extend(pool.resolve(&covered));
        }
        Ok(spans)
    }
}

/// What the summaries of one cohort hold.
struct Scope<'a> {
    view: &'a View,
    owner: Arc<StoredContext>,
    session: Option<SessionKey>,
    same_source: bool,
    /// The cohorts of all summaries that may lie in it.
    summaries: HashSet<i64>,
}

impl Scope<'_> {
    fn includes(&self, other: &StoredContext) -> bool {
        if self.same_source {
            return other.source == self.owner.source;
        }
        // A session is the same one whichever host tells of it.
        (self.session.is_some() || other.host == self.owner.host) && shares_an_agent(&self.owner, other)
    }

    /// Where logs are synchronized, what the scope shows may be counted under another host. It is covered too.
    fn covered(&self, window: TimeRange) -> Result<Tally> {
        let (view, mut covered) = (self.view, Tally::default());
        let mut cover = |other: &StoredContext, usage: &Usage, calls: Option<u64>| {
            covered.add_usage(&other.context.model, &other.context.provider, usage, calls);
        };
        let (mut elsewhere, mut copies) = (Vec::new(), Vec::new());
        let spans = self.records(window, |seen| {
            let other = view.context(seen.context)?;
            match (seen.is_counted, self.includes(&other)) {
                (true, true) => cover(&other, &seen.usage, Some(1)),
                (true, false) if shares_an_agent(&self.owner, &other) => elsewhere.push(seen),
                (false, true) => copies.push((seen.id, seen.session)),
                _ => {}
            }
            Ok(())
        })?;
        if !elsewhere.is_empty() {
            let counted_as = |&(id, _): &(Id, _)| Ok(view.repeated_call(id)?.unwrap_or(id));
            let shown = copies.iter().map(counted_as).collect::<Result<HashSet<Id>>>()?;
            for seen in elsewhere.iter().filter(|seen| shown.contains(&seen.id)) {
                cover(&*view.context(seen.context)?, &seen.usage, Some(1));
            }
        }

        // Sums and spans do not name their calls, so they go by the sessions that have such copies.
        let mut shared: HashSet<SessionKey> = copies.into_iter().map(|(_, session)| session).collect();
        let (copied_sums, sums): (Vec<_>, Vec<_>) =
            view.summarized_sums(self.session, window)?.into_iter().partition(|(_, is_copy)| *is_copy);
        let mut witnesses = HashSet::default();
        for (StoredSum { session, context, sum }, _) in copied_sums {
            if self.includes(&*view.context(context)?) {
                shared.insert(session);
                witnesses.insert(sum.witness);
            }
        }
        for stand_in in view.sessionless()? {
            shared.remove(&stand_in);
        }
        for (StoredSum { session, context, sum }, _) in sums {
            let other = view.context(context)?;
            if self.includes(&other) || shared.contains(&session) || witnesses.contains(&sum.witness) {
                cover(&other, &sum.usage, sum.calls);
            }
        }
        for span in spans.iter().filter(|span| span.bounds.is_none_or(|bounds| window.touches(bounds))) {
            let other = view.context(span.context)?;
            let is_ours =
                self.includes(&other) || shared.contains(&span.session) || self.shows(span, &other)?;
            if is_ours && (!self.summaries.contains(&span.cohort) || order(&other) < order(&self.owner)) {
                cover(&other, &span.usage, span.calls);
            }
        }
        Ok(covered)
    }

    /// Visits the sightings in the window, of the session if there is one, and returns the spans near them.
    fn records(
        &self,
        window: TimeRange,
        mut visit: impl FnMut(Sighting) -> Result<()>,
    ) -> Result<Vec<StoredSpan>> {
        let mut spans = Vec::new();
        let Some(session) = self.session else {
            self.view.sightings(window, visit)?;
            self.view.spans(window, |span| {
                spans.push(span);
                Result::<()>::Ok(())
            })?;
            return Ok(spans);
        };
        // A process meters its subagents under its own session.
        let is_metric = self.owner.context.channel == Channel::Telemetry;
        for session in if is_metric { self.view.family(session)? } else { vec![session] } {
            let in_window = |seen: Sighting| if window.contains(seen.at) { visit(seen) } else { Ok(()) };
            self.view.sightings_in_session(session, in_window)?;
            spans.extend(self.view.spans_in_session(session)?);
        }
        Ok(spans)
    }

    /// Whether the scope has a copy of the snapshot behind a span of `other`.
    fn shows(&self, span: &StoredSpan, other: &StoredContext) -> Result<bool> {
        if !shares_an_agent(&self.owner, other) {
            return Ok(false);
        }
        let sql = "SELECT context FROM snapshots WHERE cohort = ? AND id = ?";
        for context in self.view.column(sql, [span.cohort, span.origin.0])? {
            if self.includes(&*self.view.context(context)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// A total that another tool saved for several agents together names them all, as in `a+b`.
fn shares_an_agent(a: &StoredContext, b: &StoredContext) -> bool {
    a.agent == b.agent || a.agent.split('+').any(|agent| b.agent.split('+').any(|other| other == agent))
}

/// Of two summaries, the greater yields: that of the lesser channel, or else of more agents, or of the later host.
pub(super) fn order(summary: &StoredContext) -> (Channel, usize, String, HostKey) {
    (summary.context.channel, summary.agent.split('+').count(), summary.agent.clone(), summary.host)
}
