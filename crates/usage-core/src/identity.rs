use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The identity of a record: a 64-bit hash of the ids in its content, never of its path or offset.
///
/// Ledgers store these, so the hash must never change. Ten million calls collide with odds of 3 in a million.
///
/// ```
/// use tokledger_core::Id;
///
/// assert_ne!(Id::of("pi").text("ab").text("c"), Id::of("pi").text("a").text("bc"));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Id(pub i64);

impl Id {
    /// Starts an identity in a namespace. Agents that may hold copies of each other's records share one.
    pub fn of(namespace: &str) -> Self {
        Self(0).text(namespace)
    }

    /// Narrows the identity by a text.
    pub fn text(self, part: &str) -> Self {
        self.bytes(part.as_bytes())
    }

    /// Narrows the identity by a number.
    pub fn number(self, part: impl Into<i128>) -> Self {
        self.bytes(&part.into().to_le_bytes())
    }

    /// Narrows the identity by bytes.
    pub fn bytes(self, part: &[u8]) -> Self {
        Self(xxh3_64_with_seed(part, self.0 as u64) as i64)
    }

    /// Narrows the identity by token counts, for logs that give calls no id of their own.
    pub fn tokens(self, tokens: &crate::Tokens) -> Self {
        tokens.to_array().into_iter().fold(self, |id, count| id.number(count.unwrap_or(0)))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for Id {
    type Err = std::num::ParseIntError;

    fn from_str(hex: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(hex, 16).map(|bits| Self(bits as i64))
    }
}

/// How far a call had got when it was written down.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// The reply was still streaming.
    Partial,
    /// The counts are those of the finished reply.
    #[default]
    Final,
}

/// Settles two sightings of one identity: the greater rank counts, compared in the order of the fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Rank {
    /// Final beats partial.
    pub stage: Stage,
    /// A correction beats what it corrects: an update time, a sequence number, a count that only grows.
    pub edition: u64,
    /// An original beats a copy.
    pub is_original: bool,
}

impl Rank {
    /// A finished call, as first written.
    pub const FINAL: Self = Self { stage: Stage::Final, edition: 0, is_original: true };
    /// A finished call that a fork or an import repeats.
    pub const COPY: Self = Self { is_original: false, ..Self::FINAL };
}
