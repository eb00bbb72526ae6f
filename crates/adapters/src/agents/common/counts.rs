//! A usage object in any of the usual spellings. Names say nothing about what a count includes, so each
//! adapter states that.

use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use tokledger_core::{Tokens, Usage};

use crate::Flaw;
use crate::fields::{Count, Text};
use crate::inclusion::{Logged, with_output};
use crate::readers::sqlite::Row;

/// What a format's input count holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Input {
    /// Cache reads and writes too.
    Gross,
    /// Only what was neither read from nor written to a cache.
    Net,
}

/// The figures of a usage object, as logged.
#[derive(Debug, Clone, Copy, Default)]
pub struct Counts {
    pub input: Count,
    pub cache_read: Count,
    pub cache_write: Count,
    pub cache_write_long: Count,
    pub output: Count,
    pub reasoning: Count,
    /// The record's own sum of input and output.
    pub total: Count,
    pub cost: Option<f64>,
    /// Whether input and cache have the names of Anthropic's API, whose input excludes the cache.
    pub has_anthropic_names: bool,
    /// Whether there is a count of tokens under a name that is not known.
    pub has_unknown_names: bool,
}

impl Counts {
    /// What to select for a count that [`Counts::of_row`] reads and a table never has.
    pub const NO_COLUMN: &str = "(NULL)";

    /// Reads input, cache read, cache write, output and reasoning from five columns, starting at `first`.
    pub fn of_row(row: &Row<'_>, first: usize) -> Result<Self, Flaw> {
        let count = |offset| Ok::<_, Flaw>(Count::from(row.count(first + offset)?.map(u64::cast_signed)));
        Ok(Self {
            input: count(0)?,
            cache_read: count(1)?,
            cache_write: count(2)?,
            output: count(3)?,
            reasoning: count(4)?,
            ..Self::default()
        })
    }

    /// For formats that leave zeros out. Counts that were all renamed do not pass as zeros.
    pub fn with_omitted_zeros(self) -> Self {
        if self.is_absent() && self.has_unknown_names {
            return self;
        }
        let [input, cache_read, cache_write, output] =
            [self.input, self.cache_read, self.cache_write, self.output]
                .map(|count| count.or(Some(0).into()));
        Self { input, cache_read, cache_write, output, ..self }
    }

    /// Whether there is neither an input nor an output count.
    pub fn is_absent(&self) -> bool {
        self.input.is_absent() && self.output.is_absent()
    }

    /// The usage of a format whose output count includes reasoning.
    pub fn usage(&self, input: Input) -> Result<Usage, Flaw> {
        if self.is_absent() {
            return Err(Flaw::missing_usage());
        }
        let (count, read, write) = (self.input.get()?, self.cache_read.get()?, self.cache_write.get()?);
        let tokens = match input {
            Input::Gross => Tokens::with_total_input(count, read, write),
            Input::Net => {
                // A provider that returns no cache count has none to add to the total.
                let parts = Tokens::with_uncached_input(count, read, write);
                Tokens { total_input: count.map(|_| parts.known_input()), ..parts }
            }
        };
        let tokens = tokens.cache_write_long(self.cache_write_long.get()?);
        let tokens = tokens.output(self.output.get()?).reasoning(self.reasoning.get()?);
        Ok(Usage::from(tokens).reported(self.cost))
    }

    /// The usage of a format that passes on whatever its provider meant. The figures decide where they can;
    /// otherwise input is as `presumed`, and output includes reasoning.
    pub fn reconciled(&self, presumed: Input) -> Result<Usage, Flaw> {
        let mut usage = self.usage(self.proven_input()?.unwrap_or(presumed))?;
        let Tokens { output, reasoning, .. } = usage.tokens;
        usage.tokens = with_output(usage.tokens, [output, reasoning, self.total.get()?], true);
        Ok(usage)
    }

    /// The five counts, or a flaw if one of them is bad.
    pub fn logged(&self) -> Result<Logged, Flaw> {
        Ok(Logged {
            input: self.input.get()?,
            cache_read: self.cache_read.get()?,
            cache_write: self.cache_write.get()?,
            output: self.output.get()?,
            reasoning: self.reasoning.get()?,
        })
    }

    /// What the input count must hold for the figures to add up, if only one reading does or both agree.
    pub fn proven_input(&self) -> Result<Option<Input>, Flaw> {
        let logged = self.logged()?;
        let has_cache = logged.cache_read.max(logged.cache_write) > Some(0);
        Ok(match logged.by_total(self.total.get()?) {
            Some(tokens) if tokens.known_input() > logged.input.unwrap_or(0) => Some(Input::Net),
            None if has_cache => logged.is_surely_net().then_some(Input::Net),
            _ => Some(Input::Gross),
        })
    }

    fn field(&mut self, key: &str) -> Option<&mut Count> {
        Some(match key {
            "input_tokens" | "inputTokens" | "prompt_tokens" => &mut self.input,
            "output_tokens" | "outputTokens" | "completion_tokens" => &mut self.output,
            "cache_read_input_tokens"
            | "cache_read_tokens"
            | "cached_read_tokens"
            | "cached_input_tokens"
            | "cached_tokens"
            | "prompt_cache_hit_tokens"
            | "cacheReadInputTokens"
            | "cacheReadTokens"
            | "cachedReadTokens"
            | "cachedInputTokens"
            | "cacheInputTokens"
            | "cacheTokens" => &mut self.cache_read,
            "cache_creation_input_tokens"
            | "cache_creation_tokens"
            | "cache_write_tokens"
            | "cached_write_tokens"
            | "prompt_cache_write_tokens"
            | "cacheCreationInputTokens"
            | "cacheCreationTokens"
            | "cacheCreateTokens"
            | "cacheWriteTokens"
            | "cachedWriteTokens" => &mut self.cache_write,
            "cacheWriteTokens1h" => &mut self.cache_write_long,
            "reasoning_tokens"
            | "reasoning_output_tokens"
            | "thought_tokens"
            | "completion_thinking_tokens"
            | "reasoningTokens"
            | "thinkingTokens" => &mut self.reasoning,
            "total_tokens" | "totalTokens" => &mut self.total,
            _ => return None,
        })
    }

    /// Takes the cache and reasoning counts of a nested object.
    fn add_details(&mut self, details: Self) {
        fill(&mut self.cache_read, details.cache_read);
        fill(&mut self.cache_write, details.cache_write);
        fill(&mut self.reasoning, details.reasoning);
    }
}

/// Gateways write several spellings of a count, with 0 in those that their provider does not use.
fn fill(field: &mut Count, value: Count) {
    if matches!(field.get(), Ok(None | Some(0))) {
        *field = value.or(*field);
    }
}

impl<'de> Deserialize<'de> for Counts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(CountsVisitor)
    }
}

struct CountsVisitor;

impl<'de> Visitor<'de> for CountsVisitor {
    type Value = Counts;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("token counts")
    }

    fn visit_unit<E>(self) -> Result<Counts, E> {
        Ok(Counts::default())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Counts, A::Error> {
        let mut counts = Counts::default();
        let (mut names_input, mut names_cache) = (false, false);
        while let Some(key) = map.next_key::<Text<'_>>()? {
            names_input |= key.is("input_tokens");
            names_cache |= key.is("cache_read_input_tokens") || key.is("cache_creation_input_tokens");
            match key.get().unwrap_or_default() {
                "cost" | "costUsd" | "cost_usd" | "total_cost" | "total_cost_usd" => {
                    counts.cost = map.next_value::<serde_json::Value>()?.as_f64();
                }
                key if key.ends_with("_tokens_details") || key.ends_with("Details") => {
                    counts.add_details(map.next_value()?);
                }
                key => match counts.field(key) {
                    Some(field) => fill(field, map.next_value()?),
                    None => {
                        map.next_value::<IgnoredAny>()?;
                        counts.has_unknown_names |= key.ends_with("_tokens");
                    }
                },
            }
        }
        Ok(Counts { has_anthropic_names: names_input && names_cache, ..counts })
    }

    /// OpenAI's agent SDK wraps the details in a list.
    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Counts, A::Error> {
        let mut counts = Counts::default();
        while let Some(details) = list.next_element()? {
            counts.add_details(details);
        }
        Ok(counts)
    }
}

#[cfg(test)]
mod tests {
    use tokledger_core::codes;

    use super::*;

    fn counts(json: &str) -> Counts {
        serde_json::from_str(json).unwrap()
    }

    #[test]
    fn the_records_own_figures_decide_what_input_and_output_include() {
        let cases = [
            (r#""cached_tokens":40,"total_tokens":120"#, Input::Net, 100, 20),
            (r#""cached_tokens":40,"total_tokens":160"#, Input::Gross, 140, 20),
            (r#""cached_tokens":400"#, Input::Gross, 500, 20),
            (r#""cached_tokens":40"#, Input::Gross, 100, 20),
            (r#""cached_tokens":40"#, Input::Net, 140, 20),
            (r#""reasoning_tokens":5,"total_tokens":120"#, Input::Gross, 100, 20),
            (r#""reasoning_tokens":5,"total_tokens":125"#, Input::Gross, 100, 25),
            (r#""reasoning_tokens":30"#, Input::Gross, 100, 50),
            (r#""cached_tokens":40,"reasoning_tokens":5,"total_tokens":165"#, Input::Gross, 140, 25),
        ];
        for (fields, presumed, input, output) in cases {
            let json = format!(r#"{{"input_tokens":100,"output_tokens":20,{fields}}}"#);
            let tokens = counts(&json).reconciled(presumed).unwrap().tokens;
            assert_eq!((tokens.total_input, tokens.output), (Some(input), Some(output)), "{json}");
        }
    }

    #[test]
    fn a_zero_in_an_unused_spelling_hides_no_count() {
        for fields in [
            r#""cache_read_input_tokens":0,"prompt_cache_hit_tokens":7"#,
            r#""prompt_cache_hit_tokens":7,"cache_read_input_tokens":0"#,
            r#""cached_tokens":null,"inputTokensDetails":[{"cached_tokens":7}]"#,
        ] {
            assert_eq!(counts(&format!("{{{fields}}}")).cache_read.get(), Ok(Some(7)), "{fields}");
        }
    }

    #[test]
    fn absent_counts_stay_unknown_and_bad_ones_are_flaws() {
        let tokens = counts(r#"{"inputTokens":9}"#).usage(Input::Gross).unwrap().tokens;
        assert_eq!(tokens, Tokens { total_input: Some(9), ..Tokens::default() });
        let code = |json| counts(json).usage(Input::Net).unwrap_err().code;
        assert_eq!(code(r#"{"inputTokens":-1}"#), codes::INVALID_TOKENS);
        assert_eq!(code(r#"{"renamed":1}"#), codes::MISSING_USAGE);
    }
}
