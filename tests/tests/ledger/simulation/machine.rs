//! A real ledger beside the model of what it should hold.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use tokledger::verify::{Verify, verify};
use tokledger::{Collect, Export, ExportFormat, Grouping, Ledger, Options, Query, Retention};
use tokledger_tests::User;

use super::logs::{Calls, Edit, Logs};
use super::process::{self, Death, Job};

pub struct Machine {
    name: &'static str,
    user: User,
    options: Options,
    pub ledger: Ledger,
    pub logs: Logs,
    collected: Calls,
    /// What each import that can be undone brought, the oldest first.
    imports: Vec<Calls>,
}

impl Machine {
    pub fn new(name: &'static str) -> Self {
        let user = User::default();
        let (options, logs) =
            (process::options(name, &user.home(), &user.data()), Logs::in_home(user.home()));
        let ledger = Ledger::open(options.clone()).unwrap();
        Self { name, user, options, ledger, logs, collected: 0, imports: Vec::new() }
    }

    /// The model's answer.
    fn expected(&self) -> Calls {
        self.imports.iter().fold(self.collected, |set, imported| set | imported)
    }

    /// The ledger's answer. A doubled call would carry into the next bit, and leave fewer bits than calls.
    fn held(&self) -> Calls {
        let totals = self.ledger.report(&Query::new(Grouping::Total)).unwrap().totals;
        assert_eq!(totals.calls, totals.known_tokens.count_ones().into(), "a call is doubled");
        totals.known_tokens.try_into().unwrap()
    }

    /// Compares each day's calls and tokens with the model.
    pub fn check(&self, days: &[u8]) {
        let mut expected = BTreeMap::<String, (u128, u128)>::new();
        for (call, day) in days.iter().enumerate().filter(|(call, _)| self.expected() >> call & 1 == 1) {
            let (calls, tokens) = expected.entry(format!("2026-03-0{day}")).or_default();
            (*calls, *tokens) = (*calls + 1, *tokens + (1 << call));
        }
        let report = self.ledger.report(&Query::new(Grouping::Day)).unwrap();
        let rows = report.rows.into_iter().map(|row| (row.period.unwrap(), crate::counts(&row.figures)));
        assert_eq!((BTreeMap::from_iter(rows), report.spans.len()), (expected, 0));
    }

    pub fn verify(&self) {
        let verification = verify(&self.options, Verify::default()).unwrap();
        assert!(verification.is_sound(), "{:?}", verification.steps);
    }

    /// Does a job to its end. `brought` are the calls of any package.
    pub fn run(&mut self, job: &Job, brought: Calls) {
        job.run(&self.ledger);
        self.note_finished(job, brought);
    }

    fn note_finished(&mut self, job: &Job, brought: Calls) {
        match job {
            Job::Import(_) => {
                self.note_any_import(brought);
                assert_eq!(brought & !self.expected(), 0, "an import with news left no record");
            }
            _ => self.collected |= self.logs.calls(),
        }
    }

    /// An import that is killed, or that teaches the ledger nothing, gets no number.
    fn note_any_import(&mut self, brought: Calls) {
        if self.ledger.imports().unwrap().len() > self.imports.len() {
            self.imports.push(brought);
        }
    }

    pub fn kill(&mut self, job: &Job, brought: Calls, death: Death) {
        drop(job.start(self.name, &self.user, Some(death)));
        if let Job::Import(_) = job {
            return self.note_any_import(brought);
        }
        let (before, unread) = (self.expected(), self.logs.calls() & !self.collected);
        self.collected |= self.held() & unread & !before;
        // The totals cannot tell whether a call that is also imported was collected.
        if unread & before != 0 {
            self.run(&Job::Collect, 0);
        }
    }

    pub fn race(&mut self, jobs: &[(Job, Calls)], edit: Edit, days: &mut Vec<u8>) {
        // The model would not know which of two imports came last.
        let mut jobs = jobs.to_vec();
        if jobs.iter().all(|(job, _)| matches!(job, Job::Import(_))) {
            jobs[1] = jobs[0].clone();
        }
        let processes = Vec::from_iter(jobs.iter().map(|(job, _)| job.start(self.name, &self.user, None)));
        self.logs.edit(edit, days);
        let (held, least) = (self.held(), self.expected());
        let most = jobs.iter().fold(least | self.logs.calls(), |set, (_, brought)| set | brought);
        assert_eq!((least & !held, held & !most), (0, 0), "a reader saw too little or too much");
        for (mut process, (job, brought)) in processes.into_iter().zip(&jobs) {
            assert!(process.wait().unwrap().success());
            self.note_finished(job, *brought);
        }
        self.run(&Job::Collect, 0);
    }

    pub fn cancel_then_race_threads(&mut self) {
        let cancel = AtomicBool::new(false);
        let stop = |_| cancel.store(true, Ordering::Relaxed);
        let how =
            Collect { rescan: true, progress: Some(&stop), cancel: Some(&cancel), ..Collect::default() };
        self.ledger.collect_with(how).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| self.ledger.collect().unwrap());
            self.ledger.collect().unwrap();
        });
        self.note_finished(&Job::Collect, 0);
    }

    pub fn export(&self, format: ExportFormat, number: usize) -> (PathBuf, Calls) {
        let path = self.user.home().join(format!("package-{number}"));
        self.ledger.export(&Export::new(format), &path).unwrap();
        (path, self.expected())
    }

    pub fn undo_import(&mut self) {
        if let Some(latest) = self.ledger.imports().unwrap().pop().filter(|import| import.can_undo) {
            self.ledger.undo_import(latest.id, false).unwrap();
            self.imports.pop();
        }
    }

    pub fn limit_details(&self, days: u32) {
        let retention = Retention { details_days: NonZeroU32::new(days), summaries_days: None };
        self.ledger.set_retention(retention, None).unwrap();
    }
}
