use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokledger_core::{Amount, Context, Currency, Id, Instant, Money, Position, Tokens};
use tokledger_store::{FileKey, Sighting};

use crate::Result;
use crate::report::{Entry, Scope};

/// Which part of a long list of calls to return.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Page {
    /// What the calls are sorted by.
    pub order: CallOrder,
    /// Whether the latest or largest come first.
    pub descending: bool,
    /// How many to skip.
    pub offset: usize,
    /// How many to return at most.
    pub limit: usize,
}

impl Default for Page {
    fn default() -> Self {
        Self { order: CallOrder::Time, descending: false, offset: 0, limit: 100 }
    }
}

/// What calls are sorted by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CallOrder {
    /// When they happened.
    Time,
    /// Known input plus known output.
    Tokens,
    /// Known input.
    Input,
    /// Output.
    Output,
    /// The reference cost, within each currency.
    Cost,
}

/// Some of the calls of a selection, with counts for them all.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct CallPage {
    /// How many calls the ledger holds in detail.
    pub call_count: u64,
    /// How many further sightings of calls the selection's files hold, which add nothing.
    pub duplicates_merged: u64,
    /// How many of the calls were also given with other counts at equal rank.
    pub conflicts: u64,
    /// The page.
    pub calls: Vec<CallDetail>,
}

/// Where a record was read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Place {
    /// The file, which may since have been deleted.
    pub file: String,
    /// Where in the file.
    #[serde(flatten)]
    pub position: Position,
}

/// One call with all that is known of it.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct CallDetail {
    /// Its identity, which is the same in every ledger.
    pub id: String,
    /// When it happened.
    pub at: Instant,
    /// The agent's id.
    pub agent: String,
    /// Its session, model and so on, as logged.
    #[serde(flatten)]
    pub context: Context,
    /// The version of the parser that read it.
    pub parser_version: u32,
    /// Its counts.
    pub tokens: Tokens,
    /// Known input plus known output.
    pub known_tokens: u128,
    /// Its reference cost, with the card and the arithmetic.
    pub price: tokledger_pricing::Explanation,
    /// Its cost on the channel that the user declared.
    pub estimate: Option<tokledger_pricing::Explanation>,
    /// The cost that the agent wrote.
    pub reported_cost: Option<Money>,
    /// Where the sighting that counts was read.
    #[serde(flatten)]
    pub place: Place,
    /// Its other sightings.
    pub duplicates: Vec<Duplicate>,
}

/// A sighting that was merged into a call.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Duplicate {
    /// Why it does not count.
    pub reason: Merge,
    /// The counts that it gave.
    pub tokens: Tokens,
    /// Where it was read.
    #[serde(flatten)]
    pub place: Place,
}

/// Why a sighting does not count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Merge {
    /// It has the same counts.
    Copy,
    /// It is partial, a replay, or was corrected.
    Outranked,
    /// It has the same rank and other counts, and lost by a fixed rule.
    Conflict,
    /// It is the same call as telemetry or a side file tells it.
    OtherChannel,
}

pub(super) fn page(scope: &Scope<'_>, page: Page) -> Result<CallPage> {
    let wanted = page.offset.saturating_add(page.limit);
    let conflicted = scope.reader.view.conflicted_calls()?;
    let (mut call_count, mut duplicates_merged, mut conflicts) = (0, 0, 0);
    let mut best: Vec<(SortKey, Sighting)> = Vec::new();
    let compare = |a: &(SortKey, Sighting), b: &(SortKey, Sighting)| {
        if page.descending { b.0.cmp(&a.0) } else { a.0.cmp(&b.0) }
    };
    // Once `best` has been cut down, nothing that sorts after this can be on the page.
    let mut cutoff = None;
    scope.sightings(|entry, sighting| {
        if !sighting.is_counted {
            duplicates_merged += 1;
            return Ok(());
        }
        call_count += 1;
        conflicts += u64::from(conflicted.contains(&sighting.id));
        let item = (sort_key(page.order, entry, sighting)?, *sighting);
        if cutoff.as_ref().is_none_or(|cutoff| compare(&item, cutoff).is_lt()) {
            best.push(item);
        }
        if best.len() > wanted.saturating_mul(2) {
            cutoff = Some(*best.select_nth_unstable_by(wanted, compare).1);
            best.truncate(wanted);
        }
        Ok(())
    })?;
    best.sort_unstable_by(compare);
    let calls = best.iter().skip(page.offset).take(page.limit).map(|(_, sighting)| detail(scope, sighting));
    Ok(CallPage { call_count, duplicates_merged, conflicts, calls: calls.collect::<Result<_>>()? })
}

type SortKey = (Option<Money>, u128, Instant, Id);

fn sort_key(order: CallOrder, entry: &Entry<'_>, sighting: &Sighting) -> Result<SortKey> {
    let tokens = &entry.usage.tokens;
    let (cost, count) = match order {
        CallOrder::Time => (None, 0),
        CallOrder::Tokens => (None, tokens.known_tokens()),
        CallOrder::Input => (None, tokens.known_input().into()),
        CallOrder::Output => (None, tokens.output.unwrap_or(0).into()),
        CallOrder::Cost => {
            (entry.profile.tariff.quote(Some(sighting.at), entry.request_input, entry.usage)?.cost, 0)
        }
    };
    Ok((cost, count, sighting.at, sighting.id))
}

pub(super) fn detail(scope: &Scope<'_>, sighting: &Sighting) -> Result<CallDetail> {
    let view = &scope.reader.view;
    let (stored, usage) = (view.context(sighting.context)?, &sighting.usage);
    let tariff = scope.profiles.tariff(&stored);
    let (at, input) = (Some(sighting.at), Some(usage.tokens.known_input()));
    let currency = stored.context.currency.unwrap_or(Currency::USD);
    Ok(CallDetail {
        id: sighting.id.to_string(),
        at: sighting.at,
        agent: stored.agent.clone(),
        context: (*view.whole_context(sighting.context, sighting.session)?).clone(),
        parser_version: stored.parser,
        tokens: usage.tokens,
        known_tokens: usage.tokens.known_tokens(),
        price: tariff.explain(at, input, usage)?,
        estimate: tariff.explain_estimate(at, input, usage)?,
        reported_cost: usage
            .reported_nanos
            .map(|nanos| Money { currency, amount: Amount::from_nanos(nanos) }),
        place: place(scope, sighting.file, sighting.position)?,
        duplicates: duplicates(scope, sighting)?,
    })
}

fn duplicates(scope: &Scope<'_>, counted: &Sighting) -> Result<Vec<Duplicate>> {
    let view = &scope.reader.view;
    let conflicts = view.conflicts_of(counted.id)?;
    let mut others: Vec<_> =
        conflicts.iter().map(|lost| (Merge::Conflict, lost.usage.tokens, lost.file, lost.position)).collect();
    for seen in view.sightings_of(counted.id)? {
        if seen != *counted
            && !conflicts.iter().any(|lost| (lost.file, lost.position) == (seen.file, seen.position))
        {
            let reason =
                if seen.usage.tokens == counted.usage.tokens { Merge::Copy } else { Merge::Outranked };
            others.push((reason, seen.usage.tokens, seen.file, seen.position));
        }
    }
    for repeat in view.repeats_of(counted)? {
        others.extend(
            view.sightings_of(repeat)?
                .iter()
                .map(|seen| (Merge::OtherChannel, seen.usage.tokens, seen.file, seen.position)),
        );
    }
    others.sort_by_key(|(reason, tokens, _, position)| (*reason, *tokens, *position));
    others
        .into_iter()
        .map(|(reason, tokens, file, position)| {
            Ok(Duplicate { reason, tokens, place: place(scope, file, position)? })
        })
        .collect()
}

pub(super) fn place(scope: &Scope<'_>, file: FileKey, position: Position) -> Result<Place> {
    Ok(Place { file: scope.reader.view.file_path(file)?, position })
}
