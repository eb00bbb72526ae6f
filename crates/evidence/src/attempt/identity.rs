//! Which attempt a file is about, and how a runner says so.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// What every record of one attempt repeats.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    /// The run of the runner.
    pub run_id: String,
    /// The case within the run: letters, digits, `_`, `.` and `-`.
    pub case_id: String,
    /// The stage of the case.
    pub stage: Stage,
    /// Which code ran.
    pub role: Role,
    /// The attempt; a retry is a new one.
    pub attempt: String,
}

/// A step of a case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// A hook before the rest.
    Setup,
    /// Compiling.
    Build,
    /// Running the tests.
    Test,
    /// Running a failure again on the same code.
    Replay,
    /// A hook after the rest.
    Teardown,
}

/// Which code an attempt ran.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The unchanged code.
    Baseline,
    /// The edited code.
    Candidate,
}

impl Identity {
    /// A new identity for a test run that no runner asked for.
    pub fn standalone(case_id: &str) -> Self {
        Self {
            run_id: Uuid::new_v4().to_string(),
            case_id: case_id.to_owned(),
            stage: Stage::Test,
            role: Role::Baseline,
            attempt: "1".to_owned(),
        }
    }

    /// The JSON names of the fields that differ.
    pub(super) fn differences(&self, other: &Self) -> impl Iterator<Item = &'static str> {
        let fields = [
            ("runId", self.run_id != other.run_id),
            ("caseId", self.case_id != other.case_id),
            ("stage", self.stage != other.stage),
            ("role", self.role != other.role),
            ("attempt", self.attempt != other.attempt),
        ];
        fields.into_iter().filter_map(|(name, differs)| differs.then_some(name))
    }
}

/// Where a runner wants evidence written, and under which identity.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Assignment {
    /// It ends in `<attempt>/evidence.jsonl`.
    pub path: PathBuf,
    /// The identity that the runner issued.
    pub identity: Identity,
}

/// Why a runner's variables cannot be followed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum AssignmentError {
    /// Only some of them are set.
    #[error("a test runner's variables are set only in part; missing: {}", .0.join(", "))]
    Partial(Vec<&'static str>),
    /// One has a value that it cannot have.
    #[error("{variable} must be {expected}")]
    Invalid {
        /// Its name.
        variable: &'static str,
        /// What it can be.
        expected: &'static str,
    },
}

const FILE: &str = "HENI_EVIDENCE_FILE";
const RUN_ID: &str = "HENI_RUN_ID";
const CASE_ID: &str = "HENI_CASE_ID";
const STAGE: &str = "HENI_STAGE";
const ROLE: &str = "HENI_ROLE";
const ATTEMPT: &str = "HENI_ATTEMPT";

impl Assignment {
    /// Reads the six `HENI_*` variables through `variable`. `None` means that no runner is present.
    ///
    /// # Errors
    /// Only some are set, or one has an impossible value.
    pub fn from_env(variable: impl Fn(&str) -> Option<OsString>) -> Result<Option<Self>, AssignmentError> {
        let all = [FILE, RUN_ID, CASE_ID, STAGE, ROLE, ATTEMPT];
        let missing: Vec<_> = all.into_iter().filter(|name| variable(name).is_none()).collect();
        if missing.len() == all.len() {
            return Ok(None);
        } else if !missing.is_empty() {
            return Err(AssignmentError::Partial(missing));
        }

        let text = |name| variable(name)?.into_string().ok().filter(|text| !text.is_empty());
        let invalid = |variable, expected| AssignmentError::Invalid { variable, expected };
        let is_case_id = |id: &String| id.bytes().all(|c| c.is_ascii_alphanumeric() || b"_.-".contains(&c));
        let identity = Identity {
            run_id: text(RUN_ID).ok_or(invalid(RUN_ID, "text that is not empty"))?,
            case_id: (text(CASE_ID).filter(is_case_id))
                .ok_or(invalid(CASE_ID, "letters, digits, `_`, `.` and `-`"))?,
            stage: variant(text(STAGE)).ok_or(invalid(STAGE, "setup, build, test, replay or teardown"))?,
            role: variant(text(ROLE)).ok_or(invalid(ROLE, "baseline or candidate"))?,
            attempt: text(ATTEMPT).ok_or(invalid(ATTEMPT, "text that is not empty"))?,
        };
        let path = variable(FILE).map(PathBuf::from);
        let path = path.filter(|path| path.ends_with(Path::new(&identity.attempt).join("evidence.jsonl")));
        let path = path.ok_or(invalid(FILE, "a path that ends in <attempt>/evidence.jsonl"))?;
        Ok(Some(Self { path, identity }))
    }

    /// Creates the evidence file and its folder.
    ///
    /// # Errors
    /// The file exists already, since an attempt is never written twice, or it cannot be created.
    pub fn create_file(&self) -> io::Result<File> {
        self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        File::create_new(&self.path)
    }
}

fn variant<T: DeserializeOwned>(name: Option<String>) -> Option<T> {
    serde_json::from_value(name?.into()).ok()
}
