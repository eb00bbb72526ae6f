//! Auggie: `~/.augment/sessions/<session>.json`.
//!
//! Each exchange of `chatHistory` is one call, with `token_usage` on a response node, and so is each entry of
//! `summarizations`. `input_tokens` excludes the cache. Checked against the bundle of `@augmentcode/auggie`
//! 0.36.0.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::value::RawValue;
use tokledger_core::{Context, Id, Purpose, Rank};

use super::common::records::Conversation;
use super::common::{Counts, Input, each_entry, rank_in_session};
use crate::Field::*;
use crate::fields::Text;
use crate::readers::document::Document;
use crate::{Agent, Flaw, Reading, Spec, Stop};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, CacheWrite, Model, Session],
        gaps: "Subagents are not counted, and summaries of the history only where Auggie records them.",
        ..Agent::new("augment", "Auggie")
    },
    roots: |environment| vec![environment.home.join(".augment")],
    list: |root, listing| listing.walk_to_depth(&root.join("sessions"), 1, |name| name.ends_with(".json")),
    read,
}];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Saved<'a> {
    #[serde(borrow)]
    chat_history: Vec<&'a RawValue>,
    summarizations: Option<Vec<&'a RawValue>>,
    #[serde(default)]
    session_id: Text<'a>,
    #[serde(default)]
    created: Text<'a>,
    #[serde(default)]
    modified: Text<'a>,
    agent_state: Option<AgentState<'a>>,
}

#[derive(Deserialize)]
struct AgentState<'a> {
    #[serde(rename = "modelId", borrow, default)]
    model: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Turn<'a> {
    #[serde(borrow)]
    finished_at: Text<'a>,
    exchange: Exchange<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Exchange<'a> {
    #[serde(borrow)]
    request_id: Text<'a>,
    model_id: Text<'a>,
    response_nodes: Option<Vec<Node>>,
}

#[derive(Deserialize)]
struct Node {
    token_usage: Option<Counts>,
}

/// A summarization, and what an exchange comes down to.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Request<'a> {
    #[serde(borrow)]
    request_id: Text<'a>,
    model: Text<'a>,
    #[serde(rename = "finishedAt")]
    finished_at: Text<'a>,
    #[serde(flatten)]
    counts: Counts,
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let document = Document::load(&reading.file.path)?;
    let Some(saved) = document.decode::<Saved<'_>>(reading)? else { return Ok(()) };
    let session = Context { session: saved.session_id.owned(), ..Context::default() };
    let (started_at, latest_model) =
        (saved.created.instant().ok(), saved.agent_state.map(|state| state.model));
    let (mut conversation, mut seen) = (Conversation::default(), HashSet::new());
    conversation.was_active(started_at);
    conversation.was_active(saved.modified.instant().ok());

    let mut add = |request: Request<'_>, purpose, reading: &mut Reading<'_>| {
        let (usage, at) = (request.counts.usage(Input::Net)?, request.finished_at.instant().ok());
        let id = Id::of("augment").text(request.request_id.get().ok_or_else(|| Flaw::missing("request_id"))?);
        if !seen.insert(id) {
            return Ok(());
        }
        let model = request.model.owned().or_else(|| latest_model.as_ref()?.owned());
        let rank = at.map_or(Rank::FINAL, |at| rank_in_session(at, started_at));
        conversation.call(reading, id, at, &Context { model, purpose, ..session.clone() }, usage, rank)
    };
    // A summary can stand in the history too, so it goes first to keep its purpose.
    each_entry(reading, &saved.summarizations.unwrap_or_default(), |request, reading| {
        add(request, Purpose::Auxiliary, reading)
    });
    each_entry(reading, &saved.chat_history, |Turn { finished_at, exchange }, reading| {
        let Exchange { request_id, model_id: model, response_nodes } = exchange;
        match response_nodes.into_iter().flatten().rev().find_map(|node| node.token_usage) {
            Some(counts) => add(Request { request_id, model, finished_at, counts }, Purpose::Main, reading),
            None => Ok(()),
        }
    });
    conversation.finish(reading, &session);
    Ok(())
}
