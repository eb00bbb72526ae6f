//! The state of each requirement, from the results of the suites.

use std::collections::BTreeMap;
use std::fmt;

use crate::output::Status;
use crate::requirements::{Part, Requirements, is_match};
use crate::suites::SuiteRun;

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Passed,
    /// Of a requirement: some tests passed, and the others could not run here.
    PartlyExecuted,
    NotExecuted,
    Gap,
    Failed,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Passed => "passed",
            Self::PartlyExecuted => "partly executed",
            Self::NotExecuted => "not executed",
            Self::Gap => "gap",
            Self::Failed => "failed",
        })
    }
}

/// One test as proof of one part, or the lack of one.
#[derive(Debug)]
pub struct Item<'a> {
    pub part: &'a Part,
    /// The test's path, or the pattern that found none. `None` where the part lists no test.
    pub test: Option<&'a str>,
    pub state: State,
    /// Why it did not pass.
    pub reason: String,
    pub output: &'a str,
}

#[derive(Debug)]
pub struct Assessed<'a> {
    pub id: &'a str,
    pub title: &'a str,
    pub items: Vec<Item<'a>>,
}

impl Assessed<'_> {
    pub fn passed(&self) -> usize {
        self.items.iter().filter(|item| item.state == State::Passed).count()
    }

    pub fn state(&self) -> State {
        match self.items.iter().map(|item| item.state).max().unwrap_or(State::Gap) {
            State::NotExecuted if self.passed() > 0 => State::PartlyExecuted,
            worst => worst,
        }
    }
}

/// The runs, by the name of their suite.
pub type Runs = BTreeMap<String, SuiteRun>;

pub fn assess<'a>(all: &'a Requirements, runs: &'a Runs, platform: &str) -> Vec<Assessed<'a>> {
    let assessed = all.list.iter().map(|(id, requirement)| Assessed {
        id,
        title: &requirement.title,
        items: requirement.parts.iter().flat_map(|part| items(all, part, runs, platform)).collect(),
    });
    assessed.collect()
}

fn items<'a>(all: &Requirements, part: &'a Part, runs: &'a Runs, platform: &str) -> Vec<Item<'a>> {
    let item = |test, state, reason: &str| Item { part, test, state, reason: reason.to_owned(), output: "" };
    if let Some(reason) = &part.not_executed {
        return vec![item(None, State::NotExecuted, reason)];
    } else if part.tests.is_empty() {
        return vec![item(None, State::Gap, "no test is listed")];
    } else if !part.platforms.is_empty() && !part.platforms.iter().any(|name| name == platform) {
        return vec![item(None, State::NotExecuted, &format!("it needs {}", part.platforms.join(" or ")))];
    }
    let Some(run) = runs.get(&part.suite) else {
        let needs = all.suites[&part.suite].needs.as_deref().unwrap_or("Rust");
        return vec![item(
            None,
            State::NotExecuted,
            &format!("suite {}, which needs {needs}, was not run", part.suite),
        )];
    };

    let listed =
        run.tests.iter().filter(|test| part.tests.iter().any(|pattern| is_match(pattern, &test.path)));
    let results = listed.map(|test| {
        let (state, reason) = match &test.status {
            Status::Passed => (State::Passed, String::new()),
            Status::Failed => (State::Failed, "the test failed".to_owned()),
            Status::Ignored(why) => (State::NotExecuted, format!("the test was skipped ({why})")),
        };
        Item { output: &test.output, ..item(Some(&test.path), state, &reason) }
    });
    let absent =
        part.tests.iter().filter(|pattern| !run.tests.iter().any(|test| is_match(pattern, &test.path)));
    results
        .chain(absent.map(|pattern| item(Some(pattern), State::Gap, "no such test gave a result")))
        .collect()
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn sample() -> (Requirements, Runs) {
        let requirements = r#"
            step = 2
            suite.rust.command = ["cargo", "test"]
            suite.ui = { command = ["npm", "test"], needs = "a browser" }
            [requirement]
            A = { title = "t", part = [{ shows = "s", dataset = "d", tests = ["good", "m::*"] }] }
            B = { title = "t", part = [{ shows = "s", dataset = "d", tests = ["good", "bad"] }] }
            C = { title = "t", part = [{ shows = "s", dataset = "d", tests = ["good", "renamed"] }] }
            D = { title = "t", part = [{ shows = "s", dataset = "d", tests = ["good"] }, { shows = "more" }] }
            E = { title = "t", part = [{ shows = "s", dataset = "d", tests = ["good"], platforms = ["windows"] }] }
            F = { title = "t", part = [{ shows = "s", dataset = "d", tests = ["good"], suite = "ui" }] }
            G = { title = "t", part = [{ shows = "s", dataset = "d", tests = ["good", "slow"] }] }
            H = { title = "t", part = [{ shows = "s", not_executed = "it needs hardware" }] }
        "#;
        let output = "Running a (deps/a-1)\ntest m::good ... ok\ntest slow ... ignored\ntest bad ... FAILED\n\
                      ---- bad stdout ----\nleft: 1\nright: 2\nfailures:\n";
        let runs = Runs::from([("rust".to_owned(), SuiteRun::of_output(output, Some(101)))]);
        (Requirements::parse(requirements).unwrap(), runs)
    }

    #[test]
    fn a_requirement_passes_only_when_all_of_its_tests_ran_and_passed() {
        use State::*;
        let (all, runs) = sample();
        let states: Vec<_> = assess(&all, &runs, "linux").iter().map(Assessed::state).collect();
        assert_eq!(states, [Passed, Failed, Gap, Gap, NotExecuted, NotExecuted, PartlyExecuted, NotExecuted]);
        assert_eq!(assess(&all, &runs, "windows")[4].state(), Passed);
    }
}
