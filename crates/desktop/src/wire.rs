//! JSON that JavaScript reads without losing a digit.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

/// `Number.MAX_SAFE_INTEGER`.
const MAX_SAFE: u128 = (1 << 53) - 1;

/// Like `serde_json::to_string`, but an integer that a double cannot hold becomes a string of its digits.
pub fn to_json(value: &impl Serialize) -> serde_json::Result<String> {
    let mut json = Vec::new();
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut json, QuoteLarge))?;
    String::from_utf8(json).map_err(serde::ser::Error::custom)
}

struct QuoteLarge;

impl Formatter for QuoteLarge {
    fn write_u64<W: ?Sized + Write>(&mut self, writer: &mut W, value: u64) -> io::Result<()> {
        self.write_u128(writer, value.into())
    }

    fn write_u128<W: ?Sized + Write>(&mut self, writer: &mut W, value: u128) -> io::Result<()> {
        if value > MAX_SAFE { write!(writer, "\"{value}\"") } else { write!(writer, "{value}") }
    }

    fn write_i64<W: ?Sized + Write>(&mut self, writer: &mut W, value: i64) -> io::Result<()> {
        self.write_i128(writer, value.into())
    }

    fn write_i128<W: ?Sized + Write>(&mut self, writer: &mut W, value: i128) -> io::Result<()> {
        if value.unsigned_abs() > MAX_SAFE {
            write!(writer, "\"{value}\"")
        } else {
            write!(writer, "{value}")
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_integers_beyond_a_double_are_quoted() {
        let values = (9_007_199_254_740_991_u64, 9_007_199_254_740_993_u64, u128::MAX, i64::MIN, -5_i64);
        assert_eq!(
            super::to_json(&values).unwrap(),
            r#"[9007199254740991,"9007199254740993","340282366920938463463374607431768211455","-9223372036854775808",-5]"#
        );
    }
}
