//! OpenHands CLI and SDK (`openhands/sdk/llm/utils/metrics.py`).
//!
//! `conversations/<session>/base_state.json` lists every call under `stats.usage_to_metrics`. A subagent has
//! its own state in `subagents/`, which its parent repeats. A call has no time: it takes that of its entry in
//! `costs`, where every call has one, or else of the file in `events/` that names its response.
//!
//! `prompt_tokens` includes the cache, and `completion_tokens` includes reasoning.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use tokledger_core::{
    Call, Context, Covers, Id, Instant, Part, Purpose, Rank, Snapshot, Usage, from_epoch_seconds,
};

use crate::agents::common::{is_captured, main_or_subagent, parent_folder};
use crate::clock::instant_in;
use crate::fields::Count;
use crate::inclusion::Logged;
use crate::readers::document;
use crate::{Agent, Environment, Field::*, Flaw, Listing, Reading, Spec, Stop};

const NAMESPACE: &str = "openhands";

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        verified_versions: &["1.16.0"],
        fields: &[Calls, CacheRead, CacheWrite, Reasoning, Model, Session, Project, Cost],
        gaps: "A conversation that is resumed on another model goes on logging the first model's name.",
        ..Agent::new(NAMESPACE, "OpenHands")
    },
    roots: |environment| {
        let moved = environment.path("OPENHANDS_PERSISTENCE_DIR").map(|folder| folder.join("conversations"));
        environment.roots(
            "OPENHANDS_CONVERSATIONS_DIR",
            moved.into_iter().chain([".openhands/conversations".into()]),
        )
    },
    list: |root, listing| {
        let first = listing.files.len();
        listing.walk(root, |name| name == "base_state.json");
        for file in &mut listing.files[first..] {
            file.watch(&file.path.with_file_name("events"));
        }
    },
    read,
}];

#[derive(Deserialize)]
struct State {
    id: String,
    workspace: Option<Workspace>,
    stats: Stats,
}

#[derive(Deserialize)]
struct Workspace {
    working_dir: Option<String>,
}

#[derive(Deserialize)]
struct Stats {
    #[serde(alias = "service_to_metrics")]
    usage_to_metrics: BTreeMap<String, Metrics>,
}

#[derive(Deserialize)]
struct Metrics {
    #[serde(default)]
    costs: Vec<Charge>,
    token_usages: Vec<Response>,
}

#[derive(Deserialize)]
struct Charge {
    cost: f64,
    timestamp: f64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    model: String,
    response_id: String,
    prompt_tokens: Count,
    cache_read_tokens: Count,
    cache_write_tokens: Count,
    completion_tokens: Count,
    reasoning_tokens: Count,
}

#[derive(Deserialize)]
struct Event {
    timestamp: String,
    llm_response_id: Option<String>,
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let Some(state) = document::read::<State>(reading)? else { return Ok(()) };
    let (path, environment) = (&reading.file.path, reading.environment);
    let events = LazyCell::new(|| Events::read(&path.with_file_name("events"), environment));
    let parent_session = parent_folder(path, "subagents");
    let session = Context {
        // Folders spell the id without its dashes, and only a folder names the parent.
        session: Some(state.id.replace('-', "")),
        project: state.workspace.and_then(|workspace| workspace.working_dir),
        purpose: main_or_subagent(parent_session.is_some()),
        parent_session,
        is_verified: is_captured(reading.agent),
        ..Context::default()
    };
    let (mut parts, mut has_undated, mut first_call) = (Vec::new(), false, None);
    for (user, Metrics { costs, token_usages }) in &state.stats.usage_to_metrics {
        let is_copy = user.starts_with("task:") || user.starts_with("delegate:");
        let purpose = match user.as_str() {
            _ if is_copy => Purpose::Subagent,
            user if user.contains("condenser") => Purpose::Auxiliary,
            _ => session.purpose,
        };
        for (index, response) in token_usages.iter().enumerate() {
            let charge = costs.get(index).filter(|_| costs.len() == token_usages.len());
            reading.attempt(|reading| {
                let part = response.part(charge)?;
                let at = match charge {
                    Some(charge) => Some(from_epoch_seconds(charge.timestamp)?),
                    None => events.responses.get(&response.response_id).copied(),
                };
                if at.is_some() || !is_copy {
                    parts.push(part.clone());
                    has_undated |= at.is_none();
                }
                let (Some(at), Part { model, provider, usage, .. }) = (at, part) else { return Ok(()) };
                first_call = Some(first_call.unwrap_or(at).min(at));
                let id = Id::of(NAMESPACE).text(&response.response_id).tokens(&usage.tokens);
                let id = if response.response_id.is_empty() { id.number(at.timestamp_millis()) } else { id };
                let context = reading.share(&Context { model, provider, purpose, ..session.clone() });
                let rank = if is_copy { Rank::COPY } else { Rank::FINAL };
                reading.call(Call { rank, ..Call::new(id, at, context, usage) })
            });
        }
    }
    // Calls that nothing dates count as the excess of the conversation's total.
    if has_undated {
        let series = Id::of(NAMESPACE).text(&state.id);
        reading.snapshot(Snapshot {
            edition: parts.len() as u64,
            from: events.bounds.map(|(first, _)| first).into_iter().chain(first_call).min(),
            to: events.bounds.map(|(_, last)| last),
            covers: Covers::Session { until: None, with_subagents: false, purpose: None },
            ..Snapshot::new(series, Arc::new(session), parts)
        })?;
    }
    Ok(())
}

impl Response {
    fn part(&self, charge: Option<&Charge>) -> Result<Part, Flaw> {
        let logged = Logged {
            input: Some(self.prompt_tokens.get()?.ok_or_else(Flaw::missing_usage)?),
            cache_read: self.cache_read_tokens.get()?,
            cache_write: self.cache_write_tokens.get()?,
            output: self.completion_tokens.get()?,
            reasoning: self.reasoning_tokens.get()?,
        };
        let usage = Usage::from(logged.gross_input()).reported(charge.map(|charge| charge.cost));
        usage.validate()?;
        let (provider, model) = self.model.split_once('/').unwrap_or(("", &self.model));
        let name = |name: &str| (!name.is_empty()).then(|| name.to_owned());
        Ok(Part { model: name(model), provider: name(provider), calls: Some(1), usage })
    }
}

/// When each response first shows in a conversation, and the times of its first and last event.
#[derive(Default)]
struct Events {
    responses: BTreeMap<String, Instant>,
    bounds: Option<(Instant, Instant)>,
}

impl Events {
    fn read(folder: &Path, environment: &Environment) -> Self {
        let (mut listing, mut events) = (Listing::default(), Self::default());
        listing.walk_to_depth(folder, 1, |name| name.ends_with(".json"));
        for event in listing.files.iter().filter_map(|file| document::companion::<Event>(&file.path)) {
            let Ok(at) = instant_in(&environment.zone, Some(&event.timestamp)) else { continue };
            events.bounds =
                Some(events.bounds.map_or((at, at), |(first, last)| (first.min(at), last.max(at))));
            if let Some(response) = event.llm_response_id.filter(|id| !id.is_empty()) {
                events.responses.entry(response).and_modify(|first| *first = at.min(*first)).or_insert(at);
            }
        }
        events
    }
}
