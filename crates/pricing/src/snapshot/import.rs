//! Merges a newer snapshot into the one in use, so that what was priced before keeps its amount.

use std::collections::{BTreeMap, BTreeSet};

use tokledger_core::Instant;

use super::{PriceSnapshot, SnapshotError};
use crate::catalog::{by_series, joined};
use crate::{Alias, Card, Catalog, names};

/// What an import does where the new snapshot tells another history.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum PastPrices {
    /// Amounts from before the import stay. Only what had no price can gain one.
    #[default]
    Keep,
    /// The new history replaces the old.
    Replace,
}

/// The result of [`PriceSnapshot::import`]. Each list holds models as `channel/model`.
#[derive(Debug, Clone)]
pub struct Import {
    /// The snapshot to use from now on.
    pub snapshot: PriceSnapshot,
    /// Models that had no card.
    pub added: BTreeSet<String>,
    /// Models whose prices are different from now on.
    pub changed: BTreeSet<String>,
    /// Models whose past prices are different in the new snapshot, whether or not those were taken.
    pub differ_in_past: BTreeSet<String>,
}

/// A name's key, and a channel.
type Listing = (String, String);

impl PriceSnapshot {
    /// Merges `newer` into this snapshot, with effect from the first quarter hour from `now`. Models that it
    /// has dropped stay. Importing the same snapshot again changes nothing, unless to replace the past.
    ///
    /// Fails if `newer` is invalid, or has the id of an earlier import and other content, or is in fact older
    /// and is not to replace the past.
    pub fn import(&self, newer: &Self, now: Instant, past: PastPrices) -> Result<Import, SnapshotError> {
        let known_checksum = self.checksum_of(&newer.id);
        if known_checksum.is_some_and(|checksum| *checksum != newer.checksum) {
            return Err(SnapshotError::IdReused(newer.id.clone()));
        }
        let (added, changed, differ_in_past) = Default::default();
        let mut import = Import { snapshot: self.clone(), added, changed, differ_in_past };
        if known_checksum.is_some() && past == PastPrices::Keep {
            return Ok(import);
        }

        if newer.as_of < self.as_of && past == PastPrices::Keep {
            return Err(SnapshotError::Older(newer.id.clone()));
        }

        let now = super::next_quarter_hour(now.max(self.as_of))?;
        let (ours, theirs) = (Index::new(self.catalog()?), Index::new(newer.catalog()?));
        let mut merged = ours.clone();
        for listing in theirs.models.keys().chain(theirs.aliases.keys()) {
            let Some(new) = theirs.cards(listing) else { continue };
            let model = if theirs.models.contains_key(listing) { &new[0].model } else { &listing.0 };
            let respelled = |form: &String| ours.cards(&(names::key(form), listing.1.clone()));
            let old = names::spellings(model).iter().find_map(respelled).unwrap_or_default();
            let target = names::key(&new[0].model);
            if target != listing.0 && old.first().is_none_or(|old| names::key(&old.model) == target) {
                merged.aliases.insert(listing.clone(), target);
                continue;
            }
            // A name that led to other cards before gets a history of its own, made of both.
            let renamed = |cards: &[Card]| {
                cards.iter().map(|card| Card { model: model.clone(), ..card.clone() }).collect()
            };
            let cards =
                import.splice(&format!("{}/{model}", listing.1), renamed(old), renamed(new), now, past);
            merged.aliases.remove(listing);
            merged.models.insert(listing.clone(), cards);
        }

        let mut imported = self.imported.clone();
        imported.entry(self.id.clone()).or_insert_with(|| self.checksum.clone());
        imported.insert(newer.id.clone(), newer.checksum.clone());
        import.snapshot = Self::write(None, newer.as_of, &merged.into_catalog(), &imported)?;
        Ok(import)
    }
}

impl Import {
    /// One model's cards on one channel after the import.
    fn splice(
        &mut self,
        name: &str,
        old: Vec<Card>,
        new: Vec<Card>,
        now: Instant,
        past: PastPrices,
    ) -> Vec<Card> {
        if old.is_empty() {
            self.added.insert(name.to_owned());
            return new;
        }
        let mut histories = by_series(old);
        for (series, new) in by_series(new) {
            let old = histories.remove(&series).unwrap_or_default();
            let (old_past, new_past) = (part(&old, None, Some(now)), part(&new, None, Some(now)));
            let future = part(&new, Some(now), None);
            if contradicts(&old_past, &new_past) {
                self.differ_in_past.insert(name.to_owned());
            }
            let old_future = part(&old, Some(now), None);
            if old_future.is_empty() != future.is_empty() || contradicts(&old_future, &future) {
                self.changed.insert(name.to_owned());
            }
            let (kept, filler) =
                if past == PastPrices::Keep { (old_past, new_past) } else { (new_past, old_past) };
            let gaps: Vec<_> = filler.iter().flat_map(|card| card.outside(&kept)).collect();
            histories.insert(series, joined([kept, gaps, future].concat()));
        }
        histories.into_values().flatten().collect()
    }
}

#[derive(Clone)]
struct Index {
    models: BTreeMap<Listing, Vec<Card>>,
    aliases: BTreeMap<Listing, String>,
}

impl Index {
    fn new(catalog: Catalog) -> Self {
        let mut models = BTreeMap::<_, Vec<_>>::new();
        for card in catalog.cards {
            models
                .entry((names::key(&card.model), card.channel.clone().unwrap_or_default()))
                .or_default()
                .push(card);
        }
        let aliases = catalog
            .aliases
            .into_iter()
            .map(|alias| ((names::key(&alias.name), alias.channel), names::key(&alias.model)));
        Self { aliases: aliases.filter(|(listing, _)| !models.contains_key(listing)).collect(), models }
    }

    fn cards(&self, listing: &Listing) -> Option<&[Card]> {
        let key = self.aliases.get(listing).unwrap_or(&listing.0);
        self.models.get(&(key.clone(), listing.1.clone())).map(Vec::as_slice)
    }

    fn into_catalog(self) -> Catalog {
        let aliases = self.aliases.into_iter().map(|((name, channel), model)| Alias { channel, name, model });
        Catalog { cards: self.models.into_values().flatten().collect(), aliases: aliases.collect() }
    }
}

fn part(cards: &[Card], from: Option<Instant>, until: Option<Instant>) -> Vec<Card> {
    cards.iter().filter_map(|card| card.within(from, until)).collect()
}

/// Whether two histories price something differently at a time that both cover.
fn contradicts(ours: &[Card], theirs: &[Card]) -> bool {
    let price = |card: &Card| (card.window, card.min_input, card.currency, card.rates, card.regions.clone());
    let has_other_price = |cards: &[Card], others: &[Card]| {
        cards.iter().any(|card| {
            let unmatched = card.outside(others.iter().filter(|other| price(other) == price(card)));
            unmatched
                .iter()
                .any(|rest| others.iter().any(|other| rest.within(other.from, other.until).is_some()))
        })
    };
    has_other_price(ours, theirs) || has_other_price(theirs, ours)
}
