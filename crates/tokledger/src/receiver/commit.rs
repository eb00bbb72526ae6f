//! Writes telemetry to the ledger.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use chrono::{Days, NaiveDate};
use tokledger_adapters::otlp::{PARSER_VERSION, Sender, Usage};
use tokledger_core::{Batch, Id, Part, QUARTER_HOUR_MS, Record};
use tokledger_store::{FileUpdate, Writer};

use crate::{Ledger, Result};

const MAX_REMEMBERED_SERIES: usize = 10_000;
/// A log's flaws go when the log does. Those of telemetry are filed by day, and last as long as the longest
/// period of a budget.
const FLAWS_KEPT: Days = Days::new(31);

/// One request's usage, on its way to the one thread that commits.
pub(super) struct Delivery {
    agent: String,
    usage: Usage,
    receipt: mpsc::Sender<Result<(), String>>,
}

impl Delivery {
    /// Returns when the usage is on disk, or with the reason why it is not.
    pub fn commit(queue: &mpsc::Sender<Self>, agent: String, usage: Usage) -> Result<(), String> {
        if usage.records.is_empty() && usage.problems.is_empty() {
            return Ok(());
        }
        let (receipt, outcome) = mpsc::channel();
        let committed = queue.send(Self { agent, usage, receipt }).ok().and_then(|()| outcome.recv().ok());
        committed.unwrap_or(Err("the ledger's writer has stopped".to_owned()))
    }
}

/// Commits until all senders are gone. Requests that arrive during one commit share the next.
pub(super) fn commit_deliveries(ledger: &Ledger, queue: mpsc::Receiver<Delivery>) {
    let mut counters = Counters::default();
    for first in &queue {
        let (mut receipts, mut by_agent) = (Vec::new(), BTreeMap::<String, Usage>::new());
        for Delivery { agent, usage, receipt } in std::iter::once(first).chain(queue.try_iter()) {
            let together = by_agent.entry(agent).or_default();
            together.records.extend(usage.records.into_iter().filter(|record| counters.is_news(record)));
            together.problems.extend(usage.problems);
            receipts.push(receipt);
        }
        let add_all = |writer: &mut Writer<'_>| {
            by_agent.into_iter().try_for_each(|(agent, usage)| ledger.add_telemetry(writer, &agent, usage))
        };
        let outcome = ledger.write(add_all).map_err(|error| error.to_string());
        if outcome.is_err() {
            counters = Counters::default();
        }
        receipts.into_iter().for_each(|receipt| drop(receipt.send(outcome.clone())));
    }
}

/// The last reading of each series. An idle agent repeats its counters every few seconds, and one repeat in a
/// quarter of an hour dates their next increase as exactly as any report needs.
#[derive(Default)]
pub(super) struct Counters(BTreeMap<Id, (Option<i64>, Vec<Part>)>);

impl Counters {
    pub fn is_news(&mut self, record: &Record) -> bool {
        let Record::Snapshot(snapshot) = record else { return true };
        if self.0.len() >= MAX_REMEMBERED_SERIES {
            self.0.clear();
        }
        let reading = (snapshot.to.map(|to| to.timestamp_millis() / QUARTER_HOUR_MS), snapshot.parts.clone());
        self.0.insert(snapshot.series, reading.clone()) != Some(reading)
    }
}

impl Ledger {
    pub(super) fn sender<'a>(&self, agent: &'a str) -> Sender<'a> {
        Sender {
            agent,
            has_logs: self.adapter(agent).is_some_and(|adapter| adapter.agent().support.has_tokens()),
        }
    }

    /// Adds usage to the agent's telemetry source, whose root is no path, so that it is never looked for on disk.
    pub(super) fn add_telemetry(&self, writer: &mut Writer<'_>, agent: &str, usage: Usage) -> Result<()> {
        let mut records = Vec::with_capacity(usage.records.len());
        for record in usage.records {
            // The ledger would merge a retransmission too, but only by writing.
            let is_known = match &record {
                Record::Call(call) => {
                    writer.sightings_of(call.id)?.iter().any(|seen| seen.usage == call.usage)
                }
                _ => false,
            };
            records.extend((!is_known).then_some(record));
        }
        if records.is_empty() && usage.problems.is_empty() {
            return Ok(());
        }
        let (root, now) = (PathBuf::from(format!("otlp:{agent}")), self.now());
        let source = writer.source(agent, &root, None)?;
        let flaws_of = |day: NaiveDate| format!("{}@{day}", root.display());
        let oldest_kept = flaws_of(now.date_naive() - FLAWS_KEPT);
        for (path, file) in writer.known_files(source)? {
            if path.len() == oldest_kept.len() && *path < *oldest_kept.as_bytes() {
                writer.file_is_gone(file.key)?;
            }
        }
        let mut apply = |path: &Path, batch| {
            let update =
                FileUpdate { file: writer.file(source, path)?, stamp: Id(0), parser: PARSER_VERSION, now };
            writer.apply(update, batch)
        };
        apply(&root, Batch { records, ..Batch::default() })?;
        if !usage.problems.is_empty() {
            apply(
                flaws_of(now.date_naive()).as_ref(),
                Batch { problems: usage.problems, ..Batch::default() },
            )?;
        }
        Ok(writer.source_was_updated(source, now)?)
    }
}
