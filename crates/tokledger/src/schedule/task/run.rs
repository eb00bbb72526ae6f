//! What happens when the system wakes the task.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokledger_adapters::Environment;
use tokledger_core::Instant;

use super::{WAKE_MINUTES, absolute};
use crate::schedule::{Interval, Plan, Run, SourceRuns, Watching};
use crate::{Collect, Error, Ledger, Options, Paths, Result, private_file};

/// What one wake-up of the task did.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct TaskRun {
    /// The agents that were due and were read.
    pub scanned: Vec<String>,
    /// Those that stay due, because another writer had the ledger.
    pub postponed: Vec<String>,
    /// Those whose scan failed, and why.
    pub failed: BTreeMap<String, String>,
}

/// What the task needs of the surroundings in which it was installed, since the system starts it in others.
/// While this file is missing, the task does nothing.
#[derive(Serialize, Deserialize)]
pub(super) struct Brief {
    pub program: PathBuf,
    home: PathBuf,
    config_folder: PathBuf,
    /// Only those that decide where an agent's folder is. Others may hold credentials.
    variables: BTreeMap<String, String>,
}

/// Each agent's last scan by the task.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Journal(BTreeMap<String, Entry>);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Entry {
    last_run: Option<Instant>,
    scans: u64,
    error: Option<String>,
}

/// Collects what is due, as the task whose file this is. It reads nothing if the task was removed or the
/// settings disable automatic collection, and never waits for another writer.
///
/// `options` give the clock and any adapters of your own; the folders are those of the installation.
pub fn run_task(options: Options, task_file: &Path) -> Result<TaskRun> {
    let mut run = TaskRun::default();
    let Some(brief) = private_file::read_json::<Brief>(task_file)? else { return Ok(run) };
    let data_folder = absolute(task_file).parent().map_or_default(Path::to_owned);
    let ledger = Ledger::open(brief.restore(options, data_folder))?;
    let mut journal = Journal::load(&ledger);
    let (plan, agents) = journal.plan(&ledger);
    let now = ledger.now();
    for agent in agents.into_iter().filter(|agent| plan.next_run(agent, now).is_some_and(|run| run.at <= now))
    {
        let outcome = ledger.scan(&agent, Collect::default());
        if outcome.as_ref().is_ok_and(|collected| collected.was_skipped) {
            run.postponed.push(agent);
            continue;
        }
        let entry = journal.0.entry(agent.clone()).or_default();
        *entry = Entry { last_run: Some(now), scans: entry.scans + 1, error: outcome.err() };
        match entry.error.clone() {
            Some(error) => _ = run.failed.insert(agent, error),
            None => run.scanned.push(agent),
        }
        private_file::write_json(&Journal::path(&ledger), &journal)?;
    }
    Ok(run)
}

impl Brief {
    pub fn path(ledger: &Ledger) -> PathBuf {
        ledger.paths().data_folder.join("task.json")
    }

    pub fn of(ledger: &Ledger, program: &Path) -> Result<Self> {
        let adapters = ledger.options.adapters();
        let roots = |environment: &Environment| -> Vec<_> {
            adapters.iter().map(|adapter| adapter.roots(environment)).collect()
        };
        let mut needed = ledger.environment().clone();
        let wanted = roots(&needed);
        let mut variables = BTreeMap::new();
        for (name, value) in &ledger.environment().variables {
            needed.variables.remove(name);
            if roots(&needed) != wanted {
                needed.variables.insert(name.clone(), value.clone());
                let not_text = || Error::System(format!("a task cannot use {name:?}: it is not text"));
                let (name, value) = name.to_str().zip(value.to_str()).ok_or_else(not_text)?;
                variables.insert(name.to_owned(), value.to_owned());
            }
        }
        let [home, config_folder] = [&needed.home, &ledger.paths().config_folder].map(|path| absolute(path));
        Ok(Self { program: program.to_owned(), home, config_folder, variables })
    }

    pub fn save(&self, ledger: &Ledger) -> Result<()> {
        private_file::write_json(&Self::path(ledger), self)
    }

    fn restore(self, mut options: Options, data_folder: PathBuf) -> Options {
        let variables = self.variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        options.environment = Environment { home: self.home, variables, ..options.environment };
        options.paths = Paths { config_folder: self.config_folder, data_folder };
        options
    }

    /// What the task has done and will do, each run at the first wake-up that finds it due.
    pub fn upcoming(self, ledger: &Ledger) -> Vec<SourceRuns> {
        let mut ledger = ledger.clone();
        ledger.options = self.restore(ledger.options.clone(), ledger.paths().data_folder.clone());
        let (journal, now) = (Journal::load(&ledger), ledger.now());
        let (plan, agents) = journal.plan(&ledger);
        let wake = Interval::of_seconds(WAKE_MINUTES * 60);
        let on_waking =
            |run: Run| Run { at: wake.next_after(now.max(run.at - TimeDelta::milliseconds(1))), ..run };
        let describe = |agent: String| {
            let Entry { last_run, scans, error } = journal.0.get(&agent).cloned().unwrap_or_default();
            let (rule, next_run) = (ledger.settings.schedule.rule(&agent), plan.next_run(&agent, now));
            SourceRuns {
                agent,
                rule,
                watching: Watching::Off,
                last_run,
                next_run: next_run.map(on_waking),
                scans,
                error,
            }
        };
        agents.into_iter().map(describe).collect()
    }
}

impl Journal {
    pub fn path(ledger: &Ledger) -> PathBuf {
        ledger.paths().data_folder.join("task-runs.json")
    }

    /// Losing the journal costs one scan, so a damaged one is no reason to stop collecting.
    fn load(ledger: &Ledger) -> Self {
        private_file::read_json(&Self::path(ledger)).ok().flatten().unwrap_or_default()
    }

    /// The plan for the agents that are here and are collected automatically, and their ids.
    fn plan(&self, ledger: &Ledger) -> (Plan, Vec<String>) {
        let (schedule, mut plan) = (&ledger.settings.schedule, ledger.new_plan());
        let agents: Vec<_> =
            ledger.readable_roots(|agent| schedule.rule(agent).is_some()).into_keys().collect();
        for agent in &agents {
            plan.set(agent, schedule.rule(agent), Watching::Off);
            // A run in the future means that the clock was set back; one run now puts the journal right.
            if let Some(Entry { last_run: Some(at), error, .. }) = self.0.get(agent)
                && *at <= ledger.now()
            {
                plan.started(agent, *at);
                plan.ended(agent, *at, error.is_some());
            }
        }
        (plan, agents)
    }
}
