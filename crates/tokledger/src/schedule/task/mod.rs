//! A task of the operating system that collects while tokledger is not running.
//!
//! The task only wakes [`run_task`] every five minutes. What is due is decided then, from the settings of that
//! moment, so a change of schedule needs no new task.

mod launchd;
mod run;
mod systemd;
mod windows;

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use schemars::JsonSchema;
use serde::Serialize;
use tokledger_adapters::{Environment, Platform};
use tokledger_core::{Id, Instant};

pub use run::{TaskRun, run_task};

use self::run::{Brief, Journal};
use super::SourceRuns;
use crate::{Error, Ledger, Result, private_file};

const WAKE_MINUTES: u32 = 5;
/// Every definition holds this, and one that does not is never touched.
const MARK: &str = "Made by tokledger schedule install";

/// What the system says of the task.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    /// There is none.
    NotInstalled,
    /// The system wakes it.
    Active,
    /// It is defined, but collects nothing: it is stopped, disabled, or left over from a removal that failed.
    Inactive,
    /// Something that tokledger did not make has its name.
    Foreign,
    /// The system gave no answer.
    Unknown,
}

/// The task as the system has it, and what it has done.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct TaskStatus {
    /// What kind of task this system has, such as `systemd user timer`.
    pub kind: String,
    /// Its name there. Each ledger has its own.
    pub name: String,
    /// Its state.
    pub state: TaskState,
    /// What is wrong, if anything.
    pub problem: Option<String>,
    /// Whether the settings allow automatic collection.
    pub is_enabled: bool,
    /// Each agent that it collects.
    pub sources: Vec<SourceRuns>,
    /// When it next collects anything.
    pub next_run: Option<Instant>,
}

/// A file that defines the task.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Definition {
    /// Where it goes.
    pub path: PathBuf,
    /// What it holds.
    pub text: String,
}

/// What one of the system's tools answered.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reply {
    /// Its exit status.
    pub status: i32,
    /// Its standard output.
    pub output: String,
    /// Its standard error.
    pub complaint: String,
}

type Tools<'a> = dyn Fn(&[&str]) -> io::Result<Reply> + 'a;

/// A ledger's systemd user timer, launchd agent or Windows scheduled task. None needs elevation or a password.
pub struct Task<'a> {
    ledger: &'a Ledger,
    program: PathBuf,
    tools: Box<Tools<'a>>,
}

/// One operating system's way of doing it.
trait System {
    fn kind(&self) -> &'static str;
    fn definitions(&self, task: &Task<'_>, command: &[&str]) -> Result<Vec<Definition>>;
    /// The state and any problem. Fails if the system cannot be asked.
    fn query(&self, task: &Task<'_>) -> Result<(TaskState, Option<String>)>;
    /// Where the system looks for the definitions.
    fn files(&self, task: &Task<'_>) -> Vec<PathBuf>;
    /// Hands over the definitions, replacing any earlier ones.
    fn register(&self, task: &Task<'_>, definitions: &[Definition]) -> Result<()>;
    fn unregister(&self, task: &Task<'_>) -> Result<()>;
}

impl Ledger {
    /// This ledger's task. It runs `PROGRAM schedule run --task FILE`, and the program passes that file on to
    /// [`run_task`].
    pub fn task(&self, program: impl Into<PathBuf>) -> Task<'_> {
        let tools = Box::new(|command: &[&str]| run_tool(self.environment(), command));
        Task { ledger: self, program: program.into(), tools }
    }

    /// Whether a task was installed and not removed. Only [`Task::status`] tells whether it runs.
    pub fn has_task(&self) -> bool {
        Brief::path(self).exists()
    }
}

impl<'a> Task<'a> {
    /// Runs the system's tools through this function, which gets a program's name and its arguments.
    pub fn with_tools(self, tools: impl Fn(&[&str]) -> io::Result<Reply> + 'a) -> Self {
        Self { tools: Box::new(tools), ..self }
    }

    /// What [`Task::install`] gives the system. Fails on a path that the system cannot express.
    pub fn definitions(&self) -> Result<Vec<Definition>> {
        let (program, brief) = (absolute(&self.program), absolute(&Brief::path(self.ledger)));
        self.system().definitions(self, &[text_of(&program)?, "schedule", "run", "--task", text_of(&brief)?])
    }

    /// Installs the task, or replaces it, and reads its status back. If a first install fails, nothing is left.
    pub fn install(&self) -> Result<TaskStatus> {
        let definitions = self.definitions()?;
        let before = self.own_state()?;
        Brief::of(self.ledger, &absolute(&self.program))?.save(self.ledger)?;
        if let Err(error) = self.system().register(self, &definitions) {
            if before == TaskState::NotInstalled {
                // The first failure is the one to tell, and the status shows whatever this leaves.
                let _ = self.remove();
                self.remove_files()?;
            }
            return Err(error);
        }
        self.status()
    }

    /// Removes the task, if there is one. Even if the system refuses, it collects nothing from now on.
    pub fn remove(&self) -> Result<TaskStatus> {
        private_file::remove(&Brief::path(self.ledger))?;
        private_file::remove(&Journal::path(self.ledger))?;
        if self.own_state()? != TaskState::NotInstalled {
            self.system().unregister(self)?;
        }
        self.status()
    }

    /// Asks the system about the task.
    pub fn status(&self) -> Result<TaskStatus> {
        let (state, problem) =
            self.query().unwrap_or_else(|error| (TaskState::Unknown, Some(error.to_string())));
        let brief = private_file::read_json::<Brief>(&Brief::path(self.ledger))?;
        let (state, problem) = match (state, &brief) {
            (TaskState::Active, None) => (
                TaskState::Inactive,
                Some("it is left over, and reads nothing: install or remove it".to_owned()),
            ),
            (TaskState::Active, Some(brief)) if !brief.program.exists() => {
                (TaskState::Inactive, Some(format!("{} is gone: install it again", brief.program.display())))
            }
            _ => (state, problem),
        };
        let sources = match brief.filter(|_| state == TaskState::Active) {
            Some(brief) => brief.upcoming(self.ledger),
            None => Vec::new(),
        };
        Ok(TaskStatus {
            kind: self.system().kind().to_owned(),
            name: self.name(),
            state,
            problem,
            is_enabled: self.ledger.settings.schedule.enabled,
            next_run: sources.iter().filter_map(|source| source.next_run).map(|run| run.at).min(),
            sources,
        })
    }

    fn system(&self) -> &'static dyn System {
        match self.ledger.environment().platform {
            Platform::Linux => &systemd::Systemd,
            Platform::MacOs => &launchd::Launchd,
            Platform::Windows => &windows::TaskScheduler,
        }
    }

    fn name(&self) -> String {
        let folder: PathBuf = absolute(&self.ledger.paths().data_folder).components().collect();
        format!("tokledger-{:08x}", Id::of(&folder.to_string_lossy()).0 as u32)
    }

    fn query(&self) -> Result<(TaskState, Option<String>)> {
        let mut has_files = false;
        for file in self.system().files(self).iter().filter(|file| file.symlink_metadata().is_ok()) {
            if !std::fs::read_to_string(file).is_ok_and(|text| text.contains(MARK)) {
                return Ok((TaskState::Foreign, Some(format!("tokledger did not make {}", file.display()))));
            }
            has_files = true;
        }
        Ok(match self.system().query(self)? {
            (TaskState::NotInstalled, _) if has_files => {
                (TaskState::Inactive, Some("the system has not loaded it".to_owned()))
            }
            answer => answer,
        })
    }

    /// The state, if the task may be changed.
    fn own_state(&self) -> Result<TaskState> {
        match self.query()? {
            (TaskState::Foreign, problem) => Err(Error::System(format!(
                "{} is left alone: {}",
                self.name(),
                problem.unwrap_or("tokledger did not make it".to_owned())
            ))),
            (state, _) => Ok(state),
        }
    }

    fn remove_files(&self) -> Result<()> {
        self.system().files(self).iter().try_for_each(|file| private_file::remove(file))
    }

    /// Runs a tool, whatever its exit status.
    fn ask(&self, command: &[&str]) -> Result<Reply> {
        (self.tools)(command).map_err(|error| Error::System(format!("cannot run {}: {error}", command[0])))
    }

    /// Runs a tool that must succeed, and returns its output.
    fn demand(&self, command: &[&str]) -> Result<String> {
        let reply = self.ask(command)?;
        if reply.status == 0 { Ok(reply.output) } else { Err(reply.into_error(command)) }
    }
}

impl Reply {
    fn into_error(self, command: &[&str]) -> Error {
        let words = self.complaint.split_whitespace().collect::<Vec<_>>().join(" ");
        Error::System(format!("`{}` failed with status {}: {words}", command.join(" "), self.status))
    }
}

fn run_tool(environment: &Environment, command: &[&str]) -> io::Result<Reply> {
    let mut tool = Command::new(command[0]);
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut tool, CREATE_NO_WINDOW);
    }
    let done =
        tool.args(&command[1..]).env_clear().envs(&environment.variables).stdin(Stdio::null()).output()?;
    let [output, complaint] = [done.stdout, done.stderr].map(String::from_utf8_lossy_owned);
    Ok(Reply { status: done.status.code().unwrap_or(-1), output, complaint })
}

fn save(definitions: &[Definition]) -> Result<()> {
    definitions.iter().try_for_each(|file| private_file::write(&file.path, file.text.as_bytes()))
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

fn text_of(path: &Path) -> Result<&str> {
    path.to_str()
        .filter(|text| !text.contains(char::is_control))
        .ok_or_else(|| Error::System(format!("a task cannot name {path:?}: it is not printable text")))
}

fn xml_text(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
