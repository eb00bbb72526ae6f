//! One record for each run of a test suite: why it ran, which tests it had, and whether they built.
//!
//! A record never shows that a test passed; [`attempt`](crate::attempt) does.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use tokledger_core::Instant;
pub use uuid::Uuid;

use crate::files::write_atomically;

/// A run of a test suite.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// What names it.
    pub id: Uuid,
    /// What kind of record it is.
    pub r#type: RunType,
    /// Why it was made.
    pub reason: String,
    /// When it began.
    pub created_at: Instant,
    /// When it ended.
    pub completed_at: Instant,
    /// The revision of the requirements that it was made for, from 0.
    pub step: u32,
    /// The test files.
    pub files: Vec<TestFile>,
    /// Whether they built.
    pub compiled: Build,
}

/// The kinds of record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunType {
    /// A run of tests.
    Test,
}

/// A file of tests, as it was in the run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestFile {
    /// Its path in the project.
    pub location: String,
    /// Its text.
    pub content: String,
    /// What it is there to show.
    pub scenario: Scenario,
}

/// What a test file is there to show.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scenario {
    /// The requirements that it serves, in words.
    pub requirements: Vec<String>,
    /// Its tests that serve them.
    pub tests: Vec<String>,
}

/// How building the tests went.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Build {
    /// They built.
    Success,
    /// The compiler refused them.
    Failure {
        /// What it said.
        diagnostics: Vec<BuildDiagnostic>,
    },
    /// The build itself broke down.
    Exception {
        /// How.
        error: String,
    },
}

/// A message of the compiler.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BuildDiagnostic {
    /// The file, if it names one.
    pub file: Option<String>,
    /// Such as `error`.
    pub category: String,
    /// Such as `E0308`.
    pub code: Option<String>,
    /// The first byte at fault, if known.
    pub start: Option<u64>,
    /// How many bytes are at fault, if known.
    pub length: Option<u64>,
    /// What is wrong.
    pub message_text: String,
}

impl Run {
    /// Whether the requirements have been revised since.
    pub fn is_stale(&self, current_step: u32) -> bool {
        self.step < current_step
    }
}

/// A folder with one JSON file a run.
#[derive(Debug, Clone)]
pub struct History(PathBuf);

impl History {
    /// The history in `folder`, which need not exist yet.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// Saves a run atomically, and returns its file.
    pub fn add(&self, run: &Run) -> io::Result<PathBuf> {
        let path = self.0.join(format!("{}.json", run.id));
        fs::create_dir_all(&self.0)?;
        write_atomically(&path, &serde_json::to_vec_pretty(run)?)?;
        Ok(path)
    }

    /// Every run, oldest first.
    ///
    /// # Errors
    /// A file cannot be read or is not a record; the error names it.
    pub fn runs(&self) -> io::Result<Vec<Run>> {
        let entries = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut runs = Vec::new();
        for entry in entries {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "json") {
                let named =
                    |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", path.display()));
                runs.push(read_run(&path).map_err(named)?);
            }
        }
        runs.sort_by_key(|run| (run.created_at, run.id));
        Ok(runs)
    }
}

fn read_run(path: &Path) -> io::Result<Run> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}
