use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chrono::TimeDelta;
use serde_json::json;
use tokledger::{Environment, Figures, Grouping, Instant, Ledger, Options, Query};

/// A scratch home folder, with a clock that stands still unless it is moved.
pub struct User {
    folder: tempfile::TempDir,
    pub environment: Environment,
    clock: Arc<Mutex<Instant>>,
}

pub fn at(text: &str) -> Instant {
    text.parse().unwrap()
}

impl User {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let environment = Environment::with_home(folder.path());
        Self { folder, environment, clock: Arc::new(Mutex::new(at("2026-03-02T10:01:00Z"))) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn options(&self) -> Options {
        let clock = Arc::clone(&self.clock);
        Options::new(self.environment.clone()).folder(self.path("own")).clock(move || *clock.lock().unwrap())
    }

    pub fn ledger(&self) -> Ledger {
        Ledger::open(self.options()).unwrap()
    }

    pub fn advance(&self, time: TimeDelta) {
        *self.clock.lock().unwrap() += time;
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Appends a call with 10 input tokens to a Claude Code log.
    pub fn log(&self, name: &str, id: &str, time: &str, output: u64) {
        let message = json!({"id": format!("msg_000000000000{id}"), "model": "claude-sonnet-4-5", "stop_reason": "end_turn",
                             "usage": {"input_tokens": 10, "output_tokens": output}});
        let line = json!({"type": "assistant", "sessionId": "s", "timestamp": time, "message": message});
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        let mut file = fs::File::options().create(true).append(true).open(self.path(name)).unwrap();
        file.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// Waits for another thread, moving the clock on by 20 ms a look: five minutes never pass.
    #[track_caller]
    pub fn until(&self, mut is_so: impl FnMut() -> bool) {
        for _ in 0..6000 {
            if is_so() {
                return;
            }
            self.advance(TimeDelta::milliseconds(20));
            std::thread::sleep(Duration::from_millis(10));
        }
        panic!("it never happened");
    }
}

pub fn totals(ledger: &Ledger) -> Figures {
    ledger.report(&Query::new(Grouping::Total)).unwrap().totals
}
