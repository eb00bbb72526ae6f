//! The one way that records get into the ledger.
//!
//! Sightings are appended as they come and assumed to be new. Everything that needs a look at other records
//! waits for the commit, where it is done once and in sorted order.

mod append;
mod bulk;
mod cover;
mod expire;
mod files;
mod import;
mod intern;
mod pair;
mod repair;
mod rollups;
mod settle;

use std::fs::File;
use std::ops::Deref;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use tokledger_core::{Context, Id, Instant};

pub use expire::{Expiry, Horizons, hidden_path};
pub use files::FileUpdate;
pub use import::{Changes, Import};
pub(crate) use pair::supplements_of;

use crate::{ContextKey, FileKey, Result, SessionKey, Store, View, fault};

/// Gives, for an agent and a context, the request sizes at which prices change, in ascending order.
pub type Bands<'a> = dyn Fn(&str, &Context) -> Vec<u64> + Sync + 'a;

/// Each commit passes over the whole table of identities, so a commit is due when the ledger has grown by
/// half. Within these bounds, that keeps an import's cost linear, its memory below 16 MB of waiting
/// identities, and its last commit, which nothing can overlap, short.
const COMMIT_SIGHTINGS: (i64, i64) = (80_000, 1 << 20);
/// Holds the smallest commit. A page that is spilled and then changed has the log's checksums redone.
const PAGE_CACHE_KIB: i64 = 12 << 10;

/// The ledger's only writer. Nothing is kept unless [`Writer::commit`] is called; after an error, drop it.
///
/// It reads like a [`View`] that includes its own changes, though duplicates are settled only at commit.
pub struct Writer<'a> {
    view: View,
    bands: &'a Bands<'a>,
    interned: intern::Interned,
    deltas: rollups::Deltas,
    pending: Pending,
    gate: expire::Gate,
    next_sighting: i64,
    changes_at_commit: u64,
    /// Declared last, so that it is released after the connection has closed.
    _lock: File,
}

/// What the commit has to look at.
#[derive(Default)]
struct Pending {
    /// Calls with the rows of their new sightings.
    arrivals: Vec<(Id, i64)>,
    /// Calls that lost a sighting, or were paired or unpaired.
    unsettled: Vec<Id>,
    retractions: HashSet<(Id, FileKey)>,
    /// Runs that lost a sighting.
    thinned_runs: HashSet<i64>,
    /// Sessions that gained or lost calls or snapshots.
    sessions: HashSet<SessionKey>,
    /// Sessions that lost calls for good, not to a better sighting.
    shrunk_sessions: HashSet<SessionKey>,
    /// The times between which each context gained or lost usage.
    contexts: HashMap<ContextKey, (Instant, Instant)>,
    cohorts: HashSet<i64>,
}

impl Pending {
    fn touch(&mut self, session: SessionKey, context: ContextKey, (first, last): (Instant, Instant)) {
        self.sessions.insert(session);
        let bounds = self.contexts.entry(context).or_insert((first, last));
        *bounds = (bounds.0.min(first), bounds.1.max(last));
    }
}

impl<'a> Writer<'a> {
    pub(crate) fn begin(store: &Store, lock: File, bands: &'a Bands<'a>, patience: Duration) -> Result<Self> {
        let connection = store.connect()?;
        connection.busy_timeout(patience)?;
        connection.pragma_update(None, "cache_size", -PAGE_CACHE_KIB)?;
        let view = View::begin(connection, store.path(), "BEGIN IMMEDIATE")?;
        let next_sighting = view.one("SELECT next_sighting FROM ledger", [], |row| Ok(row.get(0)?))?;
        let (interned, deltas, pending) = Default::default();
        let gate = expire::Gate::of(&view)?;
        Ok(Self {
            view,
            gate,
            bands,
            interned,
            deltas,
            pending,
            next_sighting,
            changes_at_commit: 0,
            _lock: lock,
        })
    }

    /// Whether so much is waiting that a commit, or a [`Writer::settle`], is due to keep memory bounded.
    pub fn is_full(&self) -> bool {
        let due = (self.next_sighting / 3).clamp(COMMIT_SIGHTINGS.0, COMMIT_SIGHTINGS.1);
        (self.pending.arrivals.len() + self.pending.unsettled.len()) as i64 >= due
    }

    /// Settles duplicates, resolves coverage and updates the rollups, without committing.
    pub fn settle(&mut self) -> Result<()> {
        self.settle_calls()?;
        let sessions = serde_json::to_string(&self.pending.sessions)?;
        self.pair_sessions(&sessions)?;
        self.resolve_imported(&sessions)?;
        self.resolve_coverage(&sessions)?;
        fault::point("before-aggregation");
        self.flush_rollups()?;
        self.pending = Pending::default();
        Ok(())
    }

    /// Makes records, cursors and rollups durable together, and returns the revision that holds them. If
    /// nothing changed, nothing is written. The writer can be used further.
    pub fn commit(&mut self) -> Result<u64> {
        if self.connection.total_changes() == self.changes_at_commit {
            return Ok(self.revision);
        }
        self.settle()?;
        self.execute("UPDATE ledger SET revision = revision + 1, next_sighting = ?", [self.next_sighting])?;
        fault::point("before-commit");
        self.connection.execute_batch("COMMIT")?;
        fault::point("after-commit");
        self.view.revision += 1;
        self.changes_at_commit = self.connection.total_changes();
        self.connection.execute_batch("BEGIN IMMEDIATE")?;
        Ok(self.revision)
    }
}

impl Deref for Writer<'_> {
    type Target = View;

    fn deref(&self) -> &View {
        &self.view
    }
}
