//! The rows of a snapshot: tab-separated text that starts with the name's key, so that sorted rows can be
//! searched without being parsed.
//!
//! An alias is `key channel =model`. A card is `key channel model tier from until window min_input currency`,
//! its seven rates, then `regions assumed source`. An empty field is none, or for the model its key.

use chrono::{NaiveDateTime, SecondsFormat};
use tokledger_core::Instant;

use crate::{Alias, Card, Rates, names};

pub(super) enum Row {
    Card(Box<Card>),
    Alias(Alias),
}

pub(super) fn write_time(at: Instant) -> String {
    at.to_rfc3339_opts(SecondsFormat::Secs, true)
}

pub(super) fn read_time(text: &str) -> Option<Instant> {
    text.strip_suffix('Z')?.parse::<NaiveDateTime>().ok().map(|at| at.and_utc())
}

pub(super) fn write_alias(alias: &Alias) -> String {
    format!("{}\t{}\t={}", names::key(&alias.name), alias.channel, names::key(&alias.model))
}

pub(super) fn write_card(card: &Card) -> String {
    fn text(value: Option<impl ToString>) -> String {
        value.map_or_default(|value| value.to_string())
    }
    let key = names::key(&card.model);
    let regions: Vec<_> = card.regions.iter().map(|(region, factor)| format!("{region}={factor}")).collect();
    let scope = [
        key.clone(),
        text(card.channel.as_ref()),
        text(Some(&card.model).filter(|model| **model != key)),
        text(card.service_tier.as_ref()),
        text(card.from.map(write_time)),
        text(card.until.map(write_time)),
        text(card.window),
        text(Some(card.min_input).filter(|min| *min > 0)),
        card.currency.to_string(),
    ];
    let notes = [regions.join(","), text(card.is_assumed.then_some("assumed")), card.source.clone()];
    [&scope[..], &card.rates.to_array().map(text), &notes].concat().join("\t")
}

/// `None` if the row is malformed.
pub(super) fn read(line: &str) -> Option<Row> {
    fn optional<'a, T>(field: &'a str, parse: impl Fn(&'a str) -> Option<T>) -> Option<Option<T>> {
        if field.is_empty() { Some(None) } else { parse(field).map(Some) }
    }
    let fields: Vec<_> = line.split('\t').collect();
    if let [name, channel, target] = fields[..] {
        let model = target.strip_prefix('=')?.to_owned();
        return Some(Row::Alias(Alias { channel: channel.to_owned(), name: name.to_owned(), model }));
    }
    let [
        key,
        channel,
        model,
        tier,
        from,
        until,
        window,
        min_input,
        currency,
        rates @ ..,
        regions,
        assumed,
        source,
    ] = <[&str; 19]>::try_from(fields).ok()?;
    let mut parsed = [None; 7];
    for (rate, field) in parsed.iter_mut().zip(rates) {
        *rate = optional(field, |field| field.parse().ok())?;
    }
    let region = |pair: &str| {
        let (region, factor) = pair.split_once('=')?;
        Some((region.to_owned(), factor.parse().ok()?))
    };
    Some(Row::Card(Box::new(Card {
        service_tier: optional(tier, |tier| Some(tier.to_owned()))?,
        from: optional(from, read_time)?,
        until: optional(until, read_time)?,
        window: optional(window, |window| window.parse().ok())?,
        min_input: optional(min_input, |min| min.parse().ok())?.unwrap_or(0),
        currency: currency.parse().ok()?,
        regions: regions.split_terminator(',').map(region).collect::<Option<_>>()?,
        is_assumed: !assumed.is_empty(),
        ..Card::new(
            Some(channel),
            if model.is_empty() { key } else { model },
            Rates::from_array(parsed),
            source,
        )
    })))
}

/// The rows of one key, by binary search over the bytes of sorted rows.
pub(super) fn with_key<'a>(body: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    fn key_of(line: &str) -> &str {
        line.split_once('\t').map_or(line, |(key, _)| key)
    }
    let (mut low, mut high) = (0, body.len());
    while low < high {
        let before = &body.as_bytes()[low..low + (high - low) / 2];
        let start = before.iter().rposition(|byte| *byte == b'\n').map_or(low, |newline| low + newline + 1);
        let line = body[start..].split_inclusive('\n').next().unwrap_or_default();
        if key_of(line) < key { low = start + line.len() } else { high = start }
    }
    body[low..].lines().take_while(move |line| key_of(line) == key)
}
