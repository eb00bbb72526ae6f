//! Moves usage between ledgers, in from other tools, and out to a warehouse.

mod ccusage;
mod export;
mod frames;
mod import;
mod lines;
mod rows;

pub use export::{Export, ExportFormat, Exported};
pub(crate) use import::totals;
pub use import::{Import, ImportKind, ImportRecord, Imported};
