use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::{Amount, MoneyError};
use tokledger_pricing::{Assumption, Card, Charge, Unpriced};

use crate::Result;
use crate::report::{Entry, Scope};

/// All the usage of one model that was priced by one card, or that was not for one reason.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct RateUse {
    /// The model, as logged.
    pub model: Option<String>,
    /// The card, with its rates, dates and source.
    pub card: Option<Card>,
    /// Why there is no card.
    pub unpriced: Option<Unpriced>,
    /// The known tokens concerned.
    pub known_tokens: u128,
    /// Each item, with its count, rate and amount.
    pub charges: Vec<Charge>,
    /// What had to be assumed for some of it.
    pub assumptions: Vec<Assumption>,
}

#[derive(Default)]
pub(super) struct Rates(BTreeMap<Option<String>, Vec<RateUse>>);

pub(super) fn all(scope: &Scope<'_>) -> Result<Vec<RateUse>> {
    let mut rates = Rates::default();
    scope.rollups(|entry| if entry.profile.is_declined() { Ok(()) } else { rates.add(entry) })?;
    scope.spans(|entry, _| if scope.contains(entry) { rates.add(entry) } else { Ok(()) })?;
    Ok(rates.finish())
}

impl Rates {
    pub fn add(&mut self, entry: &Entry<'_>) -> Result<()> {
        let price = entry.profile.tariff.explain(
            entry.bounds.map(|(start, _)| start),
            entry.request_input,
            entry.usage,
        )?;
        let (model, unpriced) = (&entry.profile.stored.context.model, price.quote.unpriced);
        let uses = self.0.entry(model.clone()).or_default();
        let index = uses
            .iter()
            .position(|known| known.card == price.card && known.unpriced == unpriced)
            .unwrap_or_else(|| {
                let (charges, assumptions) = Default::default();
                uses.push(RateUse {
                    model: model.clone(),
                    card: price.card,
                    unpriced,
                    known_tokens: 0,
                    charges,
                    assumptions,
                });
                uses.len() - 1
            });
        let used = &mut uses[index];
        used.known_tokens += entry.usage.tokens.known_tokens();
        used.assumptions.extend(price.assumptions);
        used.assumptions.sort_unstable();
        used.assumptions.dedup();
        for charge in price.charges {
            let Some(sum) =
                used.charges.iter_mut().find(|sum| (sum.item, sum.rate) == (charge.item, charge.rate))
            else {
                used.charges.push(charge);
                continue;
            };
            sum.count = sum.count.checked_add(charge.count).ok_or(MoneyError::Overflow)?;
            sum.amount = sum.amount.zip(charge.amount).map(|(a, b)| Amount::checked_add(a, b)).transpose()?;
        }
        Ok(())
    }

    pub fn finish(self) -> Vec<RateUse> {
        let mut uses: Vec<RateUse> = self.0.into_values().flatten().collect();
        uses.iter_mut().for_each(|used| used.charges.sort_by_key(|charge| (charge.item as u8, charge.rate)));
        uses
    }
}
