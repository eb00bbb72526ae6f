//! The ledger's format, and the steps that lead to it.

use std::path::Path;

use rusqlite::Connection;

use crate::{Error, Result};

/// "tokl"
const APPLICATION_ID: i32 = 0x746f_6b6c;
/// Only ever added to. The format version is the number applied.
pub const MIGRATIONS: &[&str] =
    &[include_str!("migrations/0001_ledger.sql"), include_str!("migrations/0002_rollup_pages.sql")];
pub const VERSION: u32 = MIGRATIONS.len() as u32;

/// The format of a ledger. Fails if the database is no ledger, or one that this release cannot use.
pub fn version(connection: &Connection, path: &Path) -> Result<u32> {
    version_among(MIGRATIONS, connection, path)
}

pub fn version_among(steps: &[&str], connection: &Connection, path: &Path) -> Result<u32> {
    let sql = "SELECT application_id, user_version, page_count FROM pragma_application_id, pragma_user_version, pragma_page_count";
    let (application, found, pages): (i32, u32, u32) = connection.query_row(sql, [], |row| row.try_into())?;
    match application {
        APPLICATION_ID if found as usize > steps.len() => {
            Err(Error::Newer { found, known: steps.len() as u32 })
        }
        APPLICATION_ID => Ok(found),
        // A ledger is whole before it gets its name, so something has cut this one short.
        _ if pages == 0 => Err(Error::Damaged(format!("{} is empty", path.display()))),
        _ => Err(Error::Foreign(path.to_owned())),
    }
}

/// Makes an empty database a ledger.
pub fn create(connection: &Connection, host_name: &str) -> Result<()> {
    connection.execute_batch("BEGIN")?;
    MIGRATIONS.iter().try_for_each(|step| connection.execute_batch(step))?;
    connection.execute("INSERT INTO hosts (name) VALUES (?)", [host_name])?;
    connection.execute_batch(&format!(
        "INSERT INTO ledger (revision, host, next_sighting) VALUES (0, last_insert_rowid(), 1);
         INSERT INTO custody DEFAULT VALUES;
         PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION}; COMMIT"
    ))?;
    Ok(())
}

/// Applies, in one transaction, the steps that a ledger of format `found` lacks.
pub fn migrate(steps: &[&str], connection: &mut Connection, found: u32) -> Result<()> {
    if found as usize == steps.len() {
        return Ok(());
    }
    let transaction = connection.transaction()?;
    for (step, format) in steps.iter().zip(1..).skip(found as usize) {
        transaction.execute_batch(step).map_err(|cause| Error::Migration {
            found,
            format,
            cause: Box::new(cause.into()),
        })?;
    }
    transaction.pragma_update(None, "user_version", steps.len() as u32)?;
    Ok(transaction.commit()?)
}
