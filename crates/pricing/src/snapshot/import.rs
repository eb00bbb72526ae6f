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

impl PriceSnapshot {
    /// Merges `newer` into this snapshot, with effect from the first quarter hour from `now`. Models that it
    /// has dropped stay. Importing the same snapshot again changes nothing, unless to replace the past.
    ///
    /// Fails if `newer` is invalid, or has the id of an earlier import and other content.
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

        let now = super::next_quarter_hour(now.max(self.as_of))?;
        let (ours, theirs) = (self.catalog()?, newer.catalog()?);
        let mut series = by_series(ours.cards);
        let known: BTreeSet<_> =
            series.keys().map(|(key, channel, _)| (key.clone(), channel.clone())).collect();
        let offered = by_series(theirs.cards);
        let aliases = merge_aliases(ours.aliases, theirs.aliases);
        for (id, new) in offered {
            let name = format!("{}/{}", id.1.as_deref().unwrap_or_default(), new[0].model);
            let is_known = known.contains(&(id.0.clone(), id.1.clone()));
            let old = series.remove(&id).unwrap_or_default();
            let (old_past, new_past) = (part(&old, None, Some(now)), part(&new, None, Some(now)));
            let shared_past = new_past
                .iter()
                .flat_map(|card| old_past.iter().filter_map(|old| card.within(old.from, old.until)));
            if shared_past
                .into_iter()
                .any(|card| !card.outside(old_past.iter().filter(|old| is_same_price(old, &card))).is_empty())
            {
                import.differ_in_past.insert(name.clone());
            }
            let future = part(&new, Some(now), None);
            if !is_known {
                import.added.insert(name);
            } else if !is_same_history(&part(&old, Some(now), None), &future) {
                import.changed.insert(name);
            }
            let (kept, filler) =
                if past == PastPrices::Keep { (old_past, new_past) } else { (new_past, old_past) };
            let gaps: Vec<_> = filler.iter().flat_map(|card| card.outside(&kept)).collect();
            series.insert(id, joined([kept, gaps, future].concat()));
        }

        let mut imported = self.imported.clone();
        imported.entry(self.id.clone()).or_insert_with(|| self.checksum.clone());
        imported.insert(newer.id.clone(), newer.checksum.clone());
        let catalog = Catalog { cards: series.into_values().flatten().collect(), aliases };
        import.snapshot = Self::write(None, now, &catalog, &imported)?;
        Ok(import)
    }
}

fn merge_aliases(ours: Vec<Alias>, theirs: Vec<Alias>) -> Vec<Alias> {
    let by_name =
        theirs.into_iter().chain(ours).map(|alias| ((names::key(&alias.name), alias.channel.clone()), alias));
    by_name.collect::<BTreeMap<_, _>>().into_values().collect()
}

fn part(cards: &[Card], from: Option<Instant>, until: Option<Instant>) -> Vec<Card> {
    joined(cards.iter().filter_map(|card| card.within(from, until)).collect())
}

fn is_same_price(a: &Card, b: &Card) -> bool {
    (a.window, a.min_input, a.currency, a.rates, &a.regions)
        == (b.window, b.min_input, b.currency, b.rates, &b.regions)
}

fn is_same_history(a: &[Card], b: &[Card]) -> bool {
    a.len() == b.len()
        && a.iter().zip(b).all(|(a, b)| (a.from, a.until) == (b.from, b.until) && is_same_price(a, b))
}
