use chrono::{Datelike, Days, Months, NaiveDate, NaiveTime, TimeDelta, Timelike, Weekday};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Instant, QUARTER_HOUR_MS, Zone};

/// A length of local time to report by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PeriodKind {
    /// Labelled `2026-11-01T01:00-05:00`; the offset tells a repeated hour from its twin.
    Hour,
    /// Labelled `2026-03-01`.
    Day,
    /// Labelled `2026-W09` when weeks start on Monday, and by the first day otherwise.
    Week,
    /// Labelled `2026-03` when months start on the 1st, and by the first day otherwise.
    Month,
}

/// One hour, day, week or month: `start` is inside it and `end` is not.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Period {
    /// Its first instant.
    pub start: Instant,
    /// The first instant after it.
    pub end: Instant,
    /// Its name; see [`PeriodKind`].
    pub label: String,
}

impl Period {
    /// Whether the instant lies inside.
    pub fn contains(&self, at: Instant) -> bool {
        (self.start..self.end).contains(&at)
    }
}

/// How a user divides time.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Calendar {
    /// Where days begin and end.
    pub zone: Zone,
    /// The first day of a week.
    pub week_start: Weekday,
    /// The first day of a month, from 1 to 31. A shorter month starts on its last day.
    pub month_start_day: u8,
}

impl Calendar {
    /// ISO weeks and calendar months in a zone.
    pub fn new(zone: Zone) -> Self {
        Self { zone, week_start: Weekday::Mon, month_start_day: 1 }
    }

    /// The local date of an instant.
    pub fn date(&self, at: Instant) -> NaiveDate {
        self.zone.local(at).date_naive()
    }

    /// The first instant of a local date.
    pub fn start_of(&self, date: NaiveDate) -> Instant {
        self.zone.instant(date.and_time(NaiveTime::MIN))
    }

    /// The period that holds an instant.
    ///
    /// # Panics
    /// Within a month of the ends of chrono's range of dates.
    pub fn period(&self, kind: PeriodKind, at: Instant) -> Period {
        let date = self.date(at);
        let (first, next, label) = match kind {
            PeriodKind::Hour => return self.hour(at),
            PeriodKind::Day => (date, date + Days::new(1), date.to_string()),
            PeriodKind::Week => {
                let first = date.week(self.week_start).first_day();
                let label = if self.week_start == Weekday::Mon { "%G-W%V" } else { "%F" };
                (first, first + Days::new(7), first.format(label).to_string())
            }
            PeriodKind::Month => {
                let in_this_month = self.month_start_in(date);
                let first = if in_this_month <= date {
                    in_this_month
                } else {
                    self.month_start_in(date - Months::new(1))
                };
                let label = if self.month_start_day == 1 { "%Y-%m" } else { "%F" };
                (first, self.month_start_in(first + Months::new(1)), first.format(label).to_string())
            }
        };
        Period { start: self.start_of(first), end: self.start_of(next), label }
    }

    fn month_start_in(&self, month: NaiveDate) -> NaiveDate {
        month.with_day(self.month_start_day.clamp(1, month.num_days_in_month()).into()).unwrap_or(month)
    }

    /// Walks by quarters, because a half-hour clock change leaves an hour of 30 minutes.
    fn hour(&self, at: Instant) -> Period {
        let quarter = TimeDelta::milliseconds(QUARTER_HOUR_MS);
        let local = self.zone.local(at);
        let is_same_hour = |other: Instant| {
            let other = self.zone.local(other);
            other.hour() == local.hour() && other.offset() == local.offset()
        };
        let into_quarter_ms = local.naive_local().and_utc().timestamp_millis().rem_euclid(QUARTER_HOUR_MS);
        let mut start = at
            - TimeDelta::milliseconds(into_quarter_ms)
            - TimeDelta::nanoseconds((at.nanosecond() % 1_000_000).into());
        let mut end = start + quarter;
        while is_same_hour(start - quarter) {
            start -= quarter;
        }
        while is_same_hour(end) {
            end += quarter;
        }
        Period { start, end, label: local.format("%FT%H:00%:z").to_string() }
    }
}
