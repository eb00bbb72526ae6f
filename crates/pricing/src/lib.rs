//! Exact, dated prices for model usage, with a bundled offline snapshot. No network, files or clock.
//!
//! A [`Card`] gives one model's [`Rates`] on one channel, for a stretch of time and a size of request.
//! A [`PriceBook`] stacks the user's [`PriceFile`] on a [`PriceSnapshot`] of published prices. It resolves a
//! record's context to a [`Tariff`], which turns usage into a [`Quote`] or shows its work in an
//! [`Explanation`]. [`feeds`] converts the public data sets that snapshots are made from.
//!
//! ```
//! use tokledger_core::{Context, Tokens, parse_rfc3339};
//! use tokledger_pricing::PriceBook;
//!
//! let context = Context { model: Some("claude-sonnet-4-5-20250929".into()), ..Context::default() };
//! let tariff = PriceBook::bundled().resolve("claude", &context);
//! let tokens = Tokens::with_uncached_input(Some(1_000), Some(50_000), Some(0)).output(Some(2_000));
//! let at = parse_rfc3339("2026-03-01T12:00:00Z")?;
//! let quote = tariff.quote(Some(at), tokens.total_input, &tokens.into())?;
//! assert_eq!(quote.cost.unwrap().amount.to_string(), "0.048");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod book;
mod card;
mod catalog;
mod explain;
pub mod feeds;
mod names;
mod price_file;
mod quote;
mod rate;
mod schedule;
mod snapshot;
mod tariff;
mod window;

pub use book::PriceBook;
pub use card::{Card, CardError, Rates};
pub use catalog::{Alias, Catalog};
pub use explain::{Charge, Explanation};
pub use price_file::{PriceFile, PriceFileError};
pub use quote::{Assumption, Item, Quote, UnknownLifetime, Unpriced};
pub use rate::{Rate, RateError};
pub use snapshot::{Import, PastPrices, PriceSnapshot, SnapshotError};
pub use tariff::Tariff;
pub use window::{Window, WindowError};

/// The licences of the data sets behind the bundled snapshot, to show wherever it is distributed.
pub const NOTICES: &str = include_str!("../data/NOTICES.txt");
