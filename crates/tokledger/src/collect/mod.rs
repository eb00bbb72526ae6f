//! Brings the ledger up to date with the agents' logs.

mod discover;
mod origin;
mod pipeline;
mod plan;
mod queue;
mod repositories;

use std::sync::atomic::{AtomicBool, Ordering};

use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::Context;
use tokledger_store::Writer;

use crate::{Ledger, Result};

/// How to collect. The default reads what is new from every enabled source, after any other collection.
#[derive(Clone, Copy, Default)]
pub struct Collect<'a> {
    /// Reads every file again and rebuilds the rollups. Calls whose logs are gone stay.
    pub rescan: bool,
    /// Returns at once, with [`Collected::was_skipped`], if another writer has the ledger.
    pub skip_if_busy: bool,
    /// Only these agents, if any are given.
    pub agents: &'a [String],
    /// Called on the calling thread as reading goes on.
    pub progress: Option<&'a dyn Fn(Progress)>,
    /// Set it, from any thread, to stop soon. What was read so far is kept.
    pub cancel: Option<&'a AtomicBool>,
}

/// How far a collection has come, counting only the files that changed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Progress {
    /// Files finished.
    pub files_done: u64,
    /// Files to read.
    pub files_total: u64,
    /// The size of the files finished, and about how far the others have got.
    pub bytes_done: u64,
    /// The size of the files to read.
    pub bytes_total: u64,
}

/// What a collection did. The state of each source is in [`Ledger::sources`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Collected {
    /// The ledger's revision afterwards.
    pub revision: u64,
    /// Files that were new or had changed.
    pub files_read: u64,
    /// Records in them, including any that the ledger already had.
    pub records_read: u64,
    /// Whether it was stopped before the end.
    pub was_cancelled: bool,
    /// Whether it gave way to another writer.
    pub was_skipped: bool,
}

impl Collect<'_> {
    fn is_cancelled(&self) -> bool {
        self.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    fn includes(&self, agent: &str) -> bool {
        self.agents.is_empty() || self.agents.iter().any(|chosen| chosen.eq_ignore_ascii_case(agent))
    }
}

impl Ledger {
    /// Reads what is new in the agents' logs. Unchanged files are not opened, and with nothing new, nothing
    /// is written.
    ///
    /// Fails only if the ledger does. A log that cannot be read shows in its source's state.
    pub fn collect(&self) -> Result<Collected> {
        self.collect_with(Collect::default())
    }

    /// [`Ledger::collect`] with progress, cancellation or a rescan.
    pub fn collect_with(&self, how: Collect<'_>) -> Result<Collected> {
        self.check_agent_names(how.agents)?;
        let known_bands = std::sync::Mutex::new(foldhash::HashMap::default());
        let bands = |agent: &str, context: &Context| {
            let key = (agent.to_owned(), context.model.clone(), context.provider.clone());
            let mut known = known_bands.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
            Vec::clone(known.entry(key).or_insert_with(|| self.bands(agent, context)))
        };
        let writer =
            if how.skip_if_busy { self.store.try_writer(&bands)? } else { Some(self.store.writer(&bands)?) };
        match writer {
            Some(mut writer) => self.collect_into(&mut writer, how),
            None => Ok(Collected {
                revision: self.store.view()?.revision(),
                was_skipped: true,
                ..Collected::default()
            }),
        }
    }

    fn collect_into(&self, writer: &mut Writer<'_>, how: Collect<'_>) -> Result<Collected> {
        self.heed_privacy(writer);
        let roots = self.find_roots(|agent| how.includes(agent));
        let jobs = self.plan(writer, &roots, how)?;
        let mut collected = self.run_jobs(writer, &jobs, how)?;
        if how.rescan && !collected.was_cancelled {
            writer.rebuild_rollups()?;
        }
        let have_horizons_moved = !collected.was_cancelled && self.apply_retention(writer)?;
        collected.revision = self.commit_collected(writer)?;
        if have_horizons_moved {
            self.trim_backups(writer)?;
        }
        Ok(collected)
    }

    fn commit_collected(&self, writer: &mut Writer<'_>) -> Result<u64> {
        writer.place_projects(|project| repositories::repository_of(project, &self.environment().home))?;
        Ok(writer.commit()?)
    }

    /// Refuses a name that is neither a known agent nor in the ledger, since it would silently match nothing.
    pub(crate) fn check_agent_names(&self, names: &[String]) -> Result<()> {
        for name in names.iter().filter(|name| self.adapter(name).is_none()) {
            if !self.store.view()?.sources()?.iter().any(|source| source.agent.eq_ignore_ascii_case(name)) {
                return Err(crate::Error::Query(format!(
                    "unknown agent {name:?}: `tokledger sources --all` lists them"
                )));
            }
        }
        Ok(())
    }
}
