//! Picks the card for a time and a size of request.

use tokledger_core::{Instant, Usage};

use crate::quote::{Assumptions, Bill};
use crate::{Assumption, Card, Rates, UnknownLifetime, Unpriced};

/// A card with its place in the order of precedence.
#[derive(Debug, Clone)]
pub(crate) struct Ranked {
    /// A card of a higher rank hides all those of a lower one, whatever their sizes and windows.
    pub rank: u8,
    pub card: Card,
    pub is_reseller: bool,
}

#[derive(Debug, Clone)]
struct Entry {
    rank: u8,
    validity_ms: std::ops::Range<i64>,
    /// The card's rates in the context's region.
    rates: Rates,
    assumptions: Assumptions,
    card: Card,
}

/// The cards that one context can take on one channel, best first.
#[derive(Debug, Clone)]
pub(crate) struct Schedule {
    entries: Vec<Entry>,
    when_none_applies: Unpriced,
}

impl Schedule {
    /// Keeps those of a model's cards that are for the service tier.
    pub fn new(
        cards: Result<Vec<Ranked>, Unpriced>,
        service_tier: Option<&str>,
        region: Option<&str>,
    ) -> Self {
        let reason = cards.as_ref().err().copied();
        let mut entries: Vec<_> = cards
            .unwrap_or_default()
            .into_iter()
            .filter(|ranked| ranked.card.service_tier.as_deref() == service_tier)
            .map(|ranked| Entry::new(ranked, region))
            .collect();
        entries.sort_by_key(|entry| {
            std::cmp::Reverse((entry.rank, entry.card.window.is_some(), entry.card.min_input))
        });
        let otherwise =
            if entries.is_empty() { Unpriced::UnknownServiceTier } else { Unpriced::NoCardAtTime };
        Self { entries, when_none_applies: reason.unwrap_or(otherwise) }
    }

    pub fn bill(
        &self,
        at: Option<Instant>,
        request_input: Option<u64>,
        usage: &Usage,
        lifetime: UnknownLifetime,
    ) -> Result<(&Card, Bill), Unpriced> {
        let at_ms = at.map(|at| at.timestamp_millis());
        let mut in_force = self.entries.iter().filter(|entry| entry.is_in_force(at_ms));
        let largest_tier = in_force.clone().next();
        let entry = in_force
            .find(|entry| entry.card.min_input <= request_input.unwrap_or(0))
            .ok_or(self.when_none_applies)?;
        let hides_tier =
            request_input.is_none() && largest_tier.is_some_and(|entry| entry.card.min_input > 0);
        let hides_change = at.is_none() && self.varies_with_time(entry);
        let assumptions = entry
            .assumptions
            .with(Assumption::BaseTier, hides_tier)
            .with(Assumption::LatestRates, hides_change);
        Ok((&entry.card, Bill::new(usage, entry.rates, entry.card.currency, assumptions, lifetime)?))
    }

    fn varies_with_time(&self, chosen: &Entry) -> bool {
        let is_timed =
            |Entry { card, .. }: &Entry| card.from.or(card.until).is_some() || card.window.is_some();
        self.entries.iter().filter(|entry| entry.rank >= chosen.rank).any(is_timed)
    }
}

impl Entry {
    fn new(Ranked { rank, card, is_reseller }: Ranked, region: Option<&str>) -> Self {
        let regional = region.and_then(|region| card.rates.times(*card.regions.get(region)?).ok());
        let assumptions = Assumptions::default()
            .with(Assumption::GlobalRegion, region.is_some() && regional.is_none())
            .with(Assumption::ResellerPrice, is_reseller)
            .with(Assumption::UncertainCard, card.is_assumed);
        let millis = |at: Option<Instant>, open| at.map_or(open, |at| at.timestamp_millis());
        let validity_ms = millis(card.from, i64::MIN)..millis(card.until, i64::MAX);
        Self { rank, validity_ms, rates: regional.unwrap_or(card.rates), assumptions, card }
    }

    /// With no time, the latest cards are in force, outside any window.
    fn is_in_force(&self, at_ms: Option<i64>) -> bool {
        match at_ms {
            Some(at_ms) => {
                self.validity_ms.contains(&at_ms)
                    && self.card.window.is_none_or(|window| window.contains(at_ms))
            }
            None => self.card.until.is_none() && self.card.window.is_none(),
        }
    }
}
