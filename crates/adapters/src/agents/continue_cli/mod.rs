//! Continue CLI.
//!
//! `sessions/<session>.json` has usage on each reply, but neither ids nor times. So a call is a sum of one, which
//! lies between the creation of its session (in the index `sessions.json`) and the last write to the file. A fork
//! copies the history, and only its own running sum tells where the copy ends.
//!
//! `prompt_tokens` includes the cache on OpenAI's API and excludes it on Anthropic's.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokledger_core::{Context, Id, Instant, Part, Snapshot, Start, Tokens, Usage};

use super::common::{Time, billed};
use crate::Field::*;
use crate::fields::Count;
use crate::readers::document::{self, Document};
use crate::{Agent, Flaw, LogFile, Reading, Spec, Stop};

const INDEX: &str = "sessions.json";

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        verified_versions: &["1.5.47"],
        fields: &[CacheRead, CacheWrite, Reasoning, Model, Session, Project, Cost],
        gaps: "Calls have no time of their own. The editor extensions log only estimates, which are not read.",
        ..Agent::new("continue", "Continue CLI")
    },
    roots: |environment| environment.roots("CONTINUE_GLOBAL_DIR", [".continue"]),
    list: |root, listing| {
        listing.walk_to_depth(&root.join("sessions"), 1, |name| name.ends_with(".json") && name != INDEX);
    },
    read,
}];

thread_local! {
    /// The index as last read, with its stamp. Reading it for each session would take quadratic time.
    static CREATED: RefCell<(Option<Id>, HashMap<String, Time>)> = RefCell::default();
}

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

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let path = &reading.file.path;
    let document = Document::load(path)?;
    let written_at = Instant::from(path.metadata()?.modified()?);
    let Some(session) = document.decode::<Session<'_>>(reading)? else { return Ok(()) };
    let mut parts = Vec::new();
    for item in &session.history {
        reading.attempt(|_| {
            let Item { message } = serde_json::from_str(item.get())?;
            parts.extend(message.usage.map(Counts::part).transpose()?.flatten());
            Ok(())
        });
    }
    let own_output = session.usage.and_then(|sum| sum.completion_tokens).unwrap_or(u64::MAX);
    let outputs = parts.iter().rev().map(|part| part.usage.tokens.output.unwrap_or(0));
    let own =
        outputs.scan(own_output, |left, output| left.checked_sub(output).map(|rest| *left = rest)).count();

    let saved = reading.resume.cursor.filter(|_| !reading.resume.is_reparse);
    let mut cursor: Cursor = saved.and_then(|cursor| serde_json::from_str(cursor).ok()).unwrap_or_default();
    // Never `Reparsed`, which would drop the calls that a compaction has removed from the history.
    reading.begin(Start::Replaced);
    let from = cursor.written_at.replace(written_at).or_else(|| created_at(path, &session.session_id));
    let to = from.map(|from| from.max(written_at));
    let session_id = Id::of("continue").text(&session.session_id);
    let context = Arc::new(Context {
        session: Some(session.session_id),
        project: session.workspace_directory.filter(|folder| !folder.is_empty()),
        is_verified: true,
        ..Context::default()
    });
    let mut repeats = HashMap::<Id, u64>::new();
    for part in parts.split_off(parts.len() - own) {
        let counts = session_id.tokens(&part.usage.tokens);
        let series = counts.number(*repeats.entry(counts).and_modify(|repeats| *repeats += 1).or_default());
        if cursor.calls.insert(series) {
            let snapshot = Snapshot { from, to, ..Snapshot::new(series, Arc::clone(&context), vec![part]) };
            reading.attempt(|reading| reading.snapshot(snapshot));
        }
    }
    reading.set_cursor(&cursor)
}

fn created_at(session_file: &Path, session: &str) -> Option<Instant> {
    let index = LogFile::at(session_file.with_file_name(INDEX)).ok()?;
    CREATED.with_borrow_mut(|(stamp, sessions)| {
        if stamp.replace(index.stamp) != Some(index.stamp) {
            let listed: Vec<Listed> = document::companion(&index.path).unwrap_or_default();
            *sessions = listed.into_iter().map(|listed| (listed.session_id, listed.date_created)).collect();
        }
        sessions.get(session)?.millis().ok()
    })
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
