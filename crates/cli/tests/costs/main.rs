//! Prices and budgets, through the library and the real binary, on logs that each test writes.

mod budgets;
mod prices;
#[cfg(feature = "refresh")]
mod refresh;

use std::io::Write;
use std::path::PathBuf;

use serde_json::json;
use tokledger::core::parse_rfc3339;
use tokledger::{CostKind, Environment, Grouping, Ledger, Options, Query};

/// A home folder with Claude Code logs, and tokledger's own folder inside it.
struct Home {
    folder: tempfile::TempDir,
}

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Home {
    fn new() -> Self {
        let home = Self { folder: tempfile::tempdir().unwrap() };
        for folder in ["own", ".claude/projects/p"] {
            std::fs::create_dir_all(home.folder.path().join(folder)).unwrap();
        }
        home.write("config.toml", "timezone = 'UTC'");
        home
    }

    fn own(&self, name: &str) -> PathBuf {
        self.folder.path().join("own").join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.own(name), text).unwrap();
    }

    /// Logs a call with only uncached input, in the project `/work/app`.
    fn call(&self, at: &str, model: &str, input: u64) {
        let id = format!("{at}-{model}-{input}");
        let usage = json!({"input_tokens": input, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0, "output_tokens": 0});
        self.log(&json!({
            "type": "assistant", "timestamp": at, "sessionId": "s", "cwd": "/work/app", "version": "2.1.358", "requestId": id,
            "message": {"id": id, "model": model, "role": "assistant", "stop_reason": "end_turn", "usage": usage},
        }).to_string());
    }

    fn log(&self, line: &str) {
        let path = self.folder.path().join(".claude/projects/p/s.jsonl");
        writeln!(std::fs::File::options().append(true).create(true).open(path).unwrap(), "{line}").unwrap();
    }

    fn open(&self, now: &str) -> tokledger::Result<Ledger> {
        let now = parse_rfc3339(now).unwrap();
        Ledger::open(
            Options::new(Environment::with_home(self.folder.path())).folder(self.own("")).clock(move || now),
        )
    }

    /// A newly opened ledger that has collected.
    fn ledger(&self, now: &str) -> Ledger {
        let ledger = self.open(now).unwrap();
        ledger.collect().unwrap();
        ledger
    }

    fn run(&self, arguments: &[&str]) -> Run {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_tokledger"));
        command
            .args(arguments)
            .env_clear()
            .envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
        command
            .env("HOME", self.folder.path())
            .env("USERPROFILE", self.folder.path())
            .env("TOKLEDGER_HOME", self.own(""));
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

/// The cost of each day that has usage.
fn daily_costs(ledger: &Ledger, kind: CostKind, at_todays_prices: bool) -> Vec<String> {
    let report = ledger.report(&Query { at_todays_prices, ..Query::new(Grouping::Day) }).unwrap();
    let written = |cost: &tokledger::Cost| format!("{} {}", cost.currency, cost.amount);
    report
        .rows
        .iter()
        .map(|row| row.figures.costs(kind).map(written).collect::<Vec<_>>().join(", "))
        .collect()
}
