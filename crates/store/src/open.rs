use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::backup::{beside, remove_database};
use crate::{Bands, Error, Machine, Result, View, Writer, schema};

/// Writers queue on the lock file, so SQLite is only ever busy for a checkpoint or a recovery.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

/// Long enough for a closing connection, but not for a program that writes without the lock file.
const BRIEF_TIMEOUT: Duration = Duration::from_millis(20);

/// Larger pages would make an import no faster, and each small commit slower.
const PAGE_BYTES: u32 = 8192;

/// A ledger on disk. It holds no connection, so it can be cloned and shared between threads.
#[derive(Debug, Clone)]
pub struct Store {
    pub(crate) path: PathBuf,
}

impl Store {
    /// Opens a ledger, making it and its folder, readable by their owner only, if they do not exist. One of
    /// an earlier format is backed up and then migrated.
    ///
    /// Fails, and changes nothing, if the file is damaged, another program's, or of a later format.
    pub fn open(path: &Path, host_name: &str) -> Result<Self> {
        Self::open_on(path, Machine { name: host_name, id: &|| None })
    }

    /// Like [`Store::open`], and tells machines of the same name apart.
    pub fn open_on(path: &Path, machine: Machine<'_>) -> Result<Self> {
        let store = Self::at(path);
        if path.exists() {
            let connection = store.connect()?;
            if schema::version(&connection, path)? == schema::VERSION
                && store.is_at_home(&connection, machine)?
            {
                return Ok(store);
            }
        } else if let Some(folder) = path.parent() {
            create_private_folder(folder)?;
        }
        let _lock = store.lock()?;
        if !path.exists() {
            store.create(machine)?;
            return Ok(store);
        }
        store.migrate(schema::MIGRATIONS)?;
        store.move_in(machine)?;
        Ok(store)
    }

    /// The ledger gets its name only when it is whole, so an empty file of that name is always damage.
    fn create(&self, machine: Machine<'_>) -> Result<()> {
        let new = Self::at(&beside(&self.path, ".new"));
        remove_database(&new.path)?;
        let file = open_private(&new.path)?;
        let connection = new.connect()?;
        // One flush at the end does for a file that nobody else sees yet.
        connection.execute_batch(&format!(
            "PRAGMA page_size = {PAGE_BYTES}; PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF"
        ))?;
        schema::create(&connection, machine.name)?;
        new.settle_in(&connection, machine)?;
        connection.pragma_update(None, "journal_mode", "WAL")?;
        drop(connection);
        file.sync_all().map_err(Error::io(&new.path))?;
        self.install(&new.path)
    }

    pub(crate) fn use_wal(&self) -> Result<()> {
        Ok(self.connect()?.pragma_update(None, "journal_mode", "WAL")?)
    }

    /// Makes a closed database the ledger, where there is none.
    pub(crate) fn install(&self, database: &Path) -> Result<()> {
        remove_database(&self.path)?;
        std::fs::rename(database, &self.path).map_err(Error::io(&self.path))
    }

    /// The caller holds the lock.
    pub(crate) fn migrate(&self, steps: &[&str]) -> Result<()> {
        let mut connection = self.connect()?;
        let found = schema::version_among(steps, &connection, &self.path)?;
        if (found as usize) < steps.len() {
            let revision: i64 = connection.query_row("SELECT revision FROM ledger", [], |row| row.get(0))?;
            let backup = self.backups_folder().join(format!("format-{found}-revision-{revision}.db"));
            // A migration that keeps failing must not fill the disk with copies.
            if !backup.exists() {
                create_private_folder(&self.backups_folder())?;
                self.back_up(&backup)?;
            }
            schema::migrate(steps, &mut connection, found)?;
        }
        // A backup that was put in the ledger's place has no write-ahead log.
        Ok(connection.pragma_update(None, "journal_mode", "WAL")?)
    }

    /// The database file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The ledger as of its last commit. This never waits for a writer.
    pub fn view(&self) -> Result<View> {
        View::begin(self.connect()?, &self.path, "BEGIN")
    }

    /// Waits for any other writer, in any process, and takes its place.
    pub fn writer<'a>(&self, bands: &'a Bands<'a>) -> Result<Writer<'a>> {
        let lock = self.lock()?;
        Writer::begin(self, lock, bands, BUSY_TIMEOUT)
    }

    /// Like [`Store::writer`], but `None` at once if there is another writer.
    pub fn try_writer<'a>(&self, bands: &'a Bands<'a>) -> Result<Option<Writer<'a>>> {
        let lock = open_private(&self.lock_path())?;
        match lock.try_lock() {
            Ok(()) => match Writer::begin(self, lock, bands, BRIEF_TIMEOUT) {
                Err(Error::Sqlite(error)) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                    Ok(None)
                }
                begun => begun.map(Some),
            },
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(Error::Io { path: self.lock_path(), cause }),
        }
    }

    /// The system releases this lock when its process ends, however it ends.
    pub(crate) fn lock(&self) -> Result<File> {
        let lock = open_private(&self.lock_path())?;
        lock.lock().map_err(Error::io(self.lock_path()))?;
        Ok(lock)
    }

    pub(crate) fn lock_path(&self) -> PathBuf {
        self.path.with_extension("lock")
    }

    pub(crate) fn connect(&self) -> Result<Connection> {
        let connection = Connection::open_with_flags(
            &self.path,
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        )?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_prepared_statement_cache_capacity(64);
        // References are declared for readers and for audits; checking each on write would only cost time.
        connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA foreign_keys = OFF")?;
        Ok(connection)
    }
}

pub(crate) fn create_private_folder(folder: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(Error::io(folder))
}

pub(crate) fn open_private(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).open(path).map_err(Error::io(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    const ADD: &str = "ALTER TABLE hosts ADD COLUMN note TEXT";
    const FILL: &str = "UPDATE hosts SET note = name || '!'";

    fn with(more: &[&'static str]) -> Vec<&'static str> {
        [schema::MIGRATIONS, more].concat()
    }

    fn ask(path: &Path, sql: &str) -> rusqlite::Result<String> {
        Connection::open(path)?.query_row(sql, [], |row| row.get(0))
    }

    fn backups(store: &Store) -> Vec<PathBuf> {
        store.backups_folder().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    #[test]
    fn migrations_run_in_order_after_a_backup_and_lock_out_older_releases() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("ledger.db"), "host").unwrap();
        store.migrate(&with(&[ADD, FILL])).unwrap();
        assert_eq!(ask(store.path(), "SELECT note FROM hosts").unwrap(), "host!");
        let [backup] = &backups(&store)[..] else { panic!("one backup is made") };
        assert!(ask(backup, "SELECT note FROM hosts").is_err());
        assert_eq!(ask(backup, "SELECT name FROM hosts").unwrap(), "host");

        let before = std::fs::read(store.path()).unwrap();
        let is_newer = |error| matches!(error, Error::Newer { found, known } if found == known + 2);
        assert!(is_newer(Store::open(store.path(), "host").unwrap_err()));
        assert!(is_newer(store.writer(&|_, _| Vec::new()).err().unwrap()));
        assert_eq!(std::fs::read(store.path()).unwrap(), before);
    }

    #[test]
    fn a_failed_migration_changes_nothing_and_can_be_tried_again() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("ledger.db"), "host").unwrap();
        for _ in 0..2 {
            let error = store.migrate(&with(&[ADD, "UPDATE nothing SET x = 1"])).unwrap_err();
            std::assert_matches!(error, Error::Migration { format, .. } if format == schema::VERSION + 2);
        }
        assert!(ask(store.path(), "SELECT note FROM hosts").is_err());
        assert_eq!((store.view().unwrap().revision(), backups(&store).len()), (0, 1));
        store.migrate(&with(&[ADD, FILL])).unwrap();
        assert_eq!(ask(store.path(), "SELECT note FROM hosts").unwrap(), "host!");
    }
}
