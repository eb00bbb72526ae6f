use std::collections::BTreeSet;

use tokledger_core::{Instant, Money, MoneyError, Usage};

use crate::schedule::Schedule;
use crate::{Explanation, Quote, UnknownLifetime};

/// The prices of one context, ready to apply without allocating. Get one from [`crate::PriceBook::resolve`].
///
/// Every method that prices takes the same three arguments:
/// - `at`, the time of the usage. With `None` the latest rates apply, flagged as assumed if there are others.
/// - `request_input`, the total input of one request, which picks the long-context tier. `None` is for sums
///   that hide their requests' sizes: the base tier applies, flagged as assumed if there is another.
/// - `usage`, one call or the sum of calls that share a UTC quarter hour, lie between the same two
///   [`Tariff::thresholds`] and know the same counts.
///
/// They fail only if an amount does not fit 128 bits.
#[derive(Debug, Clone)]
pub struct Tariff {
    pub(crate) reference: Schedule,
    pub(crate) declared: Option<Schedule>,
    pub(crate) thresholds: BTreeSet<u64>,
    pub(crate) lifetime: UnknownLifetime,
}

impl Tariff {
    /// The least total input of each long-context tier that the model has at any date or service tier, on the
    /// reference channel and any that is declared for the agent. Sorted, and all above 0.
    pub fn thresholds(&self) -> Vec<u64> {
        self.thresholds.iter().copied().collect()
    }

    /// The `reference` cost: the maker's list price at the time.
    pub fn quote(
        &self,
        at: Option<Instant>,
        request_input: Option<u64>,
        usage: &Usage,
    ) -> Result<Quote, MoneyError> {
        self.quote_on(&self.reference, at, request_input, usage)
    }

    /// The `estimate` cost, on the channel that the user declared; `None` if there is none.
    pub fn estimate(
        &self,
        at: Option<Instant>,
        request_input: Option<u64>,
        usage: &Usage,
    ) -> Result<Option<Quote>, MoneyError> {
        self.declared.as_ref().map(|schedule| self.quote_on(schedule, at, request_input, usage)).transpose()
    }

    /// The work behind [`Tariff::quote`].
    pub fn explain(
        &self,
        at: Option<Instant>,
        request_input: Option<u64>,
        usage: &Usage,
    ) -> Result<Explanation, MoneyError> {
        Explanation::new(usage, self.reference.bill(at, request_input, usage, self.lifetime))
    }

    /// The work behind [`Tariff::estimate`].
    pub fn explain_estimate(
        &self,
        at: Option<Instant>,
        request_input: Option<u64>,
        usage: &Usage,
    ) -> Result<Option<Explanation>, MoneyError> {
        let explain = |schedule: &Schedule| {
            Explanation::new(usage, schedule.bill(at, request_input, usage, self.lifetime))
        };
        self.declared.as_ref().map(explain).transpose()
    }

    /// What the cached tokens would have cost as uncached input, less what they cost, at reference prices.
    /// Negative when writes cost more than reads saved. `None` if a rate or both cache counts are unknown.
    pub fn cache_savings(
        &self,
        at: Option<Instant>,
        request_input: Option<u64>,
        usage: &Usage,
    ) -> Result<Option<Money>, MoneyError> {
        let knows_cache = usage.tokens.cache_read.or(usage.tokens.cache_write).is_some();
        match self.reference.bill(at, request_input, usage, self.lifetime) {
            Ok((_, bill)) if knows_cache => bill.cache_savings(),
            _ => Ok(None),
        }
    }

    fn quote_on(
        &self,
        schedule: &Schedule,
        at: Option<Instant>,
        request_input: Option<u64>,
        usage: &Usage,
    ) -> Result<Quote, MoneyError> {
        match schedule.bill(at, request_input, usage, self.lifetime) {
            Ok((_, bill)) => bill.quote(),
            Err(reason) => Ok(Quote::without_card(usage, reason)),
        }
    }
}
