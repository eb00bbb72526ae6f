use std::path::PathBuf;

/// Why a call on the ledger failed. Faults in the agents' logs are not errors: reports carry them.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The process has no home folder.
    #[error("cannot find the home folder: set HOME")]
    NoHome,
    /// One of the user's own files cannot be read or written.
    #[error("cannot use {}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A file that the user wrote is wrong.
    #[error("{}:{line}: {message}", path.display())]
    Settings {
        /// The file.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// What is wrong.
        message: String,
    },
    /// An argument is wrong; the message names it.
    #[error("{0}")]
    Query(String),
    /// The operating system refused a task, a port or the like; the message says which.
    #[error("{0}")]
    System(String),
    /// A file cannot be imported or restored.
    #[error("{} is refused, and nothing was changed: {reason}", path.display())]
    Refused {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// The caller stopped it.
    #[error("cancelled; nothing was changed")]
    Cancelled,
    /// A time zone is unknown.
    #[error(transparent)]
    Zone(#[from] tokledger_core::UnknownZone),
    /// An amount cannot be computed exactly.
    #[error(transparent)]
    Money(#[from] tokledger_core::MoneyError),
    /// Published prices cannot be read or renewed.
    #[error(transparent)]
    Prices(#[from] crate::PriceError),
    /// The ledger cannot be used.
    #[error(transparent)]
    Store(#[from] tokledger_store::Error),
}

/// A result of this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }
}
