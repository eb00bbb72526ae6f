//! jcode: `~/.jcode/sessions/session_*.json`, and the `.journal.jsonl` of messages that are newer than it.
//!
//! A message with `token_usage` is one call. Journal and snapshot overlap, and a child session copies its
//! parent's messages, all under the same id. Input follows the provider: jcode takes it to exclude the cache
//! at Anthropic and wherever cache writes are reported. Checked against `jcode-session-types` and
//! `effective_context_tokens_from_usage` of 1jehuang/jcode.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokledger_core::{Context, Id, Instant, Rank};

use super::common::{Counts, Input, Words, each_entry, name_without, rank_in_session, records};
use crate::Field::*;
use crate::fields::Text;
use crate::readers::document::Document;
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Flaw, Reading, Spec, Stop};

const JOURNAL: &str = ".journal.jsonl";

static MARKERS: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""token_usage""#]));

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, CacheWrite, Model, Session, Project],
        gaps: "Once the journal is merged, only a session's latest model and provider are known.",
        ..Agent::new("jcode", "jcode")
    },
    roots: |environment| environment.roots("JCODE_HOME", [".jcode"]),
    list: |root, listing| {
        listing.walk_to_depth(&root.join("sessions"), 1, |name| {
            name.starts_with("session_") && (name.ends_with(".json") || name.ends_with(JOURNAL))
        });
    },
    read: |reading| match name_without(&reading.file.path, JOURNAL) {
        Some(session) => jsonl::read(reading, Journal { session }),
        None => read_snapshot(reading),
    },
}];

/// A snapshot, or the `meta` of a journal's line.
#[derive(Default, Deserialize)]
#[serde(default)]
struct State<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    created_at: Text<'a>,
    provider_key: Text<'a>,
    model: Text<'a>,
    working_dir: Text<'a>,
    messages: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    timestamp: Text<'a>,
    token_usage: Option<Counts>,
}

#[derive(Serialize, Deserialize)]
struct Journal {
    session: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Change<'a> {
    #[serde(borrow)]
    meta: State<'a>,
    append_messages: Vec<Message<'a>>,
}

impl LineParser for Journal {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["meta"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if MARKERS.any_in(line) {
            let change: Change<'_> = serde_json::from_slice(line)?;
            let context = Context { session: Some(self.session.clone()), ..change.meta.context() };
            // The journal has the model of the time, and a snapshot only the latest.
            let rank = Rank { edition: 1, ..Rank::FINAL };
            for message in &change.append_messages {
                reading.attempt(|reading| message.add(reading, &context, |_| rank));
            }
        }
        Ok(())
    }
}

fn read_snapshot(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let document = Document::load(&reading.file.path)?;
    let Some(state) = document.decode::<State<'_>>(reading)? else { return Ok(()) };
    let (context, started_at) = (state.context(), state.created_at.instant().ok());
    let messages = state.messages.ok_or_else(|| Flaw::missing("messages"))?;
    each_entry(reading, &messages, |message: Message<'_>, reading| {
        message.add(reading, &context, |at| rank_in_session(at, started_at))
    });
    Ok(())
}

impl State<'_> {
    fn context(&self) -> Context {
        Context {
            session: self.id.owned(),
            provider: self.provider_key.owned(),
            model: self.model.owned(),
            project: self.working_dir.owned(),
            ..Context::default()
        }
    }
}

impl Message<'_> {
    fn add(
        &self,
        reading: &mut Reading<'_>,
        context: &Context,
        rank: impl Fn(Instant) -> Rank,
    ) -> Result<(), Flaw> {
        let Some(counts) = &self.token_usage else { return Ok(()) };
        let provider = context.provider.as_deref().unwrap_or_default();
        let is_net = provider.contains("anthropic")
            || provider.contains("claude")
            || counts.cache_write.get()? > Some(0);
        let usage = counts.reconciled(if is_net { Input::Net } else { Input::Gross })?;
        let id = Id::of("jcode").text(self.id.get().ok_or_else(|| Flaw::missing("id"))?);
        let at = self.timestamp.instant()?;
        records::call(reading, id, at, context, usage, rank(at))
    }
}
