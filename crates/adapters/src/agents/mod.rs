//! The built-in adapters: a folder for each agent or family, and its entry here.

mod claude;
mod codex;

use crate::{Adapter, Spec};

#[rustfmt::skip]
const FAMILIES: &[&[Spec]] = &[
    claude::ADAPTERS,
    codex::ADAPTERS,
];

/// Every built-in adapter.
pub fn registry() -> Vec<&'static dyn Adapter> {
    FAMILIES.iter().copied().flatten().map(|spec| spec as &dyn Adapter).collect()
}
