use std::collections::BTreeMap;

use super::{Tally, resolve_series};
use crate::{Channel, Covers, Id, Instant, Snapshot, Span};

/// Summaries whose windows overlap, and which therefore cover the same records together.
#[derive(Debug)]
pub struct Pool {
    /// The start of the joint window.
    pub since: Instant,
    /// Its last instant.
    pub until: Instant,
    increases: Vec<Span>,
}

/// Groups the distinct [`Covers::Summary`] readings of one scope and channel by their windows.
pub fn pool_summaries(readings: &[Snapshot]) -> Vec<Pool> {
    let mut windows = BTreeMap::new();
    let mut by_series: BTreeMap<Id, Vec<Snapshot>> = BTreeMap::new();
    for reading in readings {
        if let Covers::Summary { since, until, .. } = reading.covers {
            windows
                .insert(reading.id(), (since.unwrap_or(Instant::MIN_UTC), until.unwrap_or(Instant::MAX_UTC)));
            by_series.entry(reading.series).or_default().push(reading.clone());
        }
    }
    let mut increases: Vec<Span> = by_series.into_values().flat_map(increases).collect();
    increases.sort_by_key(|span| (windows[&span.origin], span.bounds, span.origin));
    let mut pools: Vec<Pool> = Vec::new();
    for span in increases {
        let (since, until) = windows[&span.origin];
        match pools.last_mut().filter(|pool| since <= pool.until) {
            Some(pool) => {
                pool.until = pool.until.max(until);
                pool.increases.push(span);
            }
            None => pools.push(Pool { since, until, increases: vec![span] }),
        }
    }
    pools
}

/// The increases along one series. A metric that falls was reset, so it counts from zero again.
fn increases(mut series: Vec<Snapshot>) -> Vec<Span> {
    series.sort_by_key(|reading| (reading.sequence, reading.to, reading.id()));
    let goes_on = |before: &Snapshot, after: &Snapshot| {
        after.context.channel != Channel::Telemetry
            || Tally::of_parts(&before.parts).fits_in(&Tally::of_parts(&after.parts))
    };
    let (mut spans, mut reset_after) = (Vec::new(), None);
    for run in series.chunk_by_mut(goes_on) {
        run[0].from = run[0].from.max(reset_after);
        reset_after = run[run.len() - 1].to;
        spans.extend(resolve_series(run, &BTreeMap::new()));
    }
    spans
}

impl Pool {
    /// The excess of the pool over `covered`, the other records in its window.
    pub fn resolve(self, covered: &Tally) -> Vec<Span> {
        if *covered == Tally::default() {
            return self.increases;
        }
        // Nothing tells in which increase the excess lies, so it takes the bounds of them all.
        let bounds =
            self.increases.iter().filter_map(|span| span.bounds).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let excess = Tally::of_parts(self.increases.iter().map(|span| &span.part)).minus(covered);
        let origin = self.increases[self.increases.len() - 1].origin;
        excess.into_parts().into_iter().map(|part| Span { origin, bounds, part }).collect()
    }
}
