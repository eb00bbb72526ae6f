use std::fs;

use tokledger::{ExportFormat, Ledger};

use crate::{Host, call};

#[test]
fn a_restore_brings_back_a_backup_and_keeps_what_it_replaces() {
    let host = Host::with("a", &[call("1", 1, 100)]);
    let backup = host.ledger().backup(None).unwrap().path;
    let later = host.log("later", &[call("2", 2, 20)]);
    let package = host.export(ExportFormat::Detail);
    fs::remove_file(later).unwrap();
    assert!(host.ledger().backup(Some(&backup)).is_err());

    let preview = Ledger::preview_restore(host.options(), &backup).unwrap();
    assert_eq!((preview.calls_before, preview.calls, host.sums()), (Some(2), 1, (2, 120)));
    let replaced = Ledger::restore(host.options(), &backup).unwrap().replaced.unwrap();
    assert_eq!(host.sums(), (1, 100));
    host.import(&package);
    assert_eq!(host.sums(), (2, 120));
    assert_eq!(Ledger::preview_restore(host.options(), &replaced).unwrap().calls, 2);
}

#[test]
fn a_damaged_ledger_is_never_replaced_but_by_a_restore_which_keeps_it() {
    for damage in [&b""[..], &[7; 5000]] {
        let host = Host::with("a", &[call("1", 1, 100)]);
        let (backup, path) = (host.ledger().backup(None).unwrap().path, host.data().join("ledger.db"));
        fs::remove_dir_all(host.home().join(".claude")).unwrap();
        fs::write(&path, damage).unwrap();
        assert!(Ledger::open(host.options()).err().unwrap().to_string().contains("damaged"));
        assert_eq!(fs::read(&path).unwrap(), damage);
        let kept = Ledger::restore(host.options(), &backup).unwrap().replaced.unwrap();
        assert_eq!((host.sums(), &fs::read(kept).unwrap()[..]), ((1, 100), damage));
    }
}

#[test]
fn a_damaged_backup_is_refused() {
    let host = Host::with("a", &[call("1", 1, 100)]);
    let backup = host.ledger().backup(None).unwrap().path;
    let bytes = fs::read(&backup).unwrap();
    fs::write(&backup, &bytes[..bytes.len() / 2]).unwrap();
    assert!(Ledger::restore(host.options(), &backup).unwrap_err().to_string().contains("is refused"));
    assert_eq!(host.sums(), (1, 100));
}

#[test]
fn no_backup_outlasts_the_retention() {
    let mut host = Host::with(
        "a",
        &[
            call("1", 1, 100).with("sessionId", "first-day"),
            call("2", 5, 20).with("sessionId", "fifth-day"),
            call("3", 10, 3),
        ],
    );
    let outside = host.ledger().backup(Some(&host.home().join("copy.db"))).unwrap().path;
    host.ledger().backup(None).unwrap();
    fs::remove_dir_all(host.home().join(".claude")).unwrap();
    host.keep(0, 6);
    let in_backup = |host: &Host| {
        let database = rusqlite::Connection::open(&host.ledger().storage().unwrap().backups[0].path).unwrap();
        database.query_row("SELECT count(*) FROM sightings", [], |row| row.get::<_, i64>(0)).unwrap()
    };
    assert_eq!((in_backup(&host), host.stores("first-day"), host.stores("fifth-day")), (2, false, true));
    host.now = "2026-03-11T08:00:00Z";
    assert_eq!((in_backup(&host), host.stores("fifth-day")), (1, false));
    Ledger::restore(host.options(), &outside).unwrap();
    assert_eq!((host.count("sightings"), host.sums()), (1, (1, 3)));
}

#[test]
fn space_is_reported_and_reclaimed_and_a_reader_only_delays_that() {
    let calls: Vec<_> = (0..3000).map(|id| call(&id.to_string(), 1, 1)).collect();
    let host = Host::with("a", &calls);
    let ledger = host.ledger();
    let reader = rusqlite::Connection::open(host.data().join("ledger.db")).unwrap();
    reader.execute_batch("BEGIN; SELECT * FROM ledger").unwrap();
    host.keep(1, 0);
    let backup = ledger.backup(None).unwrap();
    let before = ledger.storage().unwrap();
    assert!(before.wal_bytes > 0 && before.free_bytes > 0);
    assert_eq!(
        (before.backup_bytes, before.database_bytes),
        (backup.bytes, fs::metadata(&before.path).unwrap().len())
    );
    assert!(ledger.reclaim().unwrap().was_blocked);

    reader.execute_batch("COMMIT").unwrap();
    assert!(!ledger.reclaim().unwrap().was_blocked);
    let after = ledger.storage().unwrap();
    assert!(after.database_bytes < before.database_bytes);
    assert_eq!((after.wal_bytes, after.free_bytes, host.sums()), (0, 0, (3000, 3000)));
}
