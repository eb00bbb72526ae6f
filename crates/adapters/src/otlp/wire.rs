//! Walks a message in either of OTLP's encodings, in place.
//!
//! Generated message types would hold a whole request, tool output and all, and take fifty times the size of
//! one that is made of empty records. This holds one record at a time.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, Error as _, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::Undecodable;
use crate::fields::Text;

pub type Decoded<T = ()> = Result<T, Undecodable>;

/// A field's number in protobuf, and its name in JSON.
#[derive(Clone, Copy)]
pub struct Field(pub u64, pub &'static str);

/// The value of a field, before its type is known.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    /// A protobuf varint or fixed-width number.
    Bits(u64),
    /// A protobuf message, string or byte string.
    Bytes(&'a [u8]),
    Json(&'a RawValue),
}

type Visit<'v, 'a> = dyn FnMut(usize, Value<'a>) -> Decoded + 'v;

impl<'a> Value<'a> {
    /// The values of some singular fields of this message.
    pub fn fields<const N: usize>(self, wanted: [Field; N]) -> Decoded<[Option<Self>; N]> {
        let mut found = [None; N];
        self.walk(&wanted, false, &mut |index, value| {
            found[index] = Some(value);
            Ok(())
        })?;
        Ok(found)
    }

    /// Visits the elements of a repeated field of this message.
    pub fn each(self, field: Field, mut visit: impl FnMut(Self) -> Decoded) -> Decoded {
        self.walk(&[field], true, &mut |_, value| visit(value))
    }

    pub fn size_bytes(self) -> usize {
        match self {
            Self::Bits(bits) => size_of_val(&bits),
            Self::Bytes(bytes) => bytes.len(),
            Self::Json(raw) => raw.get().len(),
        }
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Bits(_) => None,
            Self::Bytes(bytes) => Some(String::from_utf8_lossy(bytes)),
            Self::Json(raw) => serde_json::from_str(raw.get())
                .map(Cow::Borrowed)
                .or_else(|_| serde_json::from_str(raw.get()).map(Cow::Owned))
                .ok(),
        }
    }

    /// A trace or span id in lower-case hex, unless it is empty or zero.
    pub fn hex(self) -> Option<String> {
        let hex = match self {
            Self::Bytes(bytes) => bytes.iter().take(32).map(|byte| format!("{byte:02x}")).collect(),
            _ => self.text()?.to_ascii_lowercase(),
        };
        Some(hex).filter(|hex| hex.bytes().any(|digit| digit != b'0'))
    }

    pub fn unsigned(self) -> Option<u64> {
        self.number(|bits| bits)
    }

    pub fn signed(self) -> Option<i64> {
        self.number(u64::cast_signed)
    }

    pub fn double(self) -> Option<f64> {
        self.number(f64::from_bits)
    }

    /// JSON may quote any number.
    fn number<T: std::str::FromStr>(self, of_bits: fn(u64) -> T) -> Option<T> {
        match self {
            Self::Bits(bits) => Some(of_bits(bits)),
            Self::Bytes(_) => None,
            Self::Json(raw) => raw.get().trim_matches('"').parse().ok(),
        }
    }

    fn walk(self, wanted: &[Field], is_repeated: bool, visit: &mut Visit<'_, 'a>) -> Decoded {
        match self {
            Self::Bits(_) => Err(Undecodable::Malformed),
            Self::Bytes(bytes) => walk_protobuf(bytes, wanted, visit).unwrap_or(Err(Undecodable::Malformed)),
            Self::Json(raw) => {
                let mut stop = Undecodable::Malformed;
                let walk = JsonWalk { wanted, is_repeated, visit, stop: &mut stop };
                let walked = serde_json::Deserializer::from_str(raw.get()).deserialize_map(walk);
                walked.map_err(|_| stop)
            }
        }
    }
}

/// `None` if the bytes are no message.
fn walk_protobuf<'a>(mut rest: &'a [u8], wanted: &[Field], visit: &mut Visit<'_, 'a>) -> Option<Decoded> {
    while !rest.is_empty() {
        let tag = varint(&mut rest).filter(|tag| tag >> 3 > 0)?;
        let value = match tag & 7 {
            0 => Value::Bits(varint(&mut rest)?),
            1 => Value::Bits(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?)),
            2 => {
                let length_bytes = usize::try_from(varint(&mut rest)?).ok()?;
                Value::Bytes(rest.split_off(..length_bytes)?)
            }
            5 => Value::Bits(u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?).into()),
            _ => return None,
        };
        if let Some(index) = wanted.iter().position(|field| field.0 == tag >> 3)
            && let Err(stop) = visit(index, value)
        {
            return Some(Err(stop));
        }
    }
    Some(Ok(()))
}

fn varint(rest: &mut &[u8]) -> Option<u64> {
    let length_bytes = rest.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
    Some(
        rest.split_off(..length_bytes)?
            .iter()
            .rev()
            .fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)),
    )
}

struct JsonWalk<'w, 'v, 'a> {
    wanted: &'w [Field],
    is_repeated: bool,
    visit: &'w mut Visit<'v, 'a>,
    /// Carries the visitor's own error past serde.
    stop: &'w mut Undecodable,
}

impl<'a> JsonWalk<'_, '_, 'a> {
    fn visit<E: serde::de::Error>(&mut self, index: usize, raw: &'a RawValue) -> Result<(), E> {
        (self.visit)(index, Value::Json(raw)).map_err(|stop| {
            *self.stop = stop;
            E::custom("stopped")
        })
    }
}

impl<'a> Visitor<'a> for JsonWalk<'_, '_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a message or a list of them")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some((key, raw)) = map.next_entry::<Text<'a>, Option<&'a RawValue>>()? {
            match self.wanted.iter().position(|field| key.is(field.1)).zip(raw) {
                Some((_, list)) if self.is_repeated => {
                    let (wanted, visit, stop) = (self.wanted, &mut *self.visit, &mut *self.stop);
                    let elements = JsonWalk { wanted, is_repeated: true, visit, stop };
                    let walked = serde_json::Deserializer::from_str(list.get()).deserialize_seq(elements);
                    walked.map_err(A::Error::custom)?;
                }
                Some((index, raw)) => self.visit::<A::Error>(index, raw)?,
                None => {}
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut list: A) -> Result<(), A::Error> {
        while let Some(element) = list.next_element()? {
            self.visit::<A::Error>(0, element)?;
        }
        Ok(())
    }
}
