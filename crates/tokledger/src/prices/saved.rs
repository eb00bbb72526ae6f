//! The snapshot beside the ledger, which keeps past amounts the same through refreshes and new releases.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use tokledger_pricing::{PastPrices, PriceSnapshot, SnapshotError};

use super::{MAX_DATA_BYTES, PriceError, PublishedPrices};
use crate::{Error, Ledger, Paths, Result, private_file};

/// What a refresh or an import did. Each list holds models as `channel/model`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct PriceUpdate {
    /// The prices from now on.
    pub published: PublishedPrices,
    /// Models that had no card. Their past usage gains a price too.
    pub added: Vec<String>,
    /// Models whose prices are different from now on.
    pub changed: Vec<String>,
    /// Models whose past prices are different in the new data.
    pub differ_in_past: Vec<String>,
    /// Whether those past prices were taken.
    pub is_past_replaced: bool,
}

pub(super) fn read(paths: &Paths) -> Result<Option<PriceSnapshot>> {
    let path = paths.price_snapshot();
    let snapshot = private_file::read_at_most(&path, MAX_DATA_BYTES)?.map(PriceSnapshot::open).transpose();
    Ok(snapshot.map_err(|cause| PriceError::Damaged { path, cause })?)
}

impl Ledger {
    /// Saves the published prices in use, so that those of a later release count only from their own date.
    pub fn pin_prices(&self) -> Result<PublishedPrices> {
        self.change_saved_prices(|current| Ok((current, ()))).map(|(published, ())| published)
    }

    /// Merges in a snapshot file, such as another machine's. [`Ledger::reopen`] brings it into force.
    ///
    /// Fails, and changes nothing, if the file is invalid, reuses a known id for other content, or is older than
    /// the prices in use and is not to replace the past.
    pub fn import_prices(&self, path: &Path, past: PastPrices) -> Result<PriceUpdate> {
        let text = std::fs::File::open(path)
            .and_then(|file| private_file::read_text(file, MAX_DATA_BYTES))
            .map_err(Error::io(path))?;
        self.update_prices(past, |_| PriceSnapshot::open(text))
    }

    pub(super) fn update_prices(
        &self,
        past: PastPrices,
        newer: impl FnOnce(&PriceSnapshot) -> Result<PriceSnapshot, SnapshotError>,
    ) -> Result<PriceUpdate> {
        let (published, lists) = self.change_saved_prices(|current| {
            let import = current.import(&newer(&current)?, self.now(), past)?;
            Ok((import.snapshot, [import.added, import.changed, import.differ_in_past]))
        })?;
        let [added, changed, differ_in_past] = lists.map(Vec::from_iter);
        Ok(PriceUpdate {
            published,
            added,
            changed,
            differ_in_past,
            is_past_replaced: past == PastPrices::Replace,
        })
    }

    pub(super) fn not_updated(&self, cause: impl ToString) -> Error {
        PriceError::NotUpdated { cause: cause.to_string(), in_use: self.published_prices() }.into()
    }

    /// Runs as the ledger's writer and from what is on disk now, so that no other process's update is lost.
    fn change_saved_prices<T>(
        &self,
        change: impl FnOnce(PriceSnapshot) -> Result<(PriceSnapshot, T), SnapshotError>,
    ) -> Result<(PublishedPrices, T)> {
        self.write(|_| {
            let saved = read(self.paths())?;
            let (snapshot, result) =
                with_bundled(saved.clone()).and_then(change).map_err(|cause| self.not_updated(cause))?;
            if saved.is_none_or(|saved| saved.text() != snapshot.text()) {
                private_file::write(&self.paths().price_snapshot(), snapshot.text().as_bytes())?;
            }
            Ok((self.describe(&snapshot), result))
        })
    }
}

/// One snapshot that prices as the saved and the bundled one do together.
fn with_bundled(saved: Option<PriceSnapshot>) -> Result<PriceSnapshot, SnapshotError> {
    let bundled = PriceSnapshot::bundled();
    match saved {
        Some(saved) if saved.as_of() >= bundled.as_of() => Ok(saved),
        Some(saved) => Ok(saved.import(&bundled, bundled.as_of(), PastPrices::Keep)?.snapshot),
        None => Ok(bundled),
    }
}
