use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The token counts of one record. `None` is unknown, which is never the same as 0.
///
/// Uncached input, cache read and cache write are disjoint parts of the total input, which can be known
/// while its split is not. Long-lived writes are inside cache write, and reasoning is inside output.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Tokens {
    /// All input, cache included.
    pub total_input: Option<u64>,
    /// Input that was neither read from nor written to a cache.
    pub uncached_input: Option<u64>,
    /// Input read from a cache.
    pub cache_read: Option<u64>,
    /// Input written to a cache, of any lifetime.
    pub cache_write: Option<u64>,
    /// The part of `cache_write` with the provider's long lifetime (1 hour at Anthropic, 12 at OpenAI).
    /// The rest has the default lifetime. `None` means that the log does not tell the lifetime.
    pub cache_write_long: Option<u64>,
    /// All output, reasoning included.
    pub output: Option<u64>,
    /// The part of `output` spent on reasoning.
    pub reasoning: Option<u64>,
}

/// Why counts cannot be true. Each names the field at fault.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum TokenError {
    /// A count, or a sum of counts, is above [`Tokens::MAX_COUNT`].
    #[error("`{0}` is too large")]
    Overflow(&'static str),
    /// A part is larger than its whole, or all parts do not add up to it.
    #[error("`{0}` contradicts its parts")]
    Contradiction(&'static str),
}

impl Tokens {
    /// The largest count that a record may hold.
    pub const MAX_COUNT: u64 = i64::MAX as u64;

    /// For logs whose input count excludes the cache. The total is known once all three parts are.
    pub fn with_uncached_input(
        uncached: Option<u64>,
        cache_read: Option<u64>,
        cache_write: Option<u64>,
    ) -> Self {
        // A saturated sum is above MAX_COUNT, so `validate` reports it.
        let total = || Some(uncached?.saturating_add(cache_read?).saturating_add(cache_write?));
        Self { total_input: total(), uncached_input: uncached, cache_read, cache_write, ..Self::default() }
    }

    /// For logs whose input count includes the cache. The uncached part is known only when both cache
    /// counts are: pass `Some(0)` where the provider is known to write no cache.
    pub fn with_total_input(total: Option<u64>, cache_read: Option<u64>, cache_write: Option<u64>) -> Self {
        let uncached = || total?.checked_sub(cache_read?)?.checked_sub(cache_write?);
        Self { total_input: total, uncached_input: uncached(), cache_read, cache_write, ..Self::default() }
    }

    /// Sets an output count that includes any reasoning.
    pub fn output(self, output: Option<u64>) -> Self {
        Self { output, ..self }
    }

    /// Sets the part of the output that was reasoning.
    pub fn reasoning(self, reasoning: Option<u64>) -> Self {
        Self { reasoning, ..self }
    }

    /// Sets output and reasoning from a log that counts reasoning on top of its output.
    pub fn output_plus_reasoning(self, visible: Option<u64>, reasoning: Option<u64>) -> Self {
        Self {
            output: visible.map(|visible| visible.saturating_add(reasoning.unwrap_or(0))),
            reasoning,
            ..self
        }
    }

    /// Sets the part of the cache write that has the long lifetime.
    pub fn cache_write_long(self, cache_write_long: Option<u64>) -> Self {
        Self { cache_write_long, ..self }
    }

    /// Checks that the counts are in range and agree with each other. Nothing is ever clamped.
    pub fn validate(&self) -> Result<(), TokenError> {
        const NAMES: [&str; 7] = [
            "total_input",
            "uncached_input",
            "cache_read",
            "cache_write",
            "cache_write_long",
            "output",
            "reasoning",
        ];
        if let Some(index) = self.to_array().iter().position(|count| *count > Some(Self::MAX_COUNT)) {
            return Err(TokenError::Overflow(NAMES[index]));
        }
        let parts = self.input_parts();
        let split: u128 = parts.iter().flatten().map(|&part| u128::from(part)).sum();
        if split > u128::from(Self::MAX_COUNT) {
            return Err(TokenError::Overflow("total_input"));
        }
        let is_complete = parts.iter().all(Option::is_some);
        if self
            .total_input
            .map(u128::from)
            .is_some_and(|total| split > total || (is_complete && split != total))
        {
            return Err(TokenError::Contradiction("total_input"));
        }
        let exceeds = |part: Option<u64>, whole: Option<u64>| whole.is_some() && part > whole;
        if exceeds(self.cache_write_long, self.cache_write) {
            return Err(TokenError::Contradiction("cache_write"));
        }
        if exceeds(self.reasoning, self.output) {
            return Err(TokenError::Contradiction("output"));
        }
        Ok(())
    }

    /// The total input, or else the sum of its known parts.
    pub fn known_input(&self) -> u64 {
        self.total_input
            .unwrap_or_else(|| self.input_parts().into_iter().flatten().fold(0, u64::saturating_add))
    }

    /// Known input plus known output.
    pub fn known_tokens(&self) -> u128 {
        u128::from(self.known_input()) + u128::from(self.output.unwrap_or(0))
    }

    /// Whether no known count is above zero.
    pub fn is_empty(&self) -> bool {
        self.to_array().iter().all(|count| count.unwrap_or(0) == 0)
    }

    /// The counts in the order of the fields.
    pub fn to_array(&self) -> [Option<u64>; 7] {
        [
            self.total_input,
            self.uncached_input,
            self.cache_read,
            self.cache_write,
            self.cache_write_long,
            self.output,
            self.reasoning,
        ]
    }

    /// The inverse of [`Tokens::to_array`].
    pub fn from_array(counts: [Option<u64>; 7]) -> Self {
        let [total_input, uncached_input, cache_read, cache_write, cache_write_long, output, reasoning] =
            counts;
        Self { total_input, uncached_input, cache_read, cache_write, cache_write_long, output, reasoning }
    }

    fn input_parts(&self) -> [Option<u64>; 3] {
        [self.uncached_input, self.cache_read, self.cache_write]
    }
}
