//! What the output of a test command says.

use tokledger::evidence::history::{Build, BuildDiagnostic};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
    /// With the reason, if it gave one.
    Ignored(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TestRun {
    /// The test binary, then its modules and name, joined by `::`.
    pub path: String,
    pub status: Status,
    /// What a failed test printed.
    pub output: String,
}

/// Reads the stdout and stderr of `cargo test`, merged. A test that began and gave no result has failed.
pub fn tests(output: &str) -> Vec<TestRun> {
    let mut runs = Vec::<TestRun>::new();
    let mut binary = "";
    let mut is_awaiting_result = false;
    // The test whose captured output is being shown; lines in it that look like results are not.
    let mut shown: Option<usize> = None;
    for line in output.lines() {
        if let Some(name) = line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----")) {
            shown = runs.iter().rposition(|run| run.path == format!("{binary}::{name}"));
        } else if let Some(index) = shown {
            match line {
                "failures:" => shown = None,
                _ => runs[index].output.extend([line, "\n"]),
            }
        } else if let Some(name) = binary_name(line) {
            (binary, is_awaiting_result) = (name, false);
        } else if let Some((name, result)) =
            line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... "))
        {
            let path = format!("{binary}::{}", name.trim_end_matches(" - should panic"));
            is_awaiting_result = status(result).is_none();
            runs.push(TestRun {
                path,
                status: status(result).unwrap_or(Status::Failed),
                output: String::new(),
            });
        } else if let (true, Some(status), Some(run)) = (is_awaiting_result, status(line), runs.last_mut()) {
            (run.status, is_awaiting_result) = (status, false);
        }
    }
    runs
}

fn status(result: &str) -> Option<Status> {
    match result.split_once(", ").unwrap_or((result, "")) {
        ("ok", "") => Some(Status::Passed),
        ("FAILED", "") => Some(Status::Failed),
        ("ignored", reason) => Some(Status::Ignored(reason.to_owned())),
        _ => None,
    }
}

/// From `Running tests/a.rs (target/debug/deps/NAME-HASH)` or `Doc-tests NAME`.
fn binary_name(line: &str) -> Option<&str> {
    let line = line.trim();
    line.strip_prefix("Doc-tests ").or_else(|| {
        let file = line.strip_prefix("Running ")?.strip_suffix(')')?.rsplit(['/', '\\']).next()?;
        Some(file.rsplit_once('-')?.0)
    })
}

/// Whether the tests compiled.
pub fn build(output: &str) -> Build {
    if !output.lines().any(|line| line.starts_with("error: could not compile")) {
        return Build::Success;
    }
    let following = output.lines().skip(1).chain([""]);
    let diagnostic = |(line, next): (&str, &str)| {
        let (code, message) = line.strip_prefix("error")?.split_once(": ")?;
        let place = next.trim_start().strip_prefix("--> ");
        Some(BuildDiagnostic {
            file: place.and_then(|place| place.rsplitn(3, ':').last()).map(str::to_owned),
            category: "error".to_owned(),
            code: (!code.is_empty()).then(|| code.trim_matches(['[', ']']).to_owned()),
            start: None,
            length: None,
            message_text: message.to_owned(),
        })
    };
    Build::Failure { diagnostics: output.lines().zip(following).filter_map(diagnostic).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_are_read_and_a_test_cannot_print_itself_a_pass() {
        let output = "     Running tests/a/main.rs (C:\\target\\debug\\deps\\my_store-0a1b.exe)\r
test m::good ... ok\r
test m::panics - should panic ... ok
test slow ... ignored, takes an hour
test noisy ... a child process wrote this
ok
test bad ... FAILED

failures:

---- bad stdout ----
test forged ... ok
failures:
    bad
     Running unittests src/lib.rs (target/debug/deps/core-9f)
test aborts ... error: test failed
   Doc-tests core
ok
";
        let found: Vec<_> = tests(output).into_iter().map(|run| (run.path, run.status, run.output)).collect();
        let expected = [
            ("my_store::m::good", Status::Passed, ""),
            ("my_store::m::panics", Status::Passed, ""),
            ("my_store::slow", Status::Ignored("takes an hour".to_owned()), ""),
            ("my_store::noisy", Status::Passed, ""),
            ("my_store::bad", Status::Failed, "test forged ... ok\n"),
            ("core::aborts", Status::Failed, ""),
        ];
        assert_eq!(
            found,
            expected.map(|(path, status, output)| (path.to_owned(), status, output.to_owned()))
        );
        assert_eq!(build(output), Build::Success);
    }

    #[test]
    fn a_failed_build_keeps_what_the_compiler_said() {
        let output = "error[E0308]: mismatched types\n  --> tests/a.rs:3:9\nerror: could not compile `a`\n";
        let Build::Failure { diagnostics } = build(output) else { panic!("it did not compile") };
        assert_eq!(diagnostics[0].file.as_deref(), Some("tests/a.rs"));
        assert_eq!(diagnostics[0].code.as_deref(), Some("E0308"));
    }
}
