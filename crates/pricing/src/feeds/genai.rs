//! genai-prices: per provider and model, a list of prices of which the last whose constraint holds wins,
//! and variants that override single rates, of which the first wins.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{NaiveDate, NaiveTime};
use serde::Deserialize;
use serde_json::Value;

use super::{FeedError, Invalid};
use crate::catalog::{by_series, joined};
use crate::{Alias, Card, CardError, Catalog, Rates, Window, names};

const FEED: &str = "genai-prices";

/// In the order of [`Rates::to_array`].
const RATE_KEYS: [&str; 7] = [
    "input_mtok",
    "cache_read_mtok",
    "cache_write_mtok",
    "cache_write_1h_mtok",
    "output_mtok",
    "web_searches_kcount",
    "storage_searches_kcount",
];

/// Charges on text calls that a card cannot express, so that it is only approximate.
const UNMODELLED_KEYS: [&str; 2] = ["requests_kcount", "output_reasoning_mtok"];

/// Its yuan prices are converted to dollars, and keep only the cheapest tier.
const SKIPPED_PROVIDER: &str = "zhipuai";

type Prices = BTreeMap<String, Value>;

#[derive(Deserialize)]
struct Provider {
    id: String,
    models: Vec<Model>,
}

#[derive(Deserialize)]
struct Model {
    id: String,
    #[serde(rename = "match", default)]
    matcher: Value,
    prices: Value,
    price_variants: Option<Vec<Entry>>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    when: BTreeMap<String, String>,
    constraint: Option<Constraint>,
    prices: Prices,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Constraint {
    Date { start_date: NaiveDate },
    Hours { start_time: String, end_time: String },
}

pub(super) fn convert(json: &str) -> Result<Catalog, FeedError> {
    let providers = serde_json::from_str(json)
        .and_then(|feed: Value| Vec::<Provider>::deserialize(feed.get("providers").unwrap_or(&feed)))
        .map_err(|cause| FeedError::Json { feed: FEED, cause })?;
    let mut catalog = Catalog::default();
    for provider in providers.iter().filter(|provider| provider.id != SKIPPED_PROVIDER) {
        let channel = provider.id.to_lowercase();
        let mut spellings = BTreeMap::new();
        for model in &provider.models {
            // Two spellings of one name are one model here, and the feed's first match wins.
            if *spellings.entry(names::key(&model.id)).or_insert(&model.id) != &model.id {
                continue;
            }
            let cards = cards(&channel, model).map_err(|cause| FeedError::Model {
                feed: FEED,
                model: model.id.clone(),
                cause: cause.to_string(),
            })?;
            if !cards.is_empty() {
                let alias = |name: &str| Alias {
                    channel: channel.clone(),
                    name: name.to_owned(),
                    model: model.id.clone(),
                };
                catalog.aliases.extend(literals(&model.matcher).into_iter().map(alias));
                catalog.cards.extend(cards);
            }
        }
    }
    if catalog.cards.is_empty() { Err(FeedError::Empty(FEED)) } else { Ok(catalog) }
}

/// The names that a match clause spells out. Prefixes count as whole names, so no unlisted model matches.
fn literals(clause: &Value) -> Vec<&str> {
    let literal =
        ["equals", "starts_with", "contains", "ends_with"].iter().filter_map(|kind| clause[kind].as_str());
    let nested = ["or", "and"].iter().filter_map(|kind| clause[kind].as_array()).flatten().flat_map(literals);
    let is_whole =
        |name: &&str| name.starts_with(char::is_alphanumeric) && name.ends_with(char::is_alphanumeric);
    literal.filter(is_whole).chain(nested).collect()
}

impl Entry {
    fn start(&self) -> Option<NaiveDate> {
        match self.constraint {
            Some(Constraint::Date { start_date }) => Some(start_date),
            _ => None,
        }
    }

    fn window(&self) -> Result<Option<Window>, Invalid> {
        let Some(Constraint::Hours { start_time, end_time }) = &self.constraint else { return Ok(None) };
        let minutes = |time: &str| {
            let utc = time.strip_suffix('Z').or(time.strip_suffix("+00:00"));
            utc.and_then(|time| time.strip_suffix(":00"))
                .map(str::to_owned)
                .ok_or("a daily window must be in whole UTC minutes")
        };
        Ok(Some(format!("{}-{}", minutes(start_time)?, minutes(end_time)?).parse()?))
    }

    fn service_tier(&self) -> Option<String> {
        let (key, tier) = self.when.first_key_value().filter(|_| self.when.len() == 1)?;
        let is_daily = matches!(self.constraint, Some(Constraint::Hours { .. }));
        names::service_tier(tier)
            .filter(|_| !is_daily && ["processing", "service_tier", "speed"].contains(&key.as_str()))
    }
}

fn cards(channel: &str, model: &Model) -> Result<Vec<Card>, Invalid> {
    let entries = match &model.prices {
        list @ Value::Array(_) => Vec::<Entry>::deserialize(list)?,
        prices => {
            vec![Entry { when: BTreeMap::new(), constraint: None, prices: Prices::deserialize(prices)? }]
        }
    };
    let variants = model.price_variants.as_deref().unwrap_or_default();
    if entries.len() + variants.len() > 100 {
        return Err(CardError::TooMany.into());
    }
    let tiers: BTreeSet<_> = variants.iter().map(Entry::service_tier).chain([None]).collect();
    let starts: BTreeSet<_> = entries.iter().chain(variants).map(Entry::start).chain([None]).collect();
    let midnight = |date: Option<NaiveDate>| date.map(|date| date.and_time(NaiveTime::MIN).and_utc());

    let mut cards = Vec::new();
    for (start, end) in starts.iter().zip(starts.iter().skip(1).chain([&None])) {
        for entry in entries.iter().rev().filter(|entry| entry.start() <= *start) {
            let window = entry.window()?;
            for tier in &tiers {
                let overrides = variants.iter().filter(|variant| {
                    tier.is_some() && variant.service_tier() == *tier && variant.start() <= *start
                });
                let layers: Vec<_> = overrides.chain([entry]).map(|entry| &entry.prices).collect();
                if tier.is_none() || layers.len() > 1 {
                    cards.extend(ladder(&layers)?.into_iter().map(|(min_input, rates)| Card {
                        service_tier: tier.clone(),
                        from: midnight(*start),
                        until: midnight(*end),
                        window,
                        min_input,
                        is_assumed: UNMODELLED_KEYS.iter().any(|key| entry.prices.contains_key(*key)),
                        ..Card::new(Some(channel), &model.id, rates, FEED)
                    }));
                }
            }
            if window.is_none() {
                break;
            }
        }
    }
    Ok(by_series(cards).into_values().flat_map(joined).collect())
}

/// The rates from each size of request up. Empty if the model is not priced by the token.
fn ladder(layers: &[&Prices]) -> Result<Vec<(u64, Rates)>, Invalid> {
    let mut steps: [BTreeMap<u64, _>; 7] = Default::default();
    for (steps, key) in steps.iter_mut().zip(RATE_KEYS) {
        let Some(price) = layers.iter().find_map(|prices| prices.get(key).filter(|price| !price.is_null()))
        else {
            continue;
        };
        steps.insert(0, super::rate(price.get("base").unwrap_or(price), 0)?);
        for tier in price["tiers"].as_array().into_iter().flatten() {
            // A tier applies above its start.
            let min_input = tier["start"]
                .as_u64()
                .and_then(|start| start.checked_add(1))
                .ok_or("a tier has no valid start")?;
            steps.insert(min_input, super::rate(&tier["price"], 0)?);
        }
    }
    let sizes: BTreeSet<u64> = steps.iter().flat_map(|steps| steps.keys()).copied().collect();
    let rates_at = |size| {
        Rates::from_array(
            steps.each_ref().map(|steps| steps.range(..=size).next_back().map(|(_, rate)| *rate)),
        )
    };
    Ok(sizes
        .into_iter()
        .map(|size| (size, rates_at(size)))
        .filter(|(_, rates)| rates.input.is_some())
        .collect())
}
