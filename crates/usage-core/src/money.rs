use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// An exact decimal amount, in units of 10^-15: a rate with nine decimals per million tokens, times a count.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Amount(i128);

/// A three-letter currency code. Amounts in different currencies are never added or converted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Currency([u8; 3]);

/// An amount in a currency.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Money {
    /// The currency.
    pub currency: Currency,
    /// The exact amount.
    pub amount: Amount,
}

/// Why text or arithmetic gave no amount or currency.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum MoneyError {
    /// The text is not a plain decimal.
    #[error("{0:?} is not an amount: write digits with at most 15 decimals, such as 12.50")]
    Amount(String),
    /// The text is not three letters.
    #[error("{0:?} is not a currency: write three letters, such as USD")]
    Currency(String),
    /// The result does not fit.
    #[error("an amount is too large to compute exactly")]
    Overflow,
}

const DECIMALS: usize = 15;
const FEMTOS_PER_NANO: i128 = 1_000_000;

impl Amount {
    /// Nothing.
    pub const ZERO: Self = Self(0);

    /// From units of 10^-15.
    pub const fn from_femtos(femtos: i128) -> Self {
        Self(femtos)
    }

    /// In units of 10^-15.
    pub const fn femtos(self) -> i128 {
        self.0
    }

    /// From units of 10^-9.
    pub fn from_nanos(nanos: u64) -> Self {
        Self(i128::from(nanos) * FEMTOS_PER_NANO)
    }

    /// The sum, or [`MoneyError::Overflow`].
    pub fn checked_add(self, other: Self) -> Result<Self, MoneyError> {
        self.0.checked_add(other.0).map(Self).ok_or(MoneyError::Overflow)
    }

    /// For display: exactly `decimals` places (at most 15), halves rounded away from zero.
    pub fn rounded(self, decimals: usize) -> String {
        let decimals = decimals.min(DECIMALS);
        let step = 10u128.pow((DECIMALS - decimals) as u32);
        let steps = (self.0.unsigned_abs() + step / 2) / step;
        let unit = 10u128.pow(decimals as u32);
        let sign = if self.0 < 0 && steps > 0 { "-" } else { "" };
        match decimals {
            0 => format!("{sign}{steps}"),
            _ => format!("{sign}{}.{:0decimals$}", steps / unit, steps % unit),
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.rounded(DECIMALS).trim_end_matches('0').trim_end_matches('.'))
    }
}

impl FromStr for Amount {
    type Err = MoneyError;

    fn from_str(text: &str) -> Result<Self, MoneyError> {
        let (sign, digits) = text.strip_prefix('-').map_or(("", text), |digits| ("-", digits));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, "0"));
        let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        if !is_digits(whole) || !is_digits(fraction) || fraction.len() > DECIMALS {
            return Err(MoneyError::Amount(text.to_owned()));
        }
        format!("{sign}{whole}{fraction:0<DECIMALS$}").parse().map(Self).map_err(|_| MoneyError::Overflow)
    }
}

impl Currency {
    /// United States dollars.
    pub const USD: Self = Self(*b"USD");
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(&self.0))
    }
}

impl fmt::Debug for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Currency {
    type Err = MoneyError;

    fn from_str(text: &str) -> Result<Self, MoneyError> {
        match <[u8; 3]>::try_from(text.to_ascii_uppercase().as_bytes()) {
            Ok(code) if code.iter().all(u8::is_ascii_uppercase) => Ok(Self(code)),
            _ => Err(MoneyError::Currency(text.to_owned())),
        }
    }
}

macro_rules! serialized_as_text {
    ($name:ident, $pattern:literal) => {
        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.to_string()
            }
        }

        impl TryFrom<String> for $name {
            type Error = MoneyError;

            fn try_from(text: String) -> Result<Self, MoneyError> {
                text.parse()
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({"type": "string", "pattern": $pattern})
            }
        }
    };
}

serialized_as_text!(Amount, r"^-?[0-9]+(\.[0-9]+)?$");
serialized_as_text!(Currency, "^[A-Z]{3}$");
