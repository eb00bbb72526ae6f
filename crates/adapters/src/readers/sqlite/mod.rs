//! Other programs' SQLite databases, read in one transaction, without changing a byte or adding a file.
//!
//! List a database with [`list`] or [`walk`], so that rows that are only in its `-wal` count as a change.
//! Then [`read`] all of it, or [`read_changes`] with a cursor made of [`Mark`]s and [`Digests`]. Rows that
//! were deleted keep counting. When no safe read is possible, the reading is postponed and earlier results stay.
//!
//! ```
//! use tokledger_adapters::readers::sqlite::{self, Mark};
//! use tokledger_adapters::{Reading, Stop};
//! use tokledger_core::{Call, Context, Id, Tokens, from_epoch_millis};
//!
//! fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
//!     sqlite::read_changes(reading, |database, mark: &mut Mark, reading| {
//!         let calls = database.require("calls", &["id", "at", "output"])?;
//!         // Older releases have no `reasoning` column; it then reads as NULL.
//!         calls.select(&["id", "at", "output", "reasoning"]).appended(reading, mark, "id", |row, reading| {
//!             let id = Id::of("example").text(row.text(0).unwrap_or_default());
//!             let at = from_epoch_millis(row.integer(1).unwrap_or_default())?;
//!             let tokens = Tokens::default().output(row.count(2)?).reasoning(row.count(3)?);
//!             let context = reading.share(&Context::default());
//!             reading.call(Call::new(id, at, context, tokens))
//!         })
//!     })
//! }
//! ```

mod open;
mod row;
mod table;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use rusqlite::{Connection, ErrorCode, Params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokledger_core::{Position, Start, codes};

use self::open::{Guard, Stamp};
pub use self::row::Row;
pub use self::table::{Digests, Mark, Select, Table};
use crate::{Flaw, Listing, LogFile, Reading, Stop};

/// Adds one database, if it exists.
pub fn list(listing: &mut Listing, path: PathBuf) {
    let first = listing.files.len();
    listing.file(path);
    listing.files[first..].iter_mut().for_each(watch_journal);
}

/// Adds the databases under `folder` whose names `wants` accepts. Depth 1 is the folder's own files.
pub fn walk(listing: &mut Listing, folder: &Path, depth: usize, wants: impl Fn(&str) -> bool) {
    let first = listing.files.len();
    listing.walk_to_depth(folder, depth, wants);
    listing.files[first..].iter_mut().for_each(watch_journal);
}

/// Not [`LogFile::watch`]: run as root, SQLite sets the owner of a `-wal` that it opens, which moves its
/// change time, so every reading would call for another.
fn watch_journal(file: &mut LogFile) {
    if let Some(journal) = Stamp::of(&open::beside(&file.path, "-wal")) {
        file.size_bytes += journal.length_bytes;
        file.stamp = file.stamp.number(journal.length_bytes).number(journal.modified_nanos);
    }
}

/// Reads the file as a database, all of it anew.
pub fn read(
    reading: &mut Reading<'_>,
    body: impl FnOnce(&Database, &mut Reading<'_>) -> Result<(), Stop>,
) -> Result<(), Stop> {
    reading.begin(Start::Replaced);
    transact(reading, body)
}

/// Reads what changed since the cursor, which `body` advances. The cursor is the default one for a new file
/// and when everything is to be read again. It is saved in the ledger, so it holds identifiers and numbers only.
pub fn read_changes<C: Default + Serialize + DeserializeOwned>(
    reading: &mut Reading<'_>,
    body: impl FnOnce(&Database, &mut C, &mut Reading<'_>) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let saved = reading.resume.cursor.filter(|_| !reading.resume.is_reparse);
    let saved: Option<C> = saved.and_then(|cursor| serde_json::from_str(cursor).ok());
    // Never `Reparsed`, which would drop the calls whose rows were deleted.
    reading.begin(if saved.is_some() { Start::Continued } else { Start::Replaced });
    let mut cursor = saved.unwrap_or_default();
    transact(reading, |database, reading| body(database, &mut cursor, reading))?;
    reading.set_cursor(&cursor)
}

fn transact(
    reading: &mut Reading<'_>,
    body: impl FnOnce(&Database, &mut Reading<'_>) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let Some((connection, guard)) = open::begin(&reading.file.path)? else { return Ok(()) };
    let database = Database { connection, guard };
    let outcome = body(&database, reading);
    // A torn read can look like any other failure, so this check comes first.
    database.guard.check()?;
    outcome
}

/// One consistent view of a database.
#[derive(Debug)]
pub struct Database {
    connection: Connection,
    guard: Guard,
}

impl Database {
    /// The table of this name, if there is one.
    pub fn table(&self, name: &str) -> Result<Option<Table<'_>>, Flaw> {
        Table::describe(self, name)
    }

    /// A table without which, or without whose `columns`, the format is not the one that the adapter knows.
    pub fn require(&self, name: &str, columns: &[&str]) -> Result<Table<'_>, Flaw> {
        let missing = || Flaw::new(codes::UNKNOWN_FORMAT, format!("there is no table `{name}`"));
        self.table(name)?.ok_or_else(missing)?.with(columns)
    }

    /// Runs any query, with the number of each row as the position. A flaw costs only its row.
    pub fn query(
        &self,
        reading: &mut Reading<'_>,
        sql: &str,
        parameters: impl Params,
        mut each: impl FnMut(&Row<'_>, &mut Reading<'_>) -> Result<(), Flaw>,
    ) -> Result<(), Stop> {
        let mut line = 0;
        self.rows(sql, parameters, |row| {
            line += 1;
            self.visit(reading, line, |reading| each(row, reading))
        })
    }

    /// Decodes the first row of a query, if it has one: for looking up what a row refers to.
    pub fn first<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        decode: impl FnOnce(&Row<'_>) -> T,
    ) -> Result<Option<T>, Flaw> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let mut rows = statement.query(parameters)?;
        Ok(rows.next()?.map(|row| decode(&Row(row))))
    }

    /// Hands over a batch if enough has gathered, which bounds memory. The methods that take a [`Reading`] do
    /// this themselves. Never call [`Reading::checkpoint`] directly: the rows may be from a torn read.
    pub fn flush(&self, reading: &mut Reading<'_>) -> Result<(), Stop> {
        if reading.is_full() {
            self.guard.check()?;
            reading.checkpoint()?;
        }
        Ok(())
    }

    fn rows(
        &self,
        sql: &str,
        parameters: impl Params,
        mut each: impl FnMut(&Row<'_>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let mut rows = statement.query(parameters)?;
        while let Some(row) = rows.next()? {
            each(&Row(row))?;
        }
        Ok(())
    }

    fn visit(
        &self,
        reading: &mut Reading<'_>,
        line: u64,
        parse: impl FnOnce(&mut Reading<'_>) -> Result<(), Flaw>,
    ) -> Result<(), Stop> {
        reading.position = Position { line, offset_bytes: 0 };
        match parse(reading) {
            // A look-up failed, which says nothing about the row: the cursor must not pass it.
            Err(flaw) if [codes::BUSY_SOURCE, codes::UNREADABLE_FILE].contains(&flaw.code) => {
                return Err(flaw.into());
            }
            Err(flaw) => reading.report(flaw),
            Ok(()) => {}
        }
        self.flush(reading)
    }
}

/// SQLite's own message can quote the schema or a value, so only the kind of error is kept.
impl From<rusqlite::Error> for Flaw {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::*;
        let (code, message) = match error.sqlite_error_code() {
            Some(DatabaseBusy | DatabaseLocked | FileLockingProtocolFailed | ReadOnly) => {
                (codes::BUSY_SOURCE, "the database is locked")
            }
            Some(CannotOpen | PermissionDenied | SystemIoFailure | OutOfMemory) => {
                (codes::UNREADABLE_FILE, "the database or its journal cannot be read")
            }
            Some(NotADatabase) => (codes::UNKNOWN_FORMAT, "not an SQLite database"),
            Some(DatabaseCorrupt) => (codes::UNKNOWN_FORMAT, "the database is damaged"),
            _ => (codes::UNKNOWN_FORMAT, "the database does not have the expected tables and columns"),
        };
        Self::new(code, message)
    }
}
