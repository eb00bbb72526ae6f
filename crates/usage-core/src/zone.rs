//! Zone rules. They come from jiff, which follows the system's database; no other module knows that.

use chrono::{DateTime, FixedOffset, NaiveDateTime, Offset, Utc};
use jiff::Timestamp;
use jiff::tz::{Offset as JiffOffset, TimeZone};

use crate::Instant;

/// A time zone with its history of offsets.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Zone(TimeZone);

/// A name that the time zone database lacks.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("unknown time zone {0:?}: use an IANA name, such as Europe/Berlin or UTC")]
pub struct UnknownZone(pub String);

impl Zone {
    /// Coordinated universal time.
    pub const UTC: Self = Self(TimeZone::UTC);

    /// The zone with this IANA name, in any letter case.
    pub fn named(name: &str) -> Result<Self, UnknownZone> {
        if name.eq_ignore_ascii_case("UTC") {
            return Ok(Self::UTC);
        }
        TimeZone::get(name)
            .ok()
            .filter(|zone| !zone.is_unknown())
            .map(Self)
            .ok_or_else(|| UnknownZone(name.to_owned()))
    }

    /// The zone of this process, or UTC on a system that has none.
    pub fn system() -> Self {
        TimeZone::try_system().map_or(Self::UTC, Self)
    }

    /// Every name that [`Zone::named`] accepts.
    pub fn names() -> Vec<String> {
        jiff::tz::db().available().map(|name| name.to_string()).collect()
    }

    /// The IANA name, or `local` for a system zone that has none.
    pub fn name(&self) -> &str {
        self.0.iana_name().unwrap_or("local")
    }

    /// The instant as a local clock showed it, with the offset then in force.
    pub fn local(&self, at: Instant) -> DateTime<FixedOffset> {
        let offset = FixedOffset::east_opt(self.0.to_offset(timestamp(at)).seconds());
        at.with_timezone(&offset.unwrap_or(Utc.fix()))
    }

    /// When a local clock first showed this time. A time that the clock skipped is moved on by the gap.
    pub fn instant(&self, local: NaiveDateTime) -> Instant {
        let civil = JiffOffset::UTC.to_datetime(timestamp(local.and_utc()));
        let resolved = self.0.to_ambiguous_timestamp(civil).compatible().ok();
        resolved
            .and_then(|at| DateTime::from_timestamp_millis(at.as_millisecond()))
            .unwrap_or(local.and_utc())
    }
}

/// Offsets do not change beyond jiff's years, so its bounds stand in for anything further out.
fn timestamp(at: Instant) -> Timestamp {
    let millis = at.timestamp_millis();
    Timestamp::from_millisecond(millis).unwrap_or(if millis < 0 { Timestamp::MIN } else { Timestamp::MAX })
}
