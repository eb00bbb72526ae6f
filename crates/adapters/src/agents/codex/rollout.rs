//! Follows one thread: who owns it, which model and tier are in force, and which lines are replayed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokledger_core::{Call, Context, Id, Instant, Purpose, Rank};

use super::NAMESPACE;
use super::counter::Counter;
use super::limits::LastLimits;
use super::lines::{Payload, decode};
use super::turn::Turn;
use crate::fields::{Text, assign, service_tier};
use crate::readers::jsonl::{LineParser, has_key};
use crate::{Flaw, Reading};

#[derive(Default, Serialize, Deserialize)]
pub struct Rollout {
    context: Context,
    /// The oldest ancestor that the file names. It scopes calls in versions without turn ids.
    root: Option<Id>,
    /// Whether the current turn began before the thread did.
    is_replaying: bool,
    /// Whether the thread refers to its parent's history instead of copying it.
    has_history_base: bool,
    counter: Counter,
    turn: Turn,
    limits: LastLimits,
}

impl LineParser for Rollout {
    fn recognizes(line: &[u8]) -> bool {
        // The second and third are in rollouts from before any usage was logged.
        has_key(line, &["payload", "record_type", "instructions"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let Some(entry) = decode(line)? else { return Ok(()) };
        let payload = &entry.payload;
        match payload.event.get().filter(|_| entry.kind.is("event_msg")).or(entry.kind.get()) {
            Some("token_count") => return self.token_count(payload, entry.timestamp.instant()?, reading),
            Some("token_usage_record") => return self.record(payload, entry.timestamp.instant()?, reading),
            Some("raw_response_completed") => return self.review_echo(payload, &entry.timestamp, reading),
            Some("session_meta") => self.meta(payload, reading),
            Some("thread_settings_applied") => {
                if let Some(settings) = &payload.thread_settings {
                    update(&mut self.context.model, &settings.model);
                    update(&mut self.context.provider, &settings.model_provider_id);
                    assign(&mut self.context.service_tier, service_tier(settings.service_tier.get()));
                }
            }
            _ => {
                self.enter_turn(&payload.turn_id);
                update(&mut self.context.model, &payload.model);
                update(&mut self.context.project, &payload.cwd);
            }
        }
        Ok(())
    }
}

impl Rollout {
    /// The first names the file's thread; any other is an ancestor's, copied.
    fn meta(&mut self, meta: &Payload<'_>, reading: &Reading<'_>) {
        let subagent = &meta.source["subagent"];
        let parent = meta.parent_thread_id.get().or(subagent["thread_spawn"]["parent_thread_id"].as_str());
        let ancestor = meta.forked_from_id.get();
        if self.context.session.is_none() || !meta.id.is(self.context.session.as_deref().unwrap_or_default())
        {
            self.root = ancestor.or(meta.id.get()).map(Id::of);
        }
        if self.context.session.is_some() {
            return;
        }
        self.counter.is_inherited = ancestor.or(parent).is_some();
        self.has_history_base = meta.history_base.is_some();
        self.context = Context {
            session: meta.id.owned(),
            parent_session: parent.map(str::to_owned),
            provider: meta.model_provider.owned(),
            project: meta.cwd.owned(),
            branch: meta.git.as_ref().and_then(|git| git.branch.owned()),
            purpose: match subagent {
                serde_json::Value::Null => Purpose::Main,
                kind if kind["other"] == "guardian" => Purpose::Auxiliary,
                _ => Purpose::Subagent,
            },
            agent_version: meta.cli_version.owned(),
            is_verified: reading.agent.verifies(meta.cli_version.get()),
            ..Context::default()
        };
    }

    fn enter_turn(&mut self, turn_id: &Text<'_>) {
        self.turn.enter(turn_id.get());
        if let Some((turn, thread)) =
            turn_id.get().and_then(uuid_time).zip(self.context.session.as_deref().and_then(uuid_time))
        {
            self.is_replaying = self.counter.is_inherited && turn < thread;
        }
    }

    fn token_count(
        &mut self,
        event: &Payload<'_>,
        at: Instant,
        reading: &mut Reading<'_>,
    ) -> Result<(), Flaw> {
        if let Some(limits) = event.rate_limits.as_ref().filter(|_| !self.is_replaying) {
            self.limits.update(limits, at, reading);
        }
        let Some(info) = &event.info else { return Ok(()) };
        let Some(step) = self.counter.advance(info, at)? else { return Ok(()) };
        // Where calls have records, an inherited total without one only restates the parent's last call.
        if self.turn.take_record(&step.tokens) || (step.opens_inherited && self.has_history_base) {
            return Ok(());
        }
        // Without a thread to scope it, the time keeps equal counts in unrelated files apart.
        let scope = self.root.map_or(at.timestamp_millis(), |root| root.0);
        let id = self.turn.counted(&step.tokens, Id::of(NAMESPACE).number(scope).number(step.mark.0));
        let call = Call::new(id, at, reading.share(&self.context), step.tokens);
        reading.call(Call { rank: self.rank(), ..call })
    }

    fn record(&mut self, record: &Payload<'_>, at: Instant, reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let tokens = record.usage.as_ref().ok_or_else(Flaw::missing_usage)?.tokens()?;
        if tokens.is_empty() {
            return Ok(());
        }
        if !self.turn.has_id() {
            self.enter_turn(&record.turn_id);
        }
        let link = response(record);
        // An approval review is echoed in its parent, which knows only the response id.
        let is_review = self.context.purpose == Purpose::Auxiliary;
        let id = self.turn.recorded(&tokens, link, is_review).ok_or_else(|| Flaw::missing("response_id"))?;
        let context = match record.model.get().filter(|model| Some(*model) != self.context.model.as_deref()) {
            Some(model) => Arc::new(Context { model: Some(model.to_owned()), ..self.context.clone() }),
            None => reading.share(&self.context),
        };
        reading.call(Call { link, rank: self.rank(), ..Call::new(id, at, context, tokens) })
    }

    /// The parent's copy of an approval review, which counts if the reviewer's own file is missing.
    fn review_echo(
        &self,
        event: &Payload<'_>,
        time: &Text<'_>,
        reading: &mut Reading<'_>,
    ) -> Result<(), Flaw> {
        let (Some(review), Some(counts), Some(id)) = (&event.guardian, &event.token_usage, response(event))
        else {
            return Ok(());
        };
        let context =
            Context { model: review.model.owned(), purpose: Purpose::Auxiliary, ..self.context.clone() };
        reading.call(Call {
            rank: Rank::COPY,
            ..Call::new(id, time.instant()?, Arc::new(context), counts.tokens()?)
        })
    }

    /// Where replays cannot be told from their ids, their later times make them lose all the same.
    fn rank(&self) -> Rank {
        if self.is_replaying { Rank::COPY } else { Rank::FINAL }
    }
}

fn response(payload: &Payload<'_>) -> Option<Id> {
    payload.response_id.get().map(|id| Id::of(NAMESPACE).text(id))
}

fn update(field: &mut Option<String>, value: &Text<'_>) {
    if value.get().is_some() {
        assign(field, value.get());
    }
}

/// The leading digits of a version 7 UUID, which sort by the time it was made.
fn uuid_time(uuid: &str) -> Option<&str> {
    uuid.get(..13).filter(|_| uuid.get(13..15) == Some("-7"))
}
