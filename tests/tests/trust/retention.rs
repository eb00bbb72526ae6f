use std::sync::atomic::AtomicBool;

use serde_json::json;
use tokledger::{Dimension, Error, ExportFormat, Grouping, Ledger, Query};
use tokledger_tests::{ClaudeCall, User};

use crate::{Host, call, cases, days, picture};

fn three_days() -> Host {
    Host::with("a", &[call("1", 1, 100), call("2", 5, 20), call("3", 10, 3)])
}

/// Claude Code's running sum for a session that started on the 1st.
fn running_sum(session: &str, duration: u64, input: u64, output: u64) -> ClaudeCall {
    let usage = json!({"claude-sonnet-4-6": {"inputTokens": input, "outputTokens": output, "cacheReadInputTokens": 0, "cacheCreationInputTokens": 0}});
    ClaudeCall(
        json!({"type": "cost-state", "sessionId": session, "startTime": 1_772_355_600_000_i64, "totalDuration": duration, "modelUsage": usage}),
    )
}

#[test]
fn a_preview_or_a_cancelled_cleanup_changes_nothing() {
    let host = three_days();
    let ledger = host.ledger();
    let preview = ledger.preview_retention(days(2, 7)).unwrap();
    assert_eq!(
        (preview.details_since, preview.summaries_since),
        ("2026-03-09".parse().ok(), "2026-03-04".parse().ok())
    );
    assert_eq!((preview.details.calls, preview.details.known_tokens), (1, 30));
    assert_eq!((preview.summaries.calls, preview.summaries.known_tokens), (1, 110));
    std::assert_matches!(
        ledger.set_retention(days(2, 7), Some(&AtomicBool::new(true))),
        Err(Error::Cancelled)
    );
    assert!(ledger.preview_retention(days(8, 7)).is_err());
    assert_eq!(
        (host.sums(), host.count("sightings"), ledger.retention().unwrap()),
        ((3, 123), 3, days(0, 0))
    );
}

#[test]
fn a_rescan_takes_an_unread_call_that_lies_beside_expired_ones() {
    let host = Host::with("a", &[call("1", 1, 100)]);
    host.keep(1, 0);
    host.log("a", &[call("1", 1, 100), call("2", 1, 20)]);
    let rescan = tokledger::Collect { rescan: true, ..Default::default() };
    Ledger::open(host.options()).unwrap().collect_with(rescan).unwrap();
    assert_eq!(host.sums(), (2, 120));
}

#[test]
fn exactly_the_local_days_asked_for_are_kept_and_a_new_zone_deletes_nothing() {
    // Clocks in New York went forward on the 8th, whose midnight was at 05:00 UTC.
    let at = |id, time, output| ClaudeCall::new(id, time, 10, output);
    let host =
        Host::with("a", &[at("1", "2026-03-08T04:59:59.999Z", 100), at("2", "2026-03-08T05:00:00Z", 7)]);
    let log = std::fs::read(host.log("b", &[call("3", 1, 50)])).unwrap();
    host.configure("config.toml", "timezone = 'America/New_York'");
    host.keep(0, 3);
    assert_eq!(host.daily(), ["03-08=7"]);
    host.configure("config.toml", "timezone = 'Pacific/Kiritimati'\nweek_start = 'sunday'");
    assert_eq!(host.sums(), (1, 7));
    assert_eq!(std::fs::read(host.home().join(".claude/projects/-home-dev-app/b.jsonl")).unwrap(), log);
}

#[test]
fn archived_days_count_once_whatever_arrives_later() {
    let host = three_days();
    let own_package = host.export(ExportFormat::Detail);
    let twin = Host::with("twin", &[call("1", 1, 100)]);
    host.keep(2, 0);
    assert_eq!(host.count("sightings"), 1);
    host.rescan();
    host.log("copy", &[call("1", 1, 100), call("2", 10, 20).with("sessionId", "fork")]);
    for package in [own_package, twin.export(ExportFormat::Detail), twin.export(ExportFormat::Aggregate)] {
        host.import(&package);
    }
    host.keep(0, 0);
    host.rescan();
    assert_eq!(host.daily(), ["03-01=100", "03-05=20", "03-10=3"]);
    assert_eq!(host.count("sightings"), 1);
}

#[test]
fn old_logs_that_are_first_seen_under_a_limit_reach_the_summaries() {
    let host = Host::with("a", &[call("1", 5, 100)]);
    host.keep(2, 7);
    host.log("found", &[call("2", 5, 20), call("1", 5, 100), call("too old", 3, 4000)]);
    assert_eq!((host.daily(), host.count("sightings")), (vec!["03-05=120".to_owned()], 0));
}

#[test]
fn expired_days_stay_gone_under_any_later_limit() {
    let (host, other) = (three_days(), Host::with("b", &[call("4", 1, 4000).with("sessionId", "old")]));
    host.import(&other.export(ExportFormat::Aggregate));
    host.keep(0, 7);
    host.keep(0, 0);
    host.rescan();
    other.log("new", &[call("5", 9, 50)]);
    for format in [ExportFormat::Aggregate, ExportFormat::Detail] {
        host.import(&other.export(format));
        assert_eq!(host.daily(), ["03-05=20", "03-09=50", "03-10=3"]);
    }
    assert_eq!(host.count("sessions WHERE name = 'old'"), 0);
}

#[test]
fn each_new_day_expires_another() {
    let mut host = three_days();
    host.keep(0, 6);
    assert_eq!(host.sums(), (2, 23));
    host.now = "2026-03-11T00:00:00Z";
    assert_eq!(host.sums(), (1, 3));
    let revision = host.ledger().collect().unwrap().revision;
    assert_eq!(host.ledger().collect().unwrap().revision, revision);
}

#[test]
fn a_resumed_session_does_not_bring_its_expired_calls_back_as_excess() {
    // Of the first sum's output of 105, and the second's of 132, 5 and then 7 more are in no call.
    let early = [call("1", 1, 100), running_sum("s1", 1, 11, 105)];
    let prompt = ClaudeCall(
        json!({"type": "user", "sessionId": "s1", "timestamp": "2026-03-10T09:00:00Z", "message": {"content": "on"}}),
    );
    let late = [prompt, call("2", 10, 20), running_sum("s1", 2, 22, 132)];
    for (details, summaries, expected) in [(2, 0, 132), (0, 2, 20)] {
        let host = Host::with("a", &early);
        host.keep(details, summaries);
        host.log("a", &[&early[..], &late].concat());
        assert_eq!(host.sums().1, expected);
        host.rescan();
        assert_eq!(host.sums().1, expected);
    }
    let host = Host::with("a", &[&early[..], &late].concat());
    host.keep(0, 2);
    host.rescan();
    assert_eq!(host.sums(), (1, 27));
}

#[test]
fn every_agents_figures_outlast_their_details_and_none_outlasts_its_summaries() {
    let mut changed = Vec::new();
    for case in cases() {
        let host =
            Host { user: User::with_fixtures(&[&case]), now: "2030-01-01T00:00:00Z", ..Host::new("a") };
        let ledger = host.ledger();
        let before = picture(&ledger);
        for (summaries, expected) in [(0, before), (1, Vec::new())] {
            ledger.set_retention(days(1, summaries), None).unwrap();
            let dated = || {
                let mut rows = picture(&ledger);
                rows.retain(|row| summaries == 0 || !row.starts_with("None"));
                rows
            };
            let expired = dated();
            host.rescan();
            if expired != expected || dated() != expected || host.count("sightings") > 0 {
                changed.push(format!(
                    "{case} {summaries}: {expected:#?} became {expired:#?}, then {:#?}",
                    dated()
                ));
            }
        }
    }
    assert!(changed.is_empty(), "{}", changed.join("\n"));
}

#[test]
fn archived_calls_regroup_exactly_and_sums_are_never_spread() {
    let at = |id, time, output| ClaudeCall::new(id, time, 10, output);
    let host = Host::with("a", &[at("1", "2026-03-01T18:14:00Z", 100), at("2", "2026-03-01T18:15:00Z", 7)]);
    host.import(&host.write(
        "saved.json",
        json!({"daily": [{"date": "2026-02-22", "inputTokens": 1, "outputTokens": 50}]}).to_string(),
    ));
    host.keep(1, 0);
    let (ledger, zone) = (host.ledger(), "Asia/Kathmandu");
    let report = ledger.report(&Query { timezone: Some(zone.into()), ..Query::new(Grouping::Day) }).unwrap();
    let outputs =
        |rows: &[tokledger::Row]| rows.iter().map(|row| row.figures.output.unwrap()).collect::<Vec<_>>();
    assert_eq!((outputs(&report.rows), outputs(&report.spans)), (vec![100, 7], vec![50]));

    let monday = ledger.preview_regrouping(Some(zone), None).unwrap();
    let apart = monday.apart_from_days[0];
    assert_eq!(
        (monday.exact.calls, apart.first_day, apart.last_day),
        (2, "2026-02-22".parse().ok(), "2026-02-23".parse().ok())
    );
    let sunday = ledger.preview_regrouping(Some(zone), "sunday".parse().ok()).unwrap();
    assert_eq!((monday.apart_from_weeks.len(), sunday.apart_from_weeks.len()), (1, 0));
    assert!(ledger.preview_regrouping(None, None).unwrap().apart_from_days.is_empty());
}

#[test]
fn a_tier_that_divides_an_archived_sum_is_flagged_as_assumed() {
    let at = |id, input| ClaudeCall::new(id, "2026-03-01T10:00:00Z", input, 1).with("message.model", "own");
    let host = Host::with("a", &[at("1", 10), at("2", 5000)]);
    host.keep(1, 0);
    let is_assumed = |threshold: u64| {
        let card = |least, rate| {
            format!("[[card]]\nmodel = 'own'\nmin_input = {least}\ninput = {rate}\noutput = 1\n")
        };
        host.configure("prices.toml", &(card(0, 1) + &card(threshold, 2)));
        let totals =
            Ledger::open(host.options()).unwrap().report(&Query::new(Grouping::Total)).unwrap().totals;
        totals.cost[0].is_assumed
    };
    assert!(is_assumed(1000) && !is_assumed(9000));
}

#[test]
fn turning_projects_off_deletes_nothing_and_stores_nothing_new() {
    let host = Host::with("a", &[call("1", 1, 100)]);
    host.ledger();
    host.configure("config.toml", "[privacy]\nprojects = false");
    host.log("a", &[call("1", 1, 100), call("2", 9, 20).with("cwd", "/secret").with("gitBranch", "secret")]);
    host.write(".claude/projects/-secret/b.jsonl", call("3", 9, 3).with("cwd", "/secret").line());
    host.rescan();
    assert_eq!(host.by(Dimension::Project), ["/home/dev/app=100", "?=23"]);
    assert!(!host.stores("secret"));
    assert_eq!(host.ledger().collect().unwrap().files_read, 0);
}

#[test]
fn forgetting_projects_reaches_paths_cursors_and_backups_for_good() {
    let host = three_days();
    host.ledger().backup(None).unwrap();
    assert_eq!(host.ledger().preview_forget_projects().unwrap().projects, 1);
    assert!(host.stores("dev/app") && host.stores("dev-app"));
    host.ledger().forget_projects().unwrap();
    assert_eq!(host.ledger().collect().unwrap().files_read, 0);
    assert!(!host.stores("dev/app") && !host.stores("dev-app"));
    host.rescan();
    host.log("later", &[call("4", 11, 7)]);
    assert_eq!(host.by(Dimension::Project), ["/home/dev/app=7", "?=123"]);
}
