//! Exact token usage and cost of AI coding agents, from a private ledger that outlives their logs.
//!
//! ```standalone_crate
//! use tokledger::{Grouping, Ledger, Options, Query};
//!
//! # let home = tempfile::tempdir()?;
//! # let logs = home.path().join(".claude/projects/app");
//! # std::fs::create_dir_all(&logs)?;
//! # let message = r#"{"id":"m","model":"claude-sonnet-4-6","usage":{"input_tokens":100,"output_tokens":20}}"#;
//! # let line = format!(r#"{{"type":"assistant","timestamp":"2026-03-01T12:00:00Z","message":{message}}}"#);
//! # std::fs::write(logs.join("session.jsonl"), line)?;
//! # // The example has this process to itself, and must not see the real home folder.
//! # std::env::vars_os().for_each(|(name, _)| unsafe { std::env::remove_var(name) });
//! # ["HOME", "USERPROFILE"].iter().for_each(|name| unsafe { std::env::set_var(name, home.path()) });
//! let ledger = Ledger::open(Options::of_process()?)?;
//! ledger.collect()?;
//! let report = ledger.report(&Query::new(Grouping::Day))?;
//! for row in &report.rows {
//!     println!("{}: {} tokens", row.period.as_deref().unwrap_or("?"), row.figures.known_tokens);
//!     for cost in row.figures.reference_cost() {
//!         println!("  {} {}", cost.amount.rounded(2), cost.currency);
//!     }
//! }
//! # assert_eq!(report.totals.known_tokens, 120);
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
mod exchange;
mod explain;
mod ledger;
mod machine;
mod options;
mod prices;
mod privacy;
#[cfg_attr(not(any(feature = "receiver", feature = "scheduler")), allow(dead_code))]
mod private_file;
mod reader;
#[cfg(feature = "receiver")]
pub mod receiver;
mod regrouping;
mod report;
mod retention;
pub mod schedule;
mod settings;
mod settings_edit;
mod sources;
pub mod spreadsheet;
mod status_line;
mod storage;
#[cfg(any(feature = "receiver", feature = "scheduler"))]
mod sync;
#[cfg(feature = "evidence")]
pub mod verify;
mod waivers;

pub use blocks::{Block, Blocks, Limit, Pace};
pub use budgets::{
    Budget, BudgetAlert, BudgetDoubt, BudgetLimit, BudgetPeriod, BudgetReport, BudgetState, BudgetStatus,
};
pub use collect::{Collect, Collected, Progress};
pub use display_settings::{DesktopSettings, Theme};
pub use error::{Error, Result};
pub use exchange::{Export, ExportFormat, Exported, Import, ImportKind, ImportRecord, Imported};
pub use explain::{
    CallDetail, CallOrder, CallPage, Duplicate, Explanation, Merge, Page, Place, RateUse, SpanDetail,
};
pub use ledger::Ledger;
pub use options::{Options, Paths};
#[cfg(feature = "refresh")]
pub use prices::PriceFeeds;
pub use prices::{ModelPrices, PriceError, PriceGap, PriceReport, PriceUpdate, PublishedPrices, UsedModel};
pub use privacy::{PrivacySettings, ProjectsPreview};
pub use reader::Reader;
pub use regrouping::{Regrouping, Stretch};
pub use report::{
    CcusageReport, Cost, CostKind, Dimension, Figures, Filter, Grouping, Keys, Query, Report, Row,
};
pub use retention::{Loss, Retention, RetentionPreview};
pub use settings::{Root, Settings, SourceSettings, WeekStart};
pub use settings_edit::SettingChange;
pub use sources::{Source, SourceStatus};
pub use status_line::{StatusInput, StatusLine};
pub use storage::{Backup, Reclaimed, Restored, Storage};
pub use tokledger_adapters::{self as adapters, Adapter, Agent, Environment};
pub use tokledger_core::{self as core, Amount, Currency, Diagnostic, Instant, Money};
#[cfg(feature = "evidence")]
pub use tokledger_evidence as evidence;
pub use tokledger_pricing as pricing;
