use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use tokledger_core::Instant;

macro_rules! keys {
    ($($name:ident $what:literal;)+) => {$(
        #[doc = concat!("The row number of ", $what, ". It has no meaning outside its ledger.")]
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        pub struct $name(pub i64);

        impl ToSql for $name {
            fn to_sql(&self, assign: Assign<'_>) -> rusqlite::Result<()> {
                self.0.to_sql(assign)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                value.as_i64().map(Self)
            }
        }
    )+};
}

keys! {
    HostKey "a machine";
    SourceKey "one agent's folder on one machine";
    FileKey "a file";
    SessionKey "a session";
    ContextKey "a context";
}

/// A stretch of time: `since` is inside it and `until` is not. `None` is unbounded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct TimeRange {
    /// Its first instant.
    pub since: Option<Instant>,
    /// The first instant after it.
    pub until: Option<Instant>,
}

impl TimeRange {
    /// All time.
    pub const ALL: Self = Self { since: None, until: None };

    /// From `first` to `last`, both included.
    pub fn inclusive(first: Instant, last: Instant) -> Self {
        Self { since: Some(first), until: last.checked_add_signed(chrono::TimeDelta::milliseconds(1)) }
    }

    /// Whether the instant lies inside.
    pub fn contains(&self, at: Instant) -> bool {
        Some(at) >= self.since && self.until.is_none_or(|until| at < until)
    }

    /// Whether any instant from `first` to `last` lies inside.
    pub fn touches(&self, (first, last): (Instant, Instant)) -> bool {
        Some(last) >= self.since && self.until.is_none_or(|until| first < until)
    }

    pub(crate) fn millis(&self) -> (i64, i64) {
        (
            self.since.unwrap_or(Instant::MIN_UTC).timestamp_millis(),
            self.until.unwrap_or(Instant::MAX_UTC).timestamp_millis(),
        )
    }
}
