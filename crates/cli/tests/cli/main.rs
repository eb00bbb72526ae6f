//! The real binary, in scratch folders.

mod cases;
mod contract;
mod homes;
mod output;
mod processes;

use std::process::{Command, Output};

use serde_json::Value;
use tokledger_tests::User;

const LOG: &str = ".claude/projects/app/s1.jsonl";
const NOON: &str = "2026-03-01T12:00:00Z";

fn command(user: &User, arguments: &str) -> Command {
    let mut command = user.command(env!("CARGO_BIN_EXE_tokledger"));
    command.args(arguments.split_whitespace());
    command
}

struct Run {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code(), stdout, stderr }
    }
}

fn run(user: &User, arguments: &str) -> Run {
    command(user, arguments).output().unwrap().into()
}

fn json(user: &User, arguments: &str) -> Value {
    let run = run(user, arguments);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    serde_json::from_str(&run.stdout).unwrap()
}
