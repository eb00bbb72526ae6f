use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rusqlite::Connection;
use tempfile::TempDir;
use tokledger_core::{Batch, Call, Context, End, Id, Record, Start, Tokens, codes, from_epoch_millis};

use super::{Digests, Mark, Row};
use crate::{Agent, Environment, Flaw, Listing, LogFile, Reading, Resume, Spec, Stop, read_file};

type Read = fn(&mut Reading<'_>) -> Result<(), Stop>;

const WRITER_DATABASE: &str = "TOKLEDGER_TEST_WRITER_DATABASE";
const WRITER_REOPENS: &str = "TOKLEDGER_TEST_WRITER_REOPENS";
const COLUMNS: &[&str] = &["id", "output", "reasoning"];

fn call(row: &Row<'_>, reading: &mut Reading<'_>) -> Result<(), Flaw> {
    let id = Id::of("test").text(row.text(0).unwrap_or_default());
    let tokens = Tokens::default().output(row.count(1)?).reasoning(row.count(2)?);
    let context = reading.share(&Context::default());
    reading.call(Call::new(id, from_epoch_millis(1_800_000_000_000)?, context, tokens))
}

const WHOLE: Read = |reading| {
    super::read(reading, |database, reading| {
        database.require("calls", &["output"])?.select(COLUMNS).all(reading, call)
    })
};
const APPENDED: Read = |reading| {
    super::read_changes(reading, |database, mark: &mut Mark, reading| {
        database.require("calls", &[])?.select(COLUMNS).appended(reading, mark, "id", call)
    })
};
const CHANGED: Read = |reading| {
    super::read_changes(reading, |database, digests: &mut Digests, reading| {
        database.require("calls", &[])?.select(COLUMNS).changed(reading, digests, &["output"], call)
    })
};

struct Source {
    folder: TempDir,
    path: PathBuf,
}

impl Source {
    /// A database of `rows` calls with an output of 10 each, and a connection to it.
    fn new(journal_mode: &str, rows: u32) -> (Self, Connection) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("50% #1 é.db");
        let writer = Connection::open(&path).unwrap();
        writer
            .execute_batch(&format!(
                "PRAGMA journal_mode = {journal_mode}; PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 0;
                 CREATE TABLE calls (id TEXT, output INTEGER);
                 WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
                 INSERT INTO calls SELECT 'call ' || i, 10 FROM n"
            ))
            .unwrap();
        (Self { folder, path }, writer)
    }

    /// What a killed writer leaves: a copy of the files with these suffixes.
    fn copy(&self, suffixes: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("copy.db");
        for suffix in suffixes {
            fs::copy(super::open::beside(&self.path, suffix), super::open::beside(&path, suffix)).unwrap();
        }
        Self { folder, path }
    }

    fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = fs::read_dir(self.folder.path()).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    }

    fn listed(&self) -> LogFile {
        let mut listing = Listing::default();
        super::list(&mut listing, self.path.clone());
        listing.files.remove(0)
    }

    fn read(&self, read: Read, resume: Resume<'_>) -> Found {
        self.read_while(read, resume, || {})
    }

    fn read_while(&self, read: Read, resume: Resume<'_>, mut between_batches: impl FnMut()) -> Found {
        let adapter =
            Spec { agent: Agent::new("test", "Test"), roots: |_| Vec::new(), list: |_, _| {}, read };
        let mut batches = Vec::new();
        read_file(
            &adapter,
            &Environment::with_home(self.folder.path()),
            &self.listed(),
            resume,
            &mut |batch| {
                batches.push(batch);
                between_batches();
                ControlFlow::Continue(())
            },
        );
        Found(batches)
    }
}

struct Found(Vec<Batch>);

impl Found {
    fn outputs(&self) -> Vec<u64> {
        let output = |record: &Record| match record {
            Record::Call(call) => call.usage.tokens.output,
            _ => None,
        };
        self.0.iter().flat_map(|batch| &batch.records).filter_map(output).collect()
    }

    fn last(&self) -> &Batch {
        self.0.last().unwrap()
    }

    fn resume(&self) -> Resume<'_> {
        Resume { cursor: self.last().cursor.as_deref(), ..Resume::default() }
    }

    fn failure(&self) -> (Option<End>, &'static str) {
        (self.last().end, self.last().problems.first().map_or("", |problem| problem.code.code))
    }
}

#[test]
fn every_state_of_the_files_is_read_and_left_as_it_was() {
    let (live, _writer) = Source::new("WAL", 3);
    let states = [
        live.copy(&["", "-wal", "-shm"]),
        live.copy(&["", "-wal"]),
        Source::new("WAL", 3).0,
        Source::new("DELETE", 3).0,
    ];
    for source in states {
        let (contents, listed) = (source.contents(), source.listed());
        assert_eq!(source.read(WHOLE, Resume::default()).outputs(), [10; 3], "{:?}", contents.keys());
        assert_eq!(source.contents(), contents);
        assert_eq!(source.listed(), listed);
    }
}

#[test]
fn an_empty_journal_or_database_is_left_in_place() {
    let (closed, empty) = (Source::new("WAL", 3).0, Source::new("WAL", 3).0);
    fs::write(super::open::beside(&closed.path, "-wal"), "").unwrap();
    fs::write(super::open::beside(&empty.path, "-wal"), "pages").unwrap();
    fs::write(&empty.path, "").unwrap();
    for (source, calls) in [(closed, 3), (empty, 0)] {
        let contents = source.contents();
        let found = source.read(WHOLE, Resume::default());
        assert_eq!((found.outputs().len(), found.failure()), (calls, (Some(End::Complete), "")));
        assert_eq!(source.contents(), contents);
    }
}

#[cfg(unix)]
#[test]
fn a_read_only_folder_is_read() {
    use std::os::unix::fs::PermissionsExt;
    let set_mode = |path: &Path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    let (live, _writer) = Source::new("WAL", 3);
    for source in [live.copy(&["", "-wal", "-shm"]), live.copy(&["", "-wal"]), Source::new("WAL", 3).0] {
        source.contents().keys().for_each(|path| set_mode(path, 0o444));
        set_mode(source.folder.path(), 0o555);
        let outputs = source.read(WHOLE, Resume::default()).outputs();
        set_mode(source.folder.path(), 0o755);
        assert_eq!(outputs, [10; 3]);
    }
}

#[cfg(unix)]
#[test]
fn a_linked_database_is_read_with_the_journal_of_its_target() {
    let (live, _writer) = Source::new("WAL", 3);
    let (target, link) = (live.copy(&["", "-wal"]), live.copy(&[]));
    std::os::unix::fs::symlink(&target.path, &link.path).unwrap();
    assert_eq!(link.read(WHOLE, Resume::default()).outputs(), [10; 3]);
}

#[test]
fn a_row_that_is_only_in_the_journal_changes_the_stamp() {
    let (source, writer) = Source::new("WAL", 3);
    let before = source.listed();
    writer.execute_batch("INSERT INTO calls VALUES ('new', 7)").unwrap();
    assert_ne!(source.listed().stamp, before.stamp);
}

#[test]
fn a_locked_database_is_postponed_without_moving_the_cursor() {
    let (source, writer) = Source::new("DELETE", 3);
    writer.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let found = source.read(APPENDED, Resume::default());
    assert_eq!(found.failure(), (Some(End::Postponed), codes::BUSY_SOURCE.code));
    assert_eq!((found.last().start, &found.last().cursor), (Some(Start::Continued), &None));
}

#[test]
fn a_read_without_a_lock_stops_when_the_file_changes() {
    let source = Source::new("WAL", 10_000).0;
    let found = source.read_while(CHANGED, Resume::default(), || {
        let sql = "UPDATE calls SET output = 20; CREATE TABLE IF NOT EXISTS grown (a)";
        Connection::open(&source.path).unwrap().execute_batch(sql).unwrap();
    });
    assert_eq!(found.failure(), (Some(End::Postponed), codes::BUSY_SOURCE.code));
    assert!(found.outputs().iter().all(|&output| output == 10));
    assert!(found.0.iter().all(|batch| batch.cursor.is_none()));
}

#[test]
fn a_large_table_arrives_in_batches_from_one_state() {
    let (source, writer) = Source::new("WAL", 10_000);
    let update = || writer.execute_batch("UPDATE calls SET output = output + 1").unwrap();
    let found = source.read_while(WHOLE, Resume::default(), update);
    assert_eq!(found.outputs(), [10; 10_000]);
    assert!(found.0.iter().all(|batch| batch.records.len() < 3000));
}

#[test]
fn schema_changes_cost_only_what_they_must() {
    let (source, writer) = Source::new("WAL", 2);
    writer
        .execute_batch(
            "ALTER TABLE calls ADD extra; INSERT INTO calls VALUES ('bad', -1, 0), ('text', '7', 0)",
        )
        .unwrap();
    let found = source.read(WHOLE, Resume::default());
    assert_eq!(
        (found.outputs(), found.failure()),
        (vec![10, 10, 7], (Some(End::Complete), codes::INVALID_TOKENS.code))
    );
    assert_eq!(found.last().problems[0].position.line, 3);
    for change in ["ALTER TABLE calls DROP output", "DROP TABLE calls; CREATE TABLE other (a)"] {
        writer.execute_batch(change).unwrap();
        assert_eq!(
            source.read(WHOLE, Resume::default()).failure(),
            (Some(End::Rejected), codes::UNKNOWN_FORMAT.code)
        );
    }
}

#[test]
fn a_file_that_is_no_database_is_rejected() {
    let source = Source::new("WAL", 1).0;
    fs::write(&source.path, "plain text ".repeat(100)).unwrap();
    assert_eq!(
        source.read(WHOLE, Resume::default()).failure(),
        (Some(End::Rejected), codes::UNKNOWN_FORMAT.code)
    );
}

#[test]
fn appended_rows_are_read_once_unless_their_ids_were_reused() {
    let (source, writer) = Source::new("WAL", 2);
    let first = source.read(APPENDED, Resume::default());
    writer.execute_batch("INSERT INTO calls VALUES ('third', 7)").unwrap();
    let second = source.read(APPENDED, first.resume());
    assert_eq!((second.outputs(), second.last().start), (vec![7], Some(Start::Continued)));
    writer
        .execute_batch("DELETE FROM calls WHERE id = 'third'; INSERT INTO calls VALUES ('fourth', 8)")
        .unwrap();
    assert_eq!(source.read(APPENDED, second.resume()).outputs(), [10, 10, 8]);
}

#[test]
fn a_row_changed_in_place_is_read_again_without_the_whole_table() {
    let (source, writer) = Source::new("WAL", 10_000);
    let first = source.read(CHANGED, Resume::default());
    assert_eq!(source.read(CHANGED, first.resume()).outputs(), [0; 0]);
    writer
        .execute_batch("UPDATE calls SET output = 8 WHERE rowid = 1023; INSERT INTO calls VALUES ('new', 7)")
        .unwrap();
    let outputs = source.read(CHANGED, first.resume()).outputs();
    assert!(outputs.contains(&8) && outputs.contains(&7) && outputs.len() <= 1024);
}

#[test]
fn a_rescan_reads_everything_and_never_drops_deleted_rows() {
    let source = Source::new("WAL", 3).0;
    for read in [WHOLE, APPENDED, CHANGED] {
        let first = source.read(read, Resume::default());
        let again = source.read(read, Resume { is_reparse: true, is_unchanged: true, ..first.resume() });
        assert_eq!((again.outputs().len(), again.last().start), (3, Some(Start::Replaced)));
    }
}

/// Not a test: the other process of the next one. It moves output between rows, so their sum never changes.
#[test]
#[ignore = "started by another test"]
fn writer_process() {
    let Some(path) = std::env::var_os(WRITER_DATABASE) else { return };
    let transactions = if std::env::var_os(WRITER_REOPENS).is_some() { 1 } else { 100_000 };
    let transfer = "BEGIN IMMEDIATE;
        UPDATE calls SET output = iif(output = 10, 5, 10) WHERE rowid = 1;
        UPDATE calls SET output = iif(output = 10, 15, 10) WHERE rowid = 3000; COMMIT";
    for _ in 0..100_000 / transactions {
        let writer = Connection::open(&path).unwrap();
        writer.execute_batch("PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 4").unwrap();
        for _ in 0..transactions {
            writer.execute_batch(transfer).unwrap();
            println!("written");
        }
    }
}

struct Writer(Child);

impl Drop for Writer {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
fn reads_are_consistent_beside_a_writer_in_another_process() {
    for (journal_mode, reopens) in [("WAL", false), ("WAL", true), ("DELETE", false)] {
        let source = Source::new(journal_mode, 3000).0;
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--ignored", "--nocapture", "sqlite::tests::writer_process"]).stdout(Stdio::piped());
        command.env(WRITER_DATABASE, &source.path).envs(reopens.then_some((WRITER_REOPENS, "1")));
        let mut writer = Writer(command.spawn().unwrap());
        let lines = BufReader::new(writer.0.stdout.take().unwrap()).lines();
        let mut commits = lines.filter(|line| line.as_ref().unwrap().ends_with("written"));
        for _ in 0..20 {
            assert!(commits.nth(20).is_some(), "the writer failed");
            let found = source.read(WHOLE, Resume::default());
            match found.failure() {
                (Some(End::Complete), "") => assert_eq!(found.outputs().iter().sum::<u64>(), 30_000),
                (end, _) => assert!(end == Some(End::Postponed) && (reopens || journal_mode == "DELETE")),
            }
        }
    }
}
