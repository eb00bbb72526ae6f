use std::path::PathBuf;

use rusqlite::ErrorCode;

/// Why the ledger could not be used. Whatever was committed before is unharmed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or folder of the ledger could not be made or opened.
    #[error("cannot use {}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The file is some other program's database.
    #[error("{} is not a tokledger ledger; it was left as it is", .0.display())]
    Foreign(PathBuf),
    /// A later release wrote the ledger.
    #[error("the ledger has format {found}, and this release knows only up to {known}: upgrade tokledger")]
    Newer {
        /// The ledger's format.
        found: u32,
        /// The newest format of this release.
        known: u32,
    },
    /// The ledger's content cannot be right.
    #[error(
        "the ledger is damaged ({0}); it was left as it is: restore a backup, or move it away to start anew"
    )]
    Damaged(String),
    /// A step to a later format failed, and all steps were taken back.
    #[error(
        "cannot bring the ledger to format {format} ({cause}); it still has format {found}, and its `backups` folder has a copy"
    )]
    Migration {
        /// The ledger's format.
        found: u32,
        /// The format that the step leads to.
        format: u32,
        /// Why the step failed.
        cause: Box<Error>,
    },
    /// An import, its undoing or a restore cannot be done; the message says why.
    #[error("{0}")]
    Refused(String),
    /// There is no room to write.
    #[error("the disk is full or takes no more writes; the ledger is as it was at its last commit")]
    Full,
    /// A record that was handed in cannot be true.
    #[error("a record cannot be stored: {0}")]
    Invalid(#[from] tokledger_core::TokenError),
    /// Any other failure of SQLite.
    #[error("the ledger's database failed: {0}")]
    Sqlite(rusqlite::Error),
}

/// A result of the store.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged(error.to_string()),
            Some(ErrorCode::DiskFull) => Self::Full,
            _ if is_refused_write(&error) => Self::Full,
            _ => Self::Sqlite(error),
        }
    }
}

/// How a quota, a limit on file sizes, or no room for the log's index shows.
fn is_refused_write(error: &rusqlite::Error) -> bool {
    use rusqlite::ffi::{SQLITE_IOERR_SHMSIZE, SQLITE_IOERR_WRITE};
    error
        .sqlite_error()
        .is_some_and(|error| [SQLITE_IOERR_WRITE, SQLITE_IOERR_SHMSIZE].contains(&error.extended_code.get()))
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(format!("a stored value does not decode: {error}"))
    }
}
