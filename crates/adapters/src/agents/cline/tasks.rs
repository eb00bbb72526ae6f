//! `tasks/<task>/ui_messages.json`: what the chat showed. A request is an `api_req_started` item whose text, itself
//! JSON, is updated in place; in the oldest files an `api_req_finished` item completes it.

use std::path::Path;
use std::sync::Arc;

use memchr::memmem;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokledger_core::{
    Accuracy, Call, Context, Covers, Id, Instant, Outcome, Purpose, Rank, Snapshot, Stage, Tokens, Usage,
};

use super::NAMESPACE;
use crate::agents::common::{Time, Words, main_or_subagent, name_at, records};
use crate::fields::{Count, Text};
use crate::inclusion::Logged;
use crate::readers::document::{self, Document};
use crate::{Flaw, Reading, Stop};

/// How far behind the heading of the mode its model stands, at most.
const MODE_BYTES: usize = 512;

/// What `tokensIn` means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Input {
    Uncached,
    /// It includes the cache, unless it is too small to: earlier releases left the cache out for Anthropic.
    UsuallyTotal,
    Unknown,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Item<'a> {
    ts: Time,
    #[serde(borrow)]
    say: Text<'a>,
    text: Text<'a>,
    model_info: Option<Model>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Model {
    model_id: Option<String>,
    provider_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Request {
    tokens_in: Count,
    cache_reads: Count,
    cache_writes: Count,
    tokens_out: Count,
    cost: Option<f64>,
    cancel_reason: Option<String>,
    usage_missing: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct History {
    workspace: Option<String>,
    parent_task_id: Option<String>,
}

struct Task {
    id: Id,
    input: Input,
    context: Context,
    started_at: Option<Instant>,
    last_at: Option<Instant>,
}

pub fn read(reading: &mut Reading<'_>, input: Input) -> Result<(), Stop> {
    let path = &reading.file.path;
    let document = Document::load(path)?;
    let Some(raw_items) = document.decode::<Vec<&RawValue>>(reading)? else { return Ok(()) };
    let wanted = Words::new(&[
        r#""api_req_started""#,
        r#""api_req_finished""#,
        r#""deleted_api_reqs""#,
        r#""subagent_usage""#,
    ]);
    let mut items: Vec<Item<'_>> = Vec::new();
    for item in raw_items.iter().filter(|item| wanted.any_in(item.get().as_bytes())) {
        match serde_json::from_str(item.get()) {
            Ok(item) => items.push(item),
            Err(error) => reading.report(error.into()),
        }
    }
    let name = name_at(path, 1).unwrap_or_default();
    let history: History = document::companion(&path.with_file_name("history_item.json")).unwrap_or_default();
    let context = Context {
        session: Some(name.to_owned()),
        purpose: main_or_subagent(history.parent_task_id.is_some()),
        parent_session: history.parent_task_id,
        project: history.workspace,
        ..Context::default()
    };
    let mut task = Task {
        id: Id::of(NAMESPACE).text("task").text(name),
        input,
        context,
        started_at: None,
        last_at: None,
    };
    let requests = || items.iter().filter(|item| item.say.is("api_req_started"));
    let is_named = requests().all(|request| request.model_info.is_some());
    let mut models =
        if is_named { Vec::new() } else { models_in_prompts(path, requests().count()) }.into_iter();
    for item in &items {
        if item.say.is("api_req_started") {
            let (named, prompted) = (item.model_info.as_ref(), models.next());
            task.context.model = named.and_then(|model| model.model_id.clone()).or(prompted);
            task.context.provider = named.and_then(|model| model.provider_id.clone());
        }
        reading.attempt(|reading| task.item(item, reading));
    }
    Ok(())
}

impl Task {
    fn item(&mut self, item: &Item<'_>, reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let written_at = item.ts.millis()?;
        let at = match item.say.get() {
            Some("api_req_started") => *self.started_at.insert(written_at),
            Some("api_req_finished") => self.started_at.take().unwrap_or(written_at),
            Some("deleted_api_reqs" | "subagent_usage") => written_at,
            _ => return Ok(()),
        };
        let previous_at = self.last_at.replace(at);
        let request: Request = serde_json::from_str(item.text.get().unwrap_or("{}"))?;
        let (tokens, accuracy) = request.tokens(self.input)?;
        if tokens.is_empty() {
            let was_billed = request.usage_missing == Some(true) || request.cost > Some(0.0);
            return if was_billed { Err(Flaw::missing_usage()) } else { Ok(()) };
        }
        let usage = Usage::from(tokens).reported(request.cost);
        let mut context = Context { accuracy, ..self.context.clone() };
        let id = self.id.number(at.timestamp_millis());
        if item.say.get().is_some_and(|say| say.starts_with("api_req_")) {
            context.outcome = match request.cancel_reason.as_deref() {
                None => Outcome::Completed,
                Some("user_cancelled") => Outcome::Cancelled,
                Some(_) => Outcome::Failed,
            };
            let stage = if request.cost.is_some() { Stage::Final } else { Stage::Partial };
            let call = Call::new(id, at, reading.share(&context), usage);
            return reading.call(Call { rank: Rank { stage, ..Rank::FINAL }, ..call });
        }
        let parts = vec![records::part(&context, None, usage)];
        if item.say.is("subagent_usage") {
            let context = Arc::new(Context { purpose: Purpose::Subagent, ..context });
            return reading.snapshot(Snapshot {
                from: Some(at),
                to: Some(at),
                ..Snapshot::new(id, context, parts)
            });
        }
        // It restates what a restored checkpoint removed after the item before it, which the ledger may have.
        let series = self.id.text("deleted").number(previous_at.map_or(0, |at| at.timestamp_millis()));
        reading.snapshot(Snapshot {
            sequence: at.timestamp_millis() as u64,
            from: previous_at.map(|previous| previous + chrono::TimeDelta::milliseconds(1)),
            to: Some(at),
            covers: Covers::Session { until: Some(at), with_subagents: false, purpose: None },
            ..Snapshot::new(series, Arc::new(context), parts)
        })
    }
}

impl Request {
    fn tokens(&self, meaning: Input) -> Result<(Tokens, Accuracy), Flaw> {
        let logged = Logged {
            input: self.tokens_in.get()?,
            cache_read: self.cache_reads.or_zero()?,
            cache_write: self.cache_writes.or_zero()?,
            output: self.tokens_out.get()?,
            reasoning: None,
        };
        Ok(match meaning {
            Input::Unknown => logged.either_input(),
            Input::UsuallyTotal if !logged.is_surely_net() => (logged.gross_input(), Accuracy::Exact),
            Input::UsuallyTotal | Input::Uncached => (logged.net_input(), Accuracy::Exact),
        })
    }
}

/// The model of each request, from the details that the extension appends to each prompt. Where those cannot be
/// matched with the requests, the models stay unknown.
fn models_in_prompts(task_file: &Path, requests: usize) -> Vec<String> {
    let Ok(history) = Document::load(&task_file.with_file_name("api_conversation_history.json")) else {
        return Vec::new();
    };
    let model_after = |start: usize| {
        let rest = &history.bytes()[start..];
        let mode = String::from_utf8_lossy(&rest[..rest.len().min(MODE_BYTES)]);
        let (model, _) = mode.split_once("<model>")?.1.split_once("</model>")?;
        let is_identifier = model.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
        is_identifier.then(|| model.to_owned())
    };
    let models: Vec<String> =
        memmem::find_iter(history.bytes(), r"# Current Mode\n").filter_map(model_after).collect();
    match models.first() {
        Some(first) if models.iter().all(|model| model == first) => vec![first.clone(); requests],
        _ if models.len() == requests => models,
        _ => Vec::new(),
    }
}
