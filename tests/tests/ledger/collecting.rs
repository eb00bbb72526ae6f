use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use tokledger::adapters::{Spec, Stop};
use tokledger::core::{Call, Id, Tokens};
use tokledger::{Agent, Collect, Ledger, Query, SourceStatus};
use tokledger_tests::User;

use crate::{LOG, NOON, counts, findings, line, only_source, user_with};

fn read_output(reading: &mut tokledger::adapters::Reading<'_>) -> Result<(), Stop> {
    let text = std::fs::read_to_string(&reading.file.path)?;
    let version = reading.agent.parser_version;
    let output = text.parse::<u64>().unwrap() * u64::from(version);
    let call = Call::new(
        Id::of(&text).number(version),
        NOON.parse().unwrap(),
        Arc::default(),
        Tokens::default().output(Some(output)),
    );
    Ok(reading.call(call)?)
}

/// Each file holds one number. Version 2 doubles it, under another identity.
fn own_adapter(parser_version: u32) -> Spec {
    Spec {
        agent: Agent { parser_version, ..Agent::new("own", "Own") },
        roots: |environment| vec![environment.home.join("own")],
        list: |root, listing| listing.walk(root, |_| true),
        read: read_output,
    }
}

#[test]
fn a_newer_parser_replaces_what_it_can_read_and_keeps_the_rest() {
    let user = User::default();
    let (_, expired) = (user.write("own/kept", "100"), user.write("own/expired", "7"));
    let totals = |version| {
        let ledger = Ledger::open(user.options().adapter(own_adapter(version))).unwrap();
        ledger.collect().unwrap();
        counts(&ledger.report(&Query::default()).unwrap().totals)
    };
    assert_eq!(totals(1), (2, 107));
    std::fs::remove_file(expired).unwrap();
    assert_eq!(totals(2), (2, 207));
}

#[test]
fn with_nothing_new_no_file_is_opened_and_nothing_written() {
    static READS: AtomicUsize = AtomicUsize::new(0);
    let read = |reading: &mut tokledger::adapters::Reading<'_>| {
        READS.fetch_add(1, Ordering::Relaxed);
        read_output(reading)
    };
    let user = user_with("not a log\n");
    user.write("own/a", "1");
    let ledger = Ledger::open(user.options().adapter(Spec { read, ..own_adapter(1) })).unwrap();
    let first = ledger.collect().unwrap();
    let stored = std::fs::read(ledger.paths().ledger()).unwrap();
    let again = ledger.collect().unwrap();
    assert_eq!((again.revision, again.files_read, READS.load(Ordering::Relaxed)), (first.revision, 0, 1));
    assert!(std::fs::read(ledger.paths().ledger()).unwrap() == stored);
}

#[test]
fn only_appended_lines_are_read() {
    let user = user_with(line("a", 1, 0) + &line("b", 1, 0));
    let ledger = user.collected();
    user.append(LOG, line("c", 1, 0));
    assert_eq!(ledger.collect().unwrap().records_read, 1);
}

#[test]
fn calls_outlive_their_logs_and_a_rescan() {
    let user = user_with(line("a", 10, 1));
    user.write(".claude/projects/app/s2.jsonl", line("b", 200, 2));
    let ledger = user.collected();
    std::fs::remove_file(user.home().join(LOG)).unwrap();
    assert_eq!(ledger.collect_with(Collect { rescan: true, ..Collect::default() }).unwrap().files_read, 1);
    assert_eq!((counts(&user.totals()), only_source(&ledger).deleted_files), ((2, 213), 1));
    std::fs::remove_dir_all(user.home().join(".claude")).unwrap();
    assert_eq!((counts(&user.totals()), only_source(&ledger).status), ((2, 213), SourceStatus::Gone));
}

#[test]
fn a_cancelled_collection_keeps_its_progress_and_the_next_finishes() {
    let user = user_with((0..5000).map(|index| line(&index.to_string(), 1, 1)).collect::<String>());
    let ledger = Ledger::open(user.options()).unwrap();
    let (cancel, seen) = (AtomicBool::new(false), RefCell::new(Vec::new()));
    let stop = |_| cancel.store(true, Ordering::Relaxed);
    let first = ledger
        .collect_with(Collect { progress: Some(&stop), cancel: Some(&cancel), ..Collect::default() })
        .unwrap();
    assert!(first.was_cancelled && (1..5000).contains(&first.records_read));
    assert_eq!(ledger.report(&Query::default()).unwrap().totals.calls, first.records_read.into());
    let record = |progress| seen.borrow_mut().push(progress);
    let second = ledger.collect_with(Collect { progress: Some(&record), ..Collect::default() }).unwrap();
    assert_eq!((first.records_read + second.records_read, counts(&user.totals())), (5000, (5000, 10_000)));
    let last = seen.borrow().last().copied().unwrap();
    assert_eq!((last.files_done, last.bytes_done), (1, user.home().join(LOG).metadata().unwrap().len()));
}

#[test]
fn a_failing_source_shows_and_holds_up_no_other() {
    static IS_BROKEN: AtomicBool = AtomicBool::new(true);
    let read = |reading: &mut tokledger::adapters::Reading<'_>| match IS_BROKEN.load(Ordering::Relaxed) {
        true => Err(std::io::Error::from(std::io::ErrorKind::PermissionDenied).into()),
        false => read_output(reading),
    };
    let user = user_with(line("a", 10, 1));
    user.write("own/a", "100");
    let ledger = Ledger::open(user.options().adapter(Spec { read, ..own_adapter(1) })).unwrap();
    let revision = ledger.collect().unwrap().revision;
    let report = ledger.report(&Query::default()).unwrap();
    assert_eq!(
        (counts(&report.totals), report.lacks_a_source(), findings(&report.sources[1])),
        ((1, 11), true, vec![("unreadable-file", 0)])
    );
    assert_eq!(ledger.collect().unwrap().revision, revision);
    IS_BROKEN.store(false, Ordering::Relaxed);
    ledger.collect().unwrap();
    let report = ledger.report(&Query::default()).unwrap();
    assert_eq!((counts(&report.totals), report.lacks_a_source()), ((2, 111), false));
}

#[test]
fn an_adapter_that_panics_fails_only_its_file() {
    let user = User::default();
    user.write("own/good", "5");
    user.write("own/bad", "not a number");
    let ledger = Ledger::open(user.options().adapter(own_adapter(1))).unwrap();
    ledger.collect().unwrap();
    assert_eq!(
        (ledger.report(&Query::default()).unwrap().totals.known_tokens, only_source(&ledger).status),
        (5, SourceStatus::Partial)
    );
}

#[cfg(target_os = "linux")]
#[test]
fn odd_names_link_loops_and_pipes_do_no_harm() {
    use std::os::unix::ffi::OsStrExt;
    let user = user_with(line("a", 10, 1));
    let projects = user.home().join(".claude/projects");
    std::fs::write(projects.join(std::ffi::OsStr::from_bytes(b"caf\xE9 \xFF.jsonl")), line("b", 200, 2))
        .unwrap();
    for (link, target) in
        [("loop", "."), ("self.jsonl", "self.jsonl"), ("dangling.jsonl", "nowhere"), ("again", "app")]
    {
        std::os::unix::fs::symlink(target, projects.join(link)).unwrap();
    }
    let _socket = std::os::unix::net::UnixListener::bind(projects.join("socket.jsonl")).unwrap();
    assert_eq!((counts(&user.totals()), only_source(&user.collected()).status), ((2, 213), SourceStatus::Ok));
    assert_eq!(user.collected().collect().unwrap().files_read, 0);
}
