//! The kit as an outside author uses it: it passes a sound adapter, and names the fault of each unsound one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use tokledger::adapters::{Flaw, Listing, Reading, Stop};
use tokledger::conformance::{CANARY, Check, Kit};
use tokledger::core::{Call, Context, Id, Start, Tokens, from_epoch_millis};
use tokledger::{Adapter, Agent, Environment};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Fault {
    None,
    Miscounts,
    ClaimsVerification,
    StoresText,
    LeavesAFile,
    IdsFromThePath,
    IdsFromTheScan,
    ForgetsOverwrittenLogs,
    CountsTornLines,
    NeedsALaterFile,
    SkipsSilently,
    Panics,
}

struct Toy(Fault);

impl Adapter for Toy {
    fn agent(&self) -> &Agent {
        const { &Agent::new("toy", "Toy") }
    }

    fn roots(&self, environment: &Environment) -> Vec<PathBuf> {
        vec![environment.home.join(".toy")]
    }

    fn list(&self, root: &Path, listing: &mut Listing) {
        listing.walk(root, |name| name.ends_with(".log"));
    }

    fn read(&self, reading: &mut Reading<'_>) -> Result<(), Stop> {
        let path = &reading.file.path;
        match self.0 {
            Fault::LeavesAFile => std::fs::write(path.with_extension("lock"), "")?,
            Fault::ForgetsOverwrittenLogs => reading.begin(Start::Reparsed),
            Fault::NeedsALaterFile if !path.with_file_name("settings").exists() => return Ok(()),
            _ => {}
        }
        for line in String::from_utf8_lossy(&std::fs::read(path)?).lines() {
            match self.line(line, reading) {
                Err(_) if self.0 == Fault::SkipsSilently => {}
                Err(_) if self.0 == Fault::Panics => panic!("a bad line"),
                Err(flaw) => reading.report(flaw),
                Ok(()) => {}
            }
        }
        Ok(())
    }
}

impl Toy {
    fn line(&self, line: &str, reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let record: Value = match serde_json::from_str(line) {
            Err(_) if self.0 == Fault::CountsTornLines && line.starts_with('{') => {
                json!({"id": line, "output": 1})
            }
            record => record?,
        };
        let output = record["output"].as_u64().ok_or_else(Flaw::missing_usage)?;
        let id = Id::of("toy").text(record["id"].as_str().unwrap_or_default());
        let id = match self.0 {
            Fault::IdsFromThePath => id.text(&reading.file.path.to_string_lossy()),
            Fault::IdsFromTheScan => id.number(u8::from(reading.resume.is_reparse)),
            _ => id,
        };
        if self.0 == Fault::IdsFromTheScan {
            reading.begin(Start::Continued);
        }
        let context = Context {
            session: record["text"].as_str().filter(|_| self.0 == Fault::StoresText).map(str::to_owned),
            is_verified: self.0 == Fault::ClaimsVerification,
            ..Context::default()
        };
        let tokens =
            Tokens::default().output(Some(output.saturating_add((self.0 == Fault::Miscounts).into())));
        reading.call(Call::new(id, from_epoch_millis(1_780_000_000_000)?, Arc::new(context), tokens))
    }
}

fn failed_checks(fault: Fault) -> Vec<Check> {
    let fixture = tempfile::tempdir().unwrap();
    let logs = fixture.path().join("home/.toy");
    std::fs::create_dir_all(&logs).unwrap();
    let line = |id, output| format!("{}\n", json!({"id": id, "output": output, "text": CANARY}));
    std::fs::write(logs.join("a.log"), line("one", 100) + &line("two", 230)).unwrap();
    std::fs::write(logs.join("settings"), "").unwrap();
    let expected = json!({"about": "Model-made.", "agent": "toy", "timezone": "UTC", "totals": {"calls": 2, "output": 330}});
    std::fs::write(fixture.path().join("expected.json"), expected.to_string()).unwrap();
    Kit::default().adapter(Toy(fault)).check(fixture.path()).iter().map(|failure| failure.check).collect()
}

#[test]
fn a_sound_adapter_from_outside_passes() {
    assert_eq!(failed_checks(Fault::None), []);
}

#[test]
fn each_fault_fails_its_check() {
    for (fault, check) in [
        (Fault::Miscounts, Check::Whole),
        (Fault::ClaimsVerification, Check::Whole),
        (Fault::StoresText, Check::Private),
        (Fault::LeavesAFile, Check::Untouched),
        (Fault::IdsFromTheScan, Check::Repeated),
        (Fault::IdsFromThePath, Check::Copied),
        (Fault::ForgetsOverwrittenLogs, Check::Durable),
        (Fault::CountsTornLines, Check::Incremental),
        (Fault::NeedsALaterFile, Check::Reordered),
        (Fault::SkipsSilently, Check::Damaged),
        (Fault::Panics, Check::Damaged),
    ] {
        let failed = failed_checks(fault);
        assert!(failed.contains(&check), "{fault:?} failed only {failed:?}");
    }
}

#[test]
fn a_folder_that_is_no_fixture_fails() {
    let failures = Kit::default().check(tempfile::tempdir().unwrap().path());
    assert_eq!(failures.iter().map(|failure| failure.check).collect::<Vec<_>>(), [Check::Fixture]);
}
