use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;
use tokledger::{Environment, Figures, Grouping, Ledger, Options, Query, Report};

/// A scratch home folder with a ledger folder beside it.
pub struct User {
    folder: TempDir,
}

/// A path under `fixtures/`.
pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures").join(path)
}

/// Settings for a property test that gives the same cases on every run. `PROPTEST_CASES` asks for more, and
/// `PROPTEST_RNG_SEED` for others.
pub fn seeded(cases: u32) -> Config {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u32>().expect(name));
    Config {
        cases: number("PROPTEST_CASES").unwrap_or(cases),
        rng_seed: RngSeed::Fixed(number("PROPTEST_RNG_SEED").unwrap_or(2027).into()),
        failure_persistence: None,
        ..Config::default()
    }
}

impl Default for User {
    fn default() -> Self {
        let user = Self { folder: tempfile::tempdir().unwrap() };
        fs::create_dir(user.home()).unwrap();
        user
    }
}

impl User {
    /// A user whose home holds the files of these fixtures, such as `claude/resumed-copy`.
    pub fn with_fixtures(cases: &[&str]) -> Self {
        let user = Self::default();
        cases.iter().for_each(|case| copy_folder(&fixture(case).join("home"), &user.home()));
        user
    }

    /// The home folder.
    pub fn home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    /// The folder of the settings and the ledger.
    pub fn data(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    /// Writes a file under the home folder, and returns its path.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Adds to the end of a file under the home folder.
    pub fn append(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.home().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::OpenOptions::new()
            .create(true)
            .append(true)
            .open(path)
            .unwrap()
            .write_all(content.as_ref())
            .unwrap();
    }

    /// Writes one of tokledger's own files, such as `config.toml`.
    pub fn configure(&self, name: &str, content: &str) {
        fs::create_dir_all(self.data()).unwrap();
        fs::write(self.data().join(name), content).unwrap();
    }

    /// The options that open this user's ledger.
    pub fn options(&self) -> Options {
        Options::new(Environment::with_home(self.home())).folder(self.data())
    }

    /// The ledger, after a collection.
    pub fn collected(&self) -> Ledger {
        let ledger = Ledger::open(self.options()).unwrap();
        ledger.collect().unwrap();
        ledger
    }

    /// The ledger with its clock stopped at an RFC 3339 time, after a collection.
    pub fn collected_at(&self, now: &str) -> Ledger {
        let now = now.parse().unwrap();
        let ledger = Ledger::open(self.options().clock(move || now)).unwrap();
        ledger.collect().unwrap();
        ledger
    }

    /// Collects and reports.
    pub fn report(&self, query: &Query) -> Report {
        self.collected().report(query).unwrap()
    }

    /// Collects, and sums everything.
    pub fn totals(&self) -> Figures {
        self.report(&Query::new(Grouping::Total)).totals
    }

    /// A command that knows no other home, in UTC.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(std::env::var_os("SystemRoot").map(|folder| ("SystemRoot", folder)));
        command
            .env("HOME", self.home())
            .env("USERPROFILE", self.home())
            .env("TOKLEDGER_HOME", self.data())
            .env("TZ", "UTC");
        command
    }
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target);
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}
