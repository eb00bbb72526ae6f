//! Servers and hosts whose calls other agents log too. They are read only when enabled.

mod lmstudio;
mod omnigent;
mod open_design;

use crate::Spec;

pub const ADAPTERS: &[Spec] = &[lmstudio::ADAPTER, omnigent::ADAPTER, open_design::ADAPTER];
