//! Servers and hosts whose calls other agents log too. They are read only when enabled.

mod lmstudio;
mod omnigent;
mod open_design;

use tokledger_core::{Accuracy, Usage};

use super::common::{Counts, Input};
use crate::{Flaw, Spec};

pub const ADAPTERS: &[Spec] = &[lmstudio::ADAPTER, omnigent::ADAPTER, open_design::ADAPTER];

/// Usage that a host passes on from any agent. Where the figures leave it open whether the input count
/// includes the cache, the smaller reading is taken.
fn relayed_usage(counts: &Counts) -> Result<(Usage, Accuracy), Flaw> {
    let accuracy = if counts.proven_input()?.is_some() { Accuracy::Exact } else { Accuracy::LowerBound };
    Ok((counts.reconciled(Input::Gross)?, accuracy))
}
