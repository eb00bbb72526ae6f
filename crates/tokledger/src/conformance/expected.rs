use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::{Outcome, require};
use crate::{Figures, Report};

/// A fixture's `expected.json`. Other keys, such as `gap`, are for its readers.
#[derive(Debug, Clone, Deserialize)]
pub struct Expected {
    /// What the fixture shows, and whether it is a real capture.
    pub about: String,
    /// The agent's id.
    pub agent: String,
    /// The release that wrote the files, in a real capture.
    pub version: Option<String>,
    /// The zone of the days. The machine's own clock is taken to be in UTC.
    pub timezone: String,
    /// Environment variables to set. `~` in a path is the fixture's home.
    #[serde(default)]
    pub variables: BTreeMap<String, String>,
    /// The most that the files establish.
    pub totals: Counts,
    /// The same for some days, such as `2026-03-01`.
    #[serde(default)]
    pub days: BTreeMap<String, Counts>,
    /// The only day that has usage.
    pub captured_on: Option<String>,
}

/// Expected sums. One that is left out is not checked, and one that the ledger does not know counts as 0.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
pub struct Counts {
    /// Billed responses.
    pub calls: Option<u128>,
    /// Input that is in neither cache count.
    pub input: Option<u128>,
    /// Input read from a cache.
    pub cache_read: Option<u128>,
    /// Input written to a cache.
    pub cache_write: Option<u128>,
    /// Output, reasoning included.
    pub output: Option<u128>,
}

impl Expected {
    /// Reads the `expected.json` in a fixture's folder.
    pub fn load(fixture: &Path) -> std::io::Result<Self> {
        Ok(serde_json::from_slice(&std::fs::read(fixture.join("expected.json"))?)?)
    }

    pub(super) fn compare(&self, report: &Report) -> Outcome {
        let mut found = self.totals.differences("total", &report.totals);
        let (nothing, on) =
            (Figures::default(), |day| report.rows.iter().find(|row| row.period.as_ref() == Some(day)));
        for (day, counts) in &self.days {
            found.extend(counts.differences(day, on(day).map_or(&nothing, |row| &row.figures)));
        }
        if self.captured_on.is_some() {
            let others = report.rows.iter().filter(|row| row.period != self.captured_on);
            found.extend(others.flat_map(|row| &row.period).map(|day| format!("there is usage on {day}")));
        }
        let listed: u128 = report.rows.iter().chain(&report.spans).map(|row| row.figures.known_tokens).sum();
        if listed != report.totals.known_tokens {
            found.push("rows and spans do not add up to the totals".into());
        }
        require(found.is_empty(), found.join("; "))
    }
}

impl Counts {
    fn differences(&self, place: &str, found: &Figures) -> Vec<String> {
        // A log may know the total input and only some of its parts.
        let excess_uncached = self.input.filter(|input| found.uncached_input > Some(*input));
        let pairs = [
            ("calls", self.calls, Some(found.calls)),
            (
                "total_input",
                [self.input, self.cache_read, self.cache_write].into_iter().sum(),
                found.total_input,
            ),
            ("uncached_input", excess_uncached, found.uncached_input),
            ("cache_read", self.cache_read, found.cache_read),
            ("cache_write", self.cache_write, found.cache_write),
            ("output", self.output, found.output),
        ];
        let difference = |(name, expected, found): (&str, Option<u128>, Option<u128>)| {
            let (expected, found) = (expected?, found.unwrap_or(0));
            (expected != found).then(|| format!("{place} {name} is {found}, not {expected}"))
        };
        pairs.into_iter().filter_map(difference).collect()
    }
}
