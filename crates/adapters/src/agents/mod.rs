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
mod evener;
mod forge;
mod gemini;
mod gptme;
mod hermes;
mod kimi;
mod lingtai;
mod opencode;
mod openhands;
mod pi;
mod piebald;
mod poolside;
mod posit_assistant;
mod quickdesk;
mod qwen;
mod qwenpaw;
mod shelley;
mod unsloth;
mod vibe;
mod visualstudio_copilot;
mod vscode_copilot;
mod zerostack;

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
    evener::ADAPTERS,
    forge::ADAPTERS,
    gemini::ADAPTERS,
    gptme::ADAPTERS,
    hermes::ADAPTERS,
    kimi::ADAPTERS,
    lingtai::ADAPTERS,
    opencode::ADAPTERS,
    openhands::ADAPTERS,
    pi::ADAPTERS,
    piebald::ADAPTERS,
    poolside::ADAPTERS,
    posit_assistant::ADAPTERS,
    quickdesk::ADAPTERS,
    qwen::ADAPTERS,
    qwenpaw::ADAPTERS,
    shelley::ADAPTERS,
    unsloth::ADAPTERS,
    vibe::ADAPTERS,
    visualstudio_copilot::ADAPTERS,
    vscode_copilot::ADAPTERS,
    zerostack::ADAPTERS,
];

/// Every built-in adapter.
pub fn registry() -> Vec<&'static dyn Adapter> {
    FAMILIES.iter().copied().flatten().map(|spec| spec as &dyn Adapter).collect()
}
