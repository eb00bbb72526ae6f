//! What is assumed, and said to be, when a log leaves something open.

use tokledger_core::{MoneyError, ToolUses};
use tokledger_pricing::Assumption::{self, *};

use super::*;

const DAY: &str = "2026-10-01";
const CARDS: &str = r#"card = [
    { model = "plain", input = 2, cache_read = 0.5, output = 10, web_search = 10 },
    { model = "cached", input = 2, cache_read = 0.5, cache_write = 2.5, cache_write_long = 4, output = 10, regions = { us = 1.1 } },
    { model = "tiered", input = 1 }, { model = "tiered", min_input = 1000, input = 2 },
    { model = "dated", until = 2026-06-01, input = 1 }, { model = "dated", from = 2026-06-01, input = 3 },
    { model = "dear", input = 999_999_999, output = 999_999_999, web_search = 999_999_999 },
]"#;

fn tariff(name: &str) -> Tariff {
    book_of(CARDS).resolve("agent", &model(name))
}

#[track_caller]
fn check(
    tariff: Tariff,
    at: Option<&str>,
    request_input: Option<u64>,
    tokens: Tokens,
    amount: &str,
    assumed: &[Assumption],
) {
    let work = tariff.explain(at.map(time), request_input, &tokens.into()).unwrap();
    assert_eq!((cost(work.quote).as_str(), &work.assumptions[..]), (amount, assumed));
    assert_eq!(work.quote.is_assumed, !assumed.is_empty());
}

#[test]
fn unsplit_input_is_uncached_and_flagged_only_if_that_could_be_wrong() {
    let unsplit = Tokens::with_total_input(Some(3_000_000), Some(2_000_000), None).output(Some(0));
    check(tariff("plain"), Some(DAY), Some(0), unsplit, "USD 3", &[]);
    check(tariff("cached"), Some(DAY), Some(0), unsplit, "USD 3", &[UncachedInput]);
    let total_only = Tokens::with_total_input(Some(3_000_000), None, None).output(Some(0));
    check(tariff("plain"), Some(DAY), Some(0), total_only, "USD 6", &[UncachedInput]);
}

#[test]
fn the_one_unknown_part_of_a_known_total_is_derived() {
    let tokens = Tokens { cache_read: None, ..tokens([1_000_000, 2_000_000, 0, 0]) };
    check(tariff("plain"), Some(DAY), Some(0), tokens, "USD 3", &[]);
    let either =
        quote(&tariff("cached"), DAY, Tokens { cache_write: None, cache_write_long: None, ..tokens });
    assert_eq!((cost(either).as_str(), either.unpriced_tokens), ("USD 2", 2_000_000));
}

#[test]
fn an_unknown_lifetime_is_flagged_only_with_writes() {
    let unknown = |counts| tokens(counts).cache_write_long(None);
    check(tariff("cached"), Some(DAY), Some(0), unknown([1_000_000, 0, 0, 0]), "USD 2", &[]);
    check(tariff("cached"), Some(DAY), Some(0), unknown([0, 0, 1_000_000, 0]), "USD 2.5", &[CacheLifetime]);
}

#[test]
fn a_span_takes_the_base_tier_and_is_flagged_if_there_is_another() {
    check(tariff("tiered"), Some(DAY), None, tokens([1_000_000, 0, 0, 0]), "USD 1", &[BaseTier]);
    check(tariff("plain"), Some(DAY), None, tokens([1_000_000, 0, 0, 0]), "USD 2", &[]);
}

#[test]
fn undated_usage_takes_the_latest_rates_and_is_flagged_if_there_were_others() {
    check(tariff("dated"), None, Some(0), tokens([1_000_000, 0, 0, 0]), "USD 3", &[LatestRates]);
    check(tariff("plain"), None, Some(0), tokens([1_000_000, 0, 0, 0]), "USD 2", &[]);
}

#[test]
fn a_region_multiplies_the_token_rates_or_is_flagged() {
    let within = |region: &str| {
        book_of(CARDS).resolve("agent", &Context { region: Some(region.into()), ..model("cached") })
    };
    let tokens = tokens([1_000_000, 0, 0, 1_000_000]);
    check(within("US"), Some(DAY), Some(0), tokens, "USD 13.2", &[]);
    check(within("global"), Some(DAY), Some(0), tokens, "USD 12", &[]);
    check(within("eu"), Some(DAY), Some(0), tokens, "USD 12", &[GlobalRegion]);
}

#[test]
fn unknown_usage_has_no_amount_and_known_zero_costs_zero() {
    let unknown = quote(&tariff("plain"), DAY, Tokens::default());
    assert_eq!((unknown.cost, unknown.is_partial), (None, true));
    assert_eq!(cost(quote(&tariff("plain"), DAY, tokens([0; 4]))), "USD 0");
    assert_eq!(cost(quote(&tariff("plain"), DAY, tokens([0, 0, 5, 0]))), "none");
}

#[test]
fn tool_fees_are_per_thousand_and_a_fee_without_a_rate_is_partial() {
    let with = |web_searches, file_searches| {
        let usage =
            Usage { tools: ToolUses { web_searches, file_searches }, ..tokens([1_000_000, 0, 0, 0]).into() };
        let quote = quote(&tariff("plain"), DAY, usage);
        (cost(quote), quote.priced_tokens, quote.is_partial)
    };
    assert_eq!(with(3, 0), ("USD 2.03".into(), 1_000_000, false));
    assert_eq!(with(3, 1), ("USD 2.03".into(), 1_000_000, true));
}

#[test]
fn cache_savings_are_net_of_the_write_premium() {
    let saved = |name, tokens: Tokens| {
        let saved = tariff(name).cache_savings(Some(time(DAY)), Some(0), &tokens.into()).unwrap();
        saved.map(|money| money.amount.to_string())
    };
    assert_eq!(saved("cached", tokens([7, 2_000_000, 1_000_000, 9])).unwrap(), "2.5");
    assert_eq!(saved("cached", tokens([0, 0, 1_000_000, 0])).unwrap(), "-0.5");
    assert_eq!(saved("plain", tokens([0, 5, 5, 0])), None);
    assert_eq!(saved("plain", Tokens::with_total_input(Some(5), None, None)), None);
}

#[test]
fn the_largest_counts_are_exact_and_overflow_is_an_error() {
    let largest = tokens([i64::MAX as u64, 0, 0, i64::MAX as u64]);
    assert_eq!(cost(quote(&tariff("plain"), DAY, largest)), "USD 110680464442257.309684");
    let searches = Usage { tools: ToolUses { web_searches: u64::MAX, file_searches: 0 }, ..largest.into() };
    assert_eq!(tariff("dear").quote(None, None, &searches), Err(MoneyError::Overflow));
}
