//! The built-in adapters: a folder for each agent or family, and its entry here.

mod aider;
mod amp;
mod antigravity;
mod augment;
mod buddy;
mod claude;
mod cline;
mod codewhale;
mod codex;
mod commandcode;
mod common;
mod continue_cli;
mod copilot;
mod crush;
mod detected;
mod devin;
mod droid;
mod dsh;
mod evener;
mod forge;
mod fx;
mod gemini;
pub(crate) mod gen_ai;
mod goose;
mod gptme;
mod grok;
mod hermes;
mod hosts;
mod jcode;
mod junie;
mod kimi;
mod lingtai;
mod mcode;
mod muse;
mod mux;
mod opencode;
mod opencodereview;
mod openhands;
mod pi;
mod piebald;
mod poolside;
mod posit_assistant;
mod quickdesk;
mod qwen;
mod qwenpaw;
mod reasonix;
mod shelley;
mod unsloth;
mod vibe;
mod visualstudio_copilot;
mod vscode_copilot;
mod warp;
mod zcode;
mod zed;
mod zerostack;

use crate::{Adapter, Spec};

#[rustfmt::skip]
const FAMILIES: &[&[Spec]] = &[
    aider::ADAPTERS,
    amp::ADAPTERS,
    antigravity::ADAPTERS,
    augment::ADAPTERS,
    buddy::ADAPTERS,
    claude::ADAPTERS,
    cline::ADAPTERS,
    codewhale::ADAPTERS,
    codex::ADAPTERS,
    commandcode::ADAPTERS,
    continue_cli::ADAPTERS,
    copilot::ADAPTERS,
    crush::ADAPTERS,
    detected::ADAPTERS,
    devin::ADAPTERS,
    droid::ADAPTERS,
    dsh::ADAPTERS,
    evener::ADAPTERS,
    forge::ADAPTERS,
    fx::ADAPTERS,
    gemini::ADAPTERS,
    goose::ADAPTERS,
    gptme::ADAPTERS,
    grok::ADAPTERS,
    hermes::ADAPTERS,
    hosts::ADAPTERS,
    jcode::ADAPTERS,
    junie::ADAPTERS,
    kimi::ADAPTERS,
    lingtai::ADAPTERS,
    mcode::ADAPTERS,
    muse::ADAPTERS,
    mux::ADAPTERS,
    opencode::ADAPTERS,
    opencodereview::ADAPTERS,
    openhands::ADAPTERS,
    pi::ADAPTERS,
    piebald::ADAPTERS,
    poolside::ADAPTERS,
    posit_assistant::ADAPTERS,
    quickdesk::ADAPTERS,
    qwen::ADAPTERS,
    qwenpaw::ADAPTERS,
    reasonix::ADAPTERS,
    shelley::ADAPTERS,
    unsloth::ADAPTERS,
    vibe::ADAPTERS,
    visualstudio_copilot::ADAPTERS,
    vscode_copilot::ADAPTERS,
    warp::ADAPTERS,
    zcode::ADAPTERS,
    zed::ADAPTERS,
    zerostack::ADAPTERS,
];

/// The agents whose OpenTelemetry has names of its own.
pub(crate) static DIALECTS: &[&crate::otlp::Dialect] =
    &[&claude::telemetry::DIALECT, &codex::telemetry::DIALECT, &gemini::telemetry::DIALECT];

/// Every built-in adapter.
pub fn registry() -> Vec<&'static dyn Adapter> {
    FAMILIES.iter().copied().flatten().map(|spec| spec as &dyn Adapter).collect()
}
