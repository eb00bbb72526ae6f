//! Retention, backups, origins and the exchange between machines, through the library.

mod backups;
mod exchange;
mod formats;
mod legacy;
mod merging;
mod origins;
mod refusals;
mod retention;

use std::num::NonZeroU32;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use tokledger::{
    Collect, Dimension, Environment, Export, ExportFormat, Grouping, Import, Imported, Ledger, Options,
    Query, Retention,
};
use tokledger_tests::{ClaudeCall, User};

const NOW: &str = "2026-03-10T12:00:00Z";

/// A user on a machine with a name, an id and a clock.
struct Host {
    user: User,
    name: &'static str,
    machine: &'static str,
    now: &'static str,
}

impl Deref for Host {
    type Target = User;

    fn deref(&self) -> &User {
        &self.user
    }
}

impl Host {
    fn new(name: &'static str) -> Self {
        Self { user: User::default(), name, machine: name, now: NOW }
    }

    /// With one log of these calls.
    fn with(name: &'static str, calls: &[ClaudeCall]) -> Self {
        let host = Self::new(name);
        host.log(name, calls);
        host
    }

    fn log(&self, name: &str, calls: &[ClaudeCall]) -> PathBuf {
        self.write(
            &format!(".claude/projects/-home-dev-app/{name}.jsonl"),
            calls.iter().map(ClaudeCall::line).collect::<String>(),
        )
    }

    fn options(&self) -> Options {
        let environment = Environment::with_home(self.home()).with_variable("TOKLEDGER_HOST", self.name);
        let now = self.now.parse().unwrap();
        Options::new(environment.with_variable("TOKLEDGER_MACHINE_ID", self.machine))
            .folder(self.data())
            .clock(move || now)
    }

    /// The ledger, after a collection.
    fn ledger(&self) -> Ledger {
        let ledger = Ledger::open(self.options()).unwrap();
        ledger.collect().unwrap();
        ledger
    }

    fn rescan(&self) {
        self.ledger().collect_with(Collect { rescan: true, ..Collect::default() }).unwrap();
    }

    fn keep(&self, details_days: u32, summaries_days: u32) {
        self.ledger().set_retention(days(details_days, summaries_days), None).unwrap();
    }

    /// Each export gets a file of its own.
    fn export(&self, format: ExportFormat) -> PathBuf {
        self.export_as(&Export::new(format))
    }

    fn export_as(&self, what: &Export) -> PathBuf {
        let path = (0..)
            .map(|number| self.home().join(format!("export-{number}")))
            .find(|path| !path.exists())
            .unwrap();
        self.ledger().export(what, &path).unwrap();
        path
    }

    fn import(&self, path: &Path) -> Imported {
        self.ledger().import(path, Import::default()).unwrap()
    }

    /// Calls and output.
    fn sums(&self) -> (u128, u128) {
        let totals = self.ledger().report(&Query::new(Grouping::Total)).unwrap().totals;
        (totals.calls, totals.output.unwrap_or(0))
    }

    /// The output for each value of a dimension, as `value=output`, sorted.
    fn by(&self, dimension: Dimension) -> Vec<String> {
        let report =
            self.ledger().report(&Query { by: vec![dimension], ..Query::new(Grouping::Total) }).unwrap();
        let describe = |row: &tokledger::Row| {
            format!("{}={}", row.keys[&dimension].as_deref().unwrap_or("?"), row.figures.output.unwrap())
        };
        let mut rows: Vec<_> = report.rows.iter().map(describe).collect();
        rows.sort();
        rows
    }

    /// Each day's output, as `MM-DD=output`.
    fn daily(&self) -> Vec<String> {
        let report = self.ledger().report(&Query::new(Grouping::Day)).unwrap();
        report
            .rows
            .iter()
            .map(|row| format!("{}={}", &row.period.as_ref().unwrap()[5..], row.figures.output.unwrap()))
            .collect()
    }

    /// Whether any file of the ledger, its backups included, has this text.
    fn stores(&self, text: &str) -> bool {
        let files = walkdir::WalkDir::new(self.data())
            .into_iter()
            .filter_map(|entry| std::fs::read(entry.unwrap().path()).ok());
        files.into_iter().any(|bytes| bytes.windows(text.len()).any(|window| window == text.as_bytes()))
    }

    fn count(&self, table: &str) -> i64 {
        let database = rusqlite::Connection::open(self.data().join("ledger.db")).unwrap();
        database.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
    }
}

/// 0 is without limit.
fn days(details: u32, summaries: u32) -> Retention {
    Retention { details_days: NonZeroU32::new(details), summaries_days: NonZeroU32::new(summaries) }
}

/// A call at ten o'clock on a day of March 2026, with an input of 10.
fn call(id: &str, day: u32, output: u64) -> ClaudeCall {
    ClaudeCall::new(id, &format!("2026-03-{day:02}T10:00:00Z"), 10, output)
}

/// Every fixture that has expected totals, such as `claude/resumed-copy`.
fn cases() -> Vec<String> {
    let root = tokledger_tests::fixture("");
    let files = walkdir::WalkDir::new(&root).max_depth(3).sort_by_file_name().into_iter().map(Result::unwrap);
    let folders = files
        .filter(|entry| entry.file_name() == "expected.json")
        .map(|entry| entry.path().parent().unwrap().to_owned());
    let cases: Vec<_> = folders
        .filter(|folder| folder.join("home").is_dir())
        .map(|folder| folder.strip_prefix(&root).unwrap().to_str().unwrap().to_owned())
        .collect();
    assert!(cases.len() > 40);
    cases
}

/// The counts and reference cost of each hour and model, and of the spans.
fn picture(ledger: &Ledger) -> Vec<String> {
    let report = ledger.report(&Query { by: vec![Dimension::Model], ..Query::new(Grouping::Hour) }).unwrap();
    let describe = |row: &tokledger::Row| {
        let figures = &row.figures;
        let counts =
            [figures.total_input, figures.cache_read, figures.cache_write, figures.output, figures.reasoning];
        let cost: Vec<_> = figures.reference_cost().map(|cost| cost.amount.to_string()).collect();
        format!("{:?} {:?} {} {} {counts:?} {cost:?}", row.period, row.keys, figures.calls, figures.sessions)
    };
    report.rows.iter().chain(&report.spans).map(describe).collect()
}
