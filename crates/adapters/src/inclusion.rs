//! For formats that pass on each provider's own counts, so that the input may or may not include the cache,
//! and the output may or may not include reasoning.

use tokledger_core::{Accuracy, Tokens};

/// Counts as logged, before it is known what includes what.
#[derive(Debug, Clone, Copy, Default)]
pub struct Logged {
    /// Input, with or without the cache.
    pub input: Option<u64>,
    /// Input read from a cache.
    pub cache_read: Option<u64>,
    /// Input written to a cache.
    pub cache_write: Option<u64>,
    /// Output, with or without reasoning.
    pub output: Option<u64>,
    /// Reasoning.
    pub reasoning: Option<u64>,
}

impl Logged {
    /// The input excludes the cache.
    pub fn net_input(self) -> Tokens {
        self.complete(Tokens::with_uncached_input(self.input, self.cache_read, self.cache_write))
    }

    /// The input includes the cache.
    pub fn gross_input(self) -> Tokens {
        self.complete(Tokens::with_total_input(self.input, self.cache_read, self.cache_write))
    }

    /// The reading that adds up to the record's own total, if one does.
    pub fn by_total(self, total: Option<u64>) -> Option<Tokens> {
        let total = u128::from(total?);
        let readings = [self.net_input(), self.gross_input()];
        let with_reasoning = readings.map(|tokens| tokens.output_plus_reasoning(self.output, self.reasoning));
        let adds_up = |tokens: &Tokens| tokens.known_tokens() == total && tokens.validate().is_ok();
        readings.into_iter().chain(with_reasoning).find(adds_up)
    }

    /// Whether the input is too small to include the cache.
    pub fn is_surely_net(self) -> bool {
        self.input.is_some_and(|input| input < self.cached())
    }

    /// Nothing says whether the input includes the cache. Where the counts leave it open too, the input is
    /// taken as the total, which is then a lower bound, and its uncached part stays unknown.
    pub fn either_input(self) -> (Tokens, Accuracy) {
        if self.is_surely_net() || self.cached() == 0 {
            return (self.net_input(), Accuracy::Exact);
        }
        let tokens = self.gross_input();
        (Tokens { uncached_input: None, ..tokens }, Accuracy::LowerBound)
    }

    fn cached(self) -> u64 {
        self.cache_read.unwrap_or(0).saturating_add(self.cache_write.unwrap_or(0))
    }

    /// Output includes reasoning, unless it is too small to.
    fn complete(self, input: Tokens) -> Tokens {
        with_output(input, [self.output, self.reasoning, None], true)
    }
}

/// Sets the output from a log that passes on each provider's own meaning of it. The logged total tells whether
/// reasoning is inside the output; where it does not, `is_usually_inside` does.
pub fn with_output(
    input: Tokens,
    [output, reasoning, total]: [Option<u64>; 3],
    is_usually_inside: bool,
) -> Tokens {
    let inside = input.output(output).reasoning(reasoning);
    let on_top = input.output_plus_reasoning(output, reasoning);
    let adds_up = |tokens: Tokens| total.map(u128::from) == Some(tokens.known_tokens());
    if reasoning <= output && (adds_up(inside) || (is_usually_inside && !adds_up(on_top))) {
        inside
    } else {
        on_top
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOGGED: Logged = Logged {
        input: Some(1000),
        cache_read: Some(600),
        cache_write: Some(0),
        output: Some(50),
        reasoning: Some(20),
    };

    #[test]
    fn the_total_tells_what_includes_what() {
        let sums =
            |total| LOGGED.by_total(Some(total)).and_then(|tokens| tokens.total_input.zip(tokens.output));
        assert_eq!(sums(1650), Some((1600, 50)));
        assert_eq!(sums(1050), Some((1000, 50)));
        assert_eq!(sums(1670), Some((1600, 70)));
        assert_eq!(sums(1070), Some((1000, 70)));
        assert_eq!(sums(1234), None);
    }

    #[test]
    fn input_that_may_include_the_cache_is_a_lower_bound() {
        let (tokens, accuracy) = LOGGED.either_input();
        assert_eq!(
            (tokens.total_input, tokens.uncached_input, accuracy),
            (Some(1000), None, Accuracy::LowerBound)
        );
        let (tokens, accuracy) = Logged { input: Some(10), ..LOGGED }.either_input();
        assert_eq!(
            (tokens.total_input, tokens.uncached_input, accuracy),
            (Some(610), Some(10), Accuracy::Exact)
        );
    }

    #[test]
    fn reasoning_above_the_output_is_on_top_of_it() {
        assert_eq!(Logged { reasoning: Some(80), ..LOGGED }.gross_input().output, Some(130));
    }
}
