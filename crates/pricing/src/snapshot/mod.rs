mod import;
mod rows;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{DurationRound, TimeDelta};
use tokledger_core::{Instant, QUARTER_HOUR_MS};
use xxhash_rust::xxh3::xxh3_128;

pub use self::import::{Import, PastPrices};
use self::rows::Row;
use crate::card::is_on_quarter_hour;
use crate::catalog::first_fault;
use crate::{Card, CardError, Catalog, names};

const FORMAT_LINE: &str = "tokledger prices 1";

/// Published prices as of one date, under an id that always means the same content.
///
/// It is kept as its text: a header, an empty line and sorted rows, of which only those asked for are parsed.
#[derive(Clone)]
pub struct PriceSnapshot {
    text: Arc<Cow<'static, str>>,
    body_start: usize,
    id: String,
    as_of: Instant,
    checksum: String,
    /// The checksums of the snapshots that were merged into this one, by id.
    imported: BTreeMap<String, String>,
}

/// Why a snapshot cannot be made, read or imported.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SnapshotError {
    /// The header is missing or of another format.
    #[error("this is not a price snapshot of a format that this release reads")]
    Header,
    /// The rows are not those that the header describes.
    #[error("the price snapshot was changed or cut short: its checksum does not match")]
    Checksum,
    /// A row cannot be read.
    #[error("line {0} of the price snapshot is malformed")]
    Row(usize),
    /// A card is invalid.
    #[error("the prices of {model:?} are invalid: {fault}")]
    Card {
        /// The card's model.
        model: String,
        /// What is wrong.
        fault: CardError,
    },
    /// The id was imported before, with other content.
    #[error("the price snapshot {0:?} was already imported with other content; a correction needs a new id")]
    IdReused(String),
    /// It would bring back prices that have been replaced.
    #[error("the price snapshot {0:?} is older than the prices in use")]
    Older(String),
}

impl PriceSnapshot {
    /// The snapshot built into this release.
    pub fn bundled() -> Self {
        Self::read_header(include_str!("../../data/snapshot.tsv").into())
            .expect("a test validates the bundled snapshot")
    }

    /// Validates a catalog and makes a snapshot of it, dated the first quarter hour from `as_of`. Without an
    /// id, it gets one from its date and content. Fails on an invalid or overlapping card, or one with no channel.
    pub fn new(id: Option<&str>, as_of: Instant, catalog: &Catalog) -> Result<Self, SnapshotError> {
        Self::write(id, as_of, catalog, &BTreeMap::new())
    }

    /// Opens the text of a snapshot that was valid when saved, checking only that it has not changed since.
    pub fn open(text: String) -> Result<Self, SnapshotError> {
        let snapshot = Self::read_header(text.into())?;
        if checksum(snapshot.body()) == snapshot.checksum {
            Ok(snapshot)
        } else {
            Err(SnapshotError::Checksum)
        }
    }

    /// The text to save, which [`PriceSnapshot::open`] reads.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// When the prices were gathered.
    pub fn as_of(&self) -> Instant {
        self.as_of
    }

    /// Parses and validates every row.
    pub fn catalog(&self) -> Result<Catalog, SnapshotError> {
        let first_line = self.text[..self.body_start].lines().count() + 1;
        let mut catalog = Catalog::default();
        for (line, text) in (first_line..).zip(self.body().lines()) {
            match rows::read(text).ok_or(SnapshotError::Row(line))? {
                Row::Card(card) => catalog.cards.push(*card),
                Row::Alias(alias) => catalog.aliases.push(alias),
            }
        }
        validate(&catalog).map(|()| catalog)
    }

    /// Whether `other` is this snapshot or was imported into it.
    pub fn includes(&self, other: &Self) -> bool {
        self.checksum_of(&other.id) == Some(&other.checksum)
    }

    /// The cards that a key has, itself or by an alias, on the first channel that `sells` the model.
    pub(crate) fn find(&self, key: &str, sells: impl Fn(&str, &str) -> bool) -> Vec<Card> {
        let found = rows::with_key(self.body(), key).find_map(|line| {
            let mut fields = line.split('\t').skip(1);
            let channel = fields.next()?;
            let model_key = fields.next()?.strip_prefix('=').unwrap_or(key);
            sells(channel, model_key).then_some((channel, model_key))
        });
        let Some((channel, model_key)) = found else { return Vec::new() };
        rows::with_key(self.body(), model_key)
            .filter(|line| line.split('\t').nth(1) == Some(channel))
            .filter_map(|line| match rows::read(line)? {
                Row::Card(card) => Some(*card),
                Row::Alias(_) => None,
            })
            .collect()
    }

    pub(crate) fn has_channel(&self, channel: &str) -> bool {
        self.body().lines().any(|line| line.split('\t').nth(1) == Some(channel))
    }

    fn body(&self) -> &str {
        &self.text[self.body_start..]
    }

    fn checksum_of(&self, id: &str) -> Option<&String> {
        self.imported.get(id).or((id == self.id).then_some(&self.checksum))
    }

    fn write(
        id: Option<&str>,
        as_of: Instant,
        catalog: &Catalog,
        imported: &BTreeMap<String, String>,
    ) -> Result<Self, SnapshotError> {
        validate(catalog)?;
        let cards = catalog.cards.iter().map(rows::write_card);
        let mut lines: Vec<_> = cards.chain(catalog.aliases.iter().map(rows::write_alias)).collect();
        lines.sort_unstable();
        lines.dedup();
        let body: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
        let checksum = checksum(&body);
        let as_of = next_quarter_hour(as_of)?;
        let id = &id.map_or_else(|| format!("{}-{}", as_of.date_naive(), &checksum[..8]), str::to_owned);
        if !names::is_plain(id) {
            return Err(SnapshotError::Header);
        }
        let imported: String =
            imported.iter().map(|(id, checksum)| format!("imported\t{id}\t{checksum}\n")).collect();
        let as_of = rows::write_time(as_of);
        Self::read_header(
            format!("{FORMAT_LINE}\nid\t{id}\nas_of\t{as_of}\nchecksum\t{checksum}\n{imported}\n{body}")
                .into(),
        )
    }

    fn read_header(text: Cow<'static, str>) -> Result<Self, SnapshotError> {
        let read = || {
            let (header, _) = text.split_once("\n\n")?;
            let mut lines = header.strip_prefix(FORMAT_LINE)?.strip_prefix('\n')?.lines();
            let mut field = |name: &str| lines.next()?.strip_prefix(name)?.strip_prefix('\t');
            let (id, as_of, checksum) = (field("id")?, rows::read_time(field("as_of")?)?, field("checksum")?);
            let pairs = lines.map(|line| line.strip_prefix("imported\t")?.split_once('\t'));
            let imported = pairs
                .map(|pair| pair.map(|(id, sum)| (id.to_owned(), sum.to_owned())))
                .collect::<Option<_>>()?;
            let is_valid = names::is_plain(id) && is_on_quarter_hour(as_of);
            is_valid.then(|| (header.len() + 2, id.to_owned(), as_of, checksum.to_owned(), imported))
        };
        let (body_start, id, as_of, checksum, imported) = read().ok_or(SnapshotError::Header)?;
        Ok(Self { text: Arc::new(text), body_start, id, as_of, checksum, imported })
    }
}

impl std::fmt::Debug for PriceSnapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PriceSnapshot")
            .field("id", &self.id)
            .field("as_of", &self.as_of)
            .finish_non_exhaustive()
    }
}

fn next_quarter_hour(at: Instant) -> Result<Instant, SnapshotError> {
    at.duration_round_up(TimeDelta::milliseconds(QUARTER_HOUR_MS)).map_err(|_| SnapshotError::Header)
}

fn checksum(body: &str) -> String {
    format!("{:032x}", xxh3_128(body.as_bytes()))
}

fn validate(catalog: &Catalog) -> Result<(), SnapshotError> {
    let unlisted = catalog.cards.iter().find(|card| card.channel.is_none()).map(|card| &card.model);
    let mut alias_names =
        catalog.aliases.iter().flat_map(|alias| [&alias.channel, &alias.name, &alias.model]);
    let misnamed =
        unlisted.or(alias_names.find(|name| !names::is_plain(name))).map(|name| (name, CardError::Name));
    match first_fault(&catalog.cards).map(|(index, fault)| (&catalog.cards[index].model, fault)).or(misnamed)
    {
        Some((model, fault)) => Err(SnapshotError::Card { model: model.clone(), fault }),
        None => Ok(()),
    }
}
