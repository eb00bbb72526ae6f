//! Dates as people type them.

use std::ops::RangeInclusive;

use chrono::{Datelike, Days, Months, NaiveDate};

use crate::{Error, Result};

/// The days that a text names. Use the first as a start and the last as an end.
///
/// | Text | Days |
/// |---|---|
/// | `2026-03-01`, `20260301`, `2026/3/1`, `2026.03.01`, `1 Mar 2026`, `March 1, 2026` | that day |
/// | `2026-03` | that month |
/// | `today`, `yesterday` | that day |
/// | `7d`, `2w`, `3m` | that many days, weeks or months, ending today |
///
/// `01/03/2026` means different days in different countries, and is an error.
///
/// ```
/// let today = "2026-03-10".parse()?;
/// assert_eq!(tokledger::dates::parse("7d", today)?, "2026-03-04".parse()?..=today);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn parse(text: &str, today: NaiveDate) -> Result<RangeInclusive<NaiveDate>> {
    let typed = text.trim().to_lowercase();
    let days = match typed.as_str() {
        "today" => Some(today..=today),
        "yesterday" => today.pred_opt().map(|day| day..=day),
        _ => day(&typed).map(|day| day..=day).or_else(|| month(&typed)).or_else(|| recent(&typed, today)),
    };
    days.filter(|days| is_reportable(*days.start())).ok_or_else(|| {
        Error::Query(format!("{text:?} is not a date: put the year first, as in 2026-03-01 or 20260301, or use today, yesterday or 7d"))
    })
}

/// Four-digit years only, so that `26-03-01` is refused instead of being read as the first century.
pub(crate) fn is_reportable(date: NaiveDate) -> bool {
    (1000..=9999).contains(&date.year())
}

fn day(text: &str) -> Option<NaiveDate> {
    let compact = (text.len() == 8).then_some("%Y%m%d");
    let formats =
        ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%B %d, %Y", "%B %d %Y"].into_iter().chain(compact);
    formats.into_iter().find_map(|format| NaiveDate::parse_from_str(text, format).ok())
}

fn month(text: &str) -> Option<RangeInclusive<NaiveDate>> {
    let first = NaiveDate::parse_from_str(&format!("{text}-1"), "%Y-%m-%d").ok()?;
    Some(first..=first.with_day(first.num_days_in_month().into())?)
}

fn recent(text: &str, today: NaiveDate) -> Option<RangeInclusive<NaiveDate>> {
    let (count, unit) = text.split_at(text.find(|character: char| !character.is_ascii_digit())?);
    let count: u32 = count.parse().ok().filter(|&count| count > 0)?;
    let before = match unit.trim() {
        "d" | "day" | "days" => today.checked_sub_days(Days::new(count.into())),
        "w" | "week" | "weeks" => today.checked_sub_days(Days::new(u64::from(count) * 7)),
        "m" | "month" | "months" => today.checked_sub_months(Months::new(count)),
        _ => None,
    };
    Some(before?.succ_opt()?..=today)
}
