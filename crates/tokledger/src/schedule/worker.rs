//! The scheduler's thread: it feeds the plan, and does what the plan says.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::scheduler::{Inbox, Shared};
use super::watch::{Landmarks, Watch};
use super::{Event, Plan, SourceRuns, Status, Watching};
use crate::sync::lock;
use crate::{Collect, Collected, Ledger};

/// How often the clock and the landmarks are looked at. Timers stand still while the machine sleeps.
const TICK: Duration = Duration::from_millis(500);

pub(super) struct Worker<'a> {
    ledger: Ledger,
    shared: Arc<Shared>,
    on_event: &'a dyn Fn(Event),
    plan: Plan,
    sources: BTreeMap<String, Tracked>,
    status: Status,
    has_announced: bool,
    settings_file: Landmarks,
    ledger_files: Landmarks,
    /// The folders in which an agent's folder would appear or vanish.
    parents: Landmarks,
}

#[derive(Default)]
struct Tracked {
    runs: SourceRuns,
    roots: Vec<PathBuf>,
    watch: Option<Watch>,
}

impl Ledger {
    /// The folders that would be read now, by agent.
    pub(super) fn readable_roots(&self, includes: impl Fn(&str) -> bool) -> BTreeMap<String, Vec<PathBuf>> {
        let mut roots = BTreeMap::<_, Vec<_>>::new();
        for root in self.find_roots(includes).into_iter().filter(|root| root.is_read) {
            roots.entry(root.adapter.agent().id.to_owned()).or_default().push(root.path);
        }
        roots
    }

    /// Collects one agent, unless another writer has the ledger. Not even a panic concerns the other agents.
    pub(super) fn scan(&self, agent: &str, how: Collect<'_>) -> Result<Collected, String> {
        let agents = [agent.to_owned()];
        let how = Collect { agents: &agents, skip_if_busy: true, ..how };
        match catch_unwind(AssertUnwindSafe(|| self.collect_with(how))) {
            Ok(collected) => collected.map_err(|error| error.to_string()),
            Err(_) => Err("its adapter panicked".to_owned()),
        }
    }

    pub(super) fn new_plan(&self) -> Plan {
        Plan::new(self.calendar(None).map_or_else(|_| self.environment().zone.clone(), |days| days.zone))
    }
}

impl<'a> Worker<'a> {
    pub fn new(ledger: Ledger, shared: Arc<Shared>, on_event: &'a dyn Fn(Event)) -> Self {
        let database = ledger.paths().ledger();
        Self {
            plan: ledger.new_plan(),
            sources: BTreeMap::new(),
            status: Status::default(),
            has_announced: false,
            settings_file: Landmarks::of([ledger.paths().settings()]),
            ledger_files: Landmarks::of([database.with_extension("db-wal"), database]),
            parents: Landmarks::of([]),
            ledger,
            shared,
            on_event,
        }
    }

    pub fn run(mut self) {
        // The settings may have changed since the ledger was opened.
        self.reload();
        self.read_revision();
        let mut patience = Duration::ZERO;
        loop {
            let inbox = self.shared.listen(patience);
            if inbox.should_stop {
                return;
            }
            self.take_in(inbox);
            if let Some(agent) = self.plan.due(self.ledger.now()) {
                self.scan(agent);
            }
            self.announce();
            let now = self.ledger.now();
            let until_due = |wake: tokledger_core::Instant| (wake - now).to_std().unwrap_or_default();
            patience = self.plan.next_wake(now).map_or(TICK, until_due).min(TICK);
        }
    }

    fn take_in(&mut self, inbox: Inbox) {
        self.plan.is_paused = inbox.is_paused.unwrap_or(self.plan.is_paused);
        let is_troubled = |source: &Tracked| source.watch.as_ref().is_some_and(Watch::is_broken);
        if self.settings_file.have_changed() || inbox.should_reload {
            self.reload();
        } else if self.parents.have_changed() || self.sources.values().any(is_troubled) {
            self.survey();
        }
        if self.ledger_files.have_changed() {
            self.read_revision();
        }
        if inbox.should_cancel {
            self.plan.withdraw_requests();
        }
        let now = self.ledger.now();
        inbox.changed.iter().for_each(|agent| self.plan.changed(agent, now));
        if !inbox.requested.is_empty() {
            let is_asked = |agent: &str| ["", agent].iter().any(|name| inbox.requested.contains(*name));
            for agent in self.ledger.readable_roots(is_asked).into_keys() {
                self.plan.request(&agent, now);
                self.sources.entry(agent).or_default();
            }
        }
    }

    fn reload(&mut self) {
        self.status.settings_error =
            self.ledger.reopen().map(|ledger| self.ledger = ledger).err().map(|error| error.to_string());
        if self.status.settings_error.is_some() {
            // The edit may have been meant to turn something off.
            self.ledger.settings.schedule.enabled = false;
        }
        self.plan.zone = self.ledger.new_plan().zone;
        self.survey();
    }

    /// Brings rules and watches in line with the settings and with the folders that exist.
    fn survey(&mut self) {
        let (ledger, schedule) = (&self.ledger, &self.ledger.settings.schedule);
        let is_automatic = |agent: &str| schedule.rule(agent).is_some();
        self.parents = Landmarks::above_roots(ledger, is_automatic);
        let mut found = ledger.readable_roots(is_automatic);
        found.keys().for_each(|agent| _ = self.sources.entry(agent.clone()).or_default());
        for (agent, source) in &mut self.sources {
            let (rule, roots) = (schedule.rule(agent), found.remove(agent).unwrap_or_default());
            let is_watched = rule.as_ref().is_some_and(|rule| rule.watch) && !roots.is_empty();
            let is_lost = source.watch.as_ref().is_some_and(Watch::is_lost);
            if roots != source.roots || is_watched != source.watch.is_some() || is_lost {
                // Dropped first, since the system limits how many folders are watched at once.
                source.watch = None;
                source.watch = is_watched.then(|| Watch::start(ledger, agent, &roots, &self.shared));
                source.roots = roots;
                if is_watched {
                    self.plan.changed(agent, ledger.now());
                }
            }
            source.runs.watching = source.watch.as_mut().map_or(Watching::Off, Watch::check);
            self.plan.set(agent, rule.clone(), source.runs.watching.clone());
            source.runs.rule = rule;
        }
    }

    fn scan(&mut self, agent: String) {
        self.status.scanning = Some(agent.clone());
        self.announce();
        let began = self.ledger.now();
        let progress = |progress| (self.on_event)(Event::Progress(progress));
        let how =
            Collect { progress: Some(&progress), cancel: Some(&self.shared.cancel), ..Collect::default() };
        let outcome = self.ledger.scan(&agent, how);
        self.status.scanning = None;
        if outcome.as_ref().is_ok_and(|collected| collected.was_skipped) {
            return self.plan.gave_way(&agent, self.ledger.now());
        }
        self.plan.started(&agent, began);
        self.plan.ended(&agent, self.ledger.now(), outcome.is_err());
        let source = self.sources.entry(agent).or_default();
        (source.runs.last_run, source.runs.scans) = (Some(began), source.runs.scans + 1);
        if let Some(watch) = &source.watch {
            watch.learn_folders(&self.ledger);
        }
        source.runs.error = outcome.map(|collected| self.status.revision = collected.revision).err();
    }

    fn read_revision(&mut self) {
        // If the ledger cannot be read, the next scan says why.
        self.status.revision = self.ledger.store.view().map_or(self.status.revision, |view| view.revision());
    }

    fn announce(&mut self) {
        let now = self.ledger.now();
        let runs = |(agent, source): (&String, &Tracked)| SourceRuns {
            agent: agent.clone(),
            next_run: self.plan.next_run(agent, now),
            ..source.runs.clone()
        };
        let status = Status {
            is_enabled: self.ledger.settings.schedule.enabled,
            is_paused: self.plan.is_paused,
            sources: self.sources.iter().map(runs).collect(),
            ..self.status.clone()
        };
        let before = std::mem::replace(&mut *lock(&self.shared.status), status.clone());
        if !std::mem::replace(&mut self.has_announced, true) || before != status {
            (self.on_event)(Event::Status(status));
        }
    }
}
