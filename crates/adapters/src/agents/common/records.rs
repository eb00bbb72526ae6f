//! Usage as calls and sums. What billed nothing is left out.

use std::collections::BTreeMap;

use tokledger_core::{Call, Context, Covers, Id, Instant, Part, Rank, Snapshot, Usage};

use crate::{Flaw, Reading};

/// Twice this still fits the ledger's integers.
const MAX_SIZE: u64 = i64::MAX as u64 / 2;

/// The first and the last time that a sum can lie in, as far as they are known.
pub type Bounds = (Option<Instant>, Option<Instant>);

/// Adds a call.
pub fn call(
    reading: &mut Reading<'_>,
    id: Id,
    at: Instant,
    context: &Context,
    usage: Usage,
    rank: Rank,
) -> Result<(), Flaw> {
    if size(&usage) == 0 {
        return Ok(usage.validate()?);
    }
    let context = reading.share(context);
    reading.call(Call { rank, ..Call::new(id, at, context, usage) })
}

/// The rank of a call that may be written again while its output grows.
pub fn rank_by_size(usage: &Usage) -> Rank {
    Rank { edition: size(usage), ..Rank::FINAL }
}

/// The part of a sum that has the context's model.
pub fn part(context: &Context, calls: Option<u64>, usage: Usage) -> Part {
    Part { model: context.model.clone(), provider: context.provider.clone(), calls, usage }
}

/// Adds a sum that nothing itemises: a turn's, or a running total. Sums of one series are ordered by their
/// size, so only growth counts, and a copy in another session adds nothing.
pub fn sum(
    reading: &mut Reading<'_>,
    series: Id,
    context: &Context,
    parts: Vec<Part>,
    bounds: Bounds,
) -> Result<(), Flaw> {
    sum_or_copy(reading, series, context, parts, bounds, false)
}

/// Like [`sum`], where a session may have inherited the sum. A copy sorts after its original, which thus owns it.
pub fn sum_or_copy(
    reading: &mut Reading<'_>,
    series: Id,
    context: &Context,
    parts: Vec<Part>,
    (from, to): Bounds,
    is_copy: bool,
) -> Result<(), Flaw> {
    let size = total_size(&parts);
    if size == 0 {
        return Ok(());
    }
    let (sequence, context) = (size * 2 + u64::from(is_copy), reading.share(context));
    reading.snapshot(Snapshot { sequence, from, to, ..Snapshot::new(series, context, parts) })
}

/// The calls of a session that is read whole, of which some may have no time. Those count as the excess of
/// the session's total over its dated calls, so one that gains or loses its time still counts once.
#[derive(Default)]
pub struct Conversation {
    by_model: BTreeMap<Option<String>, (u64, Usage)>,
    times: Option<(Instant, Instant)>,
    has_undated_calls: bool,
}

impl Conversation {
    /// Widens the bounds of the undated calls to a time at which the session was active.
    pub fn was_active(&mut self, at: Option<Instant>) {
        if let Some(at) = at {
            self.times = Some(self.times.map_or((at, at), |(first, last)| (first.min(at), last.max(at))));
        }
    }

    /// Adds a call, which must be given only once.
    pub fn call(
        &mut self,
        reading: &mut Reading<'_>,
        id: Id,
        at: Option<Instant>,
        context: &Context,
        usage: Usage,
        rank: Rank,
    ) -> Result<(), Flaw> {
        usage.validate()?;
        if size(&usage) == 0 {
            return Ok(());
        }
        match at {
            Some(at) => call(reading, id, at, context, usage, rank)?,
            None => self.has_undated_calls = true,
        }
        self.was_active(at);
        let (calls, sum) = self.by_model.entry(context.model.clone()).or_default();
        (*calls, *sum) = (*calls + 1, plus(sum, &usage));
        Ok(())
    }

    /// Adds the undated calls, if there are any, for the context's session.
    pub fn finish(self, reading: &mut Reading<'_>, context: &Context) {
        if !self.has_undated_calls {
            return;
        }
        let part = |(model, (calls, usage))| Part { model, provider: None, calls: Some(calls), usage };
        let parts: Vec<Part> = self.by_model.into_iter().map(part).collect();
        let series = Id::of(reading.agent.id).text(context.session.as_deref().unwrap_or_default());
        let covers = Covers::Session { until: None, with_subagents: false, purpose: None };
        let ((from, to), edition) = (self.times.unzip(), total_size(&parts));
        let snapshot = Snapshot::new(series, reading.share(context), parts);
        reading.attempt(|reading| reading.snapshot(Snapshot { edition, from, to, covers, ..snapshot }));
    }
}

/// Adds measure by measure. A saturated sum is above the largest count, so it is refused later.
pub fn plus(first: &Usage, second: &Usage) -> Usage {
    let (first, second) = (first.to_array(), second.to_array());
    Usage::from_array(std::array::from_fn(|index| {
        [first[index], second[index]].into_iter().flatten().reduce(u64::saturating_add)
    }))
}

/// Subtracts measure by measure, never below zero.
pub fn minus(whole: &Usage, part: &Usage) -> Usage {
    let (whole, part) = (whole.to_array(), part.to_array());
    Usage::from_array(std::array::from_fn(|index| {
        Some(whole[index]?.saturating_sub(part[index].unwrap_or(0)))
    }))
}

/// A number that grows with the usage.
pub fn size(usage: &Usage) -> u64 {
    let size = usage.tokens.known_tokens() + u128::from(usage.reported_nanos.unwrap_or(0));
    size.min(MAX_SIZE.into()) as u64
}

fn total_size(parts: &[Part]) -> u64 {
    parts.iter().fold(0, |total, part| (total + size(&part.usage)).min(MAX_SIZE))
}
