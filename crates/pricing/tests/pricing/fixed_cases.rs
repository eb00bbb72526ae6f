//! Cards P1 to P6, amounts E1 to E8, X2 and X3, and abnormal cases A1 to A8.
//! X1 is with the feeds; A9 and A10 are with the snapshots.

use tokledger_core::{Amount, TokenError};
use tokledger_pricing::{UnknownLifetime, Unpriced};

use super::*;

const DAY: &str = "2026-10-01";
const GLM_5_3: (&str, &str) = ("bigmodel-cn", "glm-5.3");
const GLM_5_1: (&str, &str) = ("bigmodel-cn", "glm-5.1");
const ASTRA: (&str, &str) = ("openai", "gpt-6-astra");
const KIMI: (&str, &str) = ("moonshot-global", "kimi-k3");
const E1: [u64; 4] = [1_234_567, 500_000, 200_000, 345_678];
const E2: [u64; 4] = [1_000_000, 200_000, 100_000, 250_000];

fn cards() -> PriceBook {
    book_of(include_str!("cards.toml"))
}

fn estimate_in(book: &PriceBook, (channel, name): (&str, &str), at: Instant, tokens: Tokens) -> Quote {
    let tariff = book.resolve(channel, &model(name));
    tariff.estimate(Some(at), tokens.total_input, &tokens.into()).unwrap().unwrap()
}

fn estimate(card: (&str, &str), tokens: Tokens) -> Quote {
    estimate_in(&cards(), card, time(DAY), tokens)
}

fn shown(quote: Quote) -> String {
    quote.cost.unwrap().amount.rounded(2)
}

#[test]
fn e1_a_part_without_a_rate_is_left_out_and_counted() {
    let quote = estimate(GLM_5_3, tokens(E1));
    assert_eq!((cost(quote), shown(quote)), ("CNY 20.55552".into(), "20.56".into()));
    assert_eq!((quote.priced_tokens, quote.unpriced_tokens, quote.is_partial), (2_080_245, 200_000, true));

    let tariff = cards().resolve(GLM_5_3.0, &model(GLM_5_3.1));
    let work =
        tariff.explain_estimate(Some(time(DAY)), Some(1_934_567), &tokens(E1).into()).unwrap().unwrap();
    let parts: Vec<_> = work
        .charges
        .iter()
        .map(|charge| charge.amount.map_or("unpriced".into(), |amount| amount.to_string()))
        .collect();
    assert_eq!(parts, ["9.876536", "1", "unpriced", "9.678984"]);
    assert_eq!(work.quote, quote);
}

#[test]
fn e2_to_e7_and_x2_are_exact_and_rounded_once() {
    for (case, card, tokens, exact, rounded) in [
        ("E2", ASTRA, tokens(E2), "USD 41.65", "41.65"),
        ("E2'", ASTRA, tokens([100_000, 20_000, 10_000, 25_000]), "USD 2.395", "2.40"),
        (
            "E3",
            KIMI,
            tokens([400_000, 300_000, 600_000, 150_000]).cache_write_long(Some(600_000)),
            "USD 7.14",
            "7.14",
        ),
        ("E4", ASTRA, tokens([272_000, 0, 0, 8_000]), "USD 6.04", "6.04"),
        ("E5", ASTRA, tokens([271_999, 0, 0, 8_000]), "USD 3.11999", "3.12"),
        ("E6", GLM_5_1, tokens([32_768, 0, 0, 1_000]), "CNY 0.290144", "0.29"),
        ("E7", GLM_5_1, tokens([32_767, 0, 0, 1_000]), "CNY 0.220602", "0.22"),
        ("X2", ASTRA, tokens([2_000, 280_000, 0, 1_000]), "USD 0.675", "0.68"),
    ] {
        let quote = estimate(card, tokens);
        assert_eq!((cost(quote).as_str(), shown(quote).as_str()), (exact, rounded), "{case}");
        assert_eq!((quote.unpriced_tokens, quote.is_partial, quote.is_assumed), (0, false, false), "{case}");
    }
}

#[test]
fn e8_each_amount_keeps_its_currency() {
    let both = [estimate(GLM_5_3, tokens(E1)), estimate(ASTRA, tokens(E2))];
    assert_eq!(both.map(cost), ["CNY 20.55552", "USD 41.65"]);
}

#[test]
fn x3_small_calls_are_neither_rounded_away_nor_summed_into_a_higher_tier() {
    let one = estimate(ASTRA, tokens([400, 0, 0, 0]));
    assert_eq!(cost(one), "USD 0.004");
    let total = (0..1000).try_fold(Amount::ZERO, |sum, _| sum.checked_add(one.cost.unwrap().amount)).unwrap();
    assert_eq!(total.rounded(2), "4.00");

    let tariff = cards().resolve(ASTRA.0, &model(ASTRA.1));
    assert_eq!(tariff.thresholds(), [272_000]);
    let rollup = tariff.quote(Some(time(DAY)), Some(0), &tokens([400_000, 0, 0, 0]).into()).unwrap();
    assert_eq!(cost(rollup), "USD 4");
}

#[test]
fn a1_an_unknown_model_has_a_reason_and_no_amount() {
    let tariff = PriceBook::bundled().resolve("kimi", &model("kimi-for-coding"));
    for quote in [
        quote(&tariff, DAY, tokens([100, 0, 0, 10])),
        estimate((KIMI.0, "kimi-for-coding"), tokens([100, 0, 0, 10])),
    ] {
        assert_eq!(
            (quote.cost, quote.unpriced, quote.unpriced_tokens),
            (None, Some(Unpriced::UnknownModel), 110)
        );
    }
}

#[test]
fn a2_unknown_output_makes_the_amount_partial() {
    let quote = estimate(ASTRA, tokens([100_000, 0, 0, 0]).output(None));
    assert_eq!((cost(quote).as_str(), quote.unpriced_tokens, quote.is_partial), ("USD 1", 0, true));
}

#[test]
fn a3_reasoning_is_not_charged_again() {
    assert_eq!(cost(estimate(ASTRA, tokens([100_000, 0, 0, 200_000]).reasoning(Some(50_000)))), "USD 11");
}

#[test]
fn a4_only_a_reported_service_tier_takes_its_card() {
    let cost_on = |context| cost_of(&cards(), &context, DAY, [100_000, 0, 0, 10_000]);
    assert_eq!(cost_on(model(ASTRA.1)), "USD 1.5");
    assert_eq!(cost_on(on_tier(ASTRA.1, "auto")), "USD 1.5");
    assert_eq!(cost_on(on_tier(ASTRA.1, "batch")), "USD 0.75");
    let flex = quote(&cards().resolve("agent", &on_tier(ASTRA.1, "flex")), DAY, tokens([1, 0, 0, 1]));
    assert_eq!((flex.cost, flex.unpriced), (None, Some(Unpriced::UnknownServiceTier)));
}

#[test]
fn a5_cache_reads_never_borrow_the_input_rate() {
    let quote = estimate(GLM_5_1, tokens([10_000, 5_000, 0, 1_000]));
    assert_eq!((cost(quote), shown(quote)), ("CNY 0.084".into(), "0.08".into()));
    assert_eq!((quote.priced_tokens, quote.unpriced_tokens), (11_000, 5_000));
}

#[test]
fn a6_an_unknown_cache_lifetime_is_unpriced_or_flagged() {
    let tokens = tokens([100_000, 0, 200_000, 10_000]).cache_write_long(None);
    for (lifetime, expected) in [
        (UnknownLifetime::Strict, ("USD 0.45", 110_000, 200_000, false)),
        (UnknownLifetime::AssumeDefault, ("USD 1.05", 310_000, 0, true)),
        (UnknownLifetime::AssumeLong, ("USD 1.65", 310_000, 0, true)),
    ] {
        let quote = estimate_in(&cards().with_unknown_lifetime(lifetime), KIMI, time(DAY), tokens);
        assert_eq!(
            (cost(quote).as_str(), quote.priced_tokens, quote.unpriced_tokens, quote.is_assumed),
            expected
        );
    }
}

#[test]
fn a7_usage_before_a_card_is_priced_only_in_the_view_at_current_prices() {
    let tokens = tokens([1_000_000, 0, 0, 1_000]);
    let then = estimate_in(&cards(), GLM_5_3, time("2026-09-20"), tokens);
    assert_eq!((then.cost, then.unpriced), (None, Some(Unpriced::NoCardAtTime)));

    let today = estimate_in(&cards().at_prices_of(time(DAY)), GLM_5_3, time("2026-09-20"), tokens);
    assert_eq!((cost(today), shown(today)), ("CNY 8.028".into(), "8.03".into()));

    let first = time("2026-09-25");
    assert_eq!(cost(estimate_in(&cards(), GLM_5_3, first, tokens)), "CNY 8.028");
    assert_eq!(
        cost(estimate_in(&cards(), GLM_5_3, first - chrono::TimeDelta::milliseconds(1), tokens)),
        "none"
    );
}

#[test]
fn a8_impossible_counts_are_not_priced_or_clamped() {
    let tokens = Tokens::with_total_input(Some(1_000), Some(800), Some(300)).output(Some(10));
    assert_eq!(tokens.validate(), Err(TokenError::Contradiction("total_input")));
    let quote = estimate(ASTRA, tokens);
    assert_eq!((quote.cost, quote.unpriced), (None, Some(Unpriced::InvalidCounts)));
    assert!(serde_json::from_str::<Tokens>(r#"{"output": -1}"#).is_err());
}
