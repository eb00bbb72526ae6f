//! Every fixture goes through the conformance kit. `TOKLEDGER_FIXTURES=pi/,codex/0.50` picks some by their path.

#[path = "conformance/faulty_adapters.rs"]
mod faulty_adapters;
#[path = "conformance/locations.rs"]
mod locations;
#[path = "conformance/small_formats.rs"]
mod small_formats;
#[path = "conformance/support_matrix.rs"]
mod support_matrix;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tokledger::adapters::registry;
use tokledger::conformance::{Expected, Kit};

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Each `fixtures/<agent>/<case>` of a known agent, with `<agent>/<case>` as its name.
fn fixtures() -> Vec<(String, PathBuf)> {
    let folders = |parent: PathBuf| {
        parent.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir())
    };
    let name = |path: &Path| path.file_name().unwrap().to_string_lossy().into_owned();
    let is_agent = |folder: &PathBuf| registry().iter().any(|adapter| adapter.agent().id == name(folder));
    let cases = folders(repository().join("fixtures")).filter(is_agent).flat_map(folders);
    cases.map(|case| (format!("{}/{}", name(case.parent().unwrap()), name(&case)), case)).collect()
}

fn expectations() -> Vec<Expected> {
    fixtures().iter().map(|(name, folder)| Expected::load(folder).expect(name)).collect()
}

#[test]
fn every_fixture_conforms() {
    let filter = std::env::var("TOKLEDGER_FIXTURES").unwrap_or_default();
    let mut pending = fixtures();
    pending.retain(|(name, _)| filter.split(',').any(|part| name.contains(part)));
    assert!(!pending.is_empty(), "no fixture matches {filter:?}");
    let (pending, failures) = (Mutex::new(pending), Mutex::new(Vec::new()));
    let next = || pending.lock().unwrap().pop();
    std::thread::scope(|scope| {
        // Much of the time goes on waiting for the disk.
        for _ in 0..3 * std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some((name, folder)) = next() {
                    let found = Kit::default().check(folder);
                    failures.lock().unwrap().extend(found.iter().map(|failure| format!("{name}: {failure}")));
                }
            });
        }
    });
    let mut failures = failures.into_inner().unwrap();
    failures.sort();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn every_agent_with_tokens_has_a_fixture() {
    let expectations = expectations();
    let has_fixture =
        |id| expectations.iter().any(|expected| expected.agent == id && expected.totals.output > Some(0));
    let agents = registry().into_iter().map(|adapter| adapter.agent());
    let lacking: Vec<_> = agents
        .filter(|agent| agent.support.has_tokens() && !has_fixture(agent.id))
        .map(|agent| agent.id)
        .collect();
    assert!(lacking.is_empty(), "no fixture with tokens for {lacking:?}");
}

#[test]
fn every_verified_version_has_a_capture() {
    let expectations = expectations();
    for agent in registry().into_iter().map(|adapter| adapter.agent()) {
        for version in agent.verified_versions {
            let is_capture = |expected: &Expected| {
                expected.agent == agent.id && expected.version.as_deref() == Some(version)
            };
            assert!(expectations.iter().any(is_capture), "{} {version} has no capture", agent.id);
        }
    }
}
