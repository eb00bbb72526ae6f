//! CodeWhale, formerly DeepSeek TUI: `~/.codewhale/sessions/<session>.json`, also under `~/.deepseek`.
//!
//! `metadata.cost` is the running cost of the session and of its subagents. `metadata.total_tokens` is not
//! split into input and output, so it is not read. The shape is that of `crates/tui/src/session_manager.rs` in
//! Hmbown/CodeWhale, as the notes of codeburn and agentsview give it.

use serde::Deserialize;
use tokledger_core::{Context, Id, Usage, codes, parse_rfc3339};

use super::common::records;
use crate::Field::*;
use crate::readers::document;
use crate::{Agent, Flaw, Reading, Spec, Stop, Support};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        support: Support::CostOnly,
        fields: &[Model, Session, Project, Cost],
        gaps: "A session has one token total, not split into input and output, so only its cost is read.",
        ..Agent::new("codewhale", "CodeWhale")
    },
    roots: |environment| environment.roots("CODEWHALE_HOME", [".codewhale", ".deepseek"]),
    list: |root, listing| {
        listing.walk_to_depth(&root.join("sessions"), 1, |name| {
            name.ends_with(".json") && !matches!(name, "latest.json" | "offline_queue.json")
        })
    },
    read,
}];

#[derive(Deserialize)]
struct Saved {
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct Metadata {
    id: String,
    created_at: String,
    updated_at: String,
    model: Option<String>,
    model_provider: Option<String>,
    workspace: Option<String>,
    cost: Option<Costs>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Costs {
    session_cost_usd: f64,
    subagent_cost_usd: f64,
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let Some(Saved { metadata }) = document::read(reading)? else { return Ok(()) };
    let Some((cost, metadata)) = metadata.and_then(|metadata| Some((metadata.cost?, metadata))) else {
        reading.report(Flaw::new(codes::MISSING_USAGE, "the session has no cost"));
        return Ok(());
    };
    let Metadata { id, created_at, updated_at, model, model_provider: provider, workspace, .. } = metadata;
    let series = Id::of("codewhale").text(&id);
    let context = Context { session: Some(id), model, provider, project: workspace, ..Context::default() };
    let usage = Usage::default().reported(Some(cost.session_cost_usd + cost.subagent_cost_usd));
    let bounds = (parse_rfc3339(&created_at).ok(), parse_rfc3339(&updated_at).ok());
    Ok(records::sum(reading, series, &context, vec![records::part(&context, None, usage)], bounds)?)
}
