//! `<session>/<session>.messages.json`, with its subagents' files and its manifest `<session>.json` beside it.
//! A fork copies the messages with their ids. `inputTokens` includes the cache; `outputTokens` lacks reasoning.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;
use tokledger_core::{Call, Context, Covers, Id, Instant, Snapshot, Tokens, Usage};

use super::NAMESPACE;
use crate::agents::common::{Time, billed, main_or_subagent, name_at, rank_in_session, records};
use crate::fields::{Count, Text};
use crate::readers::document::{self, Document};
use crate::{Flaw, Listing, Reading, Stop};

#[derive(Deserialize)]
struct File<'a> {
    #[serde(borrow)]
    messages: Vec<&'a RawValue>,
    #[serde(default)]
    origin: Origin,
    #[serde(default)]
    updated_at: Time,
}

#[derive(Default, Deserialize)]
struct Origin {
    version: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    role: Text<'a>,
    ts: Time,
    model_info: Option<Model>,
    metrics: Option<Metrics>,
}

#[derive(Default, Deserialize)]
struct Model {
    id: Option<String>,
    provider: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metrics {
    input_tokens: Count,
    cache_read_tokens: Count,
    cache_write_tokens: Count,
    output_tokens: Count,
    /// Only in the hub's events.
    reasoning_token_count: Count,
    #[serde(alias = "totalCost")]
    cost: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    cwd: Option<String>,
    model: Option<String>,
    provider: Option<String>,
    metadata: Option<Metadata>,
}

#[derive(Default, Deserialize)]
struct Metadata {
    usage: Option<Metrics>,
    fork: Option<Fork>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fork {
    forked_from_session_id: Option<String>,
    #[serde(default)]
    forked_at: Time,
}

struct Session {
    context: Context,
    opened_at: Option<Instant>,
    /// The side files have a copied call under the session that made it, and only there can they pair.
    forked_from: Option<String>,
    last_metered_at: Option<Instant>,
    /// Whether a reply has gone without counts since then.
    has_unmetered_reply: bool,
}

pub fn list(folder: &Path, listing: &mut Listing) {
    let first = listing.files.len();
    listing.walk_to_depth(folder, 2, |name| name.ends_with(".messages.json"));
    for file in &mut listing.files[first..] {
        file.watch(&manifest_of(&file.path));
    }
}

fn manifest_of(messages: &Path) -> PathBuf {
    messages.with_file_name(format!("{}.json", name_at(messages, 1).unwrap_or_default()))
}

pub fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let path = &reading.file.path;
    let document = Document::load(path)?;
    let Some(file) = document.decode::<File<'_>>(reading)? else { return Ok(()) };
    let manifest: Manifest = document::companion(&manifest_of(path)).unwrap_or_default();
    let Metadata { usage: sum, fork } = manifest.metadata.unwrap_or_default();
    let name = name_at(path, 1).unwrap_or_default();
    let is_lead = name_at(path, 0).and_then(|file| file.strip_suffix(".messages.json")) == Some(name);
    // A session's name starts with the time of its creation.
    let named_at = Time::from(name.split('_').next().and_then(|millis| millis.parse().ok())).millis().ok();
    let is_fork = fork.is_some();
    let mut session = Session {
        context: Context {
            session: Some(name.to_owned()),
            project: manifest.cwd,
            purpose: main_or_subagent(!is_lead),
            is_verified: reading.agent.verifies(file.origin.version.as_deref()),
            agent_version: file.origin.version,
            ..Context::default()
        },
        opened_at: fork.as_ref().and_then(|fork| fork.forked_at.millis().ok()).or(named_at),
        forked_from: fork.and_then(|fork| fork.forked_from_session_id),
        last_metered_at: None,
        has_unmetered_reply: false,
    };
    for message in file.messages {
        reading.attempt(|reading| session.message(serde_json::from_str(message.get())?, reading));
    }
    // The manifest's sum is all there is when no message has counts. A fork's would repeat its origin's.
    if let Some(sum) = sum
        .filter(|_| is_lead && !is_fork && session.last_metered_at.is_none() && session.has_unmetered_reply)
    {
        let context = Context { model: manifest.model, provider: manifest.provider, ..session.context };
        reading.attempt(|reading| {
            let Some(usage) = sum.usage()? else { return Ok(()) };
            let window = (session.opened_at, file.updated_at.millis().ok());
            let snapshot = sum_of_calls(Id::of(NAMESPACE).text(name), context, usage, window);
            reading.snapshot(Snapshot { sequence: usage.tokens.known_input(), ..snapshot })
        });
    }
    Ok(())
}

impl Session {
    fn message(&mut self, message: Message<'_>, reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !message.role.is("assistant") {
            return Ok(());
        }
        let Some(metrics) = &message.metrics else {
            self.has_unmetered_reply = true;
            return Ok(());
        };
        let at = message.ts.millis()?;
        let since = self.last_metered_at.replace(at).map(|last| last + chrono::TimeDelta::milliseconds(1));
        let is_turn = std::mem::take(&mut self.has_unmetered_reply);
        let Some(usage) = metrics.usage()? else { return Ok(()) };
        let id = Id::of(NAMESPACE).text(message.id.get().unwrap_or_default()).number(at.timestamp_millis());
        let rank = rank_in_session(at, self.opened_at);
        let Model { id: model, provider } = message.model_info.unwrap_or_default();
        let session =
            self.forked_from.clone().filter(|_| !rank.is_original).or_else(|| self.context.session.clone());
        let context = Context { session, model, provider, ..self.context.clone() };
        // Earlier releases put the sum of a turn on its last reply.
        if is_turn {
            let from = since.or(self.opened_at.filter(|_| rank.is_original));
            let snapshot = sum_of_calls(id, context, usage, (from, Some(at)));
            return reading.snapshot(Snapshot { edition: rank.is_original.into(), ..snapshot });
        }
        let call = Call::new(id, at, reading.share(&context), usage);
        reading.call(Call { rank, ..call })
    }
}

/// A sum whose calls a side file may have one by one.
fn sum_of_calls(
    series: Id,
    context: Context,
    usage: Usage,
    (from, to): (Option<Instant>, Option<Instant>),
) -> Snapshot {
    let part = records::part(&context, None, usage);
    let covers = Covers::Session { until: to, with_subagents: false, purpose: Some(context.purpose) };
    Snapshot { from, to, covers, ..Snapshot::new(series, Arc::new(context), vec![part]) }
}

impl Metrics {
    /// `None` if nothing was billed.
    pub fn usage(&self) -> Result<Option<Usage>, Flaw> {
        let (read, write) = (self.cache_read_tokens.or_zero()?, self.cache_write_tokens.or_zero()?);
        let tokens = Tokens::with_total_input(self.input_tokens.get()?, read, write)
            .output_plus_reasoning(self.output_tokens.get()?, self.reasoning_token_count.get()?);
        Ok(billed(tokens)?.map(|tokens| Usage::from(tokens).reported(self.cost)))
    }
}
