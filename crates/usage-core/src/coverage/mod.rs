//! Works out which part of a running sum nothing else accounts for.
//!
//! Every function here errs on the side of counting too little: where the records leave it open whether a
//! sum includes a call, it is taken to include it. Each depends on its arguments alone, not on their order.

mod process;
mod series;
mod summary;
mod tally;

pub use process::{process_window, resolve_process};
pub use series::resolve_series;
pub use summary::{Pool, pool_summaries};
pub use tally::Tally;
