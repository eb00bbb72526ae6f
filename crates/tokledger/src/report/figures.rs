use std::rc::Rc;

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::{Accuracy, Amount, Channel, Currency, Instant, Money, Percentiles, TokenSums, Usage};
use tokledger_store::SessionKey;

use super::profile::{AgentAndModel, Profile};
use crate::Result;

/// What some usage adds up to. A count is the exact sum of what is known, and `None` if no record knows it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
pub struct Figures {
    /// Calls seen, plus the excess of any call count that a span states.
    pub calls: u128,
    /// All input, cache included.
    pub total_input: Option<u128>,
    /// Input outside any cache.
    pub uncached_input: Option<u128>,
    /// Input read from a cache.
    pub cache_read: Option<u128>,
    /// Input written to a cache.
    pub cache_write: Option<u128>,
    /// All output, reasoning included.
    pub output: Option<u128>,
    /// The part of the output spent on reasoning.
    pub reasoning: Option<u128>,
    /// Known input plus known output.
    pub known_tokens: u128,
    /// The same, or `None` if any record lacks its input or output.
    pub total_tokens: Option<u128>,
    /// Distinct sessions.
    pub sessions: u64,
    /// One amount for each kind and currency. They are never to be added.
    pub cost: Vec<Cost>,
    /// Known tokens with no reference price.
    pub unpriced_tokens: u128,
    /// Cache reads as a share of input, weighted by tokens.
    pub cache_ratio: Option<f64>,
    /// What caching saved at reference prices; negative if the writes cost more than the reads saved.
    pub cache_savings: Vec<Money>,
    /// Distinct local days with usage.
    pub active_days: u64,
    /// Known tokens that come from spans, and so from no itemised call.
    pub span_tokens: u128,
    /// Known tokens read by a parser that is unverified for their format version.
    pub unverified_tokens: u128,
    /// Known tokens that the agent may have estimated, or that are only a lower bound.
    pub inexact_tokens: u128,
    /// Known tokens from imported totals of another tool.
    pub legacy_tokens: u128,
    /// The agents used.
    pub agents: Vec<String>,
    /// The models used, where known.
    pub models: Vec<String>,
    /// Tokens a call, over the calls that know both input and output; only if asked for.
    pub tokens_per_call: Option<Percentiles>,
}

/// An amount of one kind in one currency.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Cost {
    /// What it means.
    pub kind: CostKind,
    /// Its currency.
    pub currency: Currency,
    /// The exact amount.
    pub amount: Amount,
    /// Whether a cache lifetime, a request size or the like had to be assumed.
    pub is_assumed: bool,
    /// Whether some of the usage is not in the amounts of this kind.
    pub is_partial: bool,
}

/// What an amount means. For a subscriber, none of them is a bill.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CostKind {
    /// The maker's list price at the time of each call.
    Reference,
    /// The price on the channel that the user declared.
    Estimate,
    /// What the agent wrote.
    Reported,
}

impl CostKind {
    /// The name used in JSON and on screen.
    pub fn label(self) -> &'static str {
        ["reference", "estimate", "reported"][self as usize]
    }
}

impl Figures {
    /// The amounts of one kind, one for each currency.
    pub fn costs(&self, kind: CostKind) -> impl Iterator<Item = &Cost> {
        self.cost.iter().filter(move |cost| cost.kind == kind)
    }

    /// The amounts at list prices, one for each currency.
    pub fn reference_cost(&self) -> impl Iterator<Item = &Cost> {
        self.costs(CostKind::Reference)
    }
}

/// A rollup, a span or a call, ready to be summed.
pub(crate) struct Entry<'a> {
    pub profile: &'a Profile,
    /// `None` for usage without a session.
    pub session: Option<SessionKey>,
    pub calls: u64,
    pub usage: &'a Usage,
    /// From its first instant to the first after it.
    pub bounds: Option<(Instant, Instant)>,
    /// The local day, if it lies in one.
    pub day: Option<NaiveDate>,
    /// A size that picks the right price tier for each request in it, if that is known.
    pub request_input: Option<u64>,
    pub is_span: bool,
}

/// [`Figures`] in the making.
#[derive(Clone, Default)]
pub(crate) struct Sum {
    calls: u128,
    tokens: TokenSums,
    costs: Vec<Cost>,
    /// For each kind of cost, whether some usage is not in it.
    is_partial: [bool; 3],
    savings: Vec<Money>,
    /// Unpriced, in spans, unverified, inexact and legacy.
    flagged_tokens: [u128; 5],
    sessions: Distinct<SessionKey>,
    days: Distinct<NaiveDate>,
    agents_and_models: Distinct<Shared>,
    pub bounds: Option<(Instant, Instant)>,
    pub call_sizes: Vec<u64>,
}

impl Sum {
    pub fn add(&mut self, entry: &Entry<'_>) -> Result<()> {
        let Entry { profile, usage, request_input, .. } = *entry;
        let (context, at) = (&profile.stored.context, entry.bounds.map(|(start, _)| start));
        let reference = profile.tariff.quote(at, request_input, usage)?;
        let estimate = profile.tariff.estimate(at, request_input, usage)?.unwrap_or_default();
        let currency = context.currency.unwrap_or(Currency::USD);
        let reported =
            usage.reported_nanos.map(|nanos| Money { currency, amount: Amount::from_nanos(nanos) });
        for (kind, money, is_assumed, is_partial) in [
            (CostKind::Reference, reference.cost, reference.is_assumed, reference.is_partial),
            (CostKind::Estimate, estimate.cost, estimate.is_assumed, estimate.is_partial),
            (CostKind::Reported, reported, false, false),
        ] {
            self.is_partial[kind as usize] |= is_partial || money.is_none();
            if let Some(Money { currency, amount }) = money {
                self.add_cost(Cost { kind, currency, amount, is_assumed, is_partial: false })?;
            }
        }
        if let Some(saved) = profile.tariff.cache_savings(at, request_input, usage)? {
            self.add_saving(saved)?;
        }

        let known = usage.tokens.known_tokens();
        let flags = [
            entry.is_span,
            !context.is_verified,
            context.accuracy != Accuracy::Exact,
            context.channel == Channel::Legacy,
        ];
        let [in_spans, unverified, inexact, legacy] =
            flags.map(|is_flagged| if is_flagged { known } else { 0 });
        self.add_counts(
            entry.calls.into(),
            [reference.unpriced_tokens, in_spans, unverified, inexact, legacy],
            entry.bounds,
        );
        self.tokens.add(&usage.tokens);
        self.sessions.extend(entry.session);
        self.days.extend(entry.day);
        self.agents_and_models
            .extend([(Rc::as_ptr(&profile.agent_and_model), Rc::clone(&profile.agent_and_model))]);
        Ok(())
    }

    pub fn merge(&mut self, other: &Self) -> Result<()> {
        other.costs.iter().try_for_each(|cost| self.add_cost(*cost))?;
        other.savings.iter().try_for_each(|saved| self.add_saving(*saved))?;
        self.is_partial = std::array::from_fn(|kind| self.is_partial[kind] || other.is_partial[kind]);
        self.add_counts(other.calls, other.flagged_tokens, other.bounds);
        self.tokens.merge(&other.tokens);
        self.sessions.extend(other.sessions.items.iter().copied());
        self.days.extend(other.days.items.iter().copied());
        self.agents_and_models.extend(other.agents_and_models.items.iter().cloned());
        self.call_sizes.extend(&other.call_sizes);
        Ok(())
    }

    fn add_counts(&mut self, calls: u128, flagged_tokens: [u128; 5], bounds: Option<(Instant, Instant)>) {
        self.calls += calls;
        self.flagged_tokens.iter_mut().zip(flagged_tokens).for_each(|(sum, tokens)| *sum += tokens);
        self.bounds = self.bounds.into_iter().chain(bounds).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }

    fn add_cost(&mut self, cost: Cost) -> Result<()> {
        match self.costs.iter_mut().find(|sum| (sum.kind, sum.currency) == (cost.kind, cost.currency)) {
            Some(sum) => {
                *sum = Cost {
                    amount: sum.amount.checked_add(cost.amount)?,
                    is_assumed: sum.is_assumed || cost.is_assumed,
                    ..cost
                }
            }
            None => self.costs.push(cost),
        }
        Ok(())
    }

    fn add_saving(&mut self, saved: Money) -> Result<()> {
        match self.savings.iter_mut().find(|sum| sum.currency == saved.currency) {
            Some(sum) => sum.amount = sum.amount.checked_add(saved.amount)?,
            None => self.savings.push(saved),
        }
        Ok(())
    }

    pub fn finish(mut self) -> Figures {
        self.costs.iter_mut().for_each(|cost| cost.is_partial = self.is_partial[cost.kind as usize]);
        self.costs.sort();
        self.savings.sort();
        let used = self.agents_and_models.finish();
        let names = |name: fn(&AgentAndModel) -> Option<&String>| {
            let items = used.iter().filter_map(|pair| name(&pair.1)).collect();
            Distinct { items }.finish().into_iter().cloned().collect()
        };
        let [unpriced_tokens, span_tokens, unverified_tokens, inexact_tokens, legacy_tokens] =
            self.flagged_tokens;
        let TokenSums {
            total_input,
            uncached_input,
            cache_read,
            cache_write,
            output,
            reasoning,
            known_tokens,
            ..
        } = self.tokens;
        Figures {
            calls: self.calls,
            total_input,
            uncached_input,
            cache_read,
            cache_write,
            output,
            reasoning,
            known_tokens,
            total_tokens: self.tokens.total_tokens(),
            sessions: self.sessions.finish().len() as u64,
            cost: self.costs,
            unpriced_tokens,
            cache_ratio: self.tokens.cache_ratio(),
            cache_savings: self.savings,
            active_days: self.days.finish().len() as u64,
            span_tokens,
            unverified_tokens,
            inexact_tokens,
            legacy_tokens,
            agents: names(|(agent, _)| Some(agent)),
            models: names(|(_, model)| model.as_ref()),
            tokens_per_call: Percentiles::of(&mut self.call_sizes),
        }
    }
}

/// The address comes first, so that most comparisons read no text.
type Shared = (*const AgentAndModel, Rc<AgentAndModel>);

/// A set that is cheap to add to when values come in bursts, as rollups in order of time do.
#[derive(Clone)]
struct Distinct<T> {
    items: Vec<T>,
}

impl<T> Default for Distinct<T> {
    fn default() -> Self {
        Self { items: Vec::new() }
    }
}

impl<T: Ord> Distinct<T> {
    fn extend(&mut self, values: impl IntoIterator<Item = T>) {
        for value in values {
            if self.items.last() == Some(&value) {
                continue;
            }
            if self.items.len() == self.items.capacity() {
                self.compact();
                self.items.reserve(self.items.len());
            }
            self.items.push(value);
        }
    }

    fn compact(&mut self) {
        self.items.sort_unstable();
        self.items.dedup();
    }

    fn finish(mut self) -> Vec<T> {
        self.compact();
        self.items
    }
}
