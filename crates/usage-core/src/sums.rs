use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Tokens;

/// Sums over any number of records. A field is `None` until some record knows it.
///
/// The fields are 128 bits wide and a record's counts 63, so no ledger can overflow them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct TokenSums {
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
    is_incomplete: bool,
    ratio_read: u128,
    ratio_input: u128,
}

impl TokenSums {
    /// Adds a record, or a sum of records that all know the same fields.
    pub fn add(&mut self, tokens: &Tokens) {
        let [total_input, uncached_input, cache_read, cache_write, _, output, reasoning] =
            tokens.to_array().map(|count| count.map(u128::from));
        let (ratio_read, ratio_input) = cache_read.zip(total_input).unwrap_or_default();
        self.merge(&Self {
            total_input,
            uncached_input,
            cache_read,
            cache_write,
            output,
            reasoning,
            known_tokens: tokens.known_tokens(),
            is_incomplete: total_input.is_none() || output.is_none(),
            ratio_read,
            ratio_input,
        });
    }

    /// Adds other sums.
    pub fn merge(&mut self, other: &Self) {
        for (sum, more) in [
            (&mut self.total_input, other.total_input),
            (&mut self.uncached_input, other.uncached_input),
            (&mut self.cache_read, other.cache_read),
            (&mut self.cache_write, other.cache_write),
            (&mut self.output, other.output),
            (&mut self.reasoning, other.reasoning),
        ] {
            if let Some(more) = more {
                *sum.get_or_insert(0) += more;
            }
        }
        self.known_tokens += other.known_tokens;
        self.is_incomplete |= other.is_incomplete;
        self.ratio_read += other.ratio_read;
        self.ratio_input += other.ratio_input;
    }

    /// Input plus output, or `None` if any record lacks either.
    pub fn total_tokens(&self) -> Option<u128> {
        (!self.is_incomplete).then_some(self.known_tokens)
    }

    /// Cache reads as a share of input, weighted by tokens, over the records that know both.
    pub fn cache_ratio(&self) -> Option<f64> {
        (self.ratio_input > 0).then(|| self.ratio_read as f64 / self.ratio_input as f64)
    }
}

/// Nearest-rank percentiles, taken from the values themselves and never from other percentiles.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Percentiles {
    /// How many values there were.
    pub sample_size: u64,
    /// The median.
    pub p50: u64,
    /// The 95th percentile.
    pub p95: u64,
    /// The 99th percentile.
    pub p99: u64,
    /// The largest value.
    pub max: u64,
}

impl Percentiles {
    /// The percentiles of `values`, which get reordered; `None` if there are none.
    pub fn of(values: &mut [u64]) -> Option<Self> {
        let size = values.len();
        let mut at = |percent: usize| *values.select_nth_unstable((size * percent).div_ceil(100) - 1).1;
        (size > 0).then(|| Self {
            sample_size: size as u64,
            p50: at(50),
            p95: at(95),
            p99: at(99),
            max: at(100),
        })
    }
}
