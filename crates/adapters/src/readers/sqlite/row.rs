use rusqlite::types::ValueRef;
use serde::Deserialize;
use tokledger_core::{Id, codes};

use crate::Flaw;
use crate::readers::json::decode;

/// One row of a query. Columns are numbered from 0, and SQLite lets any of them hold any type.
#[derive(Debug)]
pub struct Row<'a>(pub(super) &'a rusqlite::Row<'a>);

impl<'a> Row<'a> {
    /// A text that is valid and not empty.
    pub fn text(&self, column: usize) -> Option<&'a str> {
        str::from_utf8(self.bytes(column)?).ok().filter(|text| !text.is_empty())
    }

    /// The same, as a `String`.
    pub fn owned(&self, column: usize) -> Option<String> {
        self.text(column).map(str::to_owned)
    }

    /// A text or a blob.
    pub fn bytes(&self, column: usize) -> Option<&'a [u8]> {
        match self.value(column) {
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// A whole number, however it is stored.
    pub fn integer(&self, column: usize) -> Option<i64> {
        const LARGEST_EXACT_FLOAT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        match self.value(column) {
            ValueRef::Integer(number) => Some(number),
            ValueRef::Real(real) => {
                (real.fract() == 0.0 && real.abs() < LARGEST_EXACT_FLOAT).then_some(real as i64)
            }
            _ => self.text(column)?.parse().ok(),
        }
    }

    /// A number, however it is stored.
    pub fn real(&self, column: usize) -> Option<f64> {
        match self.value(column) {
            ValueRef::Integer(number) => Some(number as f64),
            ValueRef::Real(real) => Some(real),
            _ => self.text(column)?.parse().ok(),
        }
    }

    /// A token count. NULL is unknown, and anything but a whole number from 0 is a flaw.
    pub fn count(&self, column: usize) -> Result<Option<u64>, Flaw> {
        if self.value(column) == ValueRef::Null {
            return Ok(None);
        }
        let count = self.integer(column).and_then(|number| u64::try_from(number).ok());
        count
            .map(Some)
            .ok_or(Flaw::new(codes::INVALID_TOKENS, "a count is negative, fractional or too large"))
    }

    /// The JSON in a text or a blob. NULL decodes as `null` does.
    pub fn json<T: Deserialize<'a>>(&self, column: usize) -> Result<T, Flaw> {
        Ok(decode(self.bytes(column).unwrap_or(b"null"))?)
    }

    /// Narrows a hash by a value.
    pub(super) fn hash(&self, column: usize, hash: Id) -> Id {
        match self.value(column) {
            ValueRef::Null => hash.bytes(&[]),
            ValueRef::Integer(number) => hash.bytes(&number.to_le_bytes()),
            ValueRef::Real(real) => hash.bytes(&real.to_le_bytes()),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => hash.bytes(bytes),
        }
    }

    fn value(&self, column: usize) -> ValueRef<'a> {
        self.0.get_ref(column).unwrap_or(ValueRef::Null)
    }
}
