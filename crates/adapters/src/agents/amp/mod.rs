//! Amp: `amp/threads/T-*.json` in the XDG data folder, from the time when it kept threads locally.
//!
//! An assistant message's `usage` is one call; `inputTokens` excludes the cache. Some threads also have
//! `usageLedger.events`: the same calls with time and model but no cache counts, and those whose messages are
//! gone. Messages are checked against the bundle of `@sourcegraph/amp` 0.0.1770734955, which has no such ledger;
//! its shape is that which ccusage's parser reads.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use tokledger_core::{Accuracy, Context, Id, Instant, Rank, Usage};

use super::common::records::Conversation;
use super::common::{Counts, Input, Time, each_entry, rank_in_session, xdg_data_roots};
use crate::Field::*;
use crate::fields::{Count, Text};
use crate::readers::document::Document;
use crate::{Agent, Flaw, Reading, Spec, Stop};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        parser_version: 2,
        fields: &[Calls, CacheRead, CacheWrite, Model, Session],
        gaps: "Current releases keep threads on the server. Subagents leave no usage, and old calls have no \
               model or time.",
        ..Agent::new("amp", "Amp")
    },
    roots: |environment| xdg_data_roots(environment, "amp"),
    list: |root, listing| {
        listing.walk(&root.join("threads"), |name| name.starts_with("T-") && name.ends_with(".json"));
    },
    read,
}];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread<'a> {
    id: String,
    #[serde(default)]
    created: Time,
    #[serde(borrow)]
    messages: Vec<&'a RawValue>,
    usage_ledger: Option<Ledger<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Ledger<'a> {
    #[serde(borrow)]
    events: Vec<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    timestamp: Text<'a>,
    model: Text<'a>,
    to_message_id: Option<i64>,
    tokens: EventTokens,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct EventTokens {
    input: Count,
    output: Count,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message<'a> {
    message_id: Option<i64>,
    meta: Option<Meta>,
    #[serde(borrow)]
    usage: Option<MessageUsage<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta {
    #[serde(default)]
    sent_at: Time,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct MessageUsage<'a> {
    #[serde(borrow)]
    model: Text<'a>,
    timestamp: Text<'a>,
    #[serde(flatten)]
    counts: Counts,
}

/// How an event names its message.
#[derive(PartialEq, Eq, Hash)]
enum Join {
    Message(i64),
    Counts(Option<u64>, Option<u64>),
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let document = Document::load(&reading.file.path)?;
    let Some(thread) = document.decode::<Thread<'_>>(reading)? else { return Ok(()) };
    let session = Context { session: Some(thread.id.clone()), ..Context::default() };
    let started_at = thread.created.millis().ok();
    let rank = |at: Option<Instant>| at.map_or(Rank::FINAL, |at| rank_in_session(at, started_at));
    let mut conversation = Conversation::default();
    conversation.was_active(started_at);

    let (mut events, mut by_join) = (Vec::new(), HashMap::<Join, Vec<usize>>::new());
    each_entry(reading, &thread.usage_ledger.unwrap_or_default().events, |event: Event<'_>, _| {
        let counts = Join::Counts(event.tokens.input.get()?, event.tokens.output.get()?);
        by_join.entry(event.to_message_id.map_or(counts, Join::Message)).or_default().push(events.len());
        events.push(Some(event));
        Ok(())
    });
    each_entry(reading, &thread.messages, |message: Message<'_>, reading| {
        conversation.was_active(message.meta.and_then(|meta| meta.sent_at.millis().ok()));
        let Some(MessageUsage { model, timestamp, counts }) = message.usage else { return Ok(()) };
        let by_counts = Join::Counts(counts.input.get()?, counts.output.get()?);
        let mut joins = message.message_id.map(Join::Message).into_iter().chain([by_counts]);
        let event = joins.find_map(|join| events[by_join.get_mut(&join)?.pop()?].take()).unwrap_or_default();
        let at = timestamp.instant().or_else(|_| event.timestamp.instant()).ok();
        let context = Context { model: model.owned().or_else(|| event.model.owned()), ..session.clone() };
        let usage = message_usage(&counts, &context)?;
        // Message ids count from 0 in every thread, and a fork keeps them with their times.
        let id = Id::of("amp").number(at.map_or(0, |at| at.timestamp_millis()));
        let id = id.number(message.message_id.unwrap_or(0)).tokens(&usage.tokens);
        conversation.call(reading, id, at, &context, usage, rank(at))
    });
    for Event { id, timestamp, model, tokens: EventTokens { input, output }, .. } in
        events.into_iter().flatten()
    {
        reading.attempt(|reading| {
            let usage = Counts { input, output, ..Counts::default() }.usage(Input::Net)?;
            let at = timestamp.instant()?;
            let id = Id::of("amp").text(id.get().unwrap_or_default()).number(at.timestamp_millis());
            // The cache counts went with the message.
            let context = Context { model: model.owned(), accuracy: Accuracy::LowerBound, ..session.clone() };
            conversation.call(reading, id, Some(at), &context, usage, rank(Some(at)))
        });
    }
    conversation.finish(reading, &session);
    Ok(())
}

/// Amp files the uncached input of every model but Anthropic's as cache writes.
fn message_usage(counts: &Counts, context: &Context) -> Result<Usage, Flaw> {
    let mut usage = counts.usage(Input::Net)?;
    let tokens = &mut usage.tokens;
    if context.model.as_deref().is_some_and(|model| !model.contains("claude"))
        && let Some(misfiled) = tokens.cache_write.replace(0)
    {
        tokens.uncached_input = tokens.uncached_input.map(|input| input.saturating_add(misfiled));
    }
    Ok(usage)
}
