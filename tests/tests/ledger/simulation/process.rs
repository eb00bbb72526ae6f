//! Jobs for a ledger, which can run in processes of their own: this test binary, started again.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::Duration;

use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use tokledger::{Collect, Environment, Import, Ledger, Options};
use tokledger_tests::User;

const ASSIGNMENT: &str = "SIMULATION_JOB";
const READY: &str = "ready for the job";
/// The store's fault points, which only debug builds have.
const POINTS: [&str; 7] = [
    "after-reading",
    "after-records",
    "after-cursor",
    "during-import",
    "before-aggregation",
    "before-commit",
    "after-commit",
];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Job {
    Collect,
    Rescan,
    Import(PathBuf),
}

#[derive(Debug, Clone, Copy)]
pub enum Death {
    At(&'static str),
    After(Duration),
}

pub fn death() -> impl Strategy<Value = Death> {
    prop_oneof![
        prop::sample::select(&POINTS[..]).prop_map(Death::At),
        (0u64..15_000).prop_map(|micros| Death::After(Duration::from_micros(micros))),
    ]
}

/// A machine on the last day that has calls.
pub fn options(name: &str, home: &Path, data: &Path) -> Options {
    let environment = Environment::with_home(home)
        .with_variable("TOKLEDGER_HOST", name)
        .with_variable("TOKLEDGER_MACHINE_ID", name);
    Options::new(environment).folder(data).clock(|| "2026-03-03T18:00:00Z".parse().unwrap())
}

/// In a process that [`Job::start`] made, does the job and exits.
pub fn do_any_assigned_job() {
    let Ok(assignment) = std::env::var(ASSIGNMENT) else { return };
    let (job, name, home, data): (Job, String, PathBuf, PathBuf) = serde_json::from_str(&assignment).unwrap();
    let ledger = Ledger::open(options(&name, &home, &data)).unwrap();
    println!("{READY}");
    job.run(&ledger);
    std::process::exit(0);
}

impl Job {
    pub fn run(&self, ledger: &Ledger) {
        match self {
            Self::Import(path) => drop(ledger.import(path, Import::default()).unwrap()),
            _ => {
                let how = Collect { rescan: matches!(self, Self::Rescan), ..Collect::default() };
                ledger.collect_with(how).unwrap();
            }
        }
    }

    /// Returns once the process has opened the ledger, or, with a `death`, once it has ended.
    pub fn start(&self, name: &str, user: &User, death: Option<Death>) -> Child {
        let mut command = user.command(std::env::current_exe().unwrap());
        command.args(["simulation::", "--nocapture"]).current_dir(user.home()).stdout(Stdio::piped());
        command.env(ASSIGNMENT, serde_json::to_string(&(self, name, user.home(), user.data())).unwrap());
        if let Some(Death::At(point)) = death {
            command.env("TOKLEDGER_DIE_AT", point);
        }
        let mut child = command.spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with(READY)));
        if let Some(Death::After(delay)) = death {
            std::thread::sleep(delay);
            child.kill().unwrap();
        }
        if death.is_some() {
            const PANICKED: i32 = 101;
            assert_ne!(child.wait().unwrap().code(), Some(PANICKED));
        }
        child
    }
}
