use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");

/// A scratch folder that is both the home and tokledger's own folder.
pub struct User {
    folder: tempfile::TempDir,
    /// Where the agents' logs are.
    pub home: PathBuf,
    pub variables: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl User {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { home: folder.path().to_owned(), folder, variables: Vec::new() }
    }

    /// A user whose logs are those of a fixture, such as `claude/resumed-copy`.
    pub fn of_fixture(name: impl AsRef<Path>) -> Self {
        Self { home: Path::new(FIXTURES).join(name).join("home"), ..Self::new() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn run(&self, arguments: &str) -> Ran {
        let output = Command::new(env!("CARGO_BIN_EXE_tokledger"))
            .args(arguments.split(' '))
            .current_dir(self.folder.path())
            .env_clear()
            .envs(["HOME", "USERPROFILE"].map(|name| (name, &self.home)))
            .envs(["TOKLEDGER_HOME", "TMPDIR", "TMP"].map(|name| (name, self.folder.path())))
            .envs(self.variables.iter().cloned())
            .output()
            .unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), stdout, stderr }
    }

    pub fn totals(&self) -> Value {
        self.run("total --json --no-collect").json()["totals"].take()
    }
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }

    pub fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The slug and line of each finding.
    pub fn findings(&self) -> Vec<String> {
        self.lines().iter().map(|one| format!("{}:{}", one["slug"].as_str().unwrap(), one["line"])).collect()
    }
}

/// One line of a Claude Code log.
pub fn claude_call(id: &str, model: &str, output: u64) -> String {
    let message = json!({"id": id, "model": model, "role": "assistant", "stop_reason": "end_turn",
                         "usage": {"input_tokens": 10, "output_tokens": output}});
    let line = json!({"type": "assistant", "sessionId": "s", "requestId": id, "message": message,
                      "timestamp": "2026-03-01T10:00:00Z"});
    format!("{line}\n")
}
