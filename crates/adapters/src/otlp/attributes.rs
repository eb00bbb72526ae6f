//! The attributes of a resource, a record or a point. A value is decoded only when it is asked for by name.

use std::borrow::Cow;

use tokledger_core::{Id, codes};

use super::Undecodable;
use super::wire::{Decoded, Field, Value};
use crate::Flaw;
use crate::fields::Count;

/// Eight times what OpenTelemetry's SDKs allow by default.
pub const MAX_ATTRIBUTES: usize = 1024;

/// What an item may leave to its resource. Each item decodes these anew, so they are few and short.
const INHERITED: [&str; 2] = ["service.version", "session.id"];
const MAX_INHERITED_BYTES: usize = 512;

#[derive(Default)]
pub struct Attributes<'a> {
    own: Vec<(Cow<'a, str>, Value<'a>)>,
    /// Those of the resource, which stand in for any that the item lacks.
    inherited: Option<&'a Attributes<'a>>,
}

pub enum Scalar<'a> {
    Text(Cow<'a, str>),
    Integer(i64),
    Double(f64),
    Other,
}

impl<'a> Attributes<'a> {
    pub fn of(message: Value<'a>, number: u64, inherited: Option<&'a Attributes<'a>>) -> Decoded<Self> {
        let mut own = Vec::new();
        message.each(Field(number, "attributes"), |pair| {
            let [key, value] = pair.fields([Field(1, "key"), Field(2, "value")])?;
            own.extend(key.and_then(Value::text).zip(value));
            if own.len() > MAX_ATTRIBUTES { Err(Undecodable::TooManyAttributes) } else { Ok(()) }
        })?;
        Ok(Self { own, inherited })
    }

    /// Those of a resource's attributes that its items inherit.
    pub fn into_inherited(mut self) -> Self {
        self.own
            .retain(|(key, value)| INHERITED.contains(&&**key) && value.size_bytes() <= MAX_INHERITED_BYTES);
        self.own.truncate(INHERITED.len());
        self
    }

    pub fn has(&self, key: &str) -> bool {
        self.value(key).is_some()
    }

    /// A string or an integer as text, unless it is empty.
    pub fn text(&self, key: &str) -> Option<String> {
        match Scalar::of(self.value(key)?) {
            Scalar::Text(text) => (!text.is_empty()).then(|| text.into_owned()),
            Scalar::Integer(integer) => Some(integer.to_string()),
            Scalar::Double(_) | Scalar::Other => None,
        }
    }

    pub fn is(&self, key: &str, text: &str) -> bool {
        self.text(key).is_some_and(|own| own == text)
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        match Scalar::of(self.value(key)?) {
            Scalar::Text(text) => text.parse().ok(),
            Scalar::Integer(integer) => Some(integer as f64),
            Scalar::Double(double) => Some(double),
            Scalar::Other => None,
        }
    }

    /// The count under the first of several spellings that is there.
    pub fn count(&self, keys: &[&str]) -> Result<Option<u64>, Flaw> {
        keys.iter().find_map(|key| self.value(key)).map(|value| Scalar::of(value).count()).transpose()
    }

    /// Equal for equal attributes of its own, in any order and either encoding.
    pub fn fingerprint(&self, except: &str) -> i64 {
        let of_pair = |(key, value): &(Cow<'a, str>, Value<'a>)| match Scalar::of(*value) {
            Scalar::Text(text) => Id::of(key).text(&text),
            Scalar::Integer(integer) => Id::of(key).number(integer),
            Scalar::Double(double) => Id::of(key).number(double.to_bits()),
            Scalar::Other => Id::of(key),
        };
        self.own
            .iter()
            .filter(|(key, _)| key != except)
            .map(|pair| of_pair(pair).0)
            .fold(0, i64::wrapping_add)
    }

    fn value(&self, key: &str) -> Option<Value<'a>> {
        let own = self.own.iter().find(|(name, _)| name == key).map(|(_, value)| *value);
        own.or_else(|| self.inherited?.value(key))
    }
}

impl<'a> Scalar<'a> {
    fn of(any: Value<'a>) -> Self {
        let kinds =
            [Field(1, "stringValue"), Field(2, "boolValue"), Field(3, "intValue"), Field(4, "doubleValue")];
        let [text, boolean, integer, double] = any.fields(kinds).unwrap_or([None; 4]);
        let is_true = |value: Value<'_>| match value {
            Value::Json(raw) => raw.get() == "true",
            _ => value.unsigned() == Some(1),
        };
        let text = text.and_then(Value::text).or(boolean.map(|value| is_true(value).to_string().into()));
        text.map_or_else(|| Self::of_number(integer, double), Self::Text)
    }

    pub fn of_number(integer: Option<Value<'_>>, double: Option<Value<'_>>) -> Self {
        let integer = integer.and_then(Value::signed).map(Self::Integer);
        integer.or(double.and_then(Value::double).map(Self::Double)).unwrap_or(Self::Other)
    }

    /// Agents send counts as integers, doubles and strings alike.
    pub fn count(&self) -> Result<u64, Flaw> {
        let count: Option<Count> = match self {
            Self::Text(text) => serde_json::from_str(text).ok(),
            Self::Integer(integer) => Some(Some(*integer).into()),
            Self::Double(double) => serde_json::from_value((*double).into()).ok(),
            Self::Other => None,
        };
        count
            .unwrap_or_default()
            .get()?
            .ok_or_else(|| Flaw::new(codes::INVALID_TOKENS, "a count is not a number"))
    }
}
