use chrono::{DateTime, Datelike, Timelike, Utc};

/// A point in time. The ledger keeps milliseconds.
pub type Instant = DateTime<Utc>;

/// Every zone's offset is a multiple of this, so sums by UTC quarter hour serve them all.
pub const QUARTER_HOUR_MS: i64 = 15 * 60 * 1000;

/// 2000-01-01 to 2200-01-01. Seconds read as milliseconds fall before it, and the reverse after it.
const PLAUSIBLE_MS: std::ops::Range<i64> = 946_684_800_000..7_258_118_400_000;
const PLAUSIBLE_YEARS: std::ops::Range<i32> = 2000..2200;

/// Why a logged value is not a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum TimeError {
    /// The text is not RFC 3339.
    #[error("the time is not in RFC 3339 form")]
    Syntax,
    /// The time is outside the years 2000 to 2199.
    #[error("the time is outside the years 2000 to 2199; its unit may be wrong")]
    Implausible,
}

/// Reads milliseconds since 1970. A value in another unit is an error, never a date in 1970.
pub fn from_epoch_millis(millis: i64) -> Result<Instant, TimeError> {
    DateTime::from_timestamp_millis(millis)
        .filter(|_| PLAUSIBLE_MS.contains(&millis))
        .ok_or(TimeError::Implausible)
}

/// Reads seconds since 1970, with any fraction.
pub fn from_epoch_seconds(seconds: f64) -> Result<Instant, TimeError> {
    from_epoch_millis((seconds * 1000.0).round() as i64)
}

/// Reads RFC 3339 text, to the millisecond.
pub fn parse_rfc3339(text: &str) -> Result<Instant, TimeError> {
    let at = DateTime::parse_from_rfc3339(text).map_err(|_| TimeError::Syntax)?.to_utc();
    // Nearly every log writes milliseconds, and a round trip through them costs as much as the parsing.
    let is_as_stored = at.nanosecond() % 1_000_000 == 0 && at.nanosecond() < 1_000_000_000;
    if is_as_stored && PLAUSIBLE_YEARS.contains(&at.naive_utc().year()) {
        Ok(at)
    } else {
        from_epoch_millis(at.timestamp_millis())
    }
}
