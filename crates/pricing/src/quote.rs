//! The arithmetic: usage is split into items, and each is multiplied by its rate. Nothing is rounded.

use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::{Amount, Currency, Money, MoneyError, TokenError, Usage};

use crate::{Rate, Rates};

/// What some usage costs, and how far that figure can be trusted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Quote {
    /// The exact cost of what could be priced. `None` if nothing could be, which is not the same as 0.
    pub cost: Option<Money>,
    /// Known tokens inside `cost`.
    pub priced_tokens: u128,
    /// Known tokens with no price.
    pub unpriced_tokens: u128,
    /// Whether `cost` rests on an [`Assumption`].
    pub is_assumed: bool,
    /// Whether `cost` leaves something out: a part with no rate, or a count that is unknown.
    pub is_partial: bool,
    /// Why no card applied.
    pub unpriced: Option<Unpriced>,
}

/// Why no card applies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Unpriced {
    /// The record names no model.
    #[error("the log names no model")]
    NoModel,
    /// No card has the model's name.
    #[error("no price is known for this model")]
    UnknownModel,
    /// The model has cards, but none for the reported service tier.
    #[error("no price is known for this service tier")]
    UnknownServiceTier,
    /// The model has cards, but none for that time and size of request.
    #[error("no price is known for that time")]
    NoCardAtTime,
    /// The counts contradict each other.
    #[error("the token counts contradict each other")]
    InvalidCounts,
}

/// Something that a log or a price source leaves open, and how it was settled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Assumption {
    /// The log does not tell how long cache writes live.
    #[error("the cache lifetime is not logged, so writes are priced at an assumed one")]
    CacheLifetime,
    /// The log does not tell how all of the input divides.
    #[error("the input is not fully split, so the rest is priced as uncached")]
    UncachedInput,
    /// A sum hides the sizes of its requests.
    #[error("request sizes are unknown, so no long-context rate is applied")]
    BaseTier,
    /// The usage has no time, and the price has changed or varies by the hour.
    #[error("the time is unknown, so the latest rates are applied")]
    LatestRates,
    /// The card has no factor for the reported region.
    #[error("no regional price is known, so the global one is applied")]
    GlobalRegion,
    /// The model's maker has no list price.
    #[error("the maker lists no price, so a reseller's is applied")]
    ResellerPrice,
    /// The card itself is marked as assumed.
    #[error("the price source does not fully cover this case")]
    UncertainCard,
}

/// A set of assumptions that needs no allocation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Assumptions(u8);

impl Assumptions {
    pub fn with(self, assumption: Assumption, is_made: bool) -> Self {
        Self(self.0 | u8::from(is_made) << assumption as u8)
    }

    pub fn to_vec(self) -> Vec<Assumption> {
        use Assumption::*;
        [CacheLifetime, UncachedInput, BaseTier, LatestRates, GlobalRegion, ResellerPrice, UncertainCard]
            .into_iter()
            .filter(|assumption| self.with(*assumption, true) == self)
            .collect()
    }
}

/// What to do with cache writes whose lifetime is not logged, where lifetimes differ in price.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum UnknownLifetime {
    /// Price them at the provider's default lifetime, flagged as assumed.
    #[default]
    AssumeDefault,
    /// Price them at the long lifetime, flagged as assumed.
    AssumeLong,
    /// Leave them unpriced.
    Strict,
}

/// One line of a bill.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Item {
    /// Uncached input tokens.
    Input,
    /// Tokens read from a cache.
    CacheRead,
    /// Tokens written to a cache for the default lifetime.
    CacheWrite,
    /// Tokens written to a cache for the long lifetime.
    CacheWriteLong,
    /// Output tokens, reasoning included.
    Output,
    /// Web searches.
    WebSearch,
    /// File searches.
    FileSearch,
    /// Cached tokens of a kind that the log does not tell. They have no rate.
    UnknownCache,
}

impl Item {
    /// Every item, in the order of [`Rates::to_array`].
    pub const ALL: [Self; 8] = [
        Self::Input,
        Self::CacheRead,
        Self::CacheWrite,
        Self::CacheWriteLong,
        Self::Output,
        Self::WebSearch,
        Self::FileSearch,
        Self::UnknownCache,
    ];

    /// Its name in a sentence.
    pub fn label(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::CacheRead => "cache reads",
            Self::CacheWrite => "cache writes",
            Self::CacheWriteLong => "long-lived cache writes",
            Self::Output => "output",
            Self::WebSearch => "web searches",
            Self::FileSearch => "file searches",
            Self::UnknownCache => "cache tokens of an unknown kind",
        }
    }

    /// Whether it counts tool uses, priced per thousand, and not tokens, priced per million.
    pub fn is_fee(self) -> bool {
        matches!(self, Self::WebSearch | Self::FileSearch)
    }

    pub(crate) fn cost(self, count: u64, rate: Rate) -> Result<Amount, MoneyError> {
        // Rates are below 2^60, so the product fits. Nanos per million tokens are femtos per token.
        let femtos = i128::from(count) * i128::from(rate.nanos());
        let femtos = if self.is_fee() { femtos.checked_mul(1000) } else { Some(femtos) };
        femtos.map(Amount::from_femtos).ok_or(MoneyError::Overflow)
    }
}

/// Usage as disjoint items, with the rates that they take.
pub(crate) struct Bill {
    counts: [u64; Item::ALL.len()],
    rates: Rates,
    currency: Currency,
    pub assumptions: Assumptions,
    has_unknown_counts: bool,
}

impl Bill {
    pub fn new(
        usage: &Usage,
        rates: Rates,
        currency: Currency,
        mut assumptions: Assumptions,
        lifetime: UnknownLifetime,
    ) -> Result<Self, Unpriced> {
        let tokens = &usage.tokens;
        // A sum of calls may be larger than any one record, so only contradictions are refused.
        if matches!(tokens.validate(), Err(TokenError::Contradiction(_))) {
            return Err(Unpriced::InvalidCounts);
        }
        let [mut input, mut read, mut write] =
            [tokens.uncached_input, tokens.cache_read, tokens.cache_write].map(|part| part.unwrap_or(0));
        let rest = [input, read, write].into_iter().try_fold(tokens.known_input(), u64::checked_sub);
        let rest = rest.ok_or(Unpriced::InvalidCounts)?;
        let mut unknown_cache = 0;
        match (tokens.uncached_input, tokens.cache_read, tokens.cache_write) {
            (None, known_read, known_write) => {
                input = rest;
                let could_be_dearer =
                    known_write.is_none() && rates.cache_write.max(rates.cache_write_long) > rates.input;
                let could_be_cheaper =
                    known_read.is_none() && rates.cache_read.is_some() && rates.cache_read != rates.input;
                assumptions = assumptions
                    .with(Assumption::UncachedInput, rest > 0 && (could_be_dearer || could_be_cheaper));
            }
            (_, None, Some(_)) => read = rest,
            (_, Some(_), None) => write = rest,
            _ => unknown_cache = rest,
        }

        let mut long = tokens.cache_write_long.unwrap_or(0).min(write);
        let lifetimes_differ =
            rates.cache_write_long.is_some() && rates.cache_write_long != rates.cache_write;
        if tokens.cache_write_long.is_none() && write > 0 && lifetimes_differ {
            assumptions = assumptions.with(Assumption::CacheLifetime, lifetime != UnknownLifetime::Strict);
            match lifetime {
                UnknownLifetime::AssumeDefault => {}
                UnknownLifetime::AssumeLong => long = write,
                UnknownLifetime::Strict => unknown_cache += std::mem::take(&mut write),
            }
        }
        let (output, tools) = (tokens.output.unwrap_or(0), usage.tools);
        Ok(Self {
            counts: [
                input,
                read,
                write - long,
                long,
                output,
                tools.web_searches,
                tools.file_searches,
                unknown_cache,
            ],
            rates,
            currency,
            assumptions,
            has_unknown_counts: has_unknown_counts(usage),
        })
    }

    /// The items that were used, each with its count and rate.
    pub fn lines(&self) -> impl Iterator<Item = (Item, u64, Option<Rate>)> {
        let rates = self.rates.to_array();
        Item::ALL
            .into_iter()
            .map(move |item| (item, self.counts[item as usize], rates.get(item as usize).copied().flatten()))
            .filter(|(_, count, _)| *count > 0)
    }

    pub fn quote(&self) -> Result<Quote, MoneyError> {
        let mut quote = Quote { is_partial: self.has_unknown_counts, ..Quote::default() };
        let mut total = None;
        for (item, count, rate) in self.lines() {
            let tokens = if item.is_fee() { 0 } else { u128::from(count) };
            if let Some(rate) = rate {
                total = Some(item.cost(count, rate)?.checked_add(total.unwrap_or_default())?);
                quote.priced_tokens += tokens;
            } else {
                quote.unpriced_tokens += tokens;
                quote.is_partial = true;
            }
        }
        // Usage that is known to be nothing costs nothing.
        let total = total.or((!quote.is_partial).then_some(Amount::ZERO));
        quote.cost = total.map(|amount| Money { currency: self.currency, amount });
        quote.is_assumed = total.is_some() && self.assumptions != Assumptions::default();
        Ok(quote)
    }

    /// What the cached tokens would have cost as uncached input, less what they did cost.
    pub fn cache_savings(&self) -> Result<Option<Money>, MoneyError> {
        let Some(input_rate) = self.rates.input else { return Ok(None) };
        let mut saved = Amount::ZERO;
        for (item, count, rate) in self.lines() {
            if !matches!(item, Item::Input | Item::Output) && !item.is_fee() {
                let Some(rate) = rate else { return Ok(None) };
                let femtos = item.cost(count, input_rate)?.femtos() - item.cost(count, rate)?.femtos();
                saved = saved.checked_add(Amount::from_femtos(femtos))?;
            }
        }
        Ok(Some(Money { currency: self.currency, amount: saved }))
    }
}

impl Quote {
    pub(crate) fn without_card(usage: &Usage, reason: Unpriced) -> Self {
        let unpriced_tokens = usage.tokens.known_tokens();
        let is_partial =
            unpriced_tokens > 0 || usage.tools != Default::default() || has_unknown_counts(usage);
        Self { unpriced_tokens, is_partial, unpriced: Some(reason), ..Self::default() }
    }
}

fn has_unknown_counts(Usage { tokens, .. }: &Usage) -> bool {
    let is_split = tokens.uncached_input.and(tokens.cache_read).and(tokens.cache_write).is_some();
    tokens.output.is_none() || (tokens.total_input.is_none() && !is_split)
}
