//! Stacks the sources: the overlay, then genai-prices, then LiteLLM.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{TimeZone, Utc};

use super::litellm;
use crate::catalog::{Series, by_series, joined};
use crate::{Alias, Card, Catalog, PriceFile, names};

const OVERLAY: &str = "overlay";

type Histories = BTreeMap<Series, Vec<Card>>;

pub(super) fn merge(genai: Catalog, litellm: litellm::Models) -> Catalog {
    let overlay =
        PriceFile::parse(include_str!("../../data/overlay.toml")).expect("a test validates the overlay");
    let mut histories = by_series(genai.cards);
    apply_overlay(&mut histories, &overlay);

    let mut aliases = genai.aliases;
    for (name, model) in &overlay.aliases {
        let (channel, model) = model.split_once('/').expect("the overlay's aliases name their channel");
        aliases.push(Alias { channel: channel.to_owned(), name: name.clone(), model: model.to_owned() });
    }
    let mut listed: BTreeSet<_> =
        aliases.iter().map(|alias| (names::key(&alias.name), alias.channel.clone())).collect();
    listed.extend(models(&histories));
    for ((key, channel), cards) in litellm {
        let standard = (key, Some(channel.clone()), None);
        if histories.contains_key(&standard) {
            fill_gaps(&mut histories, &standard, cards);
        } else if !names::spellings(&cards[0].model)
            .iter()
            .any(|form| listed.contains(&(names::key(form), channel.clone())))
        {
            histories.extend(by_series(cards));
        }
    }
    backdate_service_tiers(&mut histories);
    equate_openai_tiers(&mut histories);
    apply_maker_rules(&mut histories);
    Catalog {
        aliases: settle(aliases, &histories),
        cards: histories.into_values().flat_map(joined).collect(),
    }
}

fn models(histories: &Histories) -> impl Iterator<Item = (String, String)> {
    histories.keys().map(|(key, channel, _)| (key.clone(), channel.clone().unwrap_or_default()))
}

/// The overlay replaces a history, up to any price change that the feed dates after the overlay's last review.
fn apply_overlay(histories: &mut Histories, overlay: &PriceFile) {
    let reviewed = Utc.with_ymd_and_hms(2027, 1, 2, 0, 0, 0).single();
    for (series, cards) in by_series(overlay.cards().cloned()) {
        let history = histories.entry(series).or_default();
        let news = history.iter().filter(|card| card.from > reviewed).filter_map(|card| card.from).min();
        let later = history.iter().filter_map(|card| card.within(Some(news?), None));
        *history = cards.iter().filter_map(|card| card.within(None, news)).chain(later).collect();
    }
}

/// Adds what LiteLLM knows beyond genai-prices, for the times at which the two agree on the standard rates.
fn fill_gaps(histories: &mut Histories, standard: &Series, extra: Vec<Card>) {
    let step = |card: &Card| (card.min_input, card.rates.input, card.rates.output);
    let their_ladder: BTreeSet<_> =
        extra.iter().filter(|card| card.service_tier.is_none()).map(step).collect();
    let ours = histories[standard].clone();
    let disputed = ours.iter().filter(|card| card.window.is_some() || !their_ladder.contains(&step(card)));
    for (series, cards) in
        by_series(extra.iter().cloned()).into_iter().filter(|(series, _)| series != standard)
    {
        let history = histories.entry(series).or_default();
        // genai-prices dates a tier from when it first checked it; the same rates before then are likely.
        let is_assumed = !history.is_empty();
        let agreed = cards.iter().flat_map(|card| {
            ours.iter().filter(|own| own.min_input == 0).filter_map(|own| card.within(own.from, own.until))
        });
        let gaps: Vec<_> = agreed
            .flat_map(|card| card.outside(disputed.clone()))
            .flat_map(|card| card.outside(&*history))
            .collect();
        history.extend(gaps.into_iter().map(|card| Card {
            is_assumed,
            model: ours[0].model.clone(),
            ..card
        }));
    }

    let of_model = histories
        .range_mut(standard.clone()..)
        .take_while(|(series, _)| (&series.0, &series.1) == (&standard.0, &standard.1));
    for card in of_model.flat_map(|(_, cards)| cards) {
        let before = card.clone();
        let twin = extra
            .iter()
            .find(|twin| (step(twin), twin.rates.cache_write) == (step(card), card.rates.cache_write));
        card.rates.cache_write_long =
            card.rates.cache_write_long.or(twin.and_then(|twin| twin.rates.cache_write_long));
        if card.regions.is_empty() {
            card.regions = extra[0].regions.clone();
        }
        if *card != before {
            card.source = format!("{}, {}", card.source, litellm::FEED);
        }
    }
}

/// genai-prices starts most service tiers on the days in October 2026 when it first checked them. They are
/// assumed to be as old as the standard rates of that time.
fn backdate_service_tiers(histories: &mut Histories) {
    let october = |day| Utc.with_ymd_and_hms(2026, 10, day, 0, 0, 0).single();
    let first_checked = october(12)..=october(14);
    let mut earlier = Vec::new();
    for ((key, channel, _), cards) in histories.iter().filter(|((_, _, tier), _)| tier.is_some()) {
        let standard = histories.get(&(key.clone(), channel.clone(), None)).map_or(&[][..], Vec::as_slice);
        for card in cards.iter().filter(|card| first_checked.contains(&card.from)) {
            let in_force =
                standard.iter().filter(|own| own.from < card.from && own.within(card.from, None).is_some());
            if let Some(from) = in_force.map(|own| own.from).max() {
                earlier
                    .extend(Card { from, until: card.from, is_assumed: true, ..card.clone() }.outside(cards));
            }
        }
    }
    for (series, cards) in by_series(earlier) {
        histories.entry(series).or_default().extend(cards);
    }
}

/// OpenAI renamed `priority` to `fast`, and logs have both.
fn equate_openai_tiers(histories: &mut Histories) {
    for (known, other) in [("priority", "fast"), ("fast", "priority")] {
        let is_known = |(_, channel, tier): &Series| {
            channel.as_deref() == Some("openai") && tier.as_deref() == Some(known)
        };
        let renamed = histories.iter().filter(|(series, _)| is_known(series)).flat_map(|(_, cards)| cards);
        for (series, cards) in
            by_series(renamed.map(|card| Card { service_tier: Some(other.to_owned()), ..card.clone() }))
        {
            let history = histories.entry(series).or_default();
            let gaps: Vec<_> = cards.iter().flat_map(|card| card.outside(history.iter())).collect();
            history.extend(gaps);
        }
    }
}

/// What the makers state for all their models, where the feeds lack it or stray from it.
fn apply_maker_rules(histories: &mut Histories) {
    let factor = |text: &str| text.parse().expect("a literal factor");
    for card in histories.values_mut().flatten() {
        let before = card.clone();
        // Long-lived cache writes cost twice the input. For OpenAI, LiteLLM doubles the write rate instead,
        // which the notes in genai-prices confirm for one model only.
        if matches!(card.channel.as_deref(), Some("anthropic" | "openai")) && card.rates.cache_write.is_some()
        {
            let doubled = card.rates.input.and_then(|input| input.times(factor("2")).ok());
            let is_trusted =
                |_: &_| card.channel.as_deref() == Some("anthropic") || card.model == "gpt-6.1-terra";
            card.rates.cache_write_long = card.rates.cache_write_long.filter(is_trusted).or(doubled);
        }
        // US-only inference costs a tenth more; LiteLLM does not have these models.
        if card.channel.as_deref() == Some("anthropic")
            && ["claude-opus-5-6", "claude-sonnet-5-6"].contains(&card.model.as_str())
        {
            card.regions.entry("us".to_owned()).or_insert(factor("1.1"));
        }
        if *card != before && !card.source.contains(OVERLAY) {
            card.source = format!("{}, {OVERLAY}", card.source);
        }
    }
}

/// Keeps the first alias of each name that is no model itself, and lets `vendor/model` be found as `model`
/// where only one vendor has it.
fn settle(aliases: Vec<Alias>, histories: &Histories) -> Vec<Alias> {
    let models: BTreeSet<_> = models(histories).collect();
    let mut owners = BTreeMap::<_, Vec<_>>::new();
    for (key, channel) in &models {
        if let Some((_, bare)) = key.rsplit_once('/') {
            owners.entry((bare, channel)).or_default().push(key);
        }
    }
    let bare = owners.into_iter().filter(|(_, keys)| keys.len() == 1).map(|((name, channel), keys)| Alias {
        channel: channel.clone(),
        name: name.to_owned(),
        model: keys[0].clone(),
    });
    let mut taken = models.clone();
    aliases
        .into_iter()
        .chain(bare)
        .filter(|alias| models.contains(&(names::key(&alias.model), alias.channel.clone())))
        .filter(|alias| taken.insert((names::key(&alias.name), alias.channel.clone())))
        .collect()
}
