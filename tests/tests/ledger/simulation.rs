//! Random histories of two machines, against a model that knows only which calls a finished collection has
//! seen whole, and which calls each package held.
//!
//! `PROPTEST_CASES` asks for more histories, and `PROPTEST_RNG_SEED` for others.

mod logs;
mod machine;
mod process;

use std::path::PathBuf;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use tokledger::ExportFormat;
use tokledger_tests::seeded;

use logs::{Calls, Edit, FILES};
use machine::Machine;
use process::{Death, Job};

#[derive(Debug, Clone, Copy)]
enum Step {
    Edit(Edit),
    /// The file's next call is written in two pieces, with a collection between them.
    TornCall {
        file: usize,
        cut_percent: usize,
    },
    /// A sync tool puts the other machine's file in the place of this one's.
    Synchronize {
        file: usize,
    },
    Export(ExportFormat),
    UndoImport,
    /// From now on, single calls are kept for this many days.
    LimitDetails(u32),
    Run(Task),
    /// A rescan is cancelled at once, and two threads collect.
    Cancel,
    /// Another process is killed at its task.
    Kill(Task, Death),
    /// Two other processes work while a call is logged and a report is made.
    Race([Task; 2], usize),
}

#[derive(Debug, Clone, Copy)]
enum Task {
    Collect,
    Rescan,
    /// Any package made so far, by either machine.
    Import(Index),
}

fn task() -> impl Strategy<Value = Task> {
    prop_oneof![3 => Just(Task::Collect), 1 => Just(Task::Rescan), 3 => any::<Index>().prop_map(Task::Import)]
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        16 => logs::edit().prop_map(Step::Edit),
        2 => (0..FILES, 1usize..99).prop_map(|(file, cut_percent)| Step::TornCall { file, cut_percent }),
        2 => (0..FILES).prop_map(|file| Step::Synchronize { file }),
        4 => select(&[ExportFormat::Detail, ExportFormat::Aggregate][..]).prop_map(Step::Export),
        1 => Just(Step::UndoImport),
        1 => (1u32..3).prop_map(Step::LimitDetails),
        8 => task().prop_map(Step::Run),
        1 => Just(Step::Cancel),
        3 => (task(), process::death()).prop_map(|(task, death)| Step::Kill(task, death)),
        1 => ([task(), task()], 0..FILES).prop_map(|(tasks, file)| Step::Race(tasks, file)),
    ]
}

struct World {
    machines: [Machine; 2],
    packages: Vec<(PathBuf, Calls)>,
    /// The day of each call, by its number.
    days: Vec<u8>,
    /// Sums cannot name their calls, so a world has either sums or logs that both machines read.
    shares_logs: bool,
}

impl World {
    /// The job, and the calls that it brings from elsewhere.
    fn job(&self, task: Task) -> (Job, Calls) {
        match task {
            Task::Import(index) if !self.packages.is_empty() => {
                let (path, calls) = index.get(&self.packages).clone();
                (Job::Import(path), calls)
            }
            Task::Rescan => (Job::Rescan, 0),
            _ => (Job::Collect, 0),
        }
    }

    fn take(&mut self, place: usize, step: Step) {
        let jobs = match step {
            Step::Run(task) | Step::Kill(task, _) => vec![self.job(task)],
            Step::Race(tasks, _) => tasks.map(|task| self.job(task)).into(),
            _ => Vec::new(),
        };
        let [first, second] = &mut self.machines;
        let (machine, other) = if place == 0 { (first, second) } else { (second, first) };
        let days = &mut self.days;
        match step {
            Step::Edit(edit) => return machine.logs.edit(edit, days),
            Step::Synchronize { file } if self.shares_logs => machine.logs.copy(&other.logs, file, days),
            Step::LimitDetails(limit) if !self.shares_logs => machine.limit_details(limit),
            Step::Synchronize { .. } | Step::LimitDetails(_) => {}
            Step::TornCall { file, cut_percent } => {
                machine.logs.tear(file, cut_percent, days, || Job::Collect.run(&machine.ledger));
                machine.run(&Job::Collect, 0);
            }
            Step::Export(format) => {
                let format = if self.shares_logs { ExportFormat::Detail } else { format };
                self.packages.push(machine.export(format, self.packages.len()));
            }
            Step::UndoImport => machine.undo_import(),
            Step::Run(_) => machine.run(&jobs[0].0, jobs[0].1),
            Step::Cancel => machine.cancel_then_race_threads(),
            Step::Kill(_, death) => machine.kill(&jobs[0].0, jobs[0].1, death),
            Step::Race(_, file) => machine.race(&jobs, Edit::Call { file, day: 2 }, days),
        }
        machine.check(days);
    }
}

#[test]
fn no_history_of_files_imports_and_processes_loses_or_doubles_a_call() {
    process::do_any_assigned_job();
    proptest!(seeded(24), |(shares_logs: bool, steps in prop::collection::vec((0..2usize, step()), 1..60))| {
        let machines = ["here", "there"].map(Machine::new);
        let mut world = World { machines, packages: Vec::new(), days: Vec::new(), shares_logs };
        let last = (0, Step::Run(Task::Collect));
        steps.into_iter().chain([last]).for_each(|(place, step)| world.take(place, step));
        world.machines[0].verify();
    });
}
