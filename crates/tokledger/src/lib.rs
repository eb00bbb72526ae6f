//! Exact token usage and cost of AI coding agents, from a private ledger that outlives their logs.
//!
//! ```
//! use tokledger::{Grouping, Ledger, Options, Query};
//!
//! # let home = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/claude/resumed-copy/home");
//! # let folder = tempfile::tempdir()?;
//! # let user = || Ok::<_, tokledger::Error>(Options::new(tokledger::Environment::with_home(home)).folder(folder.path()));
//! # /*
//! let ledger = Ledger::open(Options::of_process()?)?;
//! # */ let ledger = Ledger::open(user()?)?;
//! ledger.collect()?;
//! let report = ledger.report(&Query::new(Grouping::Day))?;
//! for row in &report.rows {
//!     let cost = row.figures.reference_cost().map(|cost| format!("{} {}", cost.amount.rounded(2), cost.currency));
//!     println!("{:?}: {} tokens, {:?}", row.period, row.figures.known_tokens, cost.collect::<Vec<_>>());
//! }
//! # assert_eq!(report.totals.calls, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Ledger::collect`] reads what is new in the agents' logs; [`Ledger::collect_with`] adds progress and
//! cancellation. [`Ledger::report`] answers a [`Query`] from the ledger alone, and [`Ledger::read`] gives
//! several answers from one revision. [`Options`] takes the home folder, environment and clock, and any
//! [`Adapter`] of your own. Everything is synchronous, and a [`Ledger`] can be shared between threads.

mod blocks;
mod budgets;
#[cfg(feature = "evidence")]
pub mod check;
mod collect;
#[cfg(feature = "conformance")]
pub mod conformance;
pub mod dashboard;
pub mod dates;
mod display_settings;
mod error;
mod explain;
mod ledger;
mod options;
mod prices;
#[cfg_attr(not(any(feature = "receiver", feature = "scheduler")), allow(dead_code))]
mod private_file;
mod reader;
#[cfg(feature = "receiver")]
pub mod receiver;
mod report;
pub mod schedule;
mod settings;
mod settings_edit;
mod sources;
mod status_line;
#[cfg(any(feature = "receiver", feature = "scheduler"))]
mod sync;
#[cfg(feature = "evidence")]
pub mod verify;

pub use blocks::{Block, Blocks, Limit, Pace};
pub use budgets::{
    Budget, BudgetAlert, BudgetDoubt, BudgetLimit, BudgetPeriod, BudgetReport, BudgetState, BudgetStatus,
};
pub use collect::{Collect, Collected, Progress};
pub use display_settings::{DesktopSettings, Theme};
pub use error::{Error, Result};
pub use explain::{
    CallDetail, CallOrder, CallPage, Duplicate, Explanation, Merge, Page, Place, RateUse, SpanDetail,
};
pub use ledger::Ledger;
pub use options::{Options, Paths};
#[cfg(feature = "refresh")]
pub use prices::PriceFeeds;
pub use prices::{ModelPrices, PriceError, PriceGap, PriceReport, PriceUpdate, PublishedPrices, UsedModel};
pub use reader::Reader;
pub use report::{
    CcusageReport, Cost, CostKind, Dimension, Figures, Filter, Grouping, Keys, Query, Report, Row,
};
pub use settings::{Root, Settings, SourceSettings, WeekStart};
pub use settings_edit::SettingChange;
pub use sources::{Source, SourceStatus};
pub use status_line::{StatusInput, StatusLine};
pub use tokledger_adapters::{self as adapters, Adapter, Agent, Environment};
pub use tokledger_core::{self as core, Amount, Currency, Diagnostic, Instant, Money};
#[cfg(feature = "evidence")]
pub use tokledger_evidence as evidence;
pub use tokledger_pricing as pricing;
