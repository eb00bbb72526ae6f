//! A scratch home folder with its own ledger.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::Value;
use tempfile::TempDir;
use tokledger::adapters::Platform;
use tokledger::{CostKind, Dimension, Environment, Figures, Grouping, Ledger, Options, Query, Report};

/// 2026-06-01T10:00:00Z.
pub const T0: i64 = 1_780_308_000_000;
pub const DAY: i64 = 86_400_000;

pub fn iso(millis: i64) -> String {
    tokledger::Instant::from_timestamp_millis(millis).unwrap().to_rfc3339()
}

pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A copy of the `home` in a folder of the repository.
    pub fn copy_of(case: &str) -> Self {
        fn copy(from: &Path, to: &Path) {
            fs::create_dir_all(to).unwrap();
            for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
                match entry.path().is_dir() {
                    true => copy(&entry.path(), &to.join(entry.file_name())),
                    false => fs::write(to.join(entry.file_name()), fs::read(entry.path()).unwrap()).unwrap(),
                }
            }
        }
        let home = Self::new();
        copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(case).join("home"), home.0.path());
        home
    }

    /// A path whose folder exists.
    pub fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, name: &str, content: impl ToString) {
        fs::write(self.path(name), content.to_string()).unwrap();
    }

    pub fn append(&self, name: &str, lines: &[impl ToString]) {
        let mut file = fs::File::options().create(true).append(true).open(self.path(name)).unwrap();
        lines.iter().for_each(|line| writeln!(file, "{}", line.to_string()).unwrap());
    }

    pub fn remove(&self, name: &str) {
        let path = self.path(name);
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }

    pub fn database(&self, name: &str, sql: &str) -> Connection {
        let database = Connection::open(self.path(name)).unwrap();
        database.execute_batch(&format!("PRAGMA synchronous = OFF; {sql}")).unwrap();
        database
    }

    /// Collects, then reports.
    pub fn report(&self, query: Query) -> Report {
        let environment = Environment { platform: Platform::Linux, ..Environment::with_home(self.0.path()) };
        let ledger = Ledger::open(Options::new(environment).folder(self.path("ledger"))).unwrap();
        ledger.collect().unwrap();
        ledger.report(&query).unwrap()
    }

    pub fn daily(&self) -> Report {
        self.report(Query::new(Grouping::Day))
    }

    /// The totals, which must come without a diagnostic.
    pub fn totals(&self) -> Figures {
        let report = self.daily();
        assert_eq!(report.sources.iter().flat_map(|source| &source.diagnostics).next(), None);
        report.totals
    }

    /// Calls, total input and output.
    pub fn counts(&self) -> [u128; 3] {
        let totals = self.totals();
        [totals.calls, totals.total_input.unwrap_or(0), totals.output.unwrap_or(0)]
    }

    /// The output for each value of a dimension, as `value=output`, sorted.
    pub fn output_by(&self, dimension: Dimension) -> Vec<String> {
        let report = self.report(Query { by: vec![dimension], ..Query::new(Grouping::Total) });
        let mut found: Vec<_> = (report.rows.iter().chain(&report.spans))
            .map(|row| {
                format!(
                    "{}={}",
                    row.keys[&dimension].as_deref().unwrap_or("?"),
                    row.figures.output.unwrap_or(0)
                )
            })
            .collect();
        found.sort();
        found
    }

    pub fn reported_cost(&self) -> String {
        self.totals().costs(CostKind::Reported).map(|cost| cost.amount.to_string()).collect()
    }

    pub fn codes(&self) -> Vec<&'static str> {
        self.daily()
            .sources
            .iter()
            .flat_map(|source| &source.diagnostics)
            .map(|found| found.code.slug)
            .collect()
    }
}

/// An object with further fields.
pub fn with(mut object: Value, further: Value) -> Value {
    object.as_object_mut().unwrap().extend(further.as_object().unwrap().clone());
    object
}
