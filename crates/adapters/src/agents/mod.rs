//! The built-in adapters: a folder for each agent or family, and its entry here.

mod aider;
mod claude;
mod cline;
mod codex;
mod common;
mod continue_cli;
mod copilot;
mod crush;
mod dsh;
mod gemini;
mod hermes;
mod kimi;
mod opencode;
mod pi;
mod qwen;
mod vibe;

use crate::{Adapter, Spec};

#[rustfmt::skip]
const FAMILIES: &[&[Spec]] = &[
    aider::ADAPTERS,
    claude::ADAPTERS,
    cline::ADAPTERS,
    codex::ADAPTERS,
    continue_cli::ADAPTERS,
    copilot::ADAPTERS,
    crush::ADAPTERS,
    dsh::ADAPTERS,
    gemini::ADAPTERS,
    hermes::ADAPTERS,
    kimi::ADAPTERS,
    opencode::ADAPTERS,
    pi::ADAPTERS,
    qwen::ADAPTERS,
    vibe::ADAPTERS,
];

/// Every built-in adapter.
pub fn registry() -> Vec<&'static dyn Adapter> {
    FAMILIES.iter().copied().flatten().map(|spec| spec as &dyn Adapter).collect()
}
