//! The ledger: one SQLite file that outlives the logs. It knows no agent by name.
//!
//! A [`Store`] gives out any number of [`View`]s, each a consistent picture of one revision, and one
//! [`Writer`] at a time across all processes. The writer takes the batches that adapters make, and at commit
//! settles duplicates, resolves coverage and updates the rollups in the same transaction.
//!
//! ```
//! use tokledger_core::{Batch, Call, Id, Record, Tokens, parse_rfc3339};
//! use tokledger_store::{Store, TimeRange};
//!
//! # let folder = tempfile::tempdir()?;
//! let store = Store::open(&folder.path().join("ledger.db"), "laptop")?;
//! let mut writer = store.writer(&|_, _| Vec::new())?;
//! let source = writer.source("my-agent", "/logs".as_ref(), None)?;
//! let file = writer.file(source, "/logs/a.jsonl".as_ref())?;
//! let at = parse_rfc3339("2026-03-01T10:00:00Z")?;
//! let call = Call::new(Id::of("my-agent").text("r1"), at, Default::default(), Tokens::default().output(Some(7)));
//! writer.add(file, 1, vec![Record::Call(call.clone()), Record::Call(call)])?;
//! writer.commit()?;
//!
//! let mut calls = 0;
//! store.view()?.rollups(TimeRange::ALL, |rollup| Ok::<_, tokledger_store::Error>(calls += rollup.calls))?;
//! assert_eq!(calls, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod audit;
mod backup;
mod columns;
mod custody;
mod dictionary;
mod error;
mod exchange;
mod fault;
mod keys;
mod open;
mod page;
mod rollups;
mod schema;
mod sightings;
mod sources;
mod space;
mod spans;
mod sums;
mod view;
mod write;

pub use audit::{FileDifference, LogAudit, SumsAudit};
pub use backup::Staged;
pub use custody::{Machine, Policy};
pub use dictionary::{StoredContext, StoredSession};
pub use error::{Error, Result};
pub use exchange::{Claim, Depth, Item, Provenance, StoredImport};
pub use keys::{ContextKey, FileKey, HostKey, SessionKey, SourceKey, TimeRange};
pub use open::Store;
pub use rollups::Rollup;
pub use sightings::{Conflict, Sighting};
pub use sources::{KnownFile, SourceHealth, StoredSource};
pub use spans::{StoredSnapshot, StoredSpan};
pub use sums::{StoredSum, Sum};
pub use view::View;
pub use write::{Bands, Changes, Expiry, FileUpdate, Horizons, Import, Writer, hidden_path};
