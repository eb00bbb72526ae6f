//! The ledger's format, and the steps that lead to it.

use std::path::Path;

use rusqlite::Connection;

use crate::{Error, Result};

/// "tokl"
const APPLICATION_ID: i32 = 0x746f_6b6c;
/// Only ever added to. The format version is the number applied.
const MIGRATIONS: &[&str] = &[include_str!("migrations/0001_ledger.sql")];
pub const VERSION: u32 = MIGRATIONS.len() as u32;

/// The format of a ledger, which is 0 for an empty database.
pub fn version(connection: &Connection, path: &Path) -> Result<u32> {
    let (application, found, is_empty): (i32, u32, bool) = connection.query_row(
        "SELECT application_id, user_version, NOT EXISTS (SELECT 1 FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    match application {
        APPLICATION_ID if found > VERSION => Err(Error::Newer { found, known: VERSION }),
        APPLICATION_ID => Ok(found),
        0 if is_empty => Ok(0),
        _ => Err(Error::Foreign(path.to_owned())),
    }
}

/// Brings the ledger to [`VERSION`] in one transaction. The caller holds the writer's lock.
pub fn migrate(connection: &mut Connection, path: &Path, host_name: &str) -> Result<()> {
    let found = version(connection, path)?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    let transaction = connection.transaction()?;
    for migration in &MIGRATIONS[found as usize..] {
        transaction.execute_batch(migration)?;
    }
    if found == 0 {
        transaction.execute("INSERT INTO hosts (name) VALUES (?)", [host_name])?;
        transaction.execute("INSERT INTO ledger VALUES (0, last_insert_rowid(), 1)", [])?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", VERSION)?;
    Ok(transaction.commit()?)
}
