//! The ledger on a real SQLite file.

mod opening;
mod rollups;
mod settling;

use std::sync::Arc;

use tempfile::TempDir;
use tokledger_core::{Batch, Call, Context, End, Id, Record, Start, Tokens};
use tokledger_store::{Error, FileUpdate, Store, TimeRange, Writer};

struct Scratch {
    store: Store,
    _folder: TempDir,
}

fn no_bands(_: &str, _: &Context) -> Vec<u64> {
    Vec::new()
}

fn call(id: &str, output: u64) -> Call {
    let context = Arc::new(Context { session: Some("s".into()), ..Context::default() });
    Call::new(
        Id::of(id),
        "2026-03-01T10:00:00Z".parse().unwrap(),
        context,
        Tokens::default().output(Some(output)),
    )
}

fn apply(writer: &mut Writer<'_>, file: &str, start: Start, calls: &[Call]) {
    let source = writer.source("agent", "/logs".as_ref(), None).unwrap();
    let file = writer.file(source, file.as_ref()).unwrap();
    let records = calls.iter().cloned().map(Record::Call).collect();
    let batch = Batch {
        start: Some(start),
        records,
        cursor: Some("end".into()),
        end: Some(End::Complete),
        ..Batch::default()
    };
    writer
        .apply(
            FileUpdate { file, stamp: Id(1), parser: 1, now: "2026-04-01T00:00:00Z".parse().unwrap() },
            batch,
        )
        .unwrap();
}

impl Scratch {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { store: Store::open(&folder.path().join("ledger.db"), "host").unwrap(), _folder: folder }
    }

    fn read(&self, file: &str, start: Start, calls: &[Call]) {
        let mut writer = self.store.writer(&no_bands).unwrap();
        apply(&mut writer, file, start, calls);
        writer.commit().unwrap();
    }

    /// Calls and output.
    fn totals(&self) -> (u64, u128) {
        let mut totals = (0, 0);
        let add = |rollup: tokledger_store::Rollup| {
            totals = (totals.0 + rollup.calls, totals.1 + rollup.usage.tokens.known_tokens());
            Ok::<_, Error>(())
        };
        self.store.view().unwrap().rollups(TimeRange::ALL, add).unwrap();
        totals
    }
}
