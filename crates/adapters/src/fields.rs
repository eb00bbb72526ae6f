//! Field types for the narrow structs that parsers decode into. An absent field and a `null` are the same.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, Visitor};
use tokledger_core::{Instant, codes, parse_rfc3339};

use crate::Flaw;

/// A token count as logged. A bad value is kept as such, so that the diagnostic can name the cause.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Count(Option<Result<u64, ()>>);

impl Count {
    /// The count if there is one, or a flaw if it is negative, fractional or beyond 64 bits.
    pub fn get(self) -> Result<Option<u64>, Flaw> {
        let invalid = |()| Flaw::new(codes::INVALID_TOKENS, "a count is negative, fractional or too large");
        self.0.transpose().map_err(invalid)
    }

    /// For formats that leave zeros out.
    pub fn or_zero(self) -> Result<Option<u64>, Flaw> {
        Ok(self.get()?.or(Some(0)))
    }

    /// This count, or another spelling of it.
    pub fn or(self, other: Self) -> Self {
        Self(self.0.or(other.0))
    }

    /// Whether the log has no value.
    pub fn is_absent(self) -> bool {
        self.0.is_none()
    }
}

impl From<Option<i64>> for Count {
    fn from(value: Option<i64>) -> Self {
        Self(value.map(|value| u64::try_from(value).map_err(drop)))
    }
}

impl<'de> Deserialize<'de> for Count {
    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const LARGEST_EXACT_FLOAT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        let whole = |float: &f64| float.fract() == 0.0 && (0.0..LARGEST_EXACT_FLOAT).contains(float);
        let count = |number: serde_json::Number| {
            number.as_u64().or_else(|| number.as_f64().filter(whole).map(|float| float as u64))
        };
        Ok(Self(Option::deserialize(deserializer)?.map(|number| count(number).ok_or(()))))
    }
}

/// An identifier, borrowed from the line where possible. Bad UTF-8 in it does not cost the record.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Text<'a>(Option<Cow<'a, str>>);

impl Text<'_> {
    /// The text, unless it is absent or empty.
    pub fn get(&self) -> Option<&str> {
        self.0.as_deref().filter(|text| !text.is_empty())
    }

    /// The same, as a `String`.
    pub fn owned(&self) -> Option<String> {
        self.get().map(str::to_owned)
    }

    /// Whether it equals `text`.
    pub fn is(&self, text: &str) -> bool {
        self.get() == Some(text)
    }

    /// The text read as an RFC 3339 time.
    pub fn instant(&self) -> Result<Instant, Flaw> {
        Ok(parse_rfc3339(self.get().ok_or_else(|| Flaw::new(codes::INVALID_TIME, "the time is missing"))?)?)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_option(TextVisitor).map(Self)
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Option<Cow<'de, str>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_none<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    #[inline(always)]
    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_bytes(self)
    }

    #[inline(always)]
    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Some(text.into()))
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        Ok(Some(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(Some(String::from_utf8_lossy(bytes).into_owned().into()))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        self.visit_bytes(text.as_bytes())
    }
}

/// Sets a field of a context that a parser keeps from line to line, without allocating when it is unchanged.
pub fn assign(field: &mut Option<String>, value: Option<&str>) {
    if field.as_deref() != value {
        *field = value.map(str::to_owned);
    }
}

/// A logged service tier, or `None` for the names that mean standard.
pub fn service_tier(logged: Option<&str>) -> Option<&str> {
    logged.filter(|tier| !matches!(*tier, "standard" | "default" | "auto"))
}
