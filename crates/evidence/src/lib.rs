//! Four formats for saying what is wrong and showing what holds. Nothing here knows an agent or SQL.
//!
//! - [`diagnostics`]: a [`Finding`](diagnostics::Finding) with a stable JSON shape, and its rendering,
//!   waivers and fixes.
//! - [`attempt`]: test evidence v1, the JSON Lines record of one attempt at running tests.
//! - [`ctrf`]: reports in the Common Test Report Format, read, checked or made from an attempt.
//! - [`history`]: one record a run, which goes stale when the requirements move on.
//!
//! ```
//! use tokledger_evidence::attempt::{self, Identity, Plan, Writer};
//! use tokledger_evidence::ctrf::Report;
//!
//! let plan = Plan::of_all("demo 1.0", vec!["sums/add up".to_owned()]);
//! let mut writer = Writer::begin(Vec::new(), Identity::standalone("demo"), plan)?;
//! writer.start("sums/add up")?;
//! writer.pass("sums/add up")?;
//! let (bytes, _) = writer.complete()?;
//!
//! let attempt = attempt::validate("evidence.jsonl", &bytes, None).attempt.expect("well-formed");
//! assert_eq!(Report::from(&attempt).results.summary.passed, 1);
//! # Ok::<(), attempt::WriteError>(())
//! ```

pub mod attempt;
pub mod ctrf;
pub mod diagnostics;
mod files;
pub mod history;
mod json;
