//! How single values are written.

use tokledger::core::LimitReading;
use tokledger::{Currency, Money, spreadsheet};

use super::printable;

/// What stands in a table for a value that is not known. It is never 0.
pub const UNKNOWN: &str = "?";

/// A value in a [`super::Sheet`].
#[derive(Clone)]
pub enum Cell {
    /// Any text, which may come from a log.
    Text(String),
    /// A count, which a narrow table abbreviates.
    Count(Option<u128>),
    /// A number that is already written out.
    Number(String),
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl Cell {
    /// A value with all its digits, or nothing.
    pub fn exact(value: Option<impl ToString>) -> Self {
        Self::Number(spreadsheet::number(value))
    }

    pub(super) fn for_table(&self, is_compact: bool) -> String {
        match self {
            Self::Text(text) | Self::Number(text) => printable(text),
            Self::Count(None) => UNKNOWN.to_owned(),
            Self::Count(Some(count)) if is_compact => compact(*count),
            Self::Count(Some(count)) => grouped(*count),
        }
    }

    pub(super) fn for_csv(&self) -> String {
        match self {
            Self::Text(text) => spreadsheet::text(text).into_owned(),
            Self::Number(text) => text.clone(),
            Self::Count(count) => spreadsheet::number(*count),
        }
    }
}

/// `1,234,567`
pub fn grouped(count: u128) -> String {
    with_separators(&count.to_string())
}

fn with_separators(digits: &str) -> String {
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `9,999`, `12.3K`, `1.23M`
pub fn compact(count: u128) -> String {
    if count < 10_000 {
        return grouped(count);
    }
    let mut scaled = count as f64;
    for unit in ["K", "M", "B", "T"] {
        scaled /= 1000.0;
        if scaled < 999.5 {
            let decimals = usize::from(scaled < 99.95) + usize::from(scaled < 9.995);
            return format!("{scaled:.decimals$}{unit}");
        }
    }
    format!("{:.2e}", count as f64)
}

/// `$1,234.50`, rounded half up.
pub fn money(Money { currency, amount }: Money) -> String {
    let rounded = amount.rounded(2);
    let (sign, digits) = rounded.strip_prefix('-').map_or(("", &*rounded), |digits| ("-", digits));
    let (whole, cents) = digits.split_at(digits.len() - ".00".len());
    match currency {
        Currency::USD => format!("{sign}${}{cents}", with_separators(whole)),
        _ => format!("{sign}{}{cents} {currency}", with_separators(whole)),
    }
}

/// One amount for each currency.
pub fn amounts(each: &[Money]) -> String {
    if each.is_empty() {
        UNKNOWN.to_owned()
    } else {
        each.iter().copied().map(money).collect::<Vec<_>>().join(", ")
    }
}

/// `45m`, `2h 5m`, `3d 4h`
pub fn duration(minutes: u64) -> String {
    let units = [(minutes / 1440, "d"), (minutes / 60 % 24, "h"), (minutes % 60, "m")];
    let leading =
        units.into_iter().skip_while(|(count, _)| *count == 0).take(2).filter(|(count, _)| *count > 0);
    let text = leading.map(|(count, unit)| format!("{count}{unit}")).collect::<Vec<_>>().join(" ");
    if text.is_empty() { "0m".to_owned() } else { text }
}

/// A limit by the length of its window, such as `5h`.
pub fn limit_name(reading: &LimitReading) -> String {
    reading.window_minutes.map_or_else(|| reading.name.clone(), |minutes| duration(minutes.into()))
}
