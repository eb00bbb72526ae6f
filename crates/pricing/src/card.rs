use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::{Currency, Instant, QUARTER_HOUR_MS};

use crate::{Rate, RateError, Window, names};

/// What each thing costs. `None` is no known rate, which leaves that part unpriced and is never free.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Rates {
    /// Uncached input, per million tokens.
    pub input: Option<Rate>,
    /// Cache reads, per million tokens.
    pub cache_read: Option<Rate>,
    /// Cache writes of the default lifetime, per million tokens.
    pub cache_write: Option<Rate>,
    /// Cache writes of the long lifetime, per million tokens.
    pub cache_write_long: Option<Rate>,
    /// Output, reasoning included, per million tokens.
    pub output: Option<Rate>,
    /// Web searches, per thousand.
    pub web_search: Option<Rate>,
    /// File searches, per thousand.
    pub file_search: Option<Rate>,
}

impl Rates {
    /// The rates in the order of the fields, which is that of [`crate::Item::ALL`].
    pub fn to_array(&self) -> [Option<Rate>; 7] {
        let Self { input, cache_read, cache_write, cache_write_long, output, web_search, file_search } =
            *self;
        [input, cache_read, cache_write, cache_write_long, output, web_search, file_search]
    }

    /// The inverse of [`Rates::to_array`].
    pub fn from_array(rates: [Option<Rate>; 7]) -> Self {
        let [input, cache_read, cache_write, cache_write_long, output, web_search, file_search] = rates;
        Self { input, cache_read, cache_write, cache_write_long, output, web_search, file_search }
    }

    /// Multiplies the token rates; fees stay.
    pub(crate) fn times(&self, factor: Rate) -> Result<Self, RateError> {
        let mut rates = self.to_array();
        for rate in rates[..5].iter_mut().flatten() {
            *rate = rate.times(factor)?;
        }
        Ok(Self::from_array(rates))
    }
}

/// The rates of one model on one channel, for one service tier, stretch of time and size of request.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Card {
    /// Who sells at these rates. `None` is a list price that the user gave.
    pub channel: Option<String>,
    /// The model.
    pub model: String,
    /// `None` is standard.
    pub service_tier: Option<String>,
    /// The first instant of validity; `None` has no start.
    pub from: Option<Instant>,
    /// The first instant after it; `None` has no end.
    pub until: Option<Instant>,
    /// The times of the week at which this card replaces those without a window.
    pub window: Option<Window>,
    /// The least total input, cache included, of a request that takes this card for all its tokens.
    pub min_input: u64,
    /// The currency of the rates.
    pub currency: Currency,
    /// The rates.
    pub rates: Rates,
    /// Factors on the token rates, by the region that a response reports.
    pub regions: BTreeMap<String, Rate>,
    /// Whether the source does not quite vouch for the card, so that its amounts are flagged as assumed.
    pub is_assumed: bool,
    /// Where the rates come from.
    pub source: String,
}

/// Why cards cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CardError {
    /// A name is empty, too long or not plain text.
    #[error("a name has 1 to 200 bytes and no control characters")]
    Name,
    /// `from` or `until` is not on a quarter hour.
    #[error("validity must start and end on a quarter hour")]
    NotOnQuarterHour,
    /// `until` is not after `from`.
    #[error("`until` must be later than `from`")]
    EmptyValidity,
    /// A region's factor takes a rate out of range.
    #[error(transparent)]
    Rate(#[from] RateError),
    /// Another card applies to the same calls.
    #[error("another card applies to the same calls: end one with `until` where the other starts")]
    Overlap,
    /// One price history is longer than [`CardError::MAX_SERIES_CARDS`].
    #[error("a model has at most {} cards for one channel and service tier", Self::MAX_SERIES_CARDS)]
    TooMany,
}

impl CardError {
    /// The most cards that one model may have on one channel and service tier.
    pub const MAX_SERIES_CARDS: usize = 1000;
}

impl Card {
    /// A standard card in US dollars that always applies.
    pub fn new(channel: Option<&str>, model: &str, rates: Rates, source: &str) -> Self {
        Self {
            channel: channel.map(str::to_owned),
            model: model.to_owned(),
            service_tier: None,
            from: None,
            until: None,
            window: None,
            min_input: 0,
            currency: Currency::USD,
            rates,
            regions: BTreeMap::new(),
            is_assumed: false,
            source: source.to_owned(),
        }
    }

    /// Whether an instant is within `from` and `until`, whatever the window.
    pub fn is_valid_at(&self, at: Instant) -> bool {
        self.from.is_none_or(|from| from <= at) && self.until.is_none_or(|until| at < until)
    }

    pub(crate) fn validate(&self) -> Result<(), CardError> {
        let texts = [&self.model, &self.source].into_iter().chain(&self.channel).chain(&self.service_tier);
        if !texts.chain(self.regions.keys()).all(|text| names::is_plain(text)) {
            return Err(CardError::Name);
        }
        if ![self.from, self.until].into_iter().flatten().all(is_on_quarter_hour) {
            return Err(CardError::NotOnQuarterHour);
        }
        if self.from.zip(self.until).is_some_and(|(from, until)| from >= until) {
            return Err(CardError::EmptyValidity);
        }
        for factor in self.regions.values() {
            self.rates.times(*factor)?;
        }
        Ok(())
    }

    /// The part of this card's validity between two bounds, if there is one.
    pub(crate) fn within(&self, from: Option<Instant>, until: Option<Instant>) -> Option<Self> {
        let (from, until) = self.shared_validity(from, until)?;
        Some(Self { from, until, ..self.clone() })
    }

    /// The parts of this card's validity that none of the others has.
    pub(crate) fn outside<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Vec<Self> {
        others.into_iter().fold(vec![self.clone()], |parts, other| {
            let before = |part: &Self| part.within(None, Some(other.from?));
            let after = |part: &Self| part.within(Some(other.until?), None);
            parts.iter().flat_map(|part| [before(part), after(part)]).flatten().collect()
        })
    }

    /// Whether two cards of one model, channel and service tier could claim the same call.
    pub(crate) fn clashes_with(&self, other: &Self) -> bool {
        let share_hours = match (self.window, other.window) {
            (Some(ours), Some(theirs)) => ours.overlaps(&theirs),
            (ours, theirs) => ours == theirs,
        };
        share_hours
            && self.min_input == other.min_input
            && self.shared_validity(other.from, other.until).is_some()
    }

    fn shared_validity(
        &self,
        from: Option<Instant>,
        until: Option<Instant>,
    ) -> Option<(Option<Instant>, Option<Instant>)> {
        let (from, until) = (self.from.max(from), self.until.into_iter().chain(until).min());
        from.zip(until).is_none_or(|(from, until)| from < until).then_some((from, until))
    }
}

/// Reports price quarter-hour sums, which a boundary inside a quarter would put on the wrong card.
pub(crate) fn is_on_quarter_hour(at: Instant) -> bool {
    at.timestamp_millis() % QUARTER_HOUR_MS == 0 && at.timestamp_subsec_nanos() == 0
}
