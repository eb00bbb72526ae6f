//! Opens a database in the one way that leaves its files as they are.
//!
//! A plain read-only connection to a database in WAL mode creates `-wal` and `-shm`, and writes to the latter.

mod vfs;

use std::fmt::Write;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use tokledger_core::codes;

use self::vfs::Vfs;
use crate::Flaw;

/// How often opening is tried, and the pause between. SQLite's own waiting will not do: a writer that is closing
/// deletes the `-wal`, which calls for another [`Mode`].
const ATTEMPTS: usize = 100;
const PAUSE: Duration = Duration::from_millis(5);
/// The byte of the header that is 2 in WAL mode.
const READ_VERSION_OFFSET: usize = 19;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// A rollback journal, or `-wal` and `-shm`: SQLite's locks keep the view consistent.
    Locked,
    /// WAL mode, closed cleanly. No lock is taken.
    Immutable,
    /// A `-wal` without `-shm`, as in a copy. Its index is built in memory, and no lock is taken.
    PrivateIndex,
}

impl Mode {
    fn of(path: &Path) -> Result<Self, Flaw> {
        if beside(path, "-wal").exists() {
            return Ok(if beside(path, "-shm").exists() { Self::Locked } else { Self::PrivateIndex });
        }
        let mut header = Vec::new();
        File::open(path)?.take(READ_VERSION_OFFSET as u64 + 1).read_to_end(&mut header)?;
        Ok(if header.get(READ_VERSION_OFFSET) == Some(&2) { Self::Immutable } else { Self::Locked })
    }

    fn parameters(self) -> &'static str {
        match self {
            Self::Locked => "mode=ro&readonly_shm=1",
            Self::Immutable => "mode=ro&immutable=1",
            Self::PrivateIndex => "mode=ro",
        }
    }

    fn vfs(self) -> Vfs {
        if self == Self::PrivateIndex { Vfs::Lockless } else { Vfs::Locking }
    }
}

/// What tells that a file was written to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub length_bytes: u64,
    pub modified_nanos: i128,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Some(Self {
            length_bytes: metadata.len(),
            modified_nanos: modified.unwrap_or_default().as_nanos() as i128,
        })
    }
}

/// The files that are read without a lock, as they were before.
#[derive(Debug)]
pub struct Guard(Vec<(PathBuf, Option<Stamp>)>);

impl Guard {
    /// Fails if what was read so far may mix two states of the database.
    pub fn check(&self) -> Result<(), Flaw> {
        let is_intact = self.0.iter().all(|(path, before)| Stamp::of(path) == *before);
        is_intact.ok_or(Flaw::new(codes::BUSY_SOURCE, "the database changed while it was read"))
    }
}

/// The journal with this suffix. SQLite keeps it beside the target of a link.
pub fn beside(database: &Path, suffix: &str) -> PathBuf {
    let target = database.is_symlink().then(|| database.canonicalize().ok()).flatten();
    let mut name = target.unwrap_or_else(|| database.to_owned()).into_os_string();
    name.push(suffix);
    name.into()
}

/// Starts a read transaction. `None` is a database that has no tables yet.
pub fn begin(path: &Path) -> Result<Option<(Connection, Guard)>, Flaw> {
    // SQLite would delete the `-wal` of an empty file.
    if path.metadata()?.len() == 0 {
        return Ok(None);
    }
    for _ in 0..ATTEMPTS {
        // Stamps come first, so that a writer that starts after the mode is chosen cannot go unseen.
        let mut stamps = Vec::from([path.to_owned(), beside(path, "-wal")].map(|path| {
            let stamp = Stamp::of(&path);
            (path, stamp)
        }));
        let mode = Mode::of(path)?;
        stamps.truncate(match mode {
            Mode::Locked => 0,
            Mode::Immutable => 1,
            Mode::PrivateIndex => 2,
        });
        let guard = Guard(stamps);
        match connect(path, mode).map_err(Flaw::from) {
            _ if guard.check().is_err() => {}
            Ok((connection, has_tables)) => return Ok(has_tables.then_some((connection, guard))),
            Err(_) if Mode::of(path)? != mode => {}
            Err(flaw) if flaw.code == codes::BUSY_SOURCE => std::thread::sleep(PAUSE),
            Err(flaw) => return Err(flaw),
        }
    }
    Err(Flaw::new(codes::BUSY_SOURCE, "the database stays locked, or waits for its owner to recover it"))
}

fn connect(path: &Path, mode: Mode) -> rusqlite::Result<(Connection, bool)> {
    let flags =
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags_and_vfs(uri(path, mode), flags, mode.vfs().name())?;
    connection.busy_timeout(Duration::ZERO)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    if mode == Mode::PrivateIndex {
        connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    }
    // Sorting must not spill rows, which may hold prompts, into a temporary file.
    connection.execute_batch("PRAGMA temp_store = MEMORY; BEGIN")?;
    let has_tables =
        connection.query_row("SELECT EXISTS (SELECT 1 FROM sqlite_schema)", [], |row| row.get(0))?;
    Ok((connection, has_tables))
}

/// Everything but letters and digits is escaped, so no name can pass for a parameter or a host.
fn uri(path: &Path, mode: Mode) -> String {
    let mut uri = String::from("file:");
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            byte if byte.is_ascii_alphanumeric() => uri.push(byte.into()),
            byte => _ = write!(uri, "%{byte:02X}"),
        }
    }
    uri + "?" + mode.parameters()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_journal_that_its_writer_has_just_deleted_is_not_made_again() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("closed.db");
        let writer = Connection::open(&path).unwrap();
        writer.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE calls (id)").unwrap();
        assert_eq!(Mode::of(&path), Ok(Mode::Locked));
        drop(writer);
        for stale in [Mode::Locked, Mode::PrivateIndex] {
            assert!(connect(&path, stale).is_err(), "{stale:?}");
            assert_eq!(folder.path().read_dir().unwrap().count(), 1, "{stale:?}");
        }
        assert!(begin(&path).unwrap().is_some());
    }
}
