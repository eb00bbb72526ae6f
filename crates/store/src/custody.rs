//! Which machine the ledger is on, and what its owner has agreed to lose.

use std::path::Path;
use std::time::UNIX_EPOCH;

use rusqlite::{Connection, params};
use tokledger_core::{Id, Instant};

use crate::columns::read_instant;
use crate::{Depth, Result, Store, View};

/// The machine that a ledger is opened on.
#[derive(Clone, Copy)]
pub struct Machine<'a> {
    /// Its name, which may change and need not be unique.
    pub name: &'a str,
    /// Gives the system's id for it. It is asked only when the ledger is new, renamed or in a new file.
    pub id: &'a dyn Fn() -> Option<String>,
}

impl Machine<'_> {
    fn identity(self) -> Option<i64> {
        (self.id)().map(|id| Id::of(&id).0)
    }
}

/// How long usage is kept. `None` is without limit.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Policy {
    /// The number of local days, today included, whose single calls are kept.
    pub details_days: Option<u32>,
    /// The number of local days, today included, of which anything is kept.
    pub summaries_days: Option<u32>,
    /// The zone of those days.
    pub zone: Option<String>,
}

impl View {
    /// The random id of the machine that this ledger collects on.
    pub fn host_uid(&self) -> Result<String> {
        self.one("SELECT uid FROM hosts WHERE id = ?", [self.host], |row| Ok(row.get(0)?))
    }

    /// How long usage is kept.
    pub fn policy(&self) -> Result<Policy> {
        self.one("SELECT details_days, summaries_days, zone FROM custody", [], |row| {
            Ok(Policy { details_days: row.get(0)?, summaries_days: row.get(1)?, zone: row.get(2)? })
        })
    }

    /// When projects were last deleted. Calls up to then never get theirs back.
    pub fn projects_forgotten_at(&self) -> Result<Option<Instant>> {
        self.one("SELECT projects_forgotten_at FROM custody", [], |row| read_instant(row, 0))
    }

    /// Whether the call or snapshot with this identity has expired.
    pub(crate) fn has_expired(&self, id: Id) -> Result<bool> {
        Ok(!self.column::<i64>("SELECT 1 FROM expired WHERE id = ? LIMIT 1", [id.0])?.is_empty())
    }
}

impl Store {
    /// Whether the ledger is in the file, and its host has the name, that it remembers.
    pub(crate) fn is_at_home(&self, connection: &Connection, machine: Machine<'_>) -> Result<bool> {
        let sql = "SELECT name = ? AND file IS ? FROM custody, ledger JOIN hosts ON hosts.id = host";
        Ok(connection.query_row(sql, params![machine.name, file_identity(self.path())], |row| row.get(0))?)
    }

    /// Notes the machine and the file that the ledger is in.
    pub(crate) fn settle_in(&self, connection: &Connection, machine: Machine<'_>) -> Result<()> {
        let place = [machine.identity(), file_identity(self.path())];
        Ok(connection
            .execute("UPDATE custody SET machine = coalesce(?, machine), file = ?", place)
            .map(drop)?)
    }

    /// Follows a change of name or file. A ledger that is in another file *and* on another machine is a
    /// copy: it becomes a new host, and what it holds stays the old one's. The caller holds the lock.
    pub(crate) fn move_in(&self, machine: Machine<'_>) -> Result<()> {
        let view = View::begin(self.connect()?, self.path(), "BEGIN IMMEDIATE")?;
        let sql = "SELECT name, machine, file FROM custody, ledger JOIN hosts ON hosts.id = host";
        let (name, known_id, known_file): (String, Option<i64>, Option<i64>) =
            view.one(sql, [], |row| Ok(row.try_into()?))?;
        let (id, file) = (machine.identity(), file_identity(self.path()));
        let is_renamed = name != machine.name;
        // Clones of a virtual machine share its id, so a new name alone is also enough.
        let is_elsewhere = is_renamed || id.zip(known_id).is_some_and(|(id, known)| id != known);
        if is_elsewhere && known_file.is_some_and(|known| Some(known) != file) {
            for source in view.sources()?.iter().filter(|source| source.host == view.host) {
                view.insert_claim(None, source.key, &view.provenance(source, Depth::Detail, true)?.claim)?;
            }
            view.execute("INSERT INTO hosts (name) VALUES (?)", [machine.name])?;
            view.execute("UPDATE ledger SET host = last_insert_rowid(), revision = revision + 1", [])?;
        } else if is_renamed {
            view.execute("UPDATE hosts SET name = ? WHERE id = ?", params![machine.name, view.host])?;
            view.execute("UPDATE ledger SET revision = revision + 1", [])?;
        }
        self.settle_in(&view.connection, machine)?;
        Ok(view.connection.execute_batch("COMMIT")?)
    }
}

/// Stays while a file is written to or renamed, and differs in a copy.
fn file_identity(path: &Path) -> Option<i64> {
    let metadata = path.metadata().ok()?;
    let created = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let identity = Id(0).number(created.unwrap_or_default().as_nanos() as i128);
    #[cfg(unix)]
    let identity = identity.number(std::os::unix::fs::MetadataExt::ino(&metadata));
    Some(identity.0)
}
