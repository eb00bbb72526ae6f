use std::collections::BTreeMap;

use super::Tally;
use crate::{Call, Covers, Instant, Snapshot, Span};

/// A reading that has been resolved, which a fork may have inherited.
#[derive(Clone)]
struct Reading<'a> {
    total: Tally,
    /// The last time known to be inside it.
    to: Option<Instant>,
    /// Its session's calls up to then, in order of time.
    calls: &'a [Call],
}

impl Reading<'_> {
    /// Whether a call that a fork shows is already in this reading.
    fn holds(&self, call: &Call) -> bool {
        let from_its_time = &self.calls[self.calls.partition_point(|ours| ours.at < call.at)..];
        let is_shared =
            from_its_time.iter().take_while(|ours| ours.at == call.at).any(|ours| ours.id == call.id);
        is_shared || (!call.rank.is_original && Some(call.at) <= self.to)
    }
}

/// One session's way through a series.
#[derive(Default)]
struct Branch<'a> {
    /// How many of the session's calls have been looked at.
    calls_seen: usize,
    /// All its covered calls, and the excess counted so far.
    itemised: Tally,
    /// The same for a fork: the reading it inherited, its calls since, and its excess so far.
    inherited: Option<Reading<'a>>,
    first_call: Option<Instant>,
    last_call: Option<Instant>,
    /// Where the next excess starts; `None` before the first reading.
    resumed_at: Option<Option<Instant>>,
}

/// The excess of each distinct reading of one series over its calls and the readings before it.
///
/// `calls` has, for each session with a [`Covers::Session`] reading, the distinct calls that the reading
/// may include, copies too, in order of time.
pub fn resolve_series(readings: &[Snapshot], calls: &BTreeMap<Option<String>, Vec<Call>>) -> Vec<Span> {
    let mut readings: Vec<&Snapshot> = readings.iter().collect();
    readings.sort_by_key(|reading| (reading.sequence, reading.to, reading.id()));
    let mut branches: BTreeMap<&Option<String>, Branch<'_>> = BTreeMap::new();
    let mut resolved: Vec<Reading<'_>> = Vec::new();
    let mut spans: Vec<Span> = Vec::new();
    for snapshot in readings {
        let session = &snapshot.context.session;
        let total = Tally::of_parts(&snapshot.parts);
        let is_first = !branches.contains_key(session);
        let branch = branches.entry(session).or_default();
        let shown = calls.get(session).map_or(&[][..], Vec::as_slice);
        let new_calls = branch.advance(snapshot, shown);
        if is_first {
            branch.inherited = inherited(&total, &new_calls, &resolved).cloned();
            if branch.inherited.is_none() && (calls.len() > 1 || !spans.is_empty()) {
                let unexplained = total.minus(&Tally::of_calls(new_calls.iter().copied()));
                let shared = shown_by_siblings(snapshot, shown.first(), calls, &spans);
                // At most what is unexplained, so that the fork's later readings still add their own.
                branch.itemised = unexplained.minus(&unexplained.minus(&shared));
            }
        }
        let excess = branch.excess(&total, &new_calls);
        let to = snapshot.to.max(branch.last_call);
        let start =
            snapshot.from.or(branch.first_call).max(branch.inherited.as_ref().and_then(|base| base.to));
        let from = branch.resumed_at.flatten().or(start);
        branch.resumed_at = Some(match snapshot.covers {
            Covers::Session { until: Some(until), .. } => Some(until),
            _ => to,
        });
        let bounds = from.or(to).zip(to.or(from)).map(|(from, to)| (from, to.max(from)));
        spans.extend(excess.into_parts().into_iter().map(|part| Span {
            origin: snapshot.id(),
            bounds,
            part,
        }));
        resolved.push(Reading { total, to, calls: &shown[..branch.calls_seen] });
    }
    spans
}

impl Branch<'_> {
    /// The calls that this reading covers and the one before it did not.
    fn advance<'a>(&mut self, snapshot: &Snapshot, calls: &'a [Call]) -> Vec<&'a Call> {
        let Covers::Session { until, purpose, .. } = snapshot.covers else { return Vec::new() };
        let end =
            calls.partition_point(|call| until.is_none_or(|until| call.at <= until)).max(self.calls_seen);
        let is_covered = |call: &&Call| {
            Some(call.at) >= snapshot.from && purpose.is_none_or(|only| call.context.purpose == only)
        };
        let new_calls: Vec<_> = calls[self.calls_seen..end].iter().filter(is_covered).collect();
        self.calls_seen = end;
        self.first_call = self.first_call.or(new_calls.first().map(|call| call.at));
        self.last_call = new_calls.last().map(|call| call.at).or(self.last_call);
        new_calls
    }

    /// Both accounts are lower bounds on what is already counted, so the smaller excess is the safe one.
    fn excess(&mut self, total: &Tally, new_calls: &[&Call]) -> Tally {
        new_calls.iter().for_each(|call| self.itemised.add_call(call));
        let mut excess = total.minus(&self.itemised);
        if let Some(base) = &mut self.inherited {
            let own = Tally::of_calls(new_calls.iter().copied().filter(|call| !base.holds(call)));
            let known = own.plus(&base.total);
            excess = excess.least(&total.minus(&known));
            base.total = known.plus(&excess);
        }
        self.itemised = std::mem::take(&mut self.itemised).plus(&excess);
        excess
    }
}

/// The reading that a session's first one continues: the largest that precedes the session's own calls
/// and leaves room for them. A sibling's reading does not, because it holds calls that this session never had.
fn inherited<'a, 'b>(total: &Tally, calls: &[&Call], earlier: &'a [Reading<'b>]) -> Option<&'a Reading<'b>> {
    let leaves_room = |base: &Reading<'_>| {
        let own = || calls.iter().copied().filter(|call| !base.holds(call));
        own().all(|call| Some(call.at) >= base.to) && Tally::of_calls(own()).plus(&base.total).fits_in(total)
    };
    let candidates = earlier.iter().filter(|base| base.total.fits_in(total));
    let (best, has_room) = candidates
        .map(|base| (base, leaves_room(base)))
        .max_by_key(|(base, has_room)| (*has_room, base.total.size()))?;
    // When not even the calls fit, a killed process left some out, and room proves nothing.
    (has_room || !Tally::of_calls(calls.iter().copied()).fits_in(total)).then_some(best)
}

/// What a fork may have inherited from a parent that was never read: the other sessions' excess so far, and
/// their calls from before its first, since a fork need not copy what it inherits.
fn shown_by_siblings(
    snapshot: &Snapshot,
    first_call: Option<&Call>,
    calls: &BTreeMap<Option<String>, Vec<Call>>,
    spans: &[Span],
) -> Tally {
    let before = first_call.map(|call| call.at).or(snapshot.to);
    let earlier = calls.values().flat_map(|calls| calls.iter().take_while(|call| Some(call.at) < before));
    let distinct: BTreeMap<_, _> =
        earlier.filter(|call| Some(call.at) >= snapshot.from).map(|call| (call.id, call)).collect();
    Tally::of_calls(distinct.into_values()).plus(&Tally::of_parts(spans.iter().map(|span| &span.part)))
}
