//! What real agents sent, replayed over HTTP.

use std::fs;
use std::io::Read;
use std::path::PathBuf;

use serde_json::Value;
use tokledger::{Environment, Export, ExportFormat, Import, Ledger, SourceStatus};

use crate::client::{Client, exchange};
use crate::user::{User, totals};

const CAPTURES: [&str; 5] =
    ["claude-2.0.77", "claude-2.1.358", "codex-0.50.0", "codex-0.177.4", "gemini-0.72.0"];

struct Capture {
    folder: PathBuf,
    totals: Value,
    requests: Vec<Value>,
    client: Client,
    user: User,
}

impl Capture {
    fn new(name: &str) -> Self {
        let folder = PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/otlp")).join(name);
        let read = |name| fs::read_to_string(folder.join(name)).unwrap();
        let totals: Value = serde_json::from_str(&read("totals.json")).unwrap();
        let requests =
            read("requests.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let mut user = User::new();
        user.environment = Environment::with_home(folder.join("home"));
        Self {
            client: Client::new(user.ledger(), totals["agent"].as_str().unwrap()),
            folder,
            totals,
            requests,
            user,
        }
    }

    fn ledger(&self) -> &Ledger {
        &self.client.ledger
    }

    fn file(&self, request: &Value) -> PathBuf {
        self.folder.join(request["body"].as_str().unwrap())
    }

    /// Sends the requests whose paths start so, on one connection.
    fn replay(&self, paths: &str) {
        let stream = self.client.connect();
        for request in
            self.requests.iter().filter(|request| request["path"].as_str().unwrap().starts_with(paths))
        {
            let line = |(name, value): (&String, &Value)| format!("{name}: {}\r\n", value.as_str().unwrap());
            let headers: String = request["headers"].as_object().unwrap().iter().map(line).collect();
            let mut body = fs::read(self.file(request)).unwrap();
            if !headers.contains("Content-Encoding") {
                flate2::read::GzDecoder::new(&std::mem::take(&mut body)[..]).read_to_end(&mut body).unwrap();
            }
            let answer =
                exchange(&stream, &self.client.request(request["path"].as_str().unwrap(), &headers, &body));
            assert_eq!((answer.status, answer.body.len() <= 2), (200, true), "{request}: {answer:?}");
        }
    }

    #[track_caller]
    fn assert_totals(&self, which: &str) {
        let (found, wanted) = (totals(self.ledger()), &self.totals[which]);
        let [calls, uncached, read, write, output] =
            ["calls", "input", "cache_read", "cache_write", "output"]
                .map(|key| wanted[key].as_u64().map(u128::from));
        let input = [uncached, read, write].into_iter().sum();
        assert_eq!(
            [
                found.total_input,
                found.cache_read,
                found.cache_write.or(Some(0)),
                found.output,
                calls.and(Some(found.calls))
            ],
            [input, read, write, output, calls],
            "{which} of {}",
            self.folder.display()
        );
    }
}

#[test]
fn retransmitted_requests_give_the_telemetry_once_and_logs_complete_it() {
    for capture in CAPTURES.map(Capture::new) {
        capture.replay("/");
        capture.assert_totals("telemetry");
        capture.replay("/");
        capture.assert_totals("telemetry");
        capture.ledger().collect().unwrap();
        capture.assert_totals("billed");
        assert!(capture.ledger().sources().unwrap().iter().all(|source| source.status == SourceStatus::Ok));
    }
}

#[test]
fn telemetry_after_the_logs_and_in_reverse_gives_what_was_billed() {
    for mut capture in CAPTURES.map(Capture::new) {
        capture.ledger().collect().unwrap();
        capture.requests.reverse();
        capture.replay("/");
        capture.assert_totals("billed");
        capture.ledger().collect_with(tokledger::Collect { rescan: true, ..Default::default() }).unwrap();
        capture.assert_totals("billed");
    }
}

#[test]
fn metrics_count_alone_and_yield_to_logs_and_events() {
    for capture in
        CAPTURES.map(Capture::new).into_iter().filter(|capture| capture.totals["metrics"].is_object())
    {
        capture.replay("/v1/metrics");
        capture.assert_totals("metrics");
        capture.ledger().collect().unwrap();
        assert!(
            totals(capture.ledger()).output <= capture.totals["billed"]["output"].as_u64().map(u128::from)
        );
        capture.replay("/v1/logs");
        capture.assert_totals("billed");
    }
}

#[test]
fn a_sessions_metrics_yield_to_what_another_host_has_of_it() {
    let [here, there] = ["claude-2.1.358"; 2].map(Capture::new);
    let merge = || {
        let package = there.user.path("package");
        there.ledger().export(&Export::new(ExportFormat::Detail), &package).unwrap();
        here.ledger().import(&package, Import::default()).unwrap();
        fs::remove_file(package).unwrap();
    };
    here.replay("/v1/metrics");
    there.replay("/v1/metrics");
    merge();
    here.assert_totals("metrics");
    there.ledger().collect().unwrap();
    there.replay("/v1/logs");
    merge();
    here.assert_totals("billed");
}

#[test]
fn files_give_the_same_as_requests_and_add_nothing_to_them() {
    for capture in CAPTURES.map(Capture::new) {
        for request in &capture.requests {
            let agent = capture.totals["agent"].as_str().unwrap();
            let imported = capture.ledger().import_telemetry(agent, &capture.file(request)).unwrap();
            assert_eq!((imported.requests, imported.rejected_items), (1, 0));
        }
        capture.assert_totals("telemetry");
        capture.replay("/");
        capture.assert_totals("telemetry");
    }
}

#[test]
fn neither_bodies_nor_personal_attributes_nor_tokens_are_stored() {
    for capture in CAPTURES.map(Capture::new) {
        capture.replay("/");
        let entries = walkdir::WalkDir::new(capture.user.path("own")).into_iter().map(Result::unwrap);
        for file in entries.filter(|entry| entry.file_type().is_file()) {
            let content =
                format!("{:?} {}", file.path(), String::from_utf8_lossy(&fs::read(file.path()).unwrap()));
            for private in ["CANARY", "dev@example.com", &capture.client.secret[4..]] {
                assert!(!content.contains(private), "{private} is in {file:?}");
            }
            #[cfg(unix)]
            assert_eq!(walkdir::os::unix::MetadataExt::mode(&file.metadata().unwrap()) & 0o77, 0, "{file:?}");
        }
    }
}
