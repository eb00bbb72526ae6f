use std::collections::BTreeMap;

use chrono::TimeDelta;

use super::Tally;
use crate::{Call, Instant, Snapshot, Span};

/// When a process of this length can have run, given the first and last call of its last session.
pub fn process_window((first, last): (Instant, Instant), duration_ms: u64) -> (Instant, Instant) {
    let duration = TimeDelta::milliseconds(duration_ms.min(u32::MAX.into()) as i64);
    // A session longer than the process was resumed, so the process may lie at either end of it.
    (if last - first <= duration { last - duration } else { first - duration }, last)
}

/// The excess of a [`crate::Covers::Process`] snapshot over the calls of its own session, and over those
/// of each other session that it has room for.
///
/// `others` are the project's calls in the [`process_window`], or all of them if `own` is empty.
pub fn resolve_process(snapshot: &Snapshot, own: &[Call], others: &[Call]) -> Vec<Span> {
    let total = Tally::of_parts(&snapshot.parts);
    let own_tally = Tally::of_calls(own);
    let mut sessions: BTreeMap<&Option<String>, Vec<&Call>> = BTreeMap::new();
    others.iter().for_each(|call| sessions.entry(&call.context.session).or_default().push(call));
    let has_room = |calls: &Vec<&Call>| {
        own.is_empty() || Tally::of_calls(calls.iter().copied()).plus(&own_tally).fits_in(&total)
    };
    let covered: Vec<&Call> = sessions.into_values().filter(has_room).flatten().chain(own).collect();
    let times = || covered.iter().map(|call| call.at);
    let bounds = times().min().zip(times().max());
    let excess = total.minus(&Tally::of_calls(covered.iter().copied()));
    excess.into_parts().into_iter().map(|part| Span { origin: snapshot.id(), bounds, part }).collect()
}
