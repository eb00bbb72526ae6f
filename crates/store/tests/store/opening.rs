use tokledger_core::Start::Replaced;
use tokledger_store::{Error, Store};

use crate::{Scratch, apply, call, no_bands};

#[test]
fn a_view_keeps_its_revision_while_a_writer_commits() {
    let ledger = Scratch::new();
    let before = ledger.store.view().unwrap();
    ledger.read("a", Replaced, &[call("r", 1)]);
    assert_eq!((before.revision(), before.sources().unwrap().len()), (0, 0));
    assert_eq!(ledger.store.view().unwrap().revision(), 1);
}

#[test]
fn there_is_one_writer_at_a_time_and_readers_do_not_wait_for_it() {
    let ledger = Scratch::new();
    let mut writer = ledger.store.writer(&no_bands).unwrap();
    apply(&mut writer, "a", Replaced, &[call("r", 1)]);
    assert!(ledger.store.try_writer(&no_bands).unwrap().is_none());
    assert_eq!(ledger.totals(), (0, 0));
    drop(writer);
    assert!(ledger.store.try_writer(&no_bands).unwrap().is_some());
}

#[test]
fn other_files_are_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let [text, foreign] = ["text.db", "foreign.db"].map(|name| folder.path().join(name));
    std::fs::write(&text, "not a database ".repeat(100)).unwrap();
    rusqlite::Connection::open(&foreign).unwrap().execute_batch("CREATE TABLE theirs (x)").unwrap();
    let before = [&text, &foreign].map(|path| std::fs::read(path).unwrap());
    std::assert_matches!(Store::open(&text, "host"), Err(Error::Damaged(_)));
    std::assert_matches!(Store::open(&foreign, "host"), Err(Error::Foreign(_)));
    assert_eq!([&text, &foreign].map(|path| std::fs::read(path).unwrap()), before);
}

#[cfg(unix)]
#[test]
fn files_are_private_to_their_owner() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("new");
    let _open = Store::open(&folder.join("ledger.db"), "host").unwrap().view().unwrap();
    let paths: Vec<_> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).chain([folder]).collect();
    assert!(paths.len() >= 4);
    assert!(paths.iter().all(|path| path.metadata().unwrap().permissions().mode() & 0o077 == 0));
}
