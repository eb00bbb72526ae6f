//! CodeWhale, formerly DeepSeek TUI: `~/.codewhale/sessions/<session>.json`, also under `~/.deepseek`.
//!
//! `metadata.cost` is the running cost of the session and of its subagents. A fork starts with its parent's, so
//! the two are readings of one counter. `metadata.total_tokens` is not split into input and output, so it is not
//! read. Checked against `crates/tui/src/session_manager.rs` of Hmbown/CodeWhale.

use std::path::Path;

use serde::Deserialize;
use tokledger_core::{Accuracy, Context, Id, Usage, codes, parse_rfc3339};

use super::common::{first_ancestor, records};
use crate::Field::*;
use crate::readers::document;
use crate::{Agent, Flaw, Reading, Spec, Stop, Support};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        support: Support::CostOnly,
        parser_version: 2,
        fields: &[Model, Session, Project, Cost],
        gaps: "A session has one token total, not split into input and output, so only its cost is read. A fork \
               does not say how much it inherited, so its cost is a lower bound.",
        ..Agent::new("codewhale", "CodeWhale")
    },
    roots: |environment| environment.roots("CODEWHALE_HOME", [".codewhale", ".deepseek"]),
    list: |root, listing| {
        let is_session = |name: &str| name.ends_with(".json") && name != "session_boot_owners.json";
        listing.walk_to_depth(&root.join("sessions"), 1, is_session);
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
    parent_session_id: Option<String>,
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
    let series = match &metadata.parent_session_id {
        Some(parent) => inherited_series(&metadata.id, parent, reading)?,
        None => series(&metadata.id),
    };
    let context = Context {
        session: Some(metadata.id),
        model: metadata.model,
        provider: metadata.model_provider,
        project: metadata.workspace,
        accuracy: if metadata.parent_session_id.is_some() { Accuracy::LowerBound } else { Accuracy::Exact },
        ..Context::default()
    };
    let usage = Usage::default().reported(Some(cost.session_cost_usd + cost.subagent_cost_usd));
    let bounds = (parse_rfc3339(&metadata.created_at).ok(), parse_rfc3339(&metadata.updated_at).ok());
    Ok(records::sum(reading, series, &context, vec![records::part(&context, None, usage)], bounds)?)
}

fn series(first_session: &str) -> Id {
    Id::of("codewhale").text(first_session)
}

/// The cursor keeps a fork's series, because CodeWhale deletes old sessions, its ancestors among them.
fn inherited_series(fork: &str, parent: &str, reading: &mut Reading<'_>) -> Result<Id, Stop> {
    let parent_of = |session: &str| {
        let name = format!("{session}.json");
        let saved: Saved =
            document::companion(&reading.file.path.with_file_name(Path::new(&name).file_name()?))?;
        saved.metadata?.parent_session_id.filter(|parent| parent != fork)
    };
    let known = reading.resume.cursor.and_then(|cursor| serde_json::from_str(cursor).ok());
    let series = known.unwrap_or_else(|| series(&first_ancestor(parent, parent_of)));
    reading.set_cursor(&series)?;
    Ok(series)
}
