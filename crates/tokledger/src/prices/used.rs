//! The prices of the models in the ledger, and what has none.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::{Instant, Usage};
use tokledger_pricing::{Card, Item, Unpriced};

use super::PublishedPrices;
use crate::report::{Entry, Scope};
use crate::{Ledger, Query, Reader, Result};

/// The reference prices of the models that were used.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct PriceReport {
    /// Which published prices are in use.
    pub published: PublishedPrices,
    /// The most unpriced tokens first, then the most tokens.
    pub models: Vec<UsedModel>,
}

/// One model on one service tier.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct UsedModel {
    /// The model, after the user's aliases; `None` if the log names none.
    pub model: Option<String>,
    /// The service tier, as logged; `None` is standard.
    pub service_tier: Option<String>,
    /// Known input plus known output.
    pub known_tokens: u128,
    /// Those of them with no reference price.
    pub unpriced_tokens: u128,
    /// Why they have none.
    pub gaps: BTreeSet<PriceGap>,
    /// The card that a small request would take now.
    pub current_card: Option<Card>,
}

/// Why some tokens have no price.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PriceGap {
    /// No card applies.
    NoCard(Unpriced),
    /// The card has no rate for an item.
    NoRate(Item),
}

impl std::fmt::Display for PriceGap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NoCard(reason) => reason.fmt(f),
            Self::NoRate(item) => write!(f, "no rate is known for {}", item.label()),
        }
    }
}

impl Ledger {
    /// The prices of the models that were used. See [`Reader::prices`].
    pub fn prices(&self, query: &Query) -> Result<PriceReport> {
        self.read(|reader| reader.prices(query))
    }
}

impl Reader<'_> {
    /// The models in a query's range and filter, each with its current card and what of its usage is unpriced.
    /// Fails as [`Reader::report`] does.
    pub fn prices(&self, query: &Query) -> Result<PriceReport> {
        let (scope, now) = (Scope::new(self, query)?, self.ledger.now());
        let mut tiers_by_model = BTreeMap::<Option<String>, Vec<UsedModel>>::new();
        let mut add = |entry: &Entry<'_>| {
            if entry.profile.is_declined() || (entry.is_span && !scope.contains(entry)) {
                return Ok(());
            }
            let (model, service_tier) =
                (&entry.profile.agent_and_model.1, &entry.profile.stored.context.service_tier);
            let tiers = tiers_by_model.entry(model.clone()).or_default();
            match tiers.iter_mut().find(|used| used.service_tier == *service_tier) {
                Some(used) => used.add(entry),
                None => UsedModel::new(entry, now).map(|used| tiers.push(used)),
            }
        };
        scope.rollups(&mut add)?;
        scope.spans(|entry, _| add(entry))?;
        let mut models: Vec<_> =
            tiers_by_model.into_values().flatten().filter(|used| used.known_tokens > 0).collect();
        models.sort_by_key(|used| Reverse((used.unpriced_tokens, used.known_tokens)));
        Ok(PriceReport { published: self.ledger.published_prices(), models })
    }
}

impl UsedModel {
    /// The model, with any service tier in brackets.
    pub fn title(&self) -> String {
        let model = self.model.as_deref().unwrap_or("(unknown)");
        self.service_tier.as_ref().map_or(model.to_owned(), |tier| format!("{model} ({tier})"))
    }

    fn new(first: &Entry<'_>, now: Instant) -> Result<Self> {
        let mut used = Self {
            model: first.profile.agent_and_model.1.clone(),
            service_tier: first.profile.stored.context.service_tier.clone(),
            current_card: first.profile.tariff.explain(Some(now), Some(0), &Usage::default())?.card,
            ..Self::default()
        };
        used.add(first).map(|()| used)
    }

    fn add(&mut self, entry: &Entry<'_>) -> Result<()> {
        let (tariff, at) = (&entry.profile.tariff, entry.bounds.map(|(start, _)| start));
        let quote = tariff.quote(at, entry.request_input, entry.usage)?;
        self.known_tokens += entry.usage.tokens.known_tokens();
        self.unpriced_tokens += quote.unpriced_tokens;
        if quote.unpriced_tokens > 0 {
            self.gaps.extend(quote.unpriced.map(PriceGap::NoCard));
            let charges = tariff.explain(at, entry.request_input, entry.usage)?.charges;
            self.gaps.extend(
                charges
                    .iter()
                    .filter(|charge| charge.rate.is_none())
                    .map(|charge| PriceGap::NoRate(charge.item)),
            );
        }
        Ok(())
    }
}
