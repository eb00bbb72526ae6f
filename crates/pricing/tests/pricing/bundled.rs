//! The bundled snapshot against prices that the makers publish.

use tokledger_pricing::{Assumption, NOTICES, PriceSnapshot};

use super::*;

const DAY: &str = "2026-11-02T12:00";

fn priced_as(name: &str) -> Option<String> {
    PriceBook::bundled().cards(name, None).first().map(|card| card.model.clone())
}

#[test]
fn the_snapshot_is_valid_sorted_and_credited() {
    let bundled = PriceSnapshot::bundled();
    let catalog = bundled.catalog().unwrap();
    assert_eq!(PriceSnapshot::new(None, bundled.as_of(), &catalog).unwrap().text(), bundled.text());
    let sources = catalog.cards.iter().flat_map(|card| card.source.split(", "));
    assert!(sources.into_iter().all(|source| ["genai-prices", "litellm", "overlay"].contains(&source)));
    assert!(NOTICES.contains("Pydantic Services Inc.") && NOTICES.contains("Berri AI"));
}

#[test]
fn every_card_and_alias_is_found_by_its_name() {
    let (book, catalog) = (PriceBook::bundled(), PriceSnapshot::bundled().catalog().unwrap());
    for card in &catalog.cards {
        assert!(book.cards(&card.model, card.channel.as_deref()).contains(card), "{card:?}");
    }
    for alias in &catalog.aliases {
        assert!(!book.cards(&alias.name, Some(&alias.channel)).is_empty(), "{alias:?}");
    }
}

#[test]
fn gateway_and_cloud_spellings_take_the_makers_price() {
    for (logged, expected) in [
        ("claude-opus-5-5[1m]", "claude-opus-5-5"),
        ("Claude-Sonnet-4.5", "claude-sonnet-4-5"),
        ("claude-sonnet-4-5-20250929[1m]", "claude-sonnet-4-5"),
        ("claude-sonnet-4-20250514", "claude-sonnet-4-0"),
        ("claude-3-5-haiku-20241022", "claude-3-5-haiku-latest"),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5"),
        ("global.anthropic.claude-opus-4-6-v1[1m]", "claude-opus-4-6"),
        (
            "arn:aws:bedrock:us-east-1:1:inference-profile/eu.anthropic.claude-haiku-4-5-20251001-v1:0",
            "claude-haiku-4-5",
        ),
        ("openai.gpt-oss-120b-1:0", "gpt-oss-120b"),
        ("claude-opus-4-1@20250805", "claude-opus-4-1"),
        ("claude-3-5-sonnet-v2@20241022", "claude-3-5-sonnet"),
        ("publishers/google/models/gemini-2.5-pro", "gemini-2.5-pro"),
        ("openrouter/anthropic/claude-sonnet-4.6:thinking", "claude-sonnet-4-6"),
        ("moonshotai/kimi-k2.5:free", "kimi-k2.5"),
        ("gpt-5.2-2025-12-11", "gpt-5.2"),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-05-13"),
        ("gpt-5-codex", "gpt-5"),
        ("z-ai/glm-5.1", "GLM-5.1"),
    ] {
        assert_eq!(priced_as(logged).as_deref(), Some(expected), "{logged}");
    }
}

#[test]
fn a_similar_name_is_never_substituted() {
    for name in [
        "claude-opus-4-6-turbo",
        "claude-opus-4-60",
        "claude-opus-9",
        "gpt-5-9",
        "sonnet",
        "k2",
        "auto",
        "<synthetic>",
        "",
        "/",
        "é\t\n",
    ] {
        assert_eq!(priced_as(name), None, "{name}");
    }
}

#[test]
fn the_models_of_real_logs_are_priced_whatever_the_provider() {
    let book = PriceBook::bundled();
    for name in "claude-opus-5-6 claude-haiku-5-5 claude-opus-4-7 claude-mythos-5-1 gpt-6.3-astra gpt-6-luna gpt-5.6-sol \
        gpt-5.5 gpt-5.4-mini gpt-5.2-codex gpt-5.1-codex gpt-5-nano gpt-4.1 qwen3-coder-plus qwen3-max qwen4-max kimi-k2.5 \
        gemini-2.5-flash gemini-3-flash-preview gemini-3.5-flash-lite deepseek-flash deepseek-v4-pro devstral-medium-latest"
        .split_whitespace()
    {
        let context = Context { provider: Some("openai-compat".into()), ..model(name) };
        let quote = quote(&book.resolve("agent", &context), DAY, tokens([10, 0, 0, 10]));
        assert_eq!((quote.priced_tokens, quote.is_assumed), (20, false), "{name}");
    }
}

#[test]
fn a_resellers_price_stands_in_only_as_an_assumption() {
    let tariff = PriceBook::bundled().resolve("hermes", &model("Hermes-4-405B"));
    let work = tariff.explain(Some(time(DAY)), Some(10), &tokens([10, 0, 0, 10]).into()).unwrap();
    assert_eq!(work.card.unwrap().channel.as_deref(), Some("openrouter"));
    assert_eq!(work.assumptions, [Assumption::ResellerPrice]);
}

#[test]
fn dates_tiers_and_windows_follow_the_published_rules() {
    let book = PriceBook::bundled();
    let million = [1_000_000, 0, 0, 0];
    for (context, at, counts, expected) in [
        (model("claude-sonnet-4-5"), DAY, [200_000, 0, 0, 1_000], "0.615"),
        (model("claude-sonnet-4-5"), DAY, [1, 200_000, 0, 1_000], "0.142506"),
        (model("claude-opus-4-6"), "2026-03-12T23:59", million, "10"),
        (model("claude-opus-4-6"), "2026-03-13", million, "5"),
        (model("claude-haiku-5-5"), DAY, [100_001, 0, 0, 0], "0.0500005"),
        (on_tier("claude-opus-4-7", "fast"), DAY, million, "30"),
        (on_tier("claude-opus-5-6", "fast"), DAY, million, "8"),
        (on_tier("claude-opus-5-6", "batch"), DAY, [0, 0, 1_000_000, 0], "2.5"),
        (Context { region: Some("us".into()), ..on_tier("claude-opus-5-6", "fast") }, DAY, million, "8.8"),
        (on_tier("gpt-5.5", "priority"), DAY, [100_000, 0, 0, 0], "1.25"),
        (on_tier("gpt-5.5", "fast"), "2026-06-01", [100_000, 0, 0, 0], "1.25"),
        (on_tier("gpt-5.6-sol", "fast"), "2026-09-01", [100_000, 0, 0, 0], "0.8"),
        (model("gemini-3.8-flash"), "2026-12-31T23:59", million, "0.75"),
        (model("gemini-3.8-flash"), "2027-01-01", million, "1.5"),
        (model("qwen3-coder-plus"), DAY, [32_000, 0, 0, 0], "0.032"),
        (model("qwen3-coder-plus"), DAY, [32_001, 0, 0, 0], "0.0576018"),
        (model("deepseek-v4-pro"), "2026-08-14T02:00", million, "0.435"),
        // A Saturday before weekends became off-peak, one after, then the edges of a Monday's window.
        (model("deepseek-v4-pro"), "2026-08-22T02:00", million, "1.32"),
        (model("deepseek-v4-pro"), "2026-08-29T02:00", million, "0.66"),
        (model("deepseek-v4-pro"), "2026-08-31T00:59", million, "0.66"),
        (model("deepseek-v4-pro"), "2026-08-31T01:00", million, "1.32"),
        (model("deepseek-v4-pro"), "2026-08-31T04:00", million, "0.66"),
        (model("deepseek-v4-pro"), "2026-08-31T09:59", million, "1.32"),
    ] {
        assert_eq!(cost_of(&book, &context, at, counts), format!("USD {expected}"), "{context:?} at {at}");
    }
}

#[test]
fn long_lived_writes_cost_twice_the_input() {
    for (name, expected) in [("claude-opus-5-6", "USD 0.8"), ("gpt-6.3-astra", "USD 1.6")] {
        let tariff = PriceBook::bundled().resolve("agent", &model(name));
        assert_eq!(
            cost(quote(&tariff, DAY, tokens([0, 0, 100_000, 0]).cache_write_long(Some(100_000)))),
            expected
        );
    }
}

#[test]
fn thresholds_cover_every_date_and_the_declared_channel() {
    let book = PriceBook::bundled()
        .with_price_text("[[billing]]\nagent = 'zcode'\nchannel = 'bigmodel-cn'")
        .unwrap();
    assert_eq!(book.resolve("claude", &on_tier("claude-opus-4-6", "batch")).thresholds(), [200_001]);
    assert_eq!(book.resolve("qwen", &model("qwen3-coder-plus")).thresholds(), [32_001, 128_001, 256_001]);
    assert_eq!(book.resolve("zcode", &model("glm-5.1")).thresholds(), [32_768]);
    assert!(book.resolve("claude", &model("glm-5.1")).thresholds().is_empty());
}

#[test]
fn canonical_names_join_spellings_but_not_models_that_share_a_price() {
    let book = PriceBook::bundled().with_alias("work", "anthropic/claude-sonnet-4.5");
    for name in ["work", "WORK[1m]", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"] {
        assert_eq!(book.canonical_model(name), "claude-sonnet-4-5");
    }
    assert_eq!(book.canonical_model("openai/gpt-5.1-codex"), "gpt-5.1-codex");
    assert_eq!(book.canonical_model("My/Local-20260101"), "My/Local-20260101");
}
