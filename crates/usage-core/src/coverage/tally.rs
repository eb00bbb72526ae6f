use std::collections::BTreeMap;

use crate::{Call, Part, Usage};

const WIDTH: usize = Usage::MEASURES + 1;

/// The measures of a [`Usage`], then the number of calls.
type Measures = [Option<u64>; WIDTH];
type ModelAndProvider = (Option<String>, Option<String>);

/// Usage summed by model, for comparing a snapshot with what it covers.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tally(BTreeMap<ModelAndProvider, Measures>);

impl Tally {
    /// The sum of some parts.
    pub fn of_parts<'a>(parts: impl IntoIterator<Item = &'a Part>) -> Self {
        let mut tally = Self::default();
        parts.into_iter().for_each(|part| tally.add_part(part));
        tally
    }

    /// The sum of some calls.
    pub fn of_calls<'a>(calls: impl IntoIterator<Item = &'a Call>) -> Self {
        let mut tally = Self::default();
        calls.into_iter().for_each(|call| tally.add_call(call));
        tally
    }

    /// Adds one call.
    pub fn add_call(&mut self, call: &Call) {
        self.add_usage(&call.context.model, &call.context.provider, &call.usage, Some(1));
    }

    /// Adds one part.
    pub fn add_part(&mut self, part: &Part) {
        self.add_usage(&part.model, &part.provider, &part.usage, part.calls);
    }

    /// Adds usage that stands for `calls` calls.
    pub fn add_usage(
        &mut self,
        model: &Option<String>,
        provider: &Option<String>,
        usage: &Usage,
        calls: Option<u64>,
    ) {
        let [a, b, c, d, e, f, g, h, i, j] = usage.to_array();
        let measures = [a, b, c, d, e, f, g, h, i, j, calls];
        // A tally has a few models and very many calls, so look before cloning the key.
        match self.0.iter_mut().find(|(key, _)| (&key.0, &key.1) == (model, provider)) {
            Some((_, sums)) => add(sums, &measures),
            None => drop(self.0.insert((model.clone(), provider.clone()), measures)),
        }
    }

    pub(super) fn plus(mut self, other: &Self) -> Self {
        for (key, measures) in &other.0 {
            add(self.0.entry(key.clone()).or_default(), measures);
        }
        self
    }

    /// What is left after `covered`, measure by measure and never below zero.
    ///
    /// Covered usage of a model that this tally does not name is taken from the largest remainders: a sum
    /// may spell a model in another way than its calls do, and must not repeat them for that.
    pub(super) fn minus(&self, covered: &Self) -> Self {
        let mut left: Vec<_> = self.0.clone().into_iter().collect();
        let mut unnamed = Measures::default();
        for ((model, provider), &measures) in &covered.0 {
            let mut rest = measures;
            left.sort_by_key(|(key, _)| key.1 != *provider);
            let mut is_named = false;
            for (_, remainder) in left.iter_mut().filter(|(key, _)| key.0 == *model) {
                take(remainder, &mut rest);
                is_named = true;
            }
            if !is_named {
                add(&mut unnamed, &rest);
            }
        }
        left.sort_by_cached_key(|(key, measures)| {
            (std::cmp::Reverse(usage(measures).tokens.known_tokens()), key.clone())
        });
        left.iter_mut().for_each(|(_, remainder)| take(remainder, &mut unnamed));
        Self(left.into_iter().collect())
    }

    /// The smaller of each measure of two remainders of the same tally.
    pub(super) fn least(mut self, other: &Self) -> Self {
        for (ours, theirs) in self.0.values_mut().zip(other.0.values()) {
            ours.iter_mut().zip(theirs).for_each(|(our, their)| *our = (*our).min(*their));
        }
        self
    }

    /// Whether this could be a part of `whole`, judged by the token counts that both know.
    pub(super) fn fits_in(&self, whole: &Self) -> bool {
        let (part, whole) = (self.total().tokens.to_array(), whole.total().tokens.to_array());
        part.iter().zip(&whole).all(|(part, whole)| whole.is_none() || part <= whole)
    }

    pub(super) fn size(&self) -> u128 {
        self.total().tokens.known_tokens()
    }

    fn total(&self) -> Usage {
        let mut total = Measures::default();
        self.0.values().for_each(|measures| add(&mut total, measures));
        usage(&total)
    }

    /// The remainders that hold anything, made consistent again after their measures were cut one by one.
    pub(super) fn into_parts(self) -> Vec<Part> {
        let parts = self.0.into_iter().map(|((model, provider), measures)| {
            let mut usage = usage(&measures);
            let tokens = &mut usage.tokens;
            if let (Some(uncached), Some(read), Some(write)) =
                (tokens.uncached_input, tokens.cache_read, tokens.cache_write)
            {
                // Covered calls that know only their total lower it without lowering the parts.
                let split = uncached.saturating_add(read).saturating_add(write);
                tokens.total_input = tokens.total_input.map(|total| total.min(split));
            }
            tokens.cache_write_long =
                tokens.cache_write_long.map(|long| long.min(tokens.cache_write.unwrap_or(long)));
            tokens.reasoning =
                tokens.reasoning.map(|reasoning| reasoning.min(tokens.output.unwrap_or(reasoning)));
            Part { model, provider, calls: measures[WIDTH - 1], usage }
        });
        parts
            .filter(|part| {
                part.calls > Some(0) || part.usage.to_array().iter().any(|measure| *measure > Some(0))
            })
            .collect()
    }
}

fn usage(&[measures @ .., _]: &Measures) -> Usage {
    Usage::from_array(measures)
}

/// Sums only serve comparison with counts below 2^63, so saturating at 2^64 loses nothing.
fn add(sums: &mut Measures, measures: &Measures) {
    for (sum, measure) in sums.iter_mut().zip(measures) {
        if let Some(measure) = measure {
            *sum = Some(sum.unwrap_or(0).saturating_add(*measure));
        }
    }
}

/// Takes as much of `amount` from `remainder` as it has, and leaves the rest in `amount`.
fn take(remainder: &mut Measures, amount: &mut Measures) {
    for pair in remainder.iter_mut().zip(amount) {
        if let (Some(remainder), Some(amount)) = pair {
            let taken = (*remainder).min(*amount);
            *remainder -= taken;
            *amount -= taken;
        }
    }
}
