use std::path::Path;

use rusqlite::{Connection, Params, Row};

use crate::dictionary::Dictionary;
use crate::{Error, HostKey, Result, schema};

/// The ledger at one revision. Whatever is committed meanwhile, all that it returns fits together.
///
/// An open view keeps the write-ahead log from being recycled, so drop it when done.
pub struct View {
    pub(crate) connection: Connection,
    pub(crate) dictionary: Dictionary,
    pub(crate) revision: u64,
    pub(crate) host: HostKey,
}

impl View {
    pub(crate) fn begin(connection: Connection, path: &Path, begin: &str) -> Result<Self> {
        connection.execute_batch(begin)?;
        // Another release may have migrated the ledger since this process opened it.
        schema::version(&connection, path)?;
        let (revision, host): (i64, _) =
            connection.query_row("SELECT revision, host FROM ledger", [], |row| row.try_into())?;
        Ok(Self { connection, dictionary: Dictionary::default(), revision: revision.cast_unsigned(), host })
    }

    /// Rises with every commit that changes anything.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The machine that this ledger collects on.
    pub fn host(&self) -> HostKey {
        self.host
    }

    pub(crate) fn each<E: From<Error>>(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut statement = self.connection.prepare_cached(sql).map_err(Error::from)?;
        let mut rows = statement.query(params).map_err(Error::from)?;
        while let Some(row) = rows.next().map_err(Error::from)? {
            visit(row)?;
        }
        Ok(())
    }

    pub(crate) fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.connection.prepare_cached(sql)?.query_and_then(params, read)?.collect()
    }

    pub(crate) fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.connection.prepare_cached(sql)?.query_and_then(params, read)?.next().transpose()
    }

    /// For a row that another row refers to.
    pub(crate) fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<T> {
        self.first(sql, params, read)?
            .ok_or_else(|| Error::Damaged("a row that another refers to is missing".to_owned()))
    }

    /// The first column of every row.
    pub(crate) fn column<T: rusqlite::types::FromSql>(
        &self,
        sql: &str,
        params: impl Params,
    ) -> Result<Vec<T>> {
        self.all(sql, params, |row| Ok(row.get(0)?))
    }

    pub(crate) fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(params)?)
    }
}
