//! Continue CLI.
//!
//! `sessions/<session>.json` has usage on each reply, but neither ids nor times, so a call is a sum of one. The
//! index `sessions.json` has the time of a session's first prompt, which dates the calls that answer it. Nothing
//! but the file's own time says how late the others were. A fork copies the history, and only its own running sum
//! tells where the copy ends.
//!
//! `prompt_tokens` includes the cache on OpenAI's API and excludes it on Anthropic's.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokledger_core::{Context, Id, Instant, Part, Snapshot, Start, Tokens, Usage};

use super::common::{Index, Time, billed, each_entry};
use crate::Field::*;
use crate::fields::Count;
use crate::readers::document::Document;
use crate::{Agent, Flaw, Reading, Spec, Stop};

const INDEX: &str = "sessions.json";

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        parser_version: 2,
        verified_versions: &["1.5.47"],
        fields: &[CacheRead, CacheWrite, Reasoning, Model, Session, Project, Cost],
        gaps: "Calls have no time of their own: after a session's first prompt, they are spans that end when its file \
               was written. The editor extensions log only estimates, which are not read.",
        ..Agent::new("continue", "Continue CLI")
    },
    roots: |environment| environment.roots("CONTINUE_GLOBAL_DIR", [".continue"]),
    list: |root, listing| {
        listing.walk_to_depth(&root.join("sessions"), 1, |name| name.ends_with(".json") && name != INDEX);
    },
    read,
}];

/// The calls handed over so far. They keep their bounds when the file is written again.
#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    calls: BTreeSet<Id>,
    written_at: Option<Instant>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Session<'a> {
    session_id: String,
    workspace_directory: Option<String>,
    #[serde(borrow)]
    history: Vec<&'a RawValue>,
    usage: Option<Sum>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Sum {
    completion_tokens: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    session_id: String,
    #[serde(default)]
    date_created: Time,
}

#[derive(Deserialize)]
struct Item {
    message: Message,
}

#[derive(Deserialize)]
struct Message {
    role: Option<String>,
    usage: Option<Counts>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counts {
    model: Option<String>,
    prompt_tokens: Count,
    prompt_tokens_details: Option<Details>,
    completion_tokens: Count,
    completion_tokens_details: Option<Details>,
    cost_cents: Option<f64>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Details {
    cached_tokens: Count,
    cache_read_tokens: Count,
    cache_write_tokens: Count,
    reasoning_tokens: Count,
}

struct Reply {
    part: Part,
    answers_first_prompt: bool,
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let path = &reading.file.path;
    let document = Document::load(path)?;
    let written_at = Instant::from(path.metadata()?.modified()?);
    let Some(session) = document.decode::<Session<'_>>(reading)? else { return Ok(()) };
    let calls = session.own_calls(reading);

    let saved = reading.resume.cursor.filter(|_| !reading.resume.is_reparse);
    let mut cursor: Cursor = saved.and_then(|cursor| serde_json::from_str(cursor).ok()).unwrap_or_default();
    // Never `Reparsed`, which would drop the calls that a compaction has removed from the history.
    reading.begin(Start::Replaced);
    let created_at = created_at(path, &session.session_id);
    let since = cursor.written_at.replace(written_at).or(created_at);
    let session_id = Id::of("continue").text(&session.session_id);
    let context = Arc::new(Context {
        session: Some(session.session_id),
        project: session.workspace_directory.filter(|folder| !folder.is_empty()),
        is_verified: true,
        ..Context::default()
    });
    let mut repeats = HashMap::<Id, u64>::new();
    for Reply { part, answers_first_prompt } in calls {
        let counts = session_id.tokens(&part.usage.tokens);
        let series = counts.number(*repeats.entry(counts).and_modify(|repeats| *repeats += 1).or_default());
        if !cursor.calls.insert(series) {
            continue;
        }
        let (from, to) = match created_at.filter(|_| answers_first_prompt) {
            Some(at) => (Some(at), Some(at)),
            None => (since, since.map(|since| since.max(written_at))),
        };
        // Copying or touching the file moves its time, so the earliest end that was seen counts.
        let edition = to.map_or(0, |to| i64::MAX.abs_diff(to.timestamp_millis().max(0)));
        let snapshot =
            Snapshot { from, to, edition, ..Snapshot::new(series, Arc::clone(&context), vec![part]) };
        reading.attempt(|reading| reading.snapshot(snapshot));
    }
    reading.set_cursor(&cursor)
}

impl Session<'_> {
    /// The calls at the end of the history whose output the session's own sum accounts for.
    fn own_calls(&self, reading: &mut Reading<'_>) -> Vec<Reply> {
        let (mut calls, mut prompts) = (Vec::new(), 0_usize);
        each_entry(reading, &self.history, |Item { message }, _| {
            prompts += usize::from(message.role.as_deref() == Some("user"));
            calls.extend(message.usage.map(Counts::part).transpose()?.flatten().map(|part| (prompts, part)));
            Ok(())
        });
        let mut output_left = self.usage.as_ref().and_then(|sum| sum.completion_tokens).unwrap_or(u64::MAX);
        let outputs = calls.iter().rev().map(|(_, part)| part.usage.tokens.output.unwrap_or(0));
        let own = outputs
            .map_while(|output| output_left.checked_sub(output).map(|rest| output_left = rest))
            .count();
        let own = calls.split_off(calls.len() - own);
        // Output that is left over went with a compaction, and the first prompt with it.
        let first_prompt = own.first().map(|(prompt, _)| *prompt).filter(|_| output_left == 0);
        own.into_iter()
            .map(|(prompt, part)| Reply { part, answers_first_prompt: Some(prompt) == first_prompt })
            .collect()
    }
}

fn created_at(session_file: &Path, session: &str) -> Option<Instant> {
    static CREATED: Index<Time> = Index::new();
    let created = CREATED.get(&session_file.with_file_name(INDEX), session, |index| {
        let listed: Vec<Listed> = serde_json::from_slice(index).ok()?;
        Some(listed.into_iter().map(|listed| (listed.session_id, listed.date_created)).collect())
    });
    created?.millis().ok()
}

impl Counts {
    fn part(self) -> Result<Option<Part>, Flaw> {
        let (input, cache) = (self.prompt_tokens.get()?, self.prompt_tokens_details.unwrap_or_default());
        let input = if cache.cache_read_tokens.or(cache.cache_write_tokens).is_absent() {
            Tokens::with_total_input(input, cache.cached_tokens.or_zero()?, Some(0))
        } else {
            Tokens::with_uncached_input(
                input,
                cache.cache_read_tokens.or_zero()?,
                cache.cache_write_tokens.or_zero()?,
            )
        };
        let reasoning = self.completion_tokens_details.unwrap_or_default().reasoning_tokens;
        let tokens = billed(input.output(self.completion_tokens.get()?).reasoning(reasoning.get()?))?;
        let usage =
            tokens.map(|tokens| Usage::from(tokens).reported(self.cost_cents.map(|cents| cents / 100.0)));
        Ok(usage.map(|usage| Part { model: self.model, provider: None, calls: Some(1), usage }))
    }
}
