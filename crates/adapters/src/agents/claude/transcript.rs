//! A session's or a subagent's transcript: one `assistant` line for each content block of a response.

use std::sync::{Arc, LazyLock};

use memchr::memmem::Finder;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use tokledger_core::{Call, Context, Id, Instant, Outcome, Purpose, Rank, Stage};

use super::NAMESPACE;
use super::cost_state::OpenStates;
use super::identity::{Marks, Responses};
use super::usage::{ApiUsage, describe_place, provider};
use crate::fields::{Text, assign};
use crate::readers::json::decode;
use crate::readers::jsonl::{LineParser, has_key, opens_with};
use crate::{Flaw, Reading};

// With their quotes, these cannot occur inside a JSON string.
static ASSISTANT: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#""assistant""#));
static USER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#""type":"user""#));
static COST_STATE: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#""cost-state""#));

#[derive(Default, Serialize, Deserialize)]
pub struct Transcript {
    context: Context,
    responses: Responses,
    states: OpenStates,
    /// The first time in the file. A fork starts with a line of its own, so older calls are copies.
    opened_at: Option<Instant>,
    last_call_at: Option<Instant>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Head<'a> {
    #[serde(rename = "type", borrow)]
    kind: Text<'a>,
    timestamp: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(rename = "type", borrow)]
    kind: Text<'a>,
    timestamp: Text<'a>,
    uuid: Text<'a>,
    parent_uuid: Text<'a>,
    request_id: Text<'a>,
    session_id: Text<'a>,
    /// A fork rewrites `sessionId` and leaves this.
    #[serde(rename = "session_id")]
    first_session_id: Text<'a>,
    forked_from: Option<IgnoredAny>,
    is_sidechain: Option<bool>,
    cwd: Text<'a>,
    git_branch: Text<'a>,
    version: Text<'a>,
    #[serde(rename = "costUSD")]
    cost_usd: Option<f64>,
    message: Option<Message<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    model: Text<'a>,
    stop_reason: Text<'a>,
    /// Boxed, since decoding moves a struct several times.
    usage: Option<Box<ApiUsage<'a>>>,
}

impl LineParser for Transcript {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["sessionId", "parentUuid", "leafUuid", "messageId", "message"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        // Most bytes are in tool results, whose times matter only at the start and after a cost state.
        let needs_time = self.opened_at.is_none() || !self.states.is_empty();
        if !needs_time && opens_with(line, &USER) {
            return Ok(());
        }
        let mut flaw = None;
        if ASSISTANT.find(line).is_some() {
            let decoded = decode::<Entry<'_>>(line);
            match &decoded {
                Ok(entry) if entry.kind.is("assistant") => return self.response(entry, reading),
                _ => flaw = decoded.err(),
            }
        }
        if flaw.is_none() && !needs_time && COST_STATE.find(line).is_none() {
            return Ok(());
        }
        let head: Head<'_> = serde_json::from_slice(line)?;
        match (head.kind.get(), flaw) {
            (Some("assistant"), Some(error)) => Err(error.into()),
            (Some("cost-state"), _) => self.states.open(line, &self.context, self.last_call_at, reading),
            _ => head.timestamp.instant().map_or(Ok(()), |at| {
                self.opened_at.get_or_insert(at);
                self.states.close(at, reading)
            }),
        }
    }
}

impl Transcript {
    fn response(&mut self, entry: &Entry<'_>, reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let message = entry.message.as_ref().ok_or_else(Flaw::missing_usage)?;
        if message.model.is("<synthetic>") {
            return Ok(());
        }
        let api_usage = message.usage.as_ref().ok_or_else(Flaw::missing_usage)?;
        let Some(usage) = api_usage.usage()? else { return Ok(()) };
        usage.validate()?;
        let at = entry.timestamp.instant()?;
        let message_id = message.id.get().or(entry.request_id.get()).or(entry.uuid.get());
        let marks = Marks {
            message_id: message_id.ok_or_else(|| Flaw::missing("message.id"))?,
            request: entry.request_id.get().map(|id| Id::of(NAMESPACE).text(id)),
            uuid: entry.uuid.get(),
            parent_uuid: entry.parent_uuid.get(),
            prompt_tokens: usage.tokens.known_input(),
            ends_turn: message.stop_reason.is("end_turn"),
        };
        let (id, renamed) = self.responses.identify(&marks, &self.context);
        if let Some(renamed) = renamed {
            reading.retract(renamed.old_id, Arc::clone(&renamed.call.context));
            reading.call(renamed.call)?;
        }

        let is_sidechain = entry.is_sidechain == Some(true);
        let context = &mut self.context;
        describe_place(
            context,
            reading.agent,
            [&entry.session_id, &entry.cwd, &entry.git_branch, &entry.version],
        );
        api_usage.describe_service(context);
        assign(&mut context.model, message.model.get());
        assign(&mut context.provider, provider(marks.message_id, entry.request_id.get()));
        context.purpose = if is_sidechain { Purpose::Subagent } else { Purpose::Main };

        let is_copy = entry.forked_from.is_some()
            || Some(at) < self.opened_at
            || entry.first_session_id.get().is_some_and(|first| !entry.session_id.is(first));
        let rank = Rank {
            stage: if message.stop_reason.get().is_some() { Stage::Final } else { Stage::Partial },
            edition: usage.tokens.output.unwrap_or(0),
            // A side question or a forked subagent repeats calls of the main conversation.
            is_original: !is_copy && !is_sidechain,
        };
        self.opened_at.get_or_insert(at);
        self.last_call_at = self.last_call_at.max(Some(at));
        let call = Call::new(id, at, reading.share(&self.context), usage.reported(entry.cost_usd));
        let call = Call { link: marks.request, rank, position: reading.position, ..call };
        self.responses.remember(&call);
        match api_usage.iterations.as_deref() {
            None | Some([]) => reading.call(call),
            Some(iterations) => {
                reading.call(call.clone())?;
                further_calls(&call, iterations, reading)
            }
        }
    }
}

/// The iterations that the top-level counts leave out: an advisor's, and attempts that a fallback replaced.
fn further_calls(
    response: &Call,
    iterations: &[ApiUsage<'_>],
    reading: &mut Reading<'_>,
) -> Result<(), Flaw> {
    let fallback = iterations.iter().position(|iteration| iteration.kind.is("fallback_message"));
    for (index, iteration) in iterations.iter().enumerate() {
        let (purpose, outcome) = match iteration.kind.get() {
            Some("advisor_message") => (Purpose::Auxiliary, Outcome::Completed),
            Some("message") if Some(index) < fallback => (response.context.purpose, Outcome::Declined),
            _ => continue,
        };
        let Some(usage) = iteration.usage()? else { continue };
        let mut context =
            Context { model: iteration.model.owned(), purpose, outcome, ..(*response.context).clone() };
        iteration.describe_service(&mut context);
        let call = Call::new(response.id.number(index as u64), response.at, Arc::new(context), usage);
        reading.call(Call { rank: response.rank, ..call })?;
    }
    Ok(())
}
