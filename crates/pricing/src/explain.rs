use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::{Amount, MoneyError, Usage};

use crate::quote::Bill;
use crate::{Assumption, Card, Item, Quote, Rate, Unpriced};

/// A quote with the card and the arithmetic behind it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "PriceExplanation")]
pub struct Explanation {
    /// The result. Its `unpriced` says why there is no card.
    pub quote: Quote,
    /// The card that applied.
    pub card: Option<Card>,
    /// Each item that was used. The amounts add up to the quote's cost.
    pub charges: Vec<Charge>,
    /// What had to be assumed.
    pub assumptions: Vec<Assumption>,
}

/// One item of an [`Explanation`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Charge {
    /// What was used.
    pub item: Item,
    /// Tokens, or tool uses.
    pub count: u64,
    /// Per million tokens or thousand uses, with any regional factor applied. `None` leaves it unpriced.
    pub rate: Option<Rate>,
    /// The exact product, in the card's currency.
    pub amount: Option<Amount>,
}

impl Explanation {
    pub(crate) fn new(usage: &Usage, billed: Result<(&Card, Bill), Unpriced>) -> Result<Self, MoneyError> {
        let (card, bill) = match billed {
            Ok(billed) => billed,
            Err(reason) => {
                let quote = Quote::without_card(usage, reason);
                return Ok(Self { quote, card: None, charges: Vec::new(), assumptions: Vec::new() });
            }
        };
        let charge = |(item, count, rate): (Item, u64, Option<Rate>)| {
            Ok(Charge { item, count, rate, amount: rate.map(|rate| item.cost(count, rate)).transpose()? })
        };
        Ok(Self {
            quote: bill.quote()?,
            card: Some(card.clone()),
            charges: bill.lines().map(charge).collect::<Result<_, MoneyError>>()?,
            assumptions: bill.assumptions.to_vec(),
        })
    }
}
