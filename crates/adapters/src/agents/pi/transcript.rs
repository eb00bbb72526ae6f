//! The entries of one session. A fork copies them with their ids and times, and every branch was billed.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};
use tokledger_core::{Call, Context, Id, Instant, Outcome, Purpose, Rank, TokenError, Usage};

use super::entry::{Counts, Delegation, Entry, Message};
use super::{NAMESPACE, TASK_CHILDREN};
use crate::agents::common::{Words, is_captured, main_or_subagent, name_at, rank_in_session};
use crate::fields::assign;
use crate::readers::json;
use crate::readers::jsonl::{LineParser, has_key};
use crate::{Flaw, Reading};

/// How many entries can stand before the header, and between it and the mark of a subagent.
const OPENING_ENTRIES: u8 = 6;
/// How many calls a parent can make before a child's usage is added to the one that started it.
const FOLDABLE_CALLS: usize = 32;

static WANTED: LazyLock<Words> =
    LazyLock::new(|| Words::new(&[r#""usage""#, r#""assistant""#, r#""model_change""#, r#""childUsage""#]));

#[derive(Default, Serialize, Deserialize)]
pub struct Transcript {
    /// With the session's own purpose, and the model that it last used.
    context: Context,
    is_captured: bool,
    entries_seen: u8,
    opened_at: Option<Instant>,
    /// The session that the header names: the origin of a fork, or the parent of a subagent.
    origin: Option<String>,
    /// The latest calls by their entries, for an agent that adds its children's usage to them.
    foldable: Option<VecDeque<(Id, Call)>>,
    /// Whether its own calls beat their copies in archives, which know less about the session.
    #[serde(skip)]
    is_live: bool,
}

impl LineParser for Transcript {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["type"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if self.entries_seen < OPENING_ENTRIES {
            self.entries_seen += 1;
        } else if !WANTED.any_in(line) {
            return Ok(());
        }
        let entry: Entry<'_> = json::decode(line)?;
        match (entry.kind.get(), &entry.message, &entry.usage) {
            (Some("session"), ..) => self.open(&entry),
            (Some("session_info"), ..) if entry.cwd.get().is_some() => {
                // Tau's header, which names no format version.
                self.context.is_verified |= self.is_captured && self.opened_at.is_none();
                self.context.project = entry.cwd.owned();
            }
            (Some("session_init"), ..) => self.become_subagent(),
            (Some("model_change"), ..) => self.change_model(&entry),
            (Some("child_usage_attributed"), ..) => self.unfold(&entry, reading)?,
            (Some("message"), Some(message), _) => self.message(&entry, message, line, reading)?,
            (_, _, Some(counts)) => self.aside(&entry, counts, reading)?,
            _ => {}
        }
        Ok(())
    }
}

impl Transcript {
    pub fn in_database(context: Context) -> Self {
        Self { context, is_live: true, ..Self::default() }
    }

    pub fn of_file(reading: &Reading<'_>) -> Self {
        let path = &reading.file.path;
        let is_child = path.iter().any(|folder| folder == TASK_CHILDREN);
        let context = Context {
            session: name_at(path, 0).and_then(|name| name.split(".jsonl").next()).map(str::to_owned),
            purpose: main_or_subagent(is_child),
            ..Context::default()
        };
        Self { context, is_captured: is_captured(reading.agent), ..Self::default() }
    }

    /// For an agent whose real captures were of another store.
    pub fn uncaptured(self) -> Self {
        Self { is_captured: false, ..self }
    }

    pub fn with_folded_children(self) -> Self {
        Self { foldable: Some(VecDeque::new()), ..self }
    }

    fn open(&mut self, header: &Entry<'_>) {
        self.context.session = header.id.owned().or(self.context.session.take());
        self.context.project = header.cwd.owned();
        self.context.is_verified |=
            self.is_captured && header.version.is_some_and(|version| version.get() == "3");
        self.opened_at = header.timestamp.millis().ok();
        // An id, or the path of `<time>_<id>.jsonl`.
        let origin = header.parent_session.get().and_then(|origin| origin.rsplit(['/', '\\', '_']).next());
        self.origin = origin.map(|origin| origin.trim_end_matches(".jsonl").to_owned());
        if header.rlm_depth > Some(0) || self.context.purpose == Purpose::Subagent {
            self.become_subagent();
        }
    }

    fn become_subagent(&mut self) {
        self.context.purpose = Purpose::Subagent;
        self.context.parent_session = self.context.parent_session.take().or(self.origin.take());
    }

    fn change_model(&mut self, entry: &Entry<'_>) {
        let model = entry.model_id.get().or(entry.model.get());
        let (provider, model) = match (entry.provider.get(), model.and_then(|model| model.split_once('/'))) {
            (None, Some((provider, model))) => (Some(provider), Some(model)),
            (provider, _) => (provider, model),
        };
        assign(&mut self.context.provider, provider);
        assign(&mut self.context.model, model);
    }

    fn message(
        &mut self,
        entry: &Entry<'_>,
        message: &Message<'_>,
        line: &[u8],
        reading: &mut Reading<'_>,
    ) -> Result<(), Flaw> {
        if message.role.is("toolResult") {
            return self.tool_result(entry, message, line, reading);
        }
        let Some(usage) = response_usage(message)? else { return Ok(()) };
        describe(&mut self.context, message);
        let call = self.call(entry, Some(message), usage, reading.share(&self.context))?;
        if let Some(foldable) = &mut self.foldable {
            foldable.truncate(FOLDABLE_CALLS - 1);
            foldable.push_front((Id(0).text(entry.id.get().unwrap_or_default()), call.clone()));
        }
        reading.call(call)
    }

    /// pi's subagents write no session, and leave their messages in the result. The sums beside them repeat
    /// those, or in Oh My Pi the subagent's own file.
    fn tool_result(
        &self,
        entry: &Entry<'_>,
        result: &Message<'_>,
        line: &[u8],
        reading: &mut Reading<'_>,
    ) -> Result<(), Flaw> {
        let Ok(delegation) = serde_json::from_slice::<Delegation<'_>>(line) else {
            let Some(usage) = result.usage.as_ref().map(Counts::usage).transpose()?.flatten() else {
                return Ok(());
            };
            let context = Context { model: None, provider: None, ..self.auxiliary() };
            return reading.call(self.call(entry, None, usage, context.into())?);
        };
        let messages = delegation.message.details.results.into_iter().flat_map(|subagent| subagent.messages);
        for (index, json) in messages.enumerate().filter(|(_, json)| WANTED.any_in(json.get().as_bytes())) {
            reading.attempt(|reading| {
                let message: Message<'_> = serde_json::from_str(json.get())?;
                let Some(usage) = response_usage(&message)? else { return Ok(()) };
                let mut context = Context { purpose: Purpose::Subagent, ..self.context.clone() };
                describe(&mut context, &message);
                let call = self.call(entry, Some(&message), usage, reading.share(&context))?;
                let id =
                    if message.response_id.get().is_some() { call.id } else { call.id.number(index as u64) };
                reading.call(Call { id, ..call })
            });
        }
        Ok(())
    }

    /// A compaction, a branch summary or a side call. One that names no model ran on the session's.
    fn aside(&self, entry: &Entry<'_>, counts: &Counts, reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let Some(usage) = counts.usage()? else { return Ok(()) };
        let mut context = self.auxiliary();
        if entry.model.get().is_some() {
            (context.model, context.provider) = (entry.model.owned(), entry.provider.owned());
        }
        reading.call(self.call(entry, None, usage, context.into())?)
    }

    /// Once the file is rewritten, a message holds its children's usage too. The first note tells its own.
    fn unfold(&mut self, note: &Entry<'_>, reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let (Some(foldable), Some(sum), Some(child)) =
            (&mut self.foldable, &note.aggregate_usage, &note.child_usage)
        else {
            return Ok(());
        };
        let target = Id(0).text(note.target_id.get().unwrap_or_default());
        let index = foldable.iter().position(|(entry, _)| *entry == target);
        let Some((_, call)) = index.and_then(|index| foldable.remove(index)) else { return Ok(()) };
        let mut own = sum.usage()?.unwrap_or_default().to_array();
        if call.usage.tokens.known_tokens() < Usage::from_array(own).tokens.known_tokens() {
            return Ok(());
        }
        for (own, child) in own.iter_mut().zip(child.usage()?.unwrap_or_default().to_array()) {
            *own = own.and_then(|own| own.checked_sub(child.unwrap_or(0)));
        }
        let usage = Usage::from_array(own);
        usage
            .tokens
            .total_input
            .and(usage.tokens.output)
            .ok_or(TokenError::Contradiction("aggregateUsage"))?;
        reading.call(Call { usage, rank: Rank { edition: 1, ..call.rank }, ..call })
    }

    fn auxiliary(&self) -> Context {
        Context { purpose: Purpose::Auxiliary, outcome: Outcome::Completed, ..self.context.clone() }
    }

    fn call(
        &self,
        entry: &Entry<'_>,
        message: Option<&Message<'_>>,
        usage: Usage,
        context: Arc<Context>,
    ) -> Result<Call, Flaw> {
        let written_at = entry.timestamp.millis_or_seconds();
        let at =
            message.and_then(|message| message.timestamp.millis().ok()).map_or(written_at.clone(), Ok)?;
        // Entry ids are short, and some gateways give every response one id, so the time is part of it too.
        let id = Id::of(NAMESPACE).number(at.timestamp_millis());
        let id = match message.and_then(|message| message.response_id.get()).or(entry.id.get()) {
            Some(name) => id.text(name),
            None => id.tokens(&usage.tokens),
        };
        let rank = rank_in_session(written_at.unwrap_or(at), self.opened_at);
        Ok(Call {
            rank: Rank { edition: (self.is_live && rank.is_original).into(), ..rank },
            ..Call::new(id, at, context, usage)
        })
    }
}

fn response_usage(message: &Message<'_>) -> Result<Option<Usage>, Flaw> {
    // OpenClaw writes these itself, and mirrors the last call of a turn that Codex logs in full.
    let is_mirror = matches!(message.model.get(), Some("delivery-mirror" | "gateway-injected"))
        || message.idempotency_key.get().is_some_and(|key| key.starts_with("codex-app-server:"));
    if is_mirror || !message.role.is("assistant") {
        return Ok(None);
    }
    message.usage.as_ref().ok_or_else(Flaw::missing_usage)?.usage()
}

fn describe(context: &mut Context, message: &Message<'_>) {
    if let Some(model) = message.response_model.get().or(message.model.get()) {
        assign(&mut context.model, Some(model));
        assign(&mut context.provider, message.provider.get());
    }
    context.outcome = match message.stop_reason.get() {
        Some("error") => Outcome::Failed,
        Some("aborted") => Outcome::Cancelled,
        _ => Outcome::Completed,
    };
}
