use chrono::{TimeDelta, Weekday};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokledger_core::PeriodKind::*;
use tokledger_core::{Calendar, Zone};

use crate::at;

fn calendar(zone: &str) -> Calendar {
    Calendar::new(Zone::named(zone).unwrap())
}

#[test]
fn periods_are_half_open_and_follow_the_clock() {
    #[rustfmt::skip]
    let cases = [
        ("UTC", Day, "2026-03-01T23:59:59.999Z", "2026-03-01", "2026-03-01T00:00:00Z", 24 * 60),
        ("UTC", Day, "2026-03-02T00:00:00Z", "2026-03-02", "2026-03-02T00:00:00Z", 24 * 60),
        ("UTC", Month, "2028-02-29T12:00:00Z", "2028-02", "2028-02-01T00:00:00Z", 29 * 24 * 60),
        ("UTC", Week, "2027-01-03T12:00:00Z", "2026-W53", "2026-12-28T00:00:00Z", 7 * 24 * 60),
        ("UTC", Week, "2025-12-29T00:00:00Z", "2026-W01", "2025-12-29T00:00:00Z", 7 * 24 * 60),
        ("America/New_York", Day, "2026-03-08T12:00:00Z", "2026-03-08", "2026-03-08T05:00:00Z", 23 * 60),
        ("America/New_York", Day, "2026-11-01T12:00:00Z", "2026-11-01", "2026-11-01T04:00:00Z", 25 * 60),
        ("America/New_York", Hour, "2026-11-01T05:30:00Z", "2026-11-01T01:00-04:00", "2026-11-01T05:00:00Z", 60),
        ("America/New_York", Hour, "2026-11-01T06:30:00Z", "2026-11-01T01:00-05:00", "2026-11-01T06:00:00Z", 60),
        ("Asia/Kathmandu", Hour, "2026-03-01T00:10:00Z", "2026-03-01T05:00+05:45", "2026-02-28T23:15:00Z", 60),
        ("America/Santiago", Day, "2026-09-06T12:00:00Z", "2026-09-06", "2026-09-06T04:00:00Z", 23 * 60),
        ("Australia/Lord_Howe", Hour, "2026-10-03T15:40:00Z", "2026-10-04T02:00+11:00", "2026-10-03T15:30:00Z", 30),
    ];
    for (zone, kind, instant, label, start, minutes) in cases {
        let period = calendar(zone).period(kind, at(instant));
        assert_eq!(
            (period.label.as_str(), period.start, (period.end - period.start).num_minutes()),
            (label, at(start), minutes)
        );
    }
}

#[test]
fn weeks_can_start_on_sunday() {
    let sundays = Calendar { week_start: Weekday::Sun, ..calendar("UTC") };
    assert_eq!(sundays.period(Week, at("2027-01-02T23:00:00Z")).label, "2026-12-27");
    assert_eq!(sundays.period(Week, at("2027-01-03T00:00:00Z")).label, "2027-01-03");
}

#[test]
fn a_billing_month_starts_on_its_day_or_the_last() {
    let billing = Calendar { month_start_day: 31, ..calendar("UTC") };
    let period = billing.period(Month, at("2026-03-15T00:00:00Z"));
    assert_eq!((period.label.as_str(), period.end), ("2026-02-28", at("2026-03-31T00:00:00Z")));
    assert_eq!(billing.period(Month, at("2026-02-27T00:00:00Z")).label, "2026-01-31");
}

#[test]
fn an_unknown_zone_is_refused_by_name() {
    assert!(Zone::named("Europe/Berlim").unwrap_err().to_string().contains("Europe/Berlim"));
    assert_eq!(Zone::named("europe/berlin").unwrap().name(), "Europe/Berlin");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn periods_tile_time(
        zone in prop::sample::select(vec!["UTC", "America/Havana", "Asia/Kathmandu", "Australia/Lord_Howe", "Europe/London"]),
        kind in prop::sample::select(vec![Hour, Day, Week, Month]),
        month_start_day in 1u8..=31,
        seconds in 0i64..3 * 366 * 86_400,
    ) {
        let (calendar, instant) = (Calendar { month_start_day, ..calendar(zone) }, at("2025-01-01T00:00:00Z") + TimeDelta::seconds(seconds));
        let period = calendar.period(kind, instant);
        prop_assert!(period.contains(instant));
        prop_assert_eq!(calendar.period(kind, period.end).start, period.end);
        prop_assert_eq!(calendar.period(kind, period.end - TimeDelta::milliseconds(1)), period);
    }
}
