//! The vocabulary of tokledger, free of files, SQL, the clock and any particular agent.
//!
//! An adapter turns a log into [`Record`]s. A [`Call`] is one billed attempt, with its [`Tokens`] and the
//! [`Context`] it ran in; its [`Id`] and [`Rank`] decide which of several sightings counts. A [`Snapshot`]
//! is a running sum, of which only the excess over itemised calls counts, as a [`Span`] (see [`coverage`]).
//! [`TokenSums`] adds them up without turning unknown into zero, and a [`Calendar`] cuts time into periods.
//!
//! ```
//! use tokledger_core::{TokenSums, Tokens};
//!
//! let mut sums = TokenSums::default();
//! sums.add(&Tokens::with_uncached_input(Some(100), Some(800), Some(100)).output(Some(100)));
//! assert_eq!(sums.total_tokens(), Some(1100));
//! assert_eq!(sums.cache_ratio(), Some(0.8));
//! ```

mod batch;
mod calendar;
pub mod codes;
mod context;
pub mod coverage;
mod diagnostic;
mod identity;
mod instant;
mod money;
pub mod pairing;
mod record;
mod snapshot;
mod sums;
mod tokens;
mod zone;

pub use batch::{Batch, End, Problem, Start};
pub use calendar::{Calendar, Period, PeriodKind};
pub use context::{Accuracy, Channel, Context, Outcome, Purpose};
pub use diagnostic::{Code, Diagnostic, Position, Severity};
pub use identity::{Id, Rank, Stage};
pub use instant::{
    Instant, QUARTER_HOUR_MS, TimeError, from_epoch_millis, from_epoch_seconds, parse_rfc3339,
};
pub use money::{Amount, Currency, Money, MoneyError};
pub use record::{Call, LimitReading, Record, ToolUses, Usage};
pub use snapshot::{Covers, Part, Snapshot, Span};
pub use sums::{Percentiles, TokenSums};
pub use tokens::{TokenError, Tokens};
pub use zone::{UnknownZone, Zone};
