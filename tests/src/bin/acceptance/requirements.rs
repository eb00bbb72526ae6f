//! `tests/requirements.toml`: what the product must do, and which tests show it.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Requirements {
    /// The revision of the requirements.
    pub step: u32,
    #[serde(rename = "suite")]
    pub suites: BTreeMap<String, Suite>,
    /// By id, such as `V01`.
    #[serde(rename = "requirement")]
    pub list: BTreeMap<String, Requirement>,
}

/// A command that runs tests.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    pub command: Vec<String>,
    /// What it needs beyond Rust. Such a suite runs only on request.
    pub needs: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Requirement {
    pub title: String,
    #[serde(rename = "part")]
    pub parts: Vec<Part>,
}

/// One thing that a requirement asks for.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub shows: String,
    /// The data that its tests run on.
    #[serde(default)]
    pub dataset: String,
    #[serde(default = "default_suite")]
    pub suite: String,
    /// Patterns for [`is_match`].
    #[serde(default)]
    pub tests: Vec<String>,
    /// The systems that can run its tests; empty means all.
    #[serde(default)]
    pub platforms: Vec<String>,
    /// Why no suite can show it.
    pub not_executed: Option<String>,
}

fn default_suite() -> String {
    "rust".to_owned()
}

impl Requirements {
    pub fn parse(text: &str) -> Result<Self> {
        let all: Self = toml::from_str(text)?;
        ensure!(all.suites.values().all(|suite| !suite.command.is_empty()), "a suite has no command");
        for (id, requirement) in &all.list {
            ensure!(!requirement.parts.is_empty(), "{id} has no part");
            for part in &requirement.parts {
                let is_platform = |name: &String| ["linux", "macos", "windows"].contains(&name.as_str());
                let has_tests = !part.tests.is_empty();
                ensure!(all.suites.contains_key(&part.suite), "{id} names the unknown suite {}", part.suite);
                ensure!(part.platforms.iter().all(is_platform), "{id} names an unknown platform");
                ensure!(!has_tests || !part.dataset.is_empty(), "{id} has tests without a dataset");
                ensure!(!has_tests || part.not_executed.is_none(), "{id} has tests that are not executed");
            }
        }
        Ok(all)
    }
}

/// Whether `pattern` names the test at `path`: it is the end of the path, from a `::` on, or else it ends
/// in `*` and some part of the path from a `::` on starts with the rest.
pub fn is_match(pattern: &str, path: &str) -> bool {
    let mut ends = [path].into_iter().chain(path.match_indices("::").map(|(at, _)| &path[at + 2..]));
    match pattern.strip_suffix('*') {
        Some(start) => ends.any(|end| end.starts_with(start)),
        None => ends.any(|end| end == pattern),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_requirements_file_lists_v01_to_v31() {
        let all = Requirements::parse(include_str!("../../../requirements.toml")).unwrap();
        assert!(all.list.into_keys().eq((1..=31).map(|number| format!("V{number:02}"))));
    }

    #[test]
    fn a_pattern_matches_whole_names_only() {
        let path = "store::rollups::sums_add_up";
        for pattern in [path, "sums_add_up", "rollups::*", "store::*", "rollups::sums_*"] {
            assert!(is_match(pattern, path), "{pattern}");
        }
        for pattern in ["add_up", "rollups", "sums", "ups::*"] {
            assert!(!is_match(pattern, path), "{pattern}");
        }
    }
}
