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

/// Reads the merged stdout and stderr of `cargo test`, or of Playwright's list reporter. A Rust test that
/// began and gave no result has failed.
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
        } else if let Some(run) = playwright_test(line) {
            runs.push(run);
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

/// From `✓ 1 [PROJECT] › tests/FILE.spec.ts:12:1 › TITLE (1.2s)`, as `PROJECT::FILE::TITLE`.
fn playwright_test(line: &str) -> Option<TestRun> {
    let (head, rest) = line.split_once("] › ")?;
    let (place, title) = rest.split_once(" › ")?;
    let [mark, _number, project] = head.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let (status, title) = match mark {
        "✓" | "ok" => (Status::Passed, title.rsplit_once(" (")?.0),
        "✘" | "x" => (Status::Failed, title.rsplit_once(" (")?.0),
        "-" => (Status::Ignored(String::new()), title),
        _ => return None,
    };
    let file = place.rsplit(['/', '\\']).next()?.split('.').next()?;
    let path = format!("{}::{file}::{}", project.strip_prefix('[')?, title.replace(" › ", "::"));
    Some(TestRun { path, status, output: String::new() })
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
    fn playwright_results_are_read_and_its_summary_is_not() {
        let output = "  ✓   1 [browser] › tests/browser/a.spec.ts:12:1 › a group › it works (really) (1.2s)
  ✘   2 [native] › tests/b.spec.ts:3:1 › it breaks (20ms)
  -   3 [native] › tests/b.spec.ts:9:1 › it waits

  1) [native] › tests/b.spec.ts:3:1 › it breaks ───
    [native] › tests/b.spec.ts:3:1 › it breaks ───";
        let found: Vec<_> = tests(output).into_iter().map(|run| (run.path, run.status)).collect();
        let expected = [
            ("browser::a::a group::it works (really)", Status::Passed),
            ("native::b::it breaks", Status::Failed),
            ("native::b::it waits", Status::Ignored(String::new())),
        ];
        assert_eq!(found, expected.map(|(path, status)| (path.to_owned(), status)));
    }

    #[test]
    fn a_failed_build_keeps_what_the_compiler_said() {
        let output = "error[E0308]: mismatched types\n  --> tests/a.rs:3:9\nerror: could not compile `a`\n";
        let Build::Failure { diagnostics } = build(output) else { panic!("it did not compile") };
        assert_eq!(diagnostics[0].file.as_deref(), Some("tests/a.rs"));
        assert_eq!(diagnostics[0].code.as_deref(), Some("E0308"));
    }
}
