//! The assessment as text, evidence and CTRF.

use std::collections::{BTreeSet, HashMap};
use std::io::Write;

use anyhow::Result;
use tokledger::evidence::attempt::{Identity, Outcome, Plan, Writer, test_id};
use tokledger::evidence::ctrf::{self, Environment, Report, output_lines};

use crate::assess::{Assessed, Item, Runs, State};
use crate::output::Status;
use crate::requirements::Requirements;

/// Everything that one run of the acceptance suite found.
pub struct Findings<'a> {
    pub version: &'a str,
    pub platform: &'a str,
    pub requirements: &'a Requirements,
    pub runs: &'a Runs,
    pub assessed: Vec<Assessed<'a>>,
}

impl Findings<'_> {
    fn items(&self) -> impl Iterator<Item = (&Assessed<'_>, &Item<'_>)> {
        self.assessed.iter().flat_map(|one| one.items.iter().map(move |item| (one, item)))
    }

    fn command(&self, suite: &str) -> String {
        self.requirements.suites[suite].command.join(" ")
    }

    fn invocation(&self, suite: &str) -> String {
        let exit =
            self.runs[suite].exit_code.map_or("no exit code".to_owned(), |code| format!("exit {code}"));
        format!("`{}`, {exit}", self.command(suite))
    }

    /// Whether every suite succeeded and every listed test was found. With `is_strict`, a part without
    /// tests counts against it too.
    pub fn is_accepted(&self, is_strict: bool) -> bool {
        let is_faulty = |item: &Item| {
            item.state == State::Failed || (item.state == State::Gap && (is_strict || item.test.is_some()))
        };
        self.runs.values().all(|run| run.exit_code == Some(0))
            && !self.items().any(|(_, item)| is_faulty(item))
    }

    pub fn print(&self, mut out: impl Write) -> Result<()> {
        let step = self.requirements.step;
        writeln!(out, "tokledger {} on {}, requirements step {step}\n", self.version, self.platform)?;
        for one in &self.assessed {
            writeln!(out, "{} {:<15} {} ({} passed)", one.id, one.state(), one.title, one.passed())?;
            let ran = || one.items.iter().filter(|item| matches!(item.state, State::Passed | State::Failed));
            for suite in ran().map(|item| item.part.suite.as_str()).collect::<BTreeSet<_>>() {
                let parts = ran().map(|item| item.part).filter(|part| part.suite == suite);
                let datasets =
                    Vec::from_iter(parts.map(|part| part.dataset.as_str()).collect::<BTreeSet<_>>());
                writeln!(out, "    {}, on {}", self.invocation(suite), datasets.join("; "))?;
            }
            for item in one.items.iter().filter(|item| item.state != State::Passed) {
                writeln!(
                    out,
                    "    {}: {}: {}",
                    item.state,
                    item.test.unwrap_or(&item.part.shows),
                    item.reason
                )?;
            }
        }
        let states: BTreeSet<_> = self.assessed.iter().map(Assessed::state).collect();
        let count = |state| self.assessed.iter().filter(|one| one.state() == state).count();
        let totals: Vec<_> = states.into_iter().map(|state| format!("{state}: {}", count(state))).collect();
        writeln!(out, "\n{}", totals.join(", "))?;
        for suite in self.runs.iter().filter(|(_, run)| run.exit_code != Some(0)).map(|(suite, _)| suite) {
            writeln!(out, "suite {suite} failed: {}", self.invocation(suite))?;
        }
        Ok(())
    }

    /// Writes the evidence, with one test for each item, and returns the same as CTRF with its details.
    pub fn write_evidence(&self, out: impl Write, identity: Identity) -> Result<Report> {
        let plan = Plan::of_all(format!("tokledger acceptance {}", self.version), self.test_ids());
        let mut writer = Writer::begin(out, identity, plan.clone())?;
        for (id, (_, item)) in plan.selected_ids.iter().zip(self.items()) {
            let outcome = match item.state {
                State::Passed => Outcome::Passed,
                State::Failed => Outcome::Failed,
                _ => Outcome::Skipped,
            };
            writer.conclude(id, outcome)?;
        }
        for (suite, run) in self.runs {
            let failed = || run.tests.iter().filter(|test| test.status == Status::Failed);
            let is_listed = |path: &str| self.items().any(|(_, item)| item.test == Some(path));
            if run.exit_code != Some(0) && !failed().any(|test| is_listed(&test.path)) {
                writer.setup_error(&format!("no listed test failed, but {}", self.invocation(suite)))?;
            }
        }

        let mut report = Report::from(&writer.complete()?.1);
        for (test, (one, item)) in report.results.tests.iter_mut().zip(self.items()) {
            self.describe(test, one, item);
        }
        let counted = ctrf::Summary::of(&report.results.tests);
        report.results.summary = ctrf::Summary { extra: report.results.summary.extra.take(), ..counted };
        report.results.environment = Some(Environment {
            app_name: Some("tokledger".to_owned()),
            app_version: Some(self.version.to_owned()),
            os_platform: Some(self.platform.to_owned()),
            ..Environment::default()
        });
        Ok(report)
    }

    /// Test binaries of different crates can share a name, so a repeated id gets a number.
    fn test_ids(&self) -> Vec<String> {
        let mut seen = HashMap::<String, u32>::new();
        let unique = self.items().map(|(one, item)| {
            let id = test_id([one.id, &item.part.shows].into_iter().chain(item.test));
            match *seen.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1) {
                1 => id,
                count => format!("{id} ({count})"),
            }
        });
        unique.collect()
    }

    fn describe(&self, test: &mut ctrf::Test, one: &Assessed, item: &Item) {
        if item.state == State::Gap {
            test.status = ctrf::Status::Pending;
        }
        test.raw_status = Some(item.state.to_string());
        test.message = (!item.reason.is_empty()).then(|| item.reason.clone());
        test.stdout = output_lines(item.output);
        test.tags = Some(vec![one.id.to_owned()]);
        test.label("requirementResult", [one.state().to_string().as_str()]);
        test.label("version", [self.version]);
        test.label("platforms", item.part.platforms.iter().map(String::as_str));
        if item.test.is_some() {
            test.label("dataset", [item.part.dataset.as_str()]);
            test.label("command", [self.command(&item.part.suite).as_str()]);
            test.label("exitCode", self.runs[&item.part.suite].exit_code.map(i64::from));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tokledger::evidence::attempt::validate;

    use super::*;
    use crate::assess::{assess, tests::sample};

    #[test]
    fn evidence_and_ctrf_are_valid_and_never_pass_what_did_not_run() {
        let (requirements, runs) = &sample();
        let assessed = assess(requirements, runs, "linux");
        let findings = Findings { version: "1.2", platform: "linux", requirements, runs, assessed };
        let mut evidence = Vec::new();
        let report = findings.write_evidence(&mut evidence, Identity::standalone("acceptance")).unwrap();

        let counts = validate("e", &evidence, None).attempt.unwrap().counts;
        assert_eq!((counts.passed, counts.failed, counts.skipped, counts.setup_errors), (5, 1, 6, 0));
        assert_eq!(ctrf::read("r", &serde_json::to_vec(&report).unwrap()).findings, []);
        assert_eq!((report.results.summary.pending, report.results.summary.skipped), (2, 4));
        let failed = json!(report.results.tests[2]);
        assert_eq!(failed["stdout"], json!(["left: 1", "right: 2"]));
        let labels = json!({"requirementResult": "failed", "version": "1.2", "dataset": "d",
                            "command": "cargo test", "exitCode": 101});
        assert_eq!(failed["labels"], labels);
        assert!(!findings.is_accepted(false));
    }
}
