//! Gives the state of each requirement from real test results, as text, evidence, CTRF and a history record.

mod assess;
mod output;
mod report;
mod requirements;
mod sources;
mod suites;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use clap::Parser;
use tokledger::evidence::attempt::{Assignment, Identity};
use tokledger::evidence::history::{Build, History, Run, RunType, Uuid};

use crate::assess::{Runs, assess};
use crate::report::Findings;
use crate::requirements::Requirements;
use crate::suites::SuiteRun;

/// Run the tests and give the state of each requirement in tests/requirements.toml.
#[derive(Parser)]
struct Options {
    /// Also run this suite, which needs more than Rust
    #[arg(long, value_name = "SUITE")]
    run: Vec<String>,
    /// Take a suite's results from a run already made; FILE holds its stdout and stderr, merged
    #[arg(long, num_args = 3, value_names = ["SUITE", "EXIT_CODE", "FILE"])]
    reuse: Vec<String>,
    /// Fail also when a part of a requirement lists no test
    #[arg(long)]
    strict: bool,
    /// Why this run is made, for its history record
    #[arg(long, default_value = "run on request")]
    reason: String,
    /// Where to write [default: target/acceptance]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Only list the earlier runs
    #[arg(long)]
    history: bool,
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("the tests lie in the project")?;
    let text = fs::read_to_string(root.join("tests/requirements.toml"))?;
    let requirements = &Requirements::parse(&text).context("tests/requirements.toml is not valid")?;
    let out = options.out.clone().unwrap_or_else(|| root.join("target/acceptance"));
    let history = History::in_folder(out.join("history"));
    if options.history {
        for run in history.runs()? {
            let standing = if run.is_stale(requirements.step) { "stale" } else { "current" };
            let build = if run.compiled == Build::Success { "built" } else { "did not build" };
            println!(
                "{} {} step {} ({standing}), {build}: {}",
                run.created_at.format("%F %R"),
                run.id,
                run.step,
                run.reason
            );
        }
        return Ok(ExitCode::SUCCESS);
    }

    let assignment = Assignment::from_env(|name| env::var_os(name))?;
    let created_at = Utc::now();
    let runs = &gather(&options, requirements, root)?;
    let completed_at = Utc::now();
    let (version, platform) = (&version(root), env::consts::OS);
    let findings =
        Findings { version, platform, requirements, runs, assessed: assess(requirements, runs, platform) };

    fs::create_dir_all(&out)?;
    let id = Uuid::new_v4();
    let (file, identity) = match assignment {
        Some(assigned) => (assigned.create_file()?, assigned.identity),
        None => {
            let identity = Identity { run_id: id.to_string(), ..Identity::standalone("acceptance") };
            (fs::File::create(out.join("evidence.jsonl"))?, identity)
        }
    };
    let mut report = findings.write_evidence(file, identity)?;
    // When a reused run was made is not known.
    if options.reuse.is_empty() {
        report.set_times(created_at.timestamp_millis(), completed_at.timestamp_millis());
    }
    fs::write(out.join("ctrf.json"), serde_json::to_vec_pretty(&report)?)?;
    let unbuilt = runs.values().map(|run| &run.build).find(|build| **build != Build::Success);
    history.add(&Run {
        id,
        r#type: RunType::Test,
        reason: options.reason,
        created_at,
        completed_at,
        step: requirements.step,
        files: sources::test_files(root, &findings.assessed),
        compiled: unbuilt.cloned().unwrap_or(Build::Success),
    })?;

    findings.print(io::stdout().lock())?;
    eprintln!("Evidence, CTRF and history are in {}", out.display());
    Ok(if findings.is_accepted(options.strict) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn gather(options: &Options, requirements: &Requirements, root: &Path) -> Result<Runs> {
    let reused = options.reuse.as_chunks::<3>().0;
    for name in options.run.iter().chain(reused.iter().map(|[name, ..]| name)) {
        ensure!(requirements.suites.contains_key(name), "tests/requirements.toml has no suite {name}");
    }
    let mut runs = Runs::new();
    for [name, exit_code, file] in reused {
        let exit_code = exit_code.parse().with_context(|| format!("{exit_code} is not an exit code"))?;
        runs.insert(name.clone(), SuiteRun::saved(file.as_ref(), exit_code)?);
    }
    for (name, suite) in &requirements.suites {
        if suite.needs.is_none() || options.run.contains(name) {
            runs.entry(name.clone()).or_insert_with(|| SuiteRun::execute(suite, root));
        }
    }
    Ok(runs)
}

/// The release, with the revision if this is a checkout.
fn version(root: &Path) -> String {
    let release = env!("CARGO_PKG_VERSION");
    let git = Command::new("git").args(["describe", "--always", "--dirty"]).current_dir(root).output();
    match git.ok().filter(|git| git.status.success()) {
        Some(git) => format!("{release}+{}", String::from_utf8_lossy(&git.stdout).trim()),
        None => release.to_owned(),
    }
}
