use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::{Context, Instant, Tokens};

use super::calls::{Place, place};
use crate::Result;
use crate::report::Scope;

/// A sum that adds to the itemised calls.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct SpanDetail {
    /// The agent's id.
    pub agent: String,
    /// Its session, model and so on.
    #[serde(flatten)]
    pub context: Context,
    /// The first instant that it can lie in; `None` if it is undated.
    pub first_at: Option<Instant>,
    /// The last.
    pub last_at: Option<Instant>,
    /// Whether it is in the totals. One that reaches beyond the range is not.
    pub is_counted: bool,
    /// What the agent's running sum says for this model; `None` for what a side file adds to a call.
    pub stated: Option<Tokens>,
    /// The part of that which calls and earlier readings account for.
    pub covered: Option<Tokens>,
    /// The rest, which counts.
    pub excess: Tokens,
    /// How many calls the excess is said to hold.
    pub calls: Option<u64>,
    /// The reference cost of the excess.
    pub price: tokledger_pricing::Explanation,
    /// Where it was read.
    #[serde(flatten)]
    pub place: Option<Place>,
}

pub(super) fn all(scope: &Scope<'_>) -> Result<Vec<SpanDetail>> {
    let view = &scope.reader.view;
    let mut details = Vec::new();
    scope.spans(|entry, span| {
        let (context, excess) = (view.whole_context(span.context, span.session)?, span.usage.tokens);
        let snapshot = view.snapshot_behind(span)?;
        let parts = snapshot.iter().flat_map(|stored| &stored.snapshot.parts);
        let stated = parts
            .filter(|part| (&part.model, &part.provider) == (&context.model, &context.provider))
            .map(|part| part.usage.tokens)
            .next();
        let origin = match &snapshot {
            Some(stored) => Some((stored.file, stored.snapshot.position)),
            None => view.sightings_of(span.origin)?.first().map(|seen| (seen.file, seen.position)),
        };
        let (first_at, last_at) = span.bounds.unzip();
        details.push(SpanDetail {
            agent: entry.profile.stored.agent.clone(),
            context: (*context).clone(),
            first_at,
            last_at,
            is_counted: scope.contains(entry),
            stated,
            covered: stated.map(|stated| difference(&stated, &excess)),
            excess,
            calls: span.calls,
            price: entry.profile.tariff.explain(first_at, entry.request_input, entry.usage)?,
            place: origin.map(|(file, position)| place(scope, file, position)).transpose()?,
        });
        Ok(())
    })?;
    details.sort_by(|a, b| (a.first_at, &a.context).cmp(&(b.first_at, &b.context)));
    Ok(details)
}

/// Unknown where the excess is the larger, as it can be when several sums are pooled.
fn difference(stated: &Tokens, excess: &Tokens) -> Tokens {
    let (stated, excess) = (stated.to_array(), excess.to_array());
    Tokens::from_array(std::array::from_fn(|index| stated[index]?.checked_sub(excess[index]?)))
}
