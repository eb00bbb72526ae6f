use std::fs;
use std::sync::atomic::AtomicBool;

use tokledger::ExportFormat::{Aggregate, Csv, Detail, Jsonl};
use tokledger::{Dimension, Error, Export, Filter, Grouping, Import, Query};
use tokledger_tests::User;

use crate::{Host, call, cases, picture};

fn copy_ledger(from: &Host, to: &Host) {
    from.ledger();
    fs::create_dir_all(to.data()).unwrap();
    fs::copy(from.data().join("ledger.db"), to.data().join("ledger.db")).unwrap();
}

#[test]
fn every_agents_figures_survive_either_package_and_both_together() {
    let mut changed = Vec::new();
    for case in cases() {
        let origin = Host { user: User::with_fixtures(&[&case]), ..Host::new("a") };
        let (expected, [detail, aggregate]) =
            (picture(&origin.ledger()), [Detail, Aggregate].map(|kind| origin.export(kind)));
        let twin = Host { user: User::with_fixtures(&[&case]), ..Host::new("twin") };
        let steps = [(Host::new("b"), "empty"), (twin, "with the same logs")];
        for (receiver, kind) in steps {
            let ledger = receiver.ledger();
            for package in [&aggregate, &detail] {
                ledger.import(package, Import::default()).unwrap();
                if picture(&ledger) != expected {
                    changed.push(format!(
                        "{case}, {kind}, {package:?}: {expected:#?} became {:#?}",
                        picture(&ledger)
                    ));
                }
            }
        }
    }
    assert!(changed.is_empty(), "{}", changed.join("\n"));
}

#[test]
fn importing_again_or_into_the_origin_adds_nothing_and_other_sources_add() {
    let (a, b) = (Host::with("a", &[call("1", 1, 100)]), Host::with("b", &[call("2", 1, 20)]));
    for format in [Aggregate, Detail] {
        let package = a.export(format);
        assert!(b.import(&package).id.is_some());
        assert_eq!((b.import(&package).id, a.import(&package).id), (None, None));
        a.import(&b.export(format));
        assert_eq!([a.by(Dimension::Host), b.by(Dimension::Host)], [["a=100", "b=20"]; 2]);
    }
    let filter = Filter { hosts: vec!["a".into()], ..Filter::default() };
    assert_eq!(
        b.ledger().report(&Query { filter, ..Query::new(Grouping::Total) }).unwrap().totals.output,
        Some(100)
    );
}

#[test]
fn a_newer_revision_replaces_and_undoing_it_restores_the_older() {
    for format in [Detail, Aggregate] {
        let (a, b) = (Host::with("a", &[call("1", 1, 100), call("2", 1, 5)]), Host::new("b"));
        let old = a.export(format);
        a.log("a", &[call("1", 1, 80), call("2", 1, 5), call("3", 2, 1)]);
        let (first, second) = (b.import(&old).id.unwrap(), b.import(&a.export(format)));
        assert_eq!((b.sums(), second.calls_change, second.tokens_change), ((3, 86), 1, -9));
        assert_eq!((b.import(&old).id, b.sums()), (None, (3, 86)));

        assert!(b.ledger().undo_import(first, false).unwrap_err().to_string().contains("undo it first"));
        b.ledger().undo_import(second.id.unwrap(), false).unwrap();
        assert_eq!(b.sums(), (2, 105));
        b.ledger().undo_import(first, false).unwrap();
        assert_eq!(
            (b.sums(), b.count("hosts"), b.count("contexts"), b.ledger().imports().unwrap()),
            ((0, 0), 1, 0, vec![])
        );
    }
}

#[test]
fn a_daily_import_stores_only_what_is_new() {
    let (a, b) = (Host::with("a", &[call("1", 1, 100), call("2", 1, 5)]), Host::new("b"));
    b.import(&a.export(Detail));
    a.log("next", &[call("3", 2, 1)]);
    let imported = b.import(&a.export(Detail));
    assert_eq!((imported.records_added, imported.records_known, b.count("sightings")), (1, 2, 3));
}

#[test]
fn an_import_that_was_archived_at_once_can_still_be_undone() {
    let (a, b) =
        (Host::with("a", &[call("1", 1, 100), call("2", 1, 5)]), Host::with("b", &[call("2", 1, 5)]));
    b.keep(1, 0);
    let package = a.export(Detail);
    for _ in 0..2 {
        let id = b.import(&package).id.unwrap();
        assert_eq!((b.sums(), b.count("sightings")), ((2, 105), 0));
        b.ledger().undo_import(id, false).unwrap();
        assert_eq!(b.sums(), (1, 5));
    }
}

#[test]
fn a_dry_run_or_a_cancelled_import_changes_nothing() {
    let (package, b) = (Host::with("a", &[call("1", 1, 100)]), Host::new("b"));
    let (package, ledger) = (package.export(Detail), b.ledger());
    let dry = ledger.import(&package, Import { dry_run: true, ..Import::default() }).unwrap();
    assert_eq!(
        (dry.id, dry.calls_change, dry.tokens_change, dry.hosts),
        (None, 1, 110, vec!["a".to_owned()])
    );
    let cancelled =
        ledger.import(&package, Import { cancel: Some(&AtomicBool::new(true)), ..Import::default() });
    std::assert_matches!(cancelled, Err(Error::Cancelled));
    assert_eq!((b.sums(), b.count("hosts"), ledger.collect().unwrap().revision), ((0, 0), 1, 0));
}

#[test]
fn a_renamed_host_stays_one_and_hosts_of_one_name_stay_two() {
    let (mut a, receiver) = (Host::with("old", &[call("1", 1, 100)]), Host::new("receiver"));
    let before = a.export(Detail);
    a.name = "new";
    a.log("later", &[call("2", 2, 20)]);
    receiver.import(&a.export(Detail));
    receiver.import(&before);
    assert_eq!([a.by(Dimension::Host), receiver.by(Dimension::Host)], [["new=120"]; 2]);
    receiver.import(&Host { machine: "another", ..Host::with("new", &[call("3", 1, 3)]) }.export(Aggregate));
    assert_eq!((receiver.by(Dimension::Host).len(), receiver.sums()), (2, (3, 123)));
}

#[test]
fn a_moved_root_counts_once_here_and_elsewhere() {
    let (a, b) = (Host::with("a", &[call("1", 1, 100)]), Host::new("b"));
    b.import(&a.export(Aggregate));
    a.log("later", &[call("2", 1, 20)]);
    fs::rename(a.home().join(".claude"), a.home().join("moved")).unwrap();
    a.configure("config.toml", "[[sources.roots]]\nagent = 'claude'\npath = '~/moved'");
    for format in [Aggregate, Detail] {
        b.import(&a.export(format));
        assert_eq!([a.sums(), b.sums()], [(2, 120); 2]);
    }
}

#[test]
fn a_copied_database_becomes_a_new_host_and_leaves_the_past_with_the_old() {
    for (name, format) in [("b", Detail), ("a", Aggregate)] {
        let a = Host::with("a", &[call("1", 1, 100)]);
        let b = Host { machine: "another", ..Host::with(name, &[call("1", 1, 100), call("on b", 2, 20)]) };
        copy_ledger(&a, &b);
        a.log("later", &[call("on a", 3, 3)]);
        a.import(&b.export(format));
        b.import(&a.export(format));
        let outputs = |host: &Host| {
            let mut outputs: Vec<_> = host
                .by(Dimension::Host)
                .iter()
                .map(|row| row.split('=').nth(1).unwrap().to_owned())
                .collect();
            outputs.sort();
            outputs
        };
        assert_eq!([outputs(&a), outputs(&b)], [["103", "20"]; 2]);
    }
}

#[test]
fn a_database_that_moves_on_its_own_machine_stays_its_host() {
    let (a, moved) = (Host::with("a", &[call("1", 1, 100)]), Host::with("a", &[call("2", 2, 20)]));
    copy_ledger(&a, &moved);
    assert_eq!(moved.by(Dimension::Host), ["a=120"]);
}

#[test]
fn a_package_from_a_pruned_ledger_takes_nothing_away() {
    let (a, b) = (Host::with("a", &[call("1", 1, 100), call("2", 5, 20), call("3", 10, 3)]), Host::new("b"));
    b.import(&a.export(Detail));
    a.keep(2, 7);
    let (package, c) = (a.export(Detail), Host::new("c"));
    b.import(&package);
    c.import(&package);
    assert_eq!((b.sums(), b.count("sightings"), c.sums(), c.count("sightings")), ((3, 123), 3, (2, 23), 1));
}

#[test]
fn paths_leave_the_machine_only_on_request() {
    let a = Host::with("a", &[call("1", 1, 100).with("gitBranch", "hush")]);
    for format in [Detail, Aggregate, Jsonl, Csv] {
        for projects in [false, true] {
            let bytes = fs::read(a.export_as(&Export { projects, ..Export::new(format) })).unwrap();
            let text = String::from_utf8(zstd::decode_all(&bytes[..]).unwrap_or(bytes)).unwrap();
            assert_eq!(["/home/dev", "hush"].map(|private| text.contains(private)), [projects; 2]);
            assert!(!text.contains("CANARY") && (projects || !text.contains(".claude")));
        }
    }
}

#[test]
fn another_ledgers_file_is_imported_as_it_is_and_left_untouched() {
    let (a, b) =
        (Host::with("a", &[call("1", 1, 100), call("2", 1, 5)]), Host::with("b", &[call("3", 1, 20)]));
    a.ledger();
    let path = a.data().join("ledger.db");
    let before = (fs::read(&path).unwrap(), a.data().read_dir().unwrap().count());
    assert!(b.import(&path).id.is_some() && b.import(&path).id.is_none());
    assert_eq!((fs::read(&path).unwrap(), a.data().read_dir().unwrap().count()), before);
    assert_eq!(b.by(Dimension::Host), ["a=105", "b=20"]);
    assert!(a.ledger().import(&path, Import::default()).is_err());
}

#[test]
fn flat_rows_add_up_to_the_totals_and_hold_no_formula() {
    let a =
        Host::with("a", &[call("1", 1, 100), call("2", 1, 5), call("3", 10, 3).with("sessionId", "=1+1")]);
    a.keep(2, 0);
    let rows = |what: &Export| -> Vec<serde_json::Value> {
        fs::read_to_string(a.export_as(what))
            .unwrap()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    };
    let all = rows(&Export::new(Jsonl));
    let brief: Vec<_> = all
        .iter()
        .map(|row| format!("{} {} {} {}", row["kind"], row["calls"], row["output"], row["reference_cost"]))
        .collect();
    assert_eq!(brief, [r#""call" 1 3 "0.000075""#, r#""sum" 2 105 "0.001635""#]);
    assert_eq!(rows(&Export { since: "2026-03-02".parse().ok(), ..Export::new(Jsonl) }), all[..1]);
    assert!(fs::read_to_string(a.export(Csv)).unwrap().contains(",'=1+1,"));
}

#[test]
fn a_call_that_a_fork_took_over_between_details_and_sums_counts_once() {
    let in_session = |call: tokledger_tests::ClaudeCall, name: &str| call.with("sessionId", name);
    let origin = Host::with("parent", &[in_session(call("1", 1, 100), "z")]);
    let details = origin.export(Detail);
    origin.log("fork", &[in_session(call("1", 1, 100), "a"), in_session(call("2", 1, 20), "a")]);
    let sums = origin.export(Aggregate);
    for (packages, first_alone) in [([&details, &sums], (1, 100)), ([&sums, &details], (2, 120))] {
        let host = Host::new("b");
        let [_, last] = packages.map(|package| host.import(package).id.unwrap());
        assert_eq!(host.sums(), (2, 120));
        host.ledger().undo_import(last, false).unwrap();
        assert_eq!(host.sums(), first_alone);
    }
}
