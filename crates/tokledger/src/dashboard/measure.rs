//! The one quantity that a chart, a heatmap or a ranking shows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokledger_core::{Amount, Currency, MoneyError};

use crate::{CostKind, Figures, Result};

/// What to draw. A cost has one kind and one currency, so nothing unlike is ever stacked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "unit", rename_all = "snake_case")]
pub enum Measure {
    /// Known input plus known output.
    #[default]
    Tokens,
    /// Calls.
    Calls,
    /// Money.
    Cost {
        /// What it means.
        kind: CostKind,
        /// Its currency.
        currency: Currency,
    },
}

/// How much there is of a [`Measure`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Quantity {
    /// An exact decimal; `None` if there is usage, but its tokens, calls or price are unknown.
    pub exact: Option<String>,
    /// Whether some of the usage is not in it.
    pub is_partial: bool,
}

/// A [`Quantity`] that can still be added to and compared: tokens, calls, or femtos of money.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Tally {
    known: Option<i128>,
    has_unknown: bool,
}

impl Measure {
    pub(super) fn tally(self, figures: &Figures) -> Tally {
        if figures.agents.is_empty() {
            return Tally::default();
        }
        let count = |count: u128, is_whole: bool| Tally {
            known: i128::try_from(count).ok().filter(|_| is_whole || count > 0),
            has_unknown: !is_whole,
        };
        match self {
            Self::Tokens => count(figures.known_tokens, figures.total_tokens.is_some()),
            Self::Calls => count(figures.calls, figures.calls > 0),
            Self::Cost { kind, currency } => {
                match figures.costs(kind).find(|cost| cost.currency == currency) {
                    Some(cost) => Tally { known: Some(cost.amount.femtos()), has_unknown: cost.is_partial },
                    // Usage that is wholly priced in another currency costs nothing in this one.
                    None if figures.costs(kind).any(|cost| !cost.is_partial) => Tally::default(),
                    None => Tally { known: None, has_unknown: true },
                }
            }
        }
    }

    pub(super) fn quantity(self, tally: Tally) -> Quantity {
        let text = |units: i128| match self {
            Self::Cost { .. } => Amount::from_femtos(units).to_string(),
            Self::Tokens | Self::Calls => units.to_string(),
        };
        Quantity { exact: tally.value().map(text), is_partial: tally.has_unknown }
    }

    /// Near enough to place a bar.
    pub(super) fn height(self, tally: Tally) -> f64 {
        const FEMTOS_PER_UNIT: f64 = 1e15;
        tally.units() as f64 / if matches!(self, Self::Cost { .. }) { FEMTOS_PER_UNIT } else { 1.0 }
    }
}

impl Tally {
    /// No usage is zero; usage of which nothing is known is `None`.
    pub fn value(self) -> Option<i128> {
        self.known.or((!self.has_unknown).then_some(0))
    }

    pub fn units(self) -> i128 {
        self.known.unwrap_or(0)
    }

    pub fn add(&mut self, other: Self) -> Result<()> {
        if let Some(units) = other.known {
            self.known = Some(self.units().checked_add(units).ok_or(MoneyError::Overflow)?);
        }
        self.has_unknown |= other.has_unknown;
        Ok(())
    }

    pub fn share_of(self, whole: Self) -> Option<f64> {
        let whole = whole.known.filter(|&whole| whole > 0)?;
        Some(self.value()? as f64 / whole as f64)
    }
}
