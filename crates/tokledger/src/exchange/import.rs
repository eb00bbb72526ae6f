//! Merges packages, other ledgers and saved totals into the ledger.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::sync_channel;

use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::{Context, Instant, Record};
use tokledger_store::{Depth, Import as Merger, Item, TimeRange, View, Writer};

use super::ccusage;
use super::frames::{MAGIC, MAX_PACKAGE_BYTES, Unpacker};
use super::lines::{Entry, LineReader};
use crate::storage::refusal;
use crate::{Error, Ledger, Result};

const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";
/// Lines are decoded on another thread, and handed over this many, or this many bytes, at a time.
const DELIVERY_LINES: usize = 2048;
const DELIVERY_BYTES: usize = 1 << 20;

/// How to import.
#[derive(Clone, Copy, Default)]
pub struct Import<'a> {
    /// Works out the result and keeps none of it.
    pub dry_run: bool,
    /// The IANA zone that a ccusage report's days were counted in, if it is not the user's.
    pub timezone: Option<&'a str>,
    /// The agent of a ccusage report that does not name one.
    pub agent: Option<&'a str>,
    /// Set it, from any thread, to fail with [`Error::Cancelled`] and change nothing.
    pub cancel: Option<&'a AtomicBool>,
}

/// A kind of file that can be imported.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ImportKind {
    /// A detail or aggregate package.
    Package,
    /// Another ledger's database, or a backup of one.
    Ledger,
    /// The output of `ccusage daily --json`.
    Ccusage,
}

/// What an import, or the undoing of one, did or would do.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Imported {
    /// The number to undo it by. There is none after a dry run, or if the ledger learnt nothing.
    pub id: Option<i64>,
    /// What the file is.
    pub kind: Option<ImportKind>,
    /// Whether nothing was kept.
    pub is_dry_run: bool,
    /// The names of the machines that the file tells of.
    pub hosts: Vec<String>,
    /// Records that were stored.
    pub records_added: u64,
    /// Records that the ledger had, or had a later revision of.
    pub records_known: u64,
    /// Records of an earlier revision that were replaced or withdrawn.
    pub records_replaced: u64,
    /// By how many calls the totals changed.
    pub calls_change: i128,
    /// By how many known tokens the totals changed.
    pub tokens_change: i128,
}

/// An import that is in the ledger.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ImportRecord {
    /// The number to undo it by.
    pub id: i64,
    /// When it was made.
    pub at: Instant,
    /// The name of its file.
    pub name: String,
    /// Whether it can be undone now: no later import shares a source, and what it replaced has not expired.
    pub can_undo: bool,
}

impl Import<'_> {
    fn check_cancelled(&self) -> Result<()> {
        if self.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }
}

impl Ledger {
    /// Imports a package, another ledger, or a saved ccusage report: all of it or nothing. Usage stays with
    /// the machine and source that it came from, and what the ledger already has adds nothing.
    ///
    /// Fails with [`Error::Refused`] on a file that is damaged, above the limits or of another kind.
    pub fn import(&self, path: &Path, how: Import<'_>) -> Result<Imported> {
        let refuse = |reason: String| Error::Refused { path: path.to_owned(), reason };
        // Opening a pipe would wait for its writer.
        if !path.metadata().map_err(Error::io(path))?.is_file() {
            return Err(refuse("it is not a regular file".to_owned()));
        }
        let (mut file, mut head) = (File::open(path).map_err(Error::io(path))?, Vec::new());
        (&mut file).take(MAGIC.len() as u64).read_to_end(&mut head).map_err(Error::io(path))?;
        if head.starts_with(MAGIC) {
            let unpacker = Unpacker::new(file).map_err(|error| refuse(error.to_string()))?;
            self.merge(path, ImportKind::Package, how, |merger| merge_package(merger, unpacker, path, how))
        } else if head.starts_with(SQLITE_MAGIC) {
            if file.metadata().map_err(Error::io(path))?.len() > 4 * MAX_PACKAGE_BYTES {
                return Err(refuse("it is larger than 16 GiB".to_owned()));
            }
            let staged = self.store.stage(path).map_err(refusal(path))?;
            let other = staged.view().map_err(|error| refuse(error.to_string()))?;
            self.merge(path, ImportKind::Ledger, how, |merger| merge_ledger(merger, &other, path, how))
        } else {
            let days = ccusage::read(head.chain(file), how.agent).map_err(refuse)?;
            let (calendar, host) = (self.calendar(how.timezone)?, self.store.view()?.host_uid()?);
            self.merge(path, ImportKind::Ccusage, how, |merger| {
                for (agent, days) in days {
                    merger.totals_of("ccusage", &agent)?;
                    for (day, parts) in days {
                        let snapshot = ccusage::summary(&host, &agent, day, parts, &calendar);
                        merger
                            .add(1, Item::Record(Record::Snapshot(Box::new(snapshot))))
                            .map_err(refusal(path))?;
                    }
                }
                Ok(Vec::new())
            })
        }
    }

    /// The imports that have not been undone, the oldest first.
    pub fn imports(&self) -> Result<Vec<ImportRecord>> {
        let describe = |stored: tokledger_store::StoredImport| ImportRecord {
            can_undo: !stored.is_final && stored.followed_by.is_none(),
            id: stored.id,
            at: stored.at,
            name: stored.name,
        };
        Ok(self.store.view()?.imports()?.into_iter().map(describe).collect())
    }

    /// Takes back what an import added, and puts back what it replaced.
    pub fn undo_import(&self, id: i64, dry_run: bool) -> Result<Imported> {
        self.change_totals(dry_run, |writer| {
            writer.undo_import(id)?;
            Ok(Imported { id: Some(id), ..Imported::default() })
        })
    }

    fn merge(
        &self,
        path: &Path,
        kind: ImportKind,
        how: Import<'_>,
        feed: impl FnOnce(&mut Merger<'_, '_>) -> Result<Vec<String>>,
    ) -> Result<Imported> {
        self.change_totals(how.dry_run, |writer| {
            let mut merger =
                writer.import(&path.file_name().unwrap_or_default().to_string_lossy(), self.now())?;
            let mut hosts = feed(&mut merger)?;
            let changes = merger.finish()?;
            how.check_cancelled()?;
            hosts.sort();
            hosts.dedup();
            let (records_added, records_known, records_replaced) =
                (changes.added, changes.known, changes.replaced);
            Ok(Imported {
                id: changes.import,
                kind: Some(kind),
                hosts,
                records_added,
                records_known,
                records_replaced,
                ..Imported::default()
            })
        })
    }

    /// Runs a change in one transaction, which is kept only if it has a number and is no dry run.
    fn change_totals(
        &self,
        is_dry_run: bool,
        change: impl FnOnce(&mut Writer<'_>) -> Result<Imported>,
    ) -> Result<Imported> {
        let bands = |agent: &str, context: &Context| self.bands(agent, context);
        let mut writer = self.store.writer(&bands)?;
        self.heed_privacy(&mut writer);
        if is_dry_run {
            self.apply_retention(&mut writer)?;
        } else {
            self.catch_up_with_retention(&mut writer)?;
        }
        let before = totals(&writer)?;
        let imported = change(&mut writer)?;
        self.apply_retention(&mut writer)?;
        writer.settle()?;
        let after = totals(&writer)?;
        let id = imported.id.filter(|_| !is_dry_run);
        if id.is_some() {
            writer.commit()?;
        }
        let [calls_change, tokens_change] =
            [(after.0, before.0), (after.1, before.1)].map(|(a, b)| a.cast_signed() - b.cast_signed());
        Ok(Imported { id, is_dry_run, calls_change, tokens_change, ..imported })
    }
}

/// All calls, and all known tokens.
pub(crate) fn totals(view: &View) -> Result<(u128, u128)> {
    let mut totals = (0, 0);
    let mut add = |calls: u64, tokens: u128| {
        totals = (totals.0 + u128::from(calls), totals.1 + tokens);
        Result::<()>::Ok(())
    };
    view.rollups(TimeRange::ALL, |rollup| add(rollup.calls, rollup.usage.tokens.known_tokens()))?;
    view.spans(TimeRange::ALL, |span| add(span.calls.unwrap_or(0), span.usage.tokens.known_tokens()))?;
    Ok(totals)
}

fn merge_package(
    merger: &mut Merger<'_, '_>,
    mut unpacker: Unpacker,
    path: &Path,
    how: Import<'_>,
) -> Result<Vec<String>> {
    std::thread::scope(|scope| {
        // Leaving this closure drops the receiver, which is what stops the decoder.
        let (sender, receiver) = sync_channel(2);
        scope.spawn(move || {
            let (mut reader, mut line_number) = (LineReader::default(), 0);
            while let Some(delivery) = decode(&mut unpacker, &mut reader, &mut line_number).transpose()
                && sender.send(delivery).is_ok()
            {}
        });
        let mut hosts = Vec::new();
        for delivery in receiver {
            how.check_cancelled()?;
            for entry in delivery
                .map_err(|error| Error::Refused { path: path.to_owned(), reason: error.to_string() })?
            {
                match entry {
                    Entry::Source(source) => merger.source(&source).map(|()| hosts.push(source.host_name)),
                    Entry::Item(parser, item) => merger.add(parser, item),
                }
                .map_err(refusal(path))?;
            }
        }
        Ok(hosts)
    })
}

/// The next entries, or `None` at the end.
fn decode(
    unpacker: &mut Unpacker,
    reader: &mut LineReader,
    line_number: &mut u64,
) -> io::Result<Option<Vec<Entry>>> {
    let (mut entries, mut bytes) = (Vec::with_capacity(DELIVERY_LINES), 0);
    while entries.len() < DELIVERY_LINES
        && bytes < DELIVERY_BYTES
        && let Some(line) = unpacker.next_line()?
    {
        (*line_number, bytes) = (*line_number + 1, bytes + line.len());
        entries.extend(
            reader.read(line).map_err(|fault| io::Error::other(format!("line {line_number}: {fault}")))?,
        );
    }
    Ok((bytes > 0).then_some(entries))
}

fn merge_ledger(
    merger: &mut Merger<'_, '_>,
    other: &View,
    path: &Path,
    how: Import<'_>,
) -> Result<Vec<String>> {
    let mut merge = || {
        let mut hosts = Vec::new();
        for source in other.sources()? {
            let provenance = other.provenance(&source, Depth::Detail, true)?;
            merger.source(&provenance)?;
            other.hand_over(&source, &provenance.claim, |parser, item| {
                how.check_cancelled().and_then(|()| Ok(merger.add(parser, item)?))
            })?;
            hosts.push(source.host_name);
        }
        Ok(hosts)
    };
    merge().map_err(|error| match error {
        Error::Store(error) if error.is_damage() => {
            Error::Refused { path: path.to_owned(), reason: "its records are damaged".to_owned() }
        }
        Error::Store(error) => refusal(path)(error),
        error => error,
    })
}
