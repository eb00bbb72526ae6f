//! The `[schedule]` table of the settings.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use chrono::{NaiveTime, TimeDelta};
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use tokledger_core::{Instant, Zone};

const DEFAULT_INTERVAL: Interval = Interval { seconds: 15 * 60 };
/// Agents delete their logs after about 30 days.
const LONGEST_INTERVAL_SECONDS: u32 = 14 * 86_400;
const UNITS: [(&[&str], u32); 4] = [
    (&["d", "day", "days"], 86_400),
    (&["h", "hr", "hour", "hours"], 3600),
    (&["m", "min", "mins", "minute", "minutes"], 60),
    (&["s", "sec", "secs", "second", "seconds"], 1),
];

/// When a running scheduler or an installed task collects.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ScheduleSettings {
    /// If `false`, nothing is read unless the user asks.
    pub enabled: bool,
    /// The interval; 15 minutes if neither this nor `at` is set.
    pub every: Option<Interval>,
    /// Times of day, in the zone of reports.
    pub at: Vec<TimeOfDay>,
    /// Whether a running scheduler also reads logs as they change.
    pub watch: bool,
    /// Exceptions, by agent id.
    pub sources: BTreeMap<String, SourceSchedule>,
}

/// One agent's exceptions. Setting `every` or `at` replaces both of the general ones.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SourceSchedule {
    /// If `false`, this agent is read only when the user asks.
    pub enabled: Option<bool>,
    /// Its interval.
    pub every: Option<Interval>,
    /// Its times of day.
    pub at: Vec<TimeOfDay>,
    /// Whether its logs are watched.
    pub watch: Option<bool>,
}

/// When one agent is collected automatically.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Rule {
    /// The interval.
    pub every: Option<Interval>,
    /// The times of day.
    pub at: Vec<TimeOfDay>,
    /// Whether its logs are watched.
    pub watch: bool,
}

/// A length of time from a second to 14 days, written like `90s`, `15m`, `2 hours` or `1d`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
#[schemars(with = "String")]
pub struct Interval {
    seconds: u32,
}

/// A local time, written like `09:00`, `9:00` or `6:30 pm`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(into = "String")]
#[schemars(with = "String")]
pub struct TimeOfDay(pub NaiveTime);

impl Default for ScheduleSettings {
    fn default() -> Self {
        Self { enabled: true, every: None, at: Vec::new(), watch: true, sources: BTreeMap::new() }
    }
}

impl ScheduleSettings {
    /// An agent's rule, or `None` if it is not collected automatically.
    pub fn rule(&self, agent: &str) -> Option<Rule> {
        let own = self.sources.iter().find(|(id, _)| id.eq_ignore_ascii_case(agent)).map(|(_, own)| own);
        let timings = own.map(|own| (own.every, &own.at)).into_iter().chain([(self.every, &self.at)]);
        let (every, at) = timings
            .map(|(every, at)| (every, at.clone()))
            .find(|(every, at)| every.is_some() || !at.is_empty())
            .unwrap_or((Some(DEFAULT_INTERVAL), Vec::new()));
        let watch = own.and_then(|own| own.watch).unwrap_or(self.watch);
        (self.enabled && own.and_then(|own| own.enabled) != Some(false)).then_some(Rule { every, at, watch })
    }
}

impl Rule {
    /// Its first time later than `after`. A time of day that the clock skips is moved on by the gap, and one
    /// that the clock repeats comes once.
    pub fn next_after(&self, after: Instant, zone: &Zone) -> Option<Instant> {
        // A skipped time late yesterday may have been moved into today.
        let days = (zone.local(after).date_naive() - TimeDelta::days(1)).iter_days().take(4);
        let times = days.flat_map(|day| self.at.iter().map(move |time| zone.instant(day.and_time(time.0))));
        times.filter(|time| *time > after).chain(self.every.map(|every| every.next_after(after))).min()
    }
}

impl Interval {
    pub(super) const fn of_seconds(seconds: u32) -> Self {
        Self { seconds }
    }

    /// Runs fall on multiples of the interval, so they neither drift nor just miss a task's wake-up.
    pub(super) fn next_after(self, after: Instant) -> Instant {
        let length_ms = i64::from(self.seconds) * 1000;
        let next_ms = (after.timestamp_millis().div_euclid(length_ms) + 1) * length_ms;
        Instant::from_timestamp_millis(next_ms).unwrap_or(Instant::MAX_UTC)
    }
}

impl FromStr for Interval {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let spelling = text.trim().to_ascii_lowercase();
        let unit = spelling.trim_start_matches(|character: char| character.is_ascii_digit());
        let count = spelling[..spelling.len() - unit.len()].parse::<u32>().ok();
        let unit_seconds = UNITS.iter().find(|(names, _)| names.contains(&unit.trim())).map(|unit| unit.1);
        count
            .zip(unit_seconds)
            .and_then(|(count, unit_seconds)| count.checked_mul(unit_seconds))
            .filter(|seconds| (1..=LONGEST_INTERVAL_SECONDS).contains(seconds))
            .map(Self::of_seconds)
            .ok_or_else(|| format!("{text:?} is not an interval from 1s to 14d, such as 15m or 2h"))
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (names, unit_seconds) =
            UNITS.into_iter().find(|unit| self.seconds.is_multiple_of(unit.1)).unwrap_or(UNITS[3]);
        write!(f, "{}{}", self.seconds / unit_seconds, names[0])
    }
}

impl TryFrom<String> for Interval {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Interval> for String {
    fn from(interval: Interval) -> Self {
        interval.to_string()
    }
}

impl FromStr for TimeOfDay {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        ["%H:%M", "%H:%M:00", "%I:%M %p"]
            .into_iter()
            .find_map(|format| NaiveTime::parse_from_str(text.trim(), format).ok())
            .map(Self)
            .ok_or_else(|| format!("{text:?} is not a time of day, such as \"09:00\" or \"18:30\""))
    }
}

impl fmt::Display for TimeOfDay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use chrono::Timelike;
        write!(f, "{:02}:{:02}", self.0.hour(), self.0.minute())
    }
}

/// Takes TOML's own unquoted times as well as text.
impl<'de> Deserialize<'de> for TimeOfDay {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse).map_err(D::Error::custom)
    }
}

impl From<TimeOfDay> for String {
    fn from(time: TimeOfDay) -> Self {
        time.to_string()
    }
}
