//! Finds what coding agents leave on disk and turns it into usage records.
//!
//! An [`Adapter`] names its [`Agent`], says where that agent's folders are in an [`Environment`], adds their
//! files to a [`Listing`], and reads each through a [`Reading`], which takes the records and the next
//! cursor. The [`readers`] do the part that formats share, and [`registry`] lists the built-in adapters.
//! Nothing here knows the ledger, prices or output.
//!
//! ```
//! use std::ops::ControlFlow;
//! use tokledger_adapters::{Environment, Listing, Resume, read_file, registry};
//!
//! # let home = tempfile::tempdir()?;
//! let environment = Environment::with_home(home.path());
//! let mut records = Vec::new();
//! for adapter in registry() {
//!     for root in adapter.roots(&environment).iter().filter(|root| root.exists()) {
//!         for file in Listing::of(adapter, root).files {
//!             read_file(adapter, &environment, &file, Resume::default(), &mut |batch| {
//!                 records.extend(batch.records);
//!                 ControlFlow::Continue(())
//!             });
//!         }
//!     }
//! }
//! # assert!(records.is_empty());
//! # Ok::<(), std::io::Error>(())
//! ```

mod adapter;
mod agents;
pub mod clock;
mod environment;
pub mod fields;
mod flaw;
pub mod inclusion;
mod listing;
pub mod otlp;
pub mod readers;
mod reading;

pub use adapter::{Adapter, Agent, Field, Spec, Support};
pub use agents::registry;
pub use environment::{Environment, Platform};
pub use flaw::Flaw;
pub use listing::{Listing, LogFile};
pub use reading::{Reading, Resume, Stop, read_file};
