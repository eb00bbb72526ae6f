//! A running scheduler, on real files.

use std::sync::atomic::{AtomicUsize, Ordering};

use chrono::TimeDelta;
use tokledger::adapters::Spec;
use tokledger::schedule::{Scheduler, SourceRuns, Watching};
use tokledger::{Agent, Grouping, Ledger, Query};

use crate::user::{User, at, totals};

const LOG: &str = ".claude/projects/app/s.jsonl";
const TODAY: &str = "2026-03-02T10:00:00Z";

fn runs(scheduler: &Scheduler, agent: &str) -> SourceRuns {
    scheduler.status().sources.into_iter().find(|source| source.agent == agent).unwrap_or_default()
}

fn start(user: &User, settings: &str) -> (Ledger, Scheduler) {
    user.write("own/config.toml", settings);
    (user.ledger(), Scheduler::start(user.ledger(), drop))
}

#[test]
fn new_calls_files_folders_and_agents_are_collected_as_they_appear() {
    let user = User::new();
    let (ledger, scheduler) = start(&user, "");
    let logs = [LOG, LOG, ".claude/projects/other/deep/t.jsonl", ".claude/projects/other/deep/t.jsonl"];
    for (calls, log) in (1..).zip(logs) {
        user.log(log, &format!("{calls}"), TODAY, calls as u64);
        user.until(|| totals(&ledger).calls == calls);
    }
    assert_eq!(runs(&scheduler, "claude").watching, Watching::Events);

    std::fs::remove_dir_all(user.path(".claude")).unwrap();
    for calls in [5, 6] {
        user.log(LOG, &format!("{calls}"), TODAY, calls as u64);
        user.until(|| totals(&ledger).calls == calls);
    }
}

#[test]
fn waking_from_sleep_collects_once_and_corrects_yesterday_in_every_report() {
    let user = User::new();
    user.log(LOG, "a", "2026-03-01T10:00:00Z", 100);
    let (ledger, scheduler) = start(&user, "schedule.watch = false");
    user.until(|| runs(&scheduler, "claude").scans == 1);
    std::fs::remove_file(user.path(LOG)).unwrap();
    user.log(LOG, "a", "2026-03-01T10:00:00Z", 80);
    user.log(LOG, "b", TODAY, 7);
    user.advance(TimeDelta::days(3));
    user.until(|| runs(&scheduler, "claude").scans > 1);
    let after = runs(&scheduler, "claude");
    assert_eq!((after.scans, after.next_run.unwrap().at), (2, at("2026-03-05T10:15:00Z")));

    let revision = scheduler.status().revision;
    scheduler.collect_now(&[]).unwrap();
    user.until(|| runs(&scheduler, "claude").scans == 3);
    for grouping in [Grouping::Day, Grouping::Week, Grouping::Month] {
        let report = ledger.report(&Query::new(grouping)).unwrap();
        assert_eq!((report.revision, report.totals.output), (revision, Some(87)));
    }
}

#[test]
fn a_disabled_scheduler_looks_at_nothing_until_asked_or_enabled() {
    static LOOKS: AtomicUsize = AtomicUsize::new(0);
    let roots = |_: &_| {
        LOOKS.fetch_add(1, Ordering::SeqCst);
        Vec::new()
    };
    let spy = Spec { agent: Agent::new("spy", "Spy"), roots, list: |_, _| (), read: |_| Ok(()) };
    let user = User::new();
    user.log(LOG, "a", TODAY, 1);
    user.write("own/config.toml", "schedule.enabled = false");
    let ledger = Ledger::open(user.options().adapter(spy)).unwrap();
    let scheduler = Scheduler::start(ledger.clone(), drop);
    user.advance(TimeDelta::days(1));
    scheduler.pause();
    user.until(|| scheduler.status().is_paused);
    scheduler.resume();
    user.until(|| !scheduler.status().is_paused);
    assert_eq!((LOOKS.load(Ordering::SeqCst), totals(&ledger).calls), (0, 0));

    assert!(scheduler.collect_now(&["claud".to_owned()]).is_err());
    scheduler.collect_now(&["Claude".to_owned()]).unwrap();
    user.until(|| totals(&ledger).calls == 1);
    user.log(LOG, "b", TODAY, 2);
    user.write("own/config.toml", "schedule.enabled = true");
    user.until(|| totals(&ledger).calls == 2);
    user.write("own/config.toml", "schedule.enabled = flase");
    user.until(|| scheduler.status().settings_error.is_some());
    assert_eq!(runs(&scheduler, "claude").next_run, None);
}

#[test]
fn a_pause_holds_changes_back_until_it_ends() {
    let user = User::new();
    user.log(LOG, "a", TODAY, 1);
    let (ledger, scheduler) = start(&user, "");
    user.until(|| totals(&ledger).calls == 1);
    scheduler.pause();
    user.until(|| scheduler.status().is_paused);
    user.log(LOG, "b", TODAY, 2);
    assert_eq!((runs(&scheduler, "claude").next_run, totals(&ledger).calls), (None, 1));
    scheduler.resume();
    user.until(|| totals(&ledger).calls == 2);
}

#[test]
fn a_failing_source_shows_its_error_and_holds_up_no_other() {
    let user = User::new();
    user.log(LOG, "a", TODAY, 1);
    let roots = |environment: &tokledger::Environment| vec![environment.home.join(".claude")];
    let broken = Spec {
        agent: Agent::new("broken", "Broken"),
        roots,
        list: |_, _| panic!("a fault"),
        read: |_| Ok(()),
    };
    let ledger = Ledger::open(user.options().adapter(broken)).unwrap();
    let scheduler = Scheduler::start(ledger.clone(), drop);
    user.until(|| runs(&scheduler, "broken").error.is_some() && totals(&ledger).calls == 1);
    user.log(LOG, "b", TODAY, 2);
    user.until(|| totals(&ledger).calls == 2);
}

#[test]
fn another_writer_is_waited_for_and_its_changes_are_noticed() {
    let user = User::new();
    user.log(LOG, "a", TODAY, 1);
    user.ledger();
    let lock = std::fs::File::create(user.path("own/ledger.lock")).unwrap();
    lock.lock().unwrap();
    let (ledger, scheduler) = start(&user, "schedule.watch = false");
    user.until(|| runs(&scheduler, "claude").next_run.is_some());
    assert_eq!(runs(&scheduler, "claude").scans, 0);
    drop(lock);
    user.until(|| runs(&scheduler, "claude").scans == 1);
    user.log(LOG, "b", TODAY, 2);
    let revision = ledger.collect().unwrap().revision;
    user.until(|| scheduler.status().revision == revision);
}
