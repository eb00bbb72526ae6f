use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use tokledger_core::Amount;

/// A price with nine exact decimals: per million tokens, per thousand tool uses, or a plain factor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "Amount")]
pub struct Rate(u64);

/// Why text is not a rate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum RateError {
    /// It is not a decimal number.
    #[error("a rate is a decimal number, such as 3.75")]
    Syntax,
    /// It is below zero.
    #[error("a rate cannot be negative")]
    Negative,
    /// It would have to be rounded.
    #[error("a rate has at most nine decimals")]
    TooPrecise,
    /// It is a billion or more.
    #[error("a rate must be below one billion")]
    TooLarge,
}

const DECIMALS: i32 = 9;
const ONE: u128 = 1_000_000_000;

impl Rate {
    /// Free.
    pub const ZERO: Self = Self(0);

    /// In units of 10^-9.
    pub const fn nanos(self) -> u64 {
        self.0
    }

    /// Reads `text` times 10^`shift`, rounded half up: feeds carry floating-point noise.
    pub(crate) fn parse_rounded(text: &str, shift: i32) -> Result<Self, RateError> {
        parse(text, shift).map(|(rate, _)| rate)
    }

    /// This rate times a factor, rounded half up to nine decimals.
    pub(crate) fn times(self, factor: Self) -> Result<Self, RateError> {
        Self::from_nanos((u128::from(self.0) * u128::from(factor.0) + ONE / 2) / ONE)
    }

    fn from_nanos(nanos: u128) -> Result<Self, RateError> {
        if nanos < ONE * ONE { Ok(Self(nanos as u64)) } else { Err(RateError::TooLarge) }
    }
}

/// The rate, and whether it is exact.
fn parse(text: &str, shift: i32) -> Result<(Rate, bool), RateError> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let exponent: i16 = exponent.parse().map_err(|_| RateError::Syntax)?;
    let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    if [whole, fraction].iter().any(|part| part.is_empty() || !part.bytes().all(|byte| byte.is_ascii_digit()))
    {
        return Err(RateError::Syntax);
    }
    if mantissa.starts_with('-') {
        return Err(RateError::Negative);
    }
    let kept = whole.len() as i64 + i64::from(DECIMALS + shift + i32::from(exponent));
    let mut digits = whole.bytes().chain(fraction.bytes()).map(|byte| u128::from(byte - b'0'));
    let mut nanos = 0u128;
    for _ in 0..kept {
        nanos = nanos.saturating_mul(10).saturating_add(digits.next().unwrap_or(0));
    }
    let is_exact = digits.clone().all(|digit| digit == 0);
    let rounds_up = kept >= 0 && digits.next() >= Some(5);
    Ok((Rate::from_nanos(nanos.saturating_add(rounds_up.into()))?, is_exact))
}

impl FromStr for Rate {
    type Err = RateError;

    /// Never rounds.
    fn from_str(text: &str) -> Result<Self, RateError> {
        let (rate, is_exact) = parse(text, 0)?;
        if is_exact { Ok(rate) } else { Err(RateError::TooPrecise) }
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Amount::from_nanos(self.0).fmt(f)
    }
}

impl Serialize for Rate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
