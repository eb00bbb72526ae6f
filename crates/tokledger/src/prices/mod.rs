//! The prices that a ledger uses: the user's `prices.toml` over a saved snapshot and the bundled one.

#[cfg(feature = "refresh")]
mod refresh;
mod saved;
mod used;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::Instant;
use tokledger_pricing::{Card, PriceBook, PriceFileError, PriceSnapshot, SnapshotError};

#[cfg(feature = "refresh")]
pub use self::refresh::PriceFeeds;
pub use self::saved::PriceUpdate;
pub use self::used::{PriceGap, PriceReport, UsedModel};
use crate::{Error, Ledger, Options, Paths, Result, private_file};

/// The largest snapshot or feed that is read. Today's are below 6 MiB.
const MAX_DATA_BYTES: usize = 64 << 20;

/// Why published prices cannot be read or renewed. The prices in use stay as they were.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PriceError {
    /// The saved snapshot cannot be trusted, and going on without it would change amounts.
    #[error("{}: {cause}; restore it, or delete it to go back to the bundled prices", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong.
        cause: SnapshotError,
    },
    /// A refresh or an import failed.
    #[error("{cause}; still using {in_use}")]
    NotUpdated {
        /// What went wrong.
        cause: String,
        /// The prices that stay.
        in_use: PublishedPrices,
    },
}

/// Which published prices are in use.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct PublishedPrices {
    /// The id of the newest snapshot.
    pub id: String,
    /// When its prices were gathered.
    pub as_of: Instant,
    /// Whole days since then.
    pub age_days: u64,
    /// Whether a snapshot is saved beside the ledger, so that a later release leaves past amounts alone.
    pub is_pinned: bool,
}

/// Every card that a model's name leads to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ModelPrices {
    /// The name asked for.
    pub model: String,
    /// The channel asked for; `None` is the reference price.
    pub channel: Option<String>,
    /// The user's cards, then the published ones. Empty if the model has no price.
    pub cards: Vec<Card>,
    /// Which published prices are in use.
    pub published: PublishedPrices,
}

impl std::fmt::Display for PublishedPrices {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let plural = if self.age_days == 1 { "" } else { "s" };
        write!(f, "the prices of {} ({} day{plural} old)", self.as_of.date_naive(), self.age_days)
    }
}

impl Paths {
    /// The user's price file.
    pub fn price_file(&self) -> PathBuf {
        self.config_folder.join("prices.toml")
    }

    /// The published prices that were refreshed, imported or pinned.
    pub fn price_snapshot(&self) -> PathBuf {
        self.data_folder.join("prices.snapshot")
    }
}

impl Options {
    /// The prices that a ledger with these options would use if `prices.toml` held this text. The inner error has
    /// the line and bytes of a mistake in the text; the outer one is a saved snapshot that cannot be read.
    pub fn check_price_file(&self, text: &str) -> Result<Result<PriceBook, PriceFileError>> {
        let saved =
            saved::read(&self.paths)?.into_iter().fold(PriceBook::default(), PriceBook::with_snapshot);
        let book = saved.with_snapshot(PriceSnapshot::bundled()).with_price_text(text);
        Ok(book.and_then(|book| self.unknown_billing_agent(&book, text).map_or(Ok(book), Err)))
    }

    pub(crate) fn load_prices(&self) -> Result<PriceBook> {
        self.prices_with(&private_file::read(&self.paths.price_file())?.unwrap_or_default())
    }

    fn prices_with(&self, text: &str) -> Result<PriceBook> {
        let path = self.paths.price_file();
        self.check_price_file(text)?.map_err(|PriceFileError { message, line, .. }| Error::Settings {
            path,
            line,
            message,
        })
    }

    /// A channel declared for a misspelt agent would silently give no estimate.
    fn unknown_billing_agent(&self, book: &PriceBook, text: &str) -> Option<PriceFileError> {
        let (id, span) = book.price_file().agents().find(|(id, _)| self.adapter_for(id).is_none())?;
        Some(PriceFileError::new(text, span, crate::ledger::unknown_agent(id)))
    }
}

impl Ledger {
    /// The prices in force.
    pub fn price_book(&self) -> &PriceBook {
        &self.prices
    }

    /// Which published prices are in use, and how old they are.
    pub fn published_prices(&self) -> PublishedPrices {
        let newest = self.prices.snapshots().iter().rev().max_by_key(|snapshot| snapshot.as_of());
        self.describe(newest.expect("a ledger's prices include the bundled ones"))
    }

    /// The rates, dates and sources of any model: its reference prices, or those on a channel.
    pub fn model_prices(&self, model: &str, channel: Option<&str>) -> ModelPrices {
        ModelPrices {
            model: model.to_owned(),
            channel: channel.map(str::to_owned),
            cards: self.prices.cards(model, channel),
            published: self.published_prices(),
        }
    }

    /// The text of `prices.toml`, which is empty if there is none.
    pub fn price_file_text(&self) -> Result<String> {
        Ok(private_file::read(&self.paths().price_file())?.unwrap_or_default())
    }

    /// Replaces `prices.toml`, unless the text has a mistake. [`Ledger::reopen`] brings it into force.
    pub fn save_price_file(&self, text: &str) -> Result<()> {
        self.options.prices_with(text)?;
        private_file::write(&self.paths().price_file(), text.as_bytes())
    }

    fn describe(&self, snapshot: &PriceSnapshot) -> PublishedPrices {
        PublishedPrices {
            id: snapshot.id().to_owned(),
            as_of: snapshot.as_of(),
            age_days: (self.now() - snapshot.as_of()).num_days().try_into().unwrap_or(0),
            is_pinned: self.paths().price_snapshot().exists(),
        }
    }
}
