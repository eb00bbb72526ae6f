use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::{Bands, Error, Result, View, Writer, schema};

/// Writers queue on the lock file, so SQLite is only ever busy for a checkpoint or a recovery.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

/// Long enough for a closing connection, but not for a program that writes without the lock file.
const BRIEF_TIMEOUT: Duration = Duration::from_millis(20);

/// A ledger on disk. It holds no connection, so it can be cloned and shared between threads.
#[derive(Debug, Clone)]
pub struct Store {
    path: PathBuf,
}

impl Store {
    /// Opens a ledger, making it and its folder, readable by their owner only, if they do not exist.
    ///
    /// Fails, and changes nothing, if the file is damaged, another program's, or of a later format.
    pub fn open(path: &Path, host_name: &str) -> Result<Self> {
        let store = Self { path: path.to_owned() };
        if path.exists() && schema::version(&store.connect()?, path)? == schema::VERSION {
            return Ok(store);
        }
        if let Some(folder) = path.parent() {
            create_private_folder(folder)?;
        }
        let _lock = store.lock()?;
        // Closing a descriptor drops this process's locks on the file, so an existing one is left alone.
        if !path.exists() {
            open_private(path)?;
        }
        schema::migrate(&mut store.connect()?, path, host_name)?;
        Ok(store)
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

    fn lock_path(&self) -> PathBuf {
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
