//! Times that may be logged without an offset.

use chrono::NaiveDateTime;
use tokledger_core::{Instant, Zone, codes, from_epoch_millis, parse_rfc3339};

use crate::Flaw;

/// Reads RFC 3339 text, or a date and time without an offset, as Python and SQLite write them, in `zone`.
pub fn instant_in(zone: &Zone, text: Option<&str>) -> Result<Instant, Flaw> {
    let text = text.ok_or(Flaw::new(codes::INVALID_TIME, "the time is missing"))?;
    Ok(match text.replacen(' ', "T", 1).parse::<NaiveDateTime>() {
        Ok(local) => from_epoch_millis(zone.instant(local).timestamp_millis())?,
        Err(_) => parse_rfc3339(text)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_time_without_an_offset_is_read_in_the_zone() {
        let berlin = Zone::named("Europe/Berlin").unwrap();
        let read = |text| instant_in(&berlin, Some(text)).map(|at| at.to_rfc3339());
        assert_eq!(read("2026-07-01T00:30:00.250000").unwrap(), "2026-06-30T22:30:00.250+00:00");
        assert_eq!(read("2026-01-01 00:30:00").unwrap(), "2025-12-31T23:30:00+00:00");
        assert_eq!(read("2026-07-01T00:30:00Z").unwrap(), "2026-07-01T00:30:00+00:00");
        assert_eq!(read("1970-01-01 00:00:00").unwrap_err().code, codes::INVALID_TIME);
    }
}
