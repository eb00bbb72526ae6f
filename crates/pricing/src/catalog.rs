use std::collections::BTreeMap;

use crate::{Card, CardError, names};

/// Cards and aliases in memory: what a feed converts to, and what a snapshot holds.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Catalog {
    /// The cards.
    pub cards: Vec<Card>,
    /// Other names that take a model's cards.
    pub aliases: Vec<Alias>,
}

/// A name that one channel prices as another model.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Alias {
    /// The channel.
    pub channel: String,
    /// The other name.
    pub name: String,
    /// The model whose cards it takes.
    pub model: String,
}

/// A model's key, channel and service tier: the cards that share them are one price history.
pub(crate) type Series = (String, Option<String>, Option<String>);

pub(crate) fn series_of(card: &Card) -> Series {
    (names::key(&card.model), card.channel.clone(), card.service_tier.clone())
}

pub(crate) fn by_series(cards: impl IntoIterator<Item = Card>) -> BTreeMap<Series, Vec<Card>> {
    let mut series = BTreeMap::<_, Vec<_>>::new();
    for card in cards {
        series.entry(series_of(&card)).or_default().push(card);
    }
    series
}

/// The index and fault of the first card that is invalid or clashes with an earlier one.
pub(crate) fn first_fault(cards: &[Card]) -> Option<(usize, CardError)> {
    let mut seen = BTreeMap::<_, Vec<&Card>>::new();
    cards.iter().enumerate().find_map(|(index, card)| {
        let earlier = seen.entry(series_of(card)).or_default();
        let clash = earlier.iter().any(|other| other.clashes_with(card)).then_some(CardError::Overlap);
        let excess = (earlier.len() >= CardError::MAX_SERIES_CARDS).then_some(CardError::TooMany);
        earlier.push(card);
        card.validate().err().or(clash).or(excess).map(|fault| (index, fault))
    })
}

/// Sorts the cards of one series, and joins those that follow each other with nothing else changed.
pub(crate) fn joined(mut cards: Vec<Card>) -> Vec<Card> {
    cards.sort_by_key(|card| (card.window, card.min_input, card.from));
    cards.dedup_by(|next, card| {
        let continues = card.until.is_some()
            && card.until == next.from
            && *card == Card { from: card.from, until: card.until, ..next.clone() };
        if continues {
            card.until = next.until;
        }
        continues
    });
    cards.sort();
    cards
}
