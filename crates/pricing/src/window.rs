use std::fmt;
use std::str::FromStr;

use chrono::Weekday;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use tokledger_core::QUARTER_HOUR_MS;

/// Times of the UTC week, written `01:00-04:00`, `sat sun` or `mon-fri 01:00-04:00 06:00-10:00`.
///
/// Hours may run past midnight; the days always name the UTC date of the call itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String")]
pub struct Window {
    /// Bit 0 is Monday.
    days: u128,
    /// Bit 0 is 00:00 to 00:15.
    quarters: u128,
}

/// Why text is not a window.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("a window is UTC days and hours on quarter hours, such as \"mon-fri 01:00-04:00 06:00-10:30\"")]
pub struct WindowError;

const DAYS: u32 = 7;
const QUARTERS: u32 = 96;
const DAY_NAMES: [&str; DAYS as usize] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

impl Window {
    pub(crate) fn contains(&self, epoch_ms: i64) -> bool {
        let quarter = epoch_ms.div_euclid(QUARTER_HOUR_MS);
        // 1970 began on a Thursday.
        let day = (quarter.div_euclid(QUARTERS.into()) + 3).rem_euclid(DAYS.into());
        self.days >> day & 1 == 1 && self.quarters >> quarter.rem_euclid(QUARTERS.into()) & 1 == 1
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.days & other.days != 0 && self.quarters & other.quarters != 0
    }
}

/// The bits from `start` up to `end`, going round at `size`.
fn bits(start: u32, end: u32, size: u32) -> u128 {
    if start < end { (1 << end) - (1 << start) } else { (1 << size) - (1 << start) + (1 << end) - 1 }
}

/// Each run of set bits, as its start and end.
fn runs(mut mask: u128) -> impl Iterator<Item = (u32, u32)> {
    std::iter::from_fn(move || {
        let start = (mask != 0).then(|| mask.trailing_zeros())?;
        let end = start + (mask >> start).trailing_ones();
        mask = mask >> end << end;
        Some((start, end))
    })
}

fn quarter_of_day(text: &str) -> Option<u32> {
    let (hour, minute) = text.split_once(':')?;
    let (hour, minute) = (u32::from(hour.parse::<u8>().ok()?), u32::from(minute.parse::<u8>().ok()?));
    Some(hour * 4 + minute / 15).filter(|quarter| minute < 60 && minute % 15 == 0 && *quarter <= QUARTERS)
}

impl FromStr for Window {
    type Err = WindowError;

    fn from_str(text: &str) -> Result<Self, WindowError> {
        let (mut days, mut quarters) = (0, 0);
        for word in text.split([' ', ',']).filter(|word| !word.is_empty()) {
            let (first, last) = word.split_once('-').unwrap_or((word, word));
            if let (Ok(first), Ok(last)) = (first.parse::<Weekday>(), last.parse::<Weekday>()) {
                days |= bits(first.num_days_from_monday(), last.number_from_monday(), DAYS);
                continue;
            }
            match (quarter_of_day(first), quarter_of_day(last)) {
                (Some(start), Some(end)) if start != end && start < QUARTERS => {
                    quarters |= bits(start, end, QUARTERS);
                }
                _ => return Err(WindowError),
            }
        }
        if days == 0 && quarters == 0 {
            return Err(WindowError);
        }
        let or_all = |mask, size| if mask == 0 { bits(0, size, size) } else { mask };
        Ok(Self { days: or_all(days, DAYS), quarters: or_all(quarters, QUARTERS) })
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let day = |index: u32| DAY_NAMES[index as usize];
        let time = |quarter: u32| format!("{:02}:{:02}", quarter / 4, quarter % 4 * 15);
        let days = runs(self.days).filter(|run| *run != (0, DAYS)).map(|(start, end)| match end - start {
            1 => day(start).to_owned(),
            _ => format!("{}-{}", day(start), day(end - 1)),
        });
        let hours = runs(self.quarters).map(|(start, end)| format!("{}-{}", time(start), time(end)));
        f.pad(&days.chain(hours).collect::<Vec<_>>().join(" "))
    }
}

impl Serialize for Window {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
