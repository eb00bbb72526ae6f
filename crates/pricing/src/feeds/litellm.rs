//! LiteLLM: today's prices per token, in keys such as `output_cost_per_token_above_272k_tokens_flex`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{FeedError, Invalid};
use crate::{Card, Rate, Rates, names};

pub(super) const FEED: &str = "litellm";

/// LiteLLM's names for the makers' own channels, and ours.
const CHANNELS: &[(&str, &str)] = &[
    ("anthropic", "anthropic"),
    ("openai", "openai"),
    ("gemini", "google"),
    ("xai", "x-ai"),
    ("deepseek", "deepseek"),
    ("moonshot", "moonshotai"),
    ("zai", "zai"),
    ("dashscope", "dashscope"),
    ("minimax", "minimax"),
    ("mistral", "mistral"),
    ("meta", "meta"),
    ("cohere_chat", "cohere"),
];

/// Service tiers, and the ending of their keys.
const TIERS: [(Option<&str>, &str); 5] = [
    (None, ""),
    (Some("batch"), "_batches"),
    (Some("flex"), "_flex"),
    (Some("priority"), "_priority"),
    (Some("ultrafast"), "_ultrafast"),
];

const PER_MILLION: i32 = 6;
const PER_THOUSAND: i32 = 3;

/// The cards of each model, by its key and channel.
pub(super) type Models = BTreeMap<(String, String), Vec<Card>>;

pub(super) fn convert(json: &str) -> Result<Models, FeedError> {
    let feed: BTreeMap<String, Value> =
        serde_json::from_str(json).map_err(|cause| FeedError::Json { feed: FEED, cause })?;
    let mut models = Models::new();
    for (name, entry) in &feed {
        let Some((provider, channel)) =
            CHANNELS.iter().find(|(provider, _)| entry["litellm_provider"] == *provider)
        else {
            continue;
        };
        let model = name.strip_prefix(&format!("{provider}/")).unwrap_or(name);
        // Its peak windows have no dates, so they would be applied to all of the past.
        let is_usable = matches!(entry["mode"].as_str(), Some("chat" | "responses"))
            && entry["off_peak_pricing"].is_null();
        if is_usable && !model.contains('/') {
            let cards = cards(channel, model, entry).map_err(|cause| FeedError::Model {
                feed: FEED,
                model: name.clone(),
                cause: cause.to_string(),
            })?;
            if !cards.is_empty() {
                models.entry((names::key(model), channel.to_string())).or_insert(cards);
            }
        }
    }
    if models.is_empty() { Err(FeedError::Empty(FEED)) } else { Ok(models) }
}

fn cards(channel: &str, model: &str, entry: &Value) -> Result<Vec<Card>, Invalid> {
    let web_search =
        rate(&entry["search_context_cost_per_query"]["search_context_size_medium"], PER_THOUSAND)?;
    let mut regions = BTreeMap::new();
    for region in ["us", "eu"] {
        let factor = rate(&entry[format!("regional_processing_uplift_multiplier_{region}")], 0)?;
        let factor = factor.or(rate(&entry["provider_specific_entry"][region], 0)?);
        regions.extend(factor.map(|factor| (region.to_owned(), factor)));
    }
    let mut cards = Vec::new();
    for (tier, ending) in TIERS {
        let ladder = ladder(entry, ending)?;
        if ladder.first().is_some_and(|(_, rates)| rates.input.is_some()) {
            cards.extend(ladder.into_iter().map(|(min_input, rates)| Card {
                service_tier: tier.map(str::to_owned),
                min_input,
                regions: regions.clone(),
                ..Card::new(Some(channel), model, Rates { web_search, ..rates }, FEED)
            }));
        }
    }
    if let Some(factor) = rate(&entry["provider_specific_entry"]["fast"], 0)? {
        for card in cards.clone().into_iter().filter(|card| card.service_tier.is_none()) {
            cards.push(Card {
                service_tier: Some("fast".to_owned()),
                rates: card.rates.times(factor)?,
                ..card
            });
        }
    }
    Ok(cards)
}

/// The rates from each size of request up, for the service tier whose keys have this ending.
fn ladder(entry: &Value, ending: &str) -> Result<Vec<(u64, Rates)>, Invalid> {
    let above = |tokens: u64| if tokens == 0 { 0 } else { tokens.saturating_add(1) };
    if let Some(tiers) = entry["tiered_pricing"].as_array() {
        let step = |tier: &Value| {
            let start =
                tier["range"][0].as_f64().filter(|start| *start >= 0.0).ok_or("a tier has no valid range")?;
            Ok((above(start as u64), rates(tier, ending)?))
        };
        return tiers.iter().map(step).collect();
    }
    let thousands = |key: &String| {
        key.strip_prefix("input_cost_per_token_above_")?.split_once("k_tokens")?.0.parse::<u32>().ok()
    };
    let sizes: BTreeSet<_> =
        entry.as_object().into_iter().flat_map(|entry| entry.keys()).filter_map(thousands).collect();
    let mut ladder = vec![(0, rates(entry, ending)?)];
    for size in sizes {
        ladder
            .push((above(u64::from(size) * 1000), rates(entry, &format!("_above_{size}k_tokens{ending}"))?));
    }
    Ok(ladder)
}

fn rates(entry: &Value, ending: &str) -> Result<Rates, Invalid> {
    let of = |key: &str| rate(&entry[format!("{key}{ending}")], PER_MILLION);
    Ok(Rates {
        input: of("input_cost_per_token")?,
        cache_read: of("cache_read_input_token_cost")?,
        cache_write: of("cache_creation_input_token_cost")?,
        cache_write_long: of("cache_creation_input_token_cost_above_1hr")?
            .or(of("cache_creation_input_token_cost_above_12hr")?),
        output: of("output_cost_per_token")?,
        ..Rates::default()
    })
}

/// LiteLLM writes 0 for free, for unknown and for "no surcharge" alike, so 0 is no rate.
fn rate(value: &Value, shift: i32) -> Result<Option<Rate>, Invalid> {
    if value.is_null() {
        Ok(None)
    } else {
        Ok(Some(super::rate(value, shift)?).filter(|rate| *rate != Rate::ZERO))
    }
}
