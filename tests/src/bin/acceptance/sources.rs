//! The files that define the tests of a run, for its history record.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use tokledger::evidence::history::{Scenario, TestFile};
use walkdir::{DirEntry, WalkDir};

use crate::assess::Assessed;

/// Every source file under `root` that defines one of the assessed tests.
pub fn test_files(root: &Path, assessed: &[Assessed]) -> Vec<TestFile> {
    let is_ours = |entry: &DirEntry| {
        !["target", "node_modules", "fixtures", ".git"].iter().any(|name| entry.file_name() == *name)
    };
    let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_ours).flatten();
    let is_code =
        |path: &Path| path.extension().is_some_and(|end| end == "rs" || end == "ts" || end == "mjs");
    let files = entries.filter(|entry| is_code(entry.path())).filter_map(|entry| {
        let content = fs::read_to_string(entry.path()).ok()?;
        let location = entry.path().strip_prefix(root).ok()?.to_string_lossy().replace('\\', "/");
        Some(TestFile { location, scenario: scenario(&content, assessed)?, content })
    });
    files.collect()
}

fn scenario(content: &str, assessed: &[Assessed]) -> Option<Scenario> {
    let functions: BTreeSet<&str> = content.split("fn ").filter_map(|rest| rest.split('(').next()).collect();
    let (mut requirements, mut tests) = (BTreeSet::new(), BTreeSet::new());
    for one in assessed {
        for (item, path) in one.items.iter().filter_map(|item| Some((item, item.test?))) {
            let name = path.rsplit("::").next()?;
            // A Rust test is a function; the others are named by a sentence.
            if functions.contains(name) || (name.contains(' ') && content.contains(name)) {
                requirements.insert(format!("{}: {}", one.id, item.part.shows));
                tests.insert(path.to_owned());
            }
        }
    }
    let scenario = Scenario { requirements: Vec::from_iter(requirements), tests: Vec::from_iter(tests) };
    (!scenario.tests.is_empty()).then_some(scenario)
}
