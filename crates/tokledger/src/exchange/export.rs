//! Writes packages and flat rows.

use std::io::Write;
use std::path::Path;

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokledger_store::Depth;

use super::frames;
use super::lines::LineWriter;
use crate::{Error, Ledger, Reader, Result};

/// What to export.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Export {
    /// The kind of file.
    pub format: ExportFormat,
    /// Includes projects, branches and the folders of sources.
    pub projects: bool,
    /// The first UTC day of flat rows. A package always holds everything.
    pub since: Option<NaiveDate>,
    /// The last UTC day of flat rows.
    pub until: Option<NaiveDate>,
}

/// A kind of file to export.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    /// A package with every call, for another ledger.
    #[default]
    Detail,
    /// A package with sums by quarter hour, session and model, for another ledger.
    Aggregate,
    /// Flat rows as JSON Lines, for a warehouse.
    Jsonl,
    /// Flat rows as CSV.
    Csv,
}

/// What an export holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Exported {
    /// The revision of the ledger that all of it comes from.
    pub revision: u64,
    /// Its records, sums and spans.
    pub records: u64,
}

impl Export {
    /// Everything, without projects.
    pub fn new(format: ExportFormat) -> Self {
        Self { format, ..Self::default() }
    }
}

impl Ledger {
    /// Exports to a file that only its owner can read. It appears, or replaces another, only when whole.
    pub fn export(&self, what: &Export, path: &Path) -> Result<Exported> {
        let target = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(Error::io(path))?;
        if target.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            let device = std::fs::OpenOptions::new().write(true).open(&target).map_err(Error::io(path))?;
            return self.export_to(what, path, device);
        }
        if [self.store.path(), &self.store.wal_path()]
            .iter()
            .any(|own| own.canonicalize().is_ok_and(|own| own == target))
        {
            return Err(Error::Query(format!(
                "{} is the ledger itself: choose another file",
                path.display()
            )));
        }
        let mut file =
            tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target)).map_err(Error::io(path))?;
        let exported = self.export_to(what, path, file.as_file_mut())?;
        file.as_file().sync_all().and_then(|()| Ok(file.persist(&target)?)).map_err(Error::io(path))?;
        Ok(exported)
    }

    /// Streams an export. `name` is for errors.
    pub fn export_to(&self, what: &Export, name: &Path, out: impl Write) -> Result<Exported> {
        let reader = self.reader()?;
        let records = match what.format {
            ExportFormat::Jsonl | ExportFormat::Csv => reader.write_rows(what, name, out)?,
            _ if what.since.or(what.until).is_some() => {
                return Err(Error::Query("a package holds all days; only flat rows take a range".to_owned()));
            }
            ExportFormat::Detail => reader.write_package(Depth::Detail, what.projects, name, out)?,
            ExportFormat::Aggregate => reader.write_package(Depth::Aggregate, what.projects, name, out)?,
        };
        Ok(Exported { revision: reader.revision(), records })
    }
}

impl Reader<'_> {
    fn write_package(&self, depth: Depth, has_projects: bool, name: &Path, out: impl Write) -> Result<u64> {
        let failed = |cause| Error::io(name)(cause);
        let (mut lines, mut records) = (LineWriter::new(frames::pack(out).map_err(failed)?, has_projects), 0);
        for source in &self.stored_sources {
            let provenance = self.view.provenance(source, depth, has_projects)?;
            lines.source(&provenance).map_err(failed)?;
            self.view.hand_over(source, &provenance.claim, |parser, item| {
                records += 1;
                lines.item(parser, item).map_err(failed)
            })?;
        }
        frames::seal(lines.out).map_err(failed)?;
        Ok(records)
    }
}
