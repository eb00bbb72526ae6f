//! Running a suite, or taking over a run that was already made.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use tokledger::evidence::history::Build;

use crate::output::{self, TestRun};
use crate::requirements::Suite;

/// What a suite's command did.
#[derive(Debug)]
pub struct SuiteRun {
    /// `None` if it did not start, or a signal ended it.
    pub exit_code: Option<i32>,
    pub build: Build,
    pub tests: Vec<TestRun>,
}

impl SuiteRun {
    pub fn of_output(output: &str, exit_code: Option<i32>) -> Self {
        Self { exit_code, build: output::build(output), tests: output::tests(output) }
    }

    /// The run whose merged stdout and stderr are in `file`.
    pub fn saved(file: &Path, exit_code: i32) -> Result<Self> {
        let output = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
        Ok(Self::of_output(&String::from_utf8_lossy(&output), Some(exit_code)))
    }

    /// Runs the suite in `root`, passing its output on to stderr.
    pub fn execute(suite: &Suite, root: &Path) -> Self {
        capture(&suite.command, root).unwrap_or_else(|error| Self {
            exit_code: None,
            build: Build::Exception { error: format!("cannot run {}: {error}", suite.command[0]) },
            tests: Vec::new(),
        })
    }
}

fn capture(command: &[String], root: &Path) -> io::Result<SuiteRun> {
    // Cargo names each test binary on stderr and the binary answers on stdout; one pipe keeps their order.
    let (reader, writer) = io::pipe()?;
    let mut child = Command::new(&command[0])
        .args(&command[1..])
        .current_dir(root)
        .env("CARGO_TERM_COLOR", "never")
        .env("FORCE_COLOR", "0")
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()?;
    let mut output = String::new();
    for line in BufReader::new(reader).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned() + "\n";
        io::stderr().write_all(line.as_bytes())?;
        output += &line;
    }
    Ok(SuiteRun::of_output(&output, child.wait()?.code()))
}
