//! The handle on the thread that collects.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::Instant;

use super::worker::Worker;
use super::{Rule, Run, Watching};
use crate::sync::lock;
use crate::{Ledger, Progress, Result};

/// What a scheduler is doing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Status {
    /// Whether the settings allow automatic collection.
    pub is_enabled: bool,
    /// Whether [`Scheduler::pause`] is in force.
    pub is_paused: bool,
    /// The agent that is being read.
    pub scanning: Option<String>,
    /// The ledger's revision. It also follows what other processes write.
    pub revision: u64,
    /// Why the settings on disk cannot be used. Until they can, nothing is read automatically.
    pub settings_error: Option<String>,
    /// Each agent that was found.
    pub sources: Vec<SourceRuns>,
}

/// The scans of one agent's folders.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct SourceRuns {
    /// The agent's id.
    pub agent: String,
    /// When it is collected; `None` is only on request.
    pub rule: Option<Rule>,
    /// How changes are noticed.
    pub watching: Watching,
    /// When its last scan began.
    pub last_run: Option<Instant>,
    /// Its next scan.
    pub next_run: Option<Run>,
    /// How many scans it has had.
    pub scans: u64,
    /// Why its last scan failed. Faults in its logs are in [`Ledger::sources`] instead.
    pub error: Option<String>,
}

/// What a scheduler tells its owner, on its own thread.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The status changed. Reports are out of date if its revision did.
    Status(Status),
    /// The scan of [`Status::scanning`] has come further.
    Progress(Progress),
}

/// Keeps a ledger current from a thread of this process, until it is dropped.
///
/// It scans each agent once at the start, then as `[schedule]` in the settings says, and follows edits of
/// that file.
///
/// ```
/// use tokledger::schedule::{Event, Scheduler};
///
/// # let home = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/claude/resumed-copy/home");
/// # let folder = tempfile::tempdir()?;
/// # let options = tokledger::Options::new(tokledger::Environment::with_home(home)).folder(folder.path());
/// let ledger = tokledger::Ledger::open(options)?;
/// let (sender, events) = std::sync::mpsc::channel();
/// let scheduler = Scheduler::start(ledger, move |event| drop(sender.send(event)));
/// events.iter().find(|event| matches!(event, Event::Status(status) if status.revision > 0));
/// scheduler.pause();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Scheduler {
    ledger: Ledger,
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

/// What the worker has yet to hear. Sets, not a queue, so that a flood of triggers takes no memory.
#[derive(Default)]
pub(super) struct Inbox {
    /// Agents that the user asked for; an empty name stands for all.
    pub requested: BTreeSet<String>,
    pub changed: BTreeSet<String>,
    pub is_paused: Option<bool>,
    pub should_reload: bool,
    pub should_cancel: bool,
    pub should_stop: bool,
    has_news: bool,
}

#[derive(Default)]
pub(super) struct Shared {
    inbox: Mutex<Inbox>,
    news: Condvar,
    pub cancel: AtomicBool,
    pub status: Mutex<Status>,
}

impl Shared {
    pub fn tell(&self, news: impl FnOnce(&mut Inbox)) {
        let mut inbox = lock(&self.inbox);
        news(&mut inbox);
        inbox.has_news = true;
        if inbox.should_cancel || inbox.should_stop {
            self.cancel.store(true, Ordering::Relaxed);
        }
        self.news.notify_one();
    }

    /// Waits for news, at most `patience`.
    pub fn listen(&self, patience: Duration) -> Inbox {
        let waited = self.news.wait_timeout_while(lock(&self.inbox), patience, |inbox| !inbox.has_news);
        let (mut inbox, _) = waited.unwrap_or_else(PoisonError::into_inner);
        self.cancel.store(false, Ordering::Relaxed);
        std::mem::take(&mut inbox)
    }
}

impl Scheduler {
    /// Starts collecting. `on_event` may call the scheduler, but must not drop it.
    pub fn start(ledger: Ledger, on_event: impl Fn(Event) + Send + 'static) -> Self {
        let shared = Arc::<Shared>::default();
        lock(&shared.status).is_enabled = ledger.settings.schedule.enabled;
        let (own_ledger, own_shared) = (ledger.clone(), Arc::clone(&shared));
        let thread = std::thread::spawn(move || Worker::new(own_ledger, own_shared, &on_event).run());
        Self { ledger, shared, thread: Some(thread) }
    }

    /// Asks for a scan of these agents, or of all if none is given, also while paused or disabled. It merges
    /// with any scan that is waiting. Fails on an unknown agent.
    pub fn collect_now(&self, agents: &[String]) -> Result<()> {
        self.ledger.check_agent_names(agents)?;
        let names = agents.iter().map(|agent| agent.to_ascii_lowercase());
        self.shared.tell(|inbox| inbox.requested.extend(names.chain(agents.is_empty().then(String::new))));
        Ok(())
    }

    /// Stops the running scan soon, and forgets those that were asked for. What was read is kept.
    pub fn cancel(&self) {
        self.shared.tell(|inbox| (inbox.should_cancel, inbox.requested) = (true, BTreeSet::new()));
    }

    /// Begins no automatic scan until [`Scheduler::resume`].
    pub fn pause(&self) {
        self.shared.tell(|inbox| inbox.is_paused = Some(true));
    }

    /// Ends a pause. Whatever it held back takes one scan a source.
    pub fn resume(&self) {
        self.shared.tell(|inbox| inbox.is_paused = Some(false));
    }

    /// Reads the settings again now. An edit of the file is noticed within a second anyway.
    pub fn reload(&self) {
        self.shared.tell(|inbox| inbox.should_reload = true);
    }

    /// The status that was last announced.
    pub fn status(&self) -> Status {
        lock(&self.shared.status).clone()
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        self.shared.tell(|inbox| inbox.should_stop = true);
        // A panic of the thread has been printed, and there is nothing left to stop.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
