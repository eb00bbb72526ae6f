//! The scheduler's decisions, with the time as an argument.

use chrono::TimeDelta;
use tokledger::core::Zone;
use tokledger::schedule::{Plan, Run, Trigger, Watching};
use tokledger::{Instant, Ledger, Settings};

use crate::user::{User, at};

fn settings(schedule: &str) -> tokledger::Result<Settings> {
    Settings::parse(&format!("[schedule]\n{schedule}"), "config.toml".as_ref())
}

/// A plan for Claude Code and Codex in Berlin, both last scanned at `start`.
fn plan(schedule: &str, start: Instant) -> Plan {
    let (schedule, mut plan) =
        (settings(schedule).unwrap().schedule, Plan::new(Zone::named("Europe/Berlin").unwrap()));
    for agent in ["claude", "codex"] {
        plan.set(agent, schedule.rule(agent), Watching::Off);
        plan.started(agent, start);
    }
    plan
}

/// Does all that is due at one instant.
fn scans(plan: &mut Plan, now: Instant) -> Vec<String> {
    let scan = || {
        let agent = plan.due(now)?;
        plan.started(&agent, now);
        plan.ended(&agent, now, false);
        Some(agent)
    };
    std::iter::from_fn(scan).take(10).collect()
}

/// When an agent is scanned, in UTC, if the plan is looked at each minute.
fn timetable(schedule: &str, agent: &str, start: &str, hours: i64) -> Vec<String> {
    let mut plan = plan(schedule, at(start));
    let minutes = (1..=hours * 60).map(|minute| at(start) + TimeDelta::minutes(minute));
    let runs = minutes.filter(|now| scans(&mut plan, *now).iter().any(|scanned| scanned == agent));
    runs.map(|now| now.format("%d %R").to_string()).collect()
}

#[test]
fn a_source_follows_its_own_timing_or_else_the_general_one() {
    let schedule = "every = '1h'\nsources.codex.at = ['12:30', 11:45:00]";
    assert_eq!(timetable(schedule, "claude", "2026-03-01T10:10:00Z", 2), ["01 11:00", "01 12:00"]);
    assert_eq!(timetable(schedule, "codex", "2026-03-01T10:10:00Z", 2), ["01 10:45", "01 11:30"]);
    assert_eq!(
        timetable("", "codex", "2026-03-01T10:10:00Z", 1),
        ["01 10:15", "01 10:30", "01 10:45", "01 11:00"]
    );
}

#[test]
fn a_time_that_dst_skips_or_repeats_runs_once() {
    let daily = |start| timetable("at = ['02:30']", "claude", start, 72);
    assert_eq!(daily("2026-03-27T12:00:00Z"), ["28 01:30", "29 01:30", "30 00:30"]);
    assert_eq!(daily("2026-10-23T12:00:00Z"), ["24 00:30", "25 00:30", "26 01:30"]);
}

#[test]
fn sleep_causes_one_catch_up_for_each_source() {
    let mut plan = plan("every = '5m'\nat = ['09:00']", at("2026-03-01T10:00:00Z"));
    let waking = at("2026-03-09T07:02:00Z");
    assert_eq!(scans(&mut plan, waking), ["claude", "codex"]);
    assert_eq!(
        plan.next_run("codex", waking),
        Some(Run { at: at("2026-03-09T07:05:00Z"), trigger: Trigger::Time })
    );
}

#[test]
fn a_clock_that_is_set_back_neither_stalls_nor_repeats_scans() {
    let mut plan = plan("every = '1h'", at("2030-01-01T00:00:00Z"));
    plan.changed("codex", at("2030-01-01T00:00:00Z"));
    let now = at("2026-03-01T10:20:00Z");
    assert_eq!(scans(&mut plan, now), [""; 0]);
    assert_eq!(scans(&mut plan, now + TimeDelta::seconds(1)), ["codex"]);
    assert_eq!(plan.next_run("claude", now).unwrap().at, at("2026-03-01T11:00:00Z"));
    assert_eq!(scans(&mut plan, at("2026-03-01T11:00:00Z")), ["claude", "codex"]);
}

#[test]
fn overlapping_triggers_merge_and_one_during_a_scan_is_not_lost() {
    let mut plan = plan("sources.codex.enabled = false", at("2026-03-01T10:00:00Z"));
    let now = at("2026-03-01T10:15:00Z");
    for _ in 0..3 {
        plan.changed("claude", now - TimeDelta::seconds(1));
        plan.request("claude", now);
    }
    assert_eq!(scans(&mut plan, now), ["claude"]);
    plan.started("claude", now);
    plan.changed("claude", now);
    plan.ended("claude", now, false);
    assert_eq!(scans(&mut plan, now + TimeDelta::seconds(1)), ["claude"]);
}

#[test]
fn paused_or_disabled_sources_run_only_on_request() {
    let (start, later) = (at("2026-03-01T10:00:00Z"), at("2026-03-05T10:00:00Z"));
    let mut paused = plan("", start);
    paused.is_paused = true;
    for mut plan in [plan("enabled = false\nsources.claude.enabled = true", start), paused.clone()] {
        plan.changed("claude", start);
        assert_eq!((plan.due(later), plan.next_wake(later)), (None, None));
        plan.request("codex", later);
        assert_eq!(scans(&mut plan, later), ["codex"]);
    }
    paused.is_paused = false;
    assert_eq!(scans(&mut paused, later), ["claude", "codex"]);
}

#[test]
fn a_failed_or_postponed_scan_is_tried_again_while_others_go_on() {
    let now = at("2026-03-01T10:00:00Z");
    let mut plan = plan("", now);
    plan.ended("claude", now, true);
    plan.changed("claude", now);
    plan.request("codex", now);
    plan.gave_way("codex", now);
    assert_eq!(scans(&mut plan, now), [""; 0]);
    assert_eq!(scans(&mut plan, now + TimeDelta::seconds(1)), ["codex"]);
    assert_eq!(scans(&mut plan, now + TimeDelta::minutes(1)), ["claude"]);
}

#[test]
fn a_watched_source_has_a_safety_rescan_and_an_unwatchable_one_is_polled() {
    let now = at("2026-03-01T10:00:00Z");
    let (mut plan, rule) = (plan("", now), settings("every = '1d'").unwrap().schedule.rule("claude"));
    for (watching, seconds) in [(Watching::Events, 1800), (Watching::Polling { reason: String::new() }, 10)] {
        plan.set("claude", rule.clone(), watching);
        assert_eq!(plan.next_run("claude", now).unwrap().at, now + TimeDelta::seconds(seconds));
    }
}

#[test]
fn timings_are_read_as_people_write_them_or_refused() {
    let clean = settings("every = '2h'\nat = ['09:00', '18:30']").unwrap();
    assert_eq!(settings("every = ' 120 Minutes'\nat = ['9:00', '6:30 PM']").unwrap(), clean);
    assert_eq!(toml::from_str::<Settings>(&toml::to_string(&clean).unwrap()).unwrap(), clean);
    for wrong in ["every = '15'", "every = '0m'", "every = '30d'", "every = '99999999999d'", "at = ['25:00']"]
    {
        assert!(settings(wrong).unwrap_err().to_string().contains("config.toml:2"), "{wrong}");
    }
    let user = User::new();
    user.write("own/config.toml", "[schedule.sources.claud]\nenabled = false");
    assert!(Ledger::open(user.options()).is_err_and(|error| error.to_string().contains("claud")));
}
