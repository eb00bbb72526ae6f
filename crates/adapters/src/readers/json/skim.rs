//! Feeds serde from a [`Scanner`]. Escapes, fractions and the rarer shapes are left to serde_json, token by token.

use serde::de::value::BorrowedBytesDeserializer;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::de::StrRead;

use super::scan::{Result, Scanner, Unusual};

impl serde::de::Error for Unusual {
    fn custom<T>(_: T) -> Self {
        Self
    }
}

type Token<'de> = serde_json::Deserializer<StrRead<'de>>;

impl<'de> Scanner<'de> {
    /// Has serde_json decode the next value.
    #[inline(never)]
    fn delegate<T>(&mut self, decode: impl FnOnce(&mut Token<'de>) -> serde_json::Result<T>) -> Result<T> {
        let mut token = Token::from_str(self.value()?);
        decode(&mut token).and_then(|value| token.end().map(|()| value)).map_err(|_| Unusual)
    }
}

/// Methods that take the fast path `$plain` where it applies.
macro_rules! scalars {
    ($plain:ident, $visit:ident: $($method:ident)+) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.$plain() {
                Some(value) => visitor.$visit(value),
                None => self.delegate(|token| token.$method(visitor)),
            }
        }
    )+};
}

macro_rules! delegated {
    ($($method:ident($($name:ident: $type:ty),*))+) => {$(
        fn $method<V: Visitor<'de>>(self, $($name: $type,)* visitor: V) -> Result<V::Value> {
            self.delegate(|token| token.$method($($name,)* visitor))
        }
    )+};
}

impl<'de> Deserializer<'de> for &mut Scanner<'de> {
    type Error = Unusual;

    scalars!(plain_string, visit_borrowed_str: deserialize_str deserialize_string deserialize_bytes);
    scalars!(plain_number, visit_u64: deserialize_u32 deserialize_u64 deserialize_i64 deserialize_f64);
    delegated! {
        deserialize_u8() deserialize_u16() deserialize_u128() deserialize_i8() deserialize_i16() deserialize_i32()
        deserialize_i128() deserialize_f32() deserialize_char() deserialize_byte_buf() deserialize_unit()
        deserialize_identifier() deserialize_map() deserialize_tuple(length: usize)
        deserialize_unit_struct(name: &'static str) deserialize_newtype_struct(name: &'static str)
        deserialize_tuple_struct(name: &'static str, length: usize)
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    #[inline(always)]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if let Some(number) = self.plain_number() {
            visitor.visit_u64(number)
        } else if let Some(text) = self.plain_string() {
            visitor.visit_borrowed_str(text)
        } else {
            self.delegate(|token| token.deserialize_any(visitor))
        }
    }

    #[inline(always)]
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let is_true = self.peek() == b't';
        self.word(if is_true { "true" } else { "false" })?;
        visitor.visit_bool(is_true)
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.peek() != b'n' {
            return visitor.visit_some(self);
        }
        self.word("null")?;
        visitor.visit_none()
    }

    #[inline(always)]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.open(b'[')?;
        visitor.visit_seq(Items { scanner: self, is_first: true })
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        self.open(b'{')?;
        visitor.visit_map(Items { scanner: self, is_first: true })
    }

    #[inline(always)]
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.skip()?;
        visitor.visit_unit()
    }
}

/// The inside of an object or an array.
struct Items<'a, 'de> {
    scanner: &'a mut Scanner<'de>,
    is_first: bool,
}

impl<'de> MapAccess<'de> for Items<'_, 'de> {
    type Error = Unusual;

    #[inline(always)]
    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        if !self.scanner.has_item(&mut self.is_first, b'}')? {
            return Ok(None);
        }
        seed.deserialize(BorrowedBytesDeserializer::new(self.scanner.key()?)).map(Some)
    }

    #[inline(always)]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        seed.deserialize(&mut *self.scanner)
    }
}

impl<'de> SeqAccess<'de> for Items<'_, 'de> {
    type Error = Unusual;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let has_item = self.scanner.has_item(&mut self.is_first, b']')?;
        has_item.then(|| seed.deserialize(&mut *self.scanner)).transpose()
    }
}
