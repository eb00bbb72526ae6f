//! Tables whose columns vary by release, and the three ways to go through their rows.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tokledger_core::{Id, codes};

use super::{Database, Row};
use crate::{Flaw, Reading, Stop};

/// A block of [`Digests`] has 2^9 row ids.
const BLOCK_BITS: u32 = 9;

/// A table as this database has it.
#[derive(Debug)]
pub struct Table<'a> {
    database: &'a Database,
    name: String,
    columns: Vec<String>,
    has_row_ids: bool,
}

/// How far a table that only grows has been read: its last row's id, and a hash of that row's key.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark(Option<(i64, Id)>);

/// The state of a table whose rows change in place: a hash for each block of row ids. Unlike a latest update
/// time, it is not misled by clocks, by the order of commits or by a rebuilt table.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digests(BTreeMap<i64, i64>);

impl Digests {
    /// Whether no row has been read yet.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds a row whose id is in the column `first`, with `versions` columns after it.
    fn add(&mut self, row: &Row<'_>, first: usize, versions: usize) {
        let row_id = row.integer(first).unwrap_or(0);
        let hash = (first + 1..=first + versions).fold(Id(row_id), |hash, column| row.hash(column, hash));
        // Rows mostly come in order, but an index may give them in another: hence a sum.
        let digest = match self.0.last_entry().filter(|last| *last.key() == row_id >> BLOCK_BITS) {
            Some(last) => last.into_mut(),
            None => self.0.entry(row_id >> BLOCK_BITS).or_default(),
        };
        *digest = digest.wrapping_add(hash.0);
    }
}

impl<'a> Table<'a> {
    pub(super) fn describe(database: &'a Database, name: &str) -> Result<Option<Self>, Flaw> {
        let sql = "SELECT NOT wr FROM pragma_table_list(?) WHERE type = 'table'";
        let Some(has_row_ids) = database.first(sql, [name], |row| row.integer(0) == Some(1))? else {
            return Ok(None);
        };
        let mut statement = database.connection.prepare_cached("SELECT name FROM pragma_table_xinfo(?)")?;
        let columns = statement.query_map([name], |row| row.get(0))?.collect::<Result<_, _>>()?;
        Ok(Some(Self { database, name: name.to_owned(), columns, has_row_ids }))
    }

    /// Whether it has this column.
    pub fn has(&self, column: &str) -> bool {
        self.columns.iter().any(|name| name.eq_ignore_ascii_case(column))
    }

    /// The table itself, or an unknown format if it lacks one of these columns.
    pub fn with(self, columns: &[&str]) -> Result<Self, Flaw> {
        match columns.iter().find(|column| !self.has(column)) {
            Some(column) => {
                Err(Flaw::new(codes::UNKNOWN_FORMAT, format!("`{}` has no `{column}`", self.name)))
            }
            None => Ok(self),
        }
    }

    /// Chooses columns. A name that the table lacks reads as NULL; anything but a name is an SQL expression.
    pub fn select(&self, columns: &[&str]) -> Select<'_> {
        Select { table: self, columns: self.list(columns), width: columns.len(), filter: "1".into() }
    }

    fn list(&self, columns: &[&str]) -> String {
        let expression =
            |column: &&str| match column.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
                true if self.has(column) => format!("\"{column}\""),
                true => "NULL".to_owned(),
                false => (*column).to_owned(),
            };
        columns.iter().map(expression).collect::<Vec<_>>().join(", ")
    }
}

/// Some columns of a table. In each way of reading them, the position is the row id, a flaw costs only its
/// row, and batches are handed over as they fill. A table without row ids is always read whole.
#[derive(Debug)]
pub struct Select<'a> {
    table: &'a Table<'a>,
    columns: String,
    width: usize,
    filter: String,
}

impl Select<'_> {
    /// Keeps only the rows that meet an SQL condition.
    pub fn filter(self, condition: &str) -> Self {
        Self { filter: format!("({condition})"), ..self }
    }

    /// Decodes the first row that has this value in a column.
    pub fn find<T>(
        &self,
        column: &str,
        value: &str,
        decode: impl FnOnce(&Row<'_>) -> T,
    ) -> Result<Option<T>, Flaw> {
        let (Self { table, columns, filter, .. }, column) = (self, self.table.list(&[column]));
        let sql = format!("SELECT {columns} FROM \"{}\" WHERE {column} = ? AND {filter}", table.name);
        table.database.first(&sql, [value], decode)
    }

    /// Reads every row.
    pub fn all(
        &self,
        reading: &mut Reading<'_>,
        mut each: impl FnMut(&Row<'_>, &mut Reading<'_>) -> Result<(), Flaw>,
    ) -> Result<(), Stop> {
        if self.table.has_row_ids {
            return self.range(reading, (i64::MIN, i64::MAX), "NULL", &mut each);
        }
        let sql = format!("SELECT {} FROM \"{}\" WHERE {}", self.columns, self.table.name, self.filter);
        self.table.database.query(reading, &sql, [], each)
    }

    /// Reads the rows added since `mark`, for a table whose rows never change. Row ids are reused after a
    /// deletion or a rebuild, so if the last row read no longer has the same `key`, every row is read.
    pub fn appended(
        &self,
        reading: &mut Reading<'_>,
        mark: &mut Mark,
        key: &str,
        mut each: impl FnMut(&Row<'_>, &mut Reading<'_>) -> Result<(), Flaw>,
    ) -> Result<(), Stop> {
        let Table { database, name, has_row_ids, .. } = self.table;
        if !has_row_ids {
            return self.all(reading, each);
        }
        let key = self.table.list(&[key]);
        let sql = format!("SELECT rowid, {key} FROM \"{name}\" WHERE rowid <= ? ORDER BY rowid DESC LIMIT 1");
        let last_up_to = |row_id: i64| {
            database.first(&sql, [row_id], |row| (row.integer(0).unwrap_or(0), row.hash(1, Id(0))))
        };
        let first = match mark.0 {
            Some((row_id, _)) if last_up_to(row_id)? == mark.0 => row_id.saturating_add(1),
            _ => i64::MIN,
        };
        mark.0 = last_up_to(i64::MAX)?;
        self.range(reading, (first, i64::MAX), "NULL", &mut each)
    }

    /// Reads the rows that are new or changed since `digests`, and some of their neighbours. A row has changed
    /// when one of its `version` columns has: an update time, or else the counts themselves.
    pub fn changed(
        &self,
        reading: &mut Reading<'_>,
        digests: &mut Digests,
        version: &[&str],
        mut each: impl FnMut(&Row<'_>, &mut Reading<'_>) -> Result<(), Flaw>,
    ) -> Result<(), Stop> {
        if !self.table.has_row_ids {
            return self.all(reading, each);
        }
        let versions = self.table.list(version);
        if digests.is_empty() {
            return self.range(reading, (i64::MIN, i64::MAX), &versions, &mut |row, reading| {
                digests.add(row, self.width, version.len());
                each(row, reading)
            });
        }
        let known = std::mem::take(digests);
        let sql = format!("SELECT rowid, {versions} FROM \"{}\" WHERE {}", self.table.name, self.filter);
        self.table.database.rows(&sql, [], |row| {
            digests.add(row, 0, version.len());
            Ok(())
        })?;
        for (block, _) in digests.0.iter().filter(|(block, digest)| known.0.get(block) != Some(digest)) {
            let first = block << BLOCK_BITS;
            self.range(reading, (first, first | ((1 << BLOCK_BITS) - 1)), "NULL", &mut each)?;
        }
        Ok(())
    }

    /// Each row has the chosen columns, then its id, then the `further` ones.
    fn range(
        &self,
        reading: &mut Reading<'_>,
        row_ids: (i64, i64),
        further: &str,
        each: &mut impl FnMut(&Row<'_>, &mut Reading<'_>) -> Result<(), Flaw>,
    ) -> Result<(), Stop> {
        let Self { table: Table { database, name, .. }, columns, width, filter } = self;
        let sql = format!(
            "SELECT {columns}, rowid, {further} FROM \"{name}\" NOT INDEXED \
             WHERE rowid BETWEEN ? AND ? AND {filter} ORDER BY rowid"
        );
        database.rows(&sql, row_ids, |row| {
            let line = row.integer(*width).and_then(|row_id| u64::try_from(row_id).ok());
            database.visit(reading, line.unwrap_or(0), |reading| each(row, reading))
        })
    }
}
