use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use chrono::{DateTime, NaiveDate, NaiveTime};
use serde::Deserialize;
use tokledger_core::{Currency, Instant};
use toml::{Spanned, Value};

use crate::card::is_on_quarter_hour;
use crate::catalog::first_fault;
use crate::{Card, CardError, Rate, RateError, Rates, names};

/// The user's own cards, aliases and channels, read from TOML.
///
/// ```
/// let file = tokledger_pricing::PriceFile::parse(r#"
///     [aliases]
///     k2 = "kimi-k2"
///
///     [[billing]]
///     agent = "claude"
///     channel = "team-gateway"
///
///     [[card]]
///     model = "claude-sonnet-4-5"
///     channel = "team-gateway"
///     currency = "EUR"
///     input = 2.5
///     output = 12.5
/// "#)?;
/// assert_eq!(file.cards().count(), 1);
/// # Ok::<(), tokledger_pricing::PriceFileError>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct PriceFile {
    /// By the model's key.
    pub(crate) cards: BTreeMap<String, Vec<Card>>,
    /// By the alias's key.
    pub(crate) aliases: BTreeMap<String, String>,
    billing: Vec<Billing>,
}

/// What is wrong with a price file, and where.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct PriceFileError {
    /// The cause.
    pub message: String,
    /// The line, counted from 1.
    pub line: usize,
    /// The bytes at fault.
    pub span: Range<usize>,
}

impl PriceFileError {
    /// An error at some bytes of a price file's text.
    pub fn new(text: &str, span: Range<usize>, message: impl ToString) -> Self {
        let line = text.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1;
        Self { message: message.to_string(), line, span }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(default)]
    aliases: BTreeMap<String, Spanned<String>>,
    #[serde(default)]
    billing: Vec<Spanned<Billing>>,
    #[serde(default)]
    card: Vec<Spanned<WrittenCard>>,
}

/// Declares the channel that bills the usage which meets every condition given.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Billing {
    agent: Option<Spanned<String>>,
    source: Option<Spanned<String>>,
    provider: Option<Spanned<String>>,
    channel: Spanned<String>,
}

type Field = Option<Spanned<Value>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenCard {
    model: String,
    channel: Option<String>,
    service_tier: Option<String>,
    from: Field,
    until: Field,
    window: Option<Spanned<String>>,
    #[serde(default)]
    min_input: u64,
    currency: Option<Currency>,
    input: Field,
    cache_read: Field,
    cache_write: Field,
    cache_write_long: Field,
    output: Field,
    web_search: Field,
    file_search: Field,
    #[serde(default)]
    regions: BTreeMap<String, Spanned<Value>>,
    source: Option<String>,
}

impl PriceFile {
    /// The largest file that is read.
    pub const MAX_BYTES: usize = 4 << 20;

    /// Reads the text of a price file. Unknown keys, inexact or negative rates, times without a zone and
    /// overlapping cards are errors: nothing is guessed or skipped.
    pub fn parse(text: &str) -> Result<Self, PriceFileError> {
        let reader = Reader { text };
        if text.len() > Self::MAX_BYTES {
            return Err(reader.error(0..0, "a price file has at most 4 MiB"));
        }
        let document: Document = toml::from_str(text)
            .map_err(|error| reader.error(error.span().unwrap_or_default(), error.message()))?;
        let cards = document.card.iter().map(|card| reader.card(card)).collect::<Result<Vec<_>, _>>()?;
        if let Some((index, fault)) = first_fault(&cards) {
            return Err(reader.error(document.card[index].span(), fault));
        }
        let mut file = Self::default();
        for card in cards {
            file.cards.entry(names::key(&card.model)).or_default().push(card);
        }
        for (name, model) in &document.aliases {
            if !names::is_plain(name) || !names::is_plain(model.get_ref()) {
                return Err(reader.error(model.span(), CardError::Name));
            }
            if file.aliases.insert(names::key(name), model.get_ref().trim().to_owned()).is_some() {
                return Err(
                    reader.error(model.span(), format!("{name:?} has an alias already, in another spelling"))
                );
            }
        }
        for billing in document.billing {
            let mut billing = billing.into_inner();
            *billing.channel.get_mut() = billing.channel.get_ref().trim().to_lowercase();
            file.billing.push(billing);
        }
        Ok(file)
    }

    /// The user's cards.
    pub fn cards(&self) -> impl Iterator<Item = &Card> {
        self.cards.values().flatten()
    }

    pub(crate) fn check_channels(
        &self,
        text: &str,
        is_published: impl Fn(&str) -> bool,
    ) -> Result<(), PriceFileError> {
        let mut known: BTreeSet<_> = self.cards().filter_map(|card| card.channel.as_ref()).collect();
        for Billing { channel, .. } in &self.billing {
            if known.insert(channel.get_ref()) && !is_published(channel.get_ref()) {
                let message = format!(
                    "no card has the channel {:?}: check its spelling, or add a card",
                    channel.get_ref()
                );
                return Err(PriceFileError::new(text, channel.span(), message));
            }
        }
        Ok(())
    }

    /// Every channel that could bill an agent's usage.
    pub(crate) fn channels_of(&self, agent: &str) -> BTreeSet<&str> {
        let rules = self.billing.iter().filter(|rule| fits(&rule.agent, Some(agent)));
        rules.map(|rule| rule.channel.get_ref().as_str()).collect()
    }

    /// The agents that `[[billing]]` entries name, each with the bytes of its id in the file.
    pub fn agents(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        self.billing.iter().flat_map(|rule| &rule.agent).map(|agent| (agent.get_ref().trim(), agent.span()))
    }

    /// Whether any usage has a declared channel. If none has, prices depend on no agent or source.
    pub fn declares_billing(&self) -> bool {
        !self.billing.is_empty()
    }

    /// The channel that the first fitting `[[billing]]` entry declares.
    pub fn channel_of(&self, agent: &str, source: Option<&str>, provider: Option<&str>) -> Option<&str> {
        self.billing
            .iter()
            .find(|rule| {
                fits(&rule.agent, Some(agent)) && fits(&rule.source, source) && fits(&rule.provider, provider)
            })
            .map(|rule| rule.channel.get_ref().as_str())
    }
}

fn fits(condition: &Option<Spanned<String>>, actual: Option<&str>) -> bool {
    let is_met = |wanted: &Spanned<String>| {
        actual.is_some_and(|actual| wanted.get_ref().trim().eq_ignore_ascii_case(actual))
    };
    condition.as_ref().is_none_or(is_met)
}

const TIME_HELP: &str =
    "write a UTC date such as 2026-03-01, or a time with its zone such as 2026-03-01T08:00:00+08:00";

struct Reader<'a> {
    text: &'a str,
}

impl Reader<'_> {
    fn error(&self, span: Range<usize>, message: impl ToString) -> PriceFileError {
        PriceFileError::new(self.text, span, message)
    }

    fn card(&self, spanned: &Spanned<WrittenCard>) -> Result<Card, PriceFileError> {
        let card = spanned.get_ref();
        let rate = |field: &Field| field.as_ref().map(|value| self.rate(value)).transpose();
        let time = |field: &Field| field.as_ref().map(|value| self.time(value)).transpose();
        let window =
            |text: &Spanned<String>| text.get_ref().parse().map_err(|error| self.error(text.span(), error));
        let region = |(name, factor): (&String, _)| Ok((name.trim().to_lowercase(), self.rate(factor)?));
        let rates = Rates {
            input: rate(&card.input)?,
            cache_read: rate(&card.cache_read)?,
            cache_write: rate(&card.cache_write)?,
            cache_write_long: rate(&card.cache_write_long)?,
            output: rate(&card.output)?,
            web_search: rate(&card.web_search)?,
            file_search: rate(&card.file_search)?,
        };
        if rates == Rates::default() {
            return Err(
                self.error(spanned.span(), "a card needs a rate, such as `input`; write 0 for what is free")
            );
        }
        Ok(Card {
            channel: card.channel.as_ref().map(|channel| channel.trim().to_lowercase()),
            service_tier: card.service_tier.as_deref().and_then(names::service_tier),
            from: time(&card.from)?,
            until: time(&card.until)?,
            window: card.window.as_ref().map(window).transpose()?,
            min_input: card.min_input,
            currency: card.currency.unwrap_or(Currency::USD),
            regions: card.regions.iter().map(region).collect::<Result<_, PriceFileError>>()?,
            ..Card::new(None, card.model.trim(), rates, card.source.as_deref().unwrap_or("prices.toml"))
        })
    }

    /// A number is read from its digits, since TOML would round it to a float.
    fn rate(&self, value: &Spanned<Value>) -> Result<Rate, PriceFileError> {
        match value.get_ref() {
            Value::String(text) => text.trim().parse(),
            Value::Integer(_) | Value::Float(_) => self.text[value.span()].replace('_', "").parse(),
            _ => Err(RateError::Syntax),
        }
        .map_err(|error| self.error(value.span(), error))
    }

    fn time(&self, value: &Spanned<Value>) -> Result<Instant, PriceFileError> {
        let text = value.get_ref().as_str().unwrap_or(&self.text[value.span()]).trim();
        let date = NaiveDate::parse_from_str(text, "%F").ok().filter(|_| text.find('-') == Some(4));
        let with_minutes = || DateTime::parse_from_str(&text.to_uppercase().replace(' ', "T"), "%FT%R%#z");
        let at = date.map(|date| date.and_time(NaiveTime::MIN).and_utc()).or_else(|| {
            DateTime::parse_from_rfc3339(text).or_else(|_| with_minutes()).ok().map(|at| at.to_utc())
        });
        match at {
            Some(at) if is_on_quarter_hour(at) => Ok(at),
            Some(_) => Err(self.error(value.span(), CardError::NotOnQuarterHour)),
            None => Err(self.error(value.span(), TIME_HELP)),
        }
    }
}
