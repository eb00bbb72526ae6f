//! A session's chat. Each call has an `api_response` event. Those of the main conversation also have an
//! `assistant` record, which is all that older releases wrote.

use std::sync::LazyLock;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokledger_core::{Call, Context, Id, Purpose, Rank};

use super::{Counts, NAMESPACE};
use crate::agents::common::{Time, Words, billed, unlogged_cache_write};
use crate::fields::{Text, assign};
use crate::readers::json;
use crate::readers::jsonl::{LineParser, has_key};
use crate::{Flaw, Reading};

/// How many calls of subagents can come between the two records of one call.
const OPEN_CALLS: usize = 32;

static USAGE: LazyLock<Words> =
    LazyLock::new(|| Words::new(&[r#""qwen-code.api_response""#, r#""usageMetadata""#]));

#[derive(Default, Serialize, Deserialize)]
pub struct Chat {
    context: Context,
    /// The latest calls that have only one record so far: their counts, and whether that record is the event.
    open: Vec<(Id, bool)>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(borrow)]
    uuid: Text<'a>,
    session_id: Text<'a>,
    timestamp: Time,
    cwd: Text<'a>,
    git_branch: Text<'a>,
    version: Text<'a>,
    forked_from: Option<IgnoredAny>,
    model: Text<'a>,
    usage_metadata: Option<Counts>,
    system_payload: Option<Payload<'a>>,
}

#[derive(Deserialize)]
struct Payload<'a> {
    #[serde(rename = "uiEvent", borrow)]
    event: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    #[serde(rename = "event.name", borrow)]
    name: Text<'a>,
    model: Text<'a>,
    auth_type: Text<'a>,
    prompt_id: Text<'a>,
    subagent_name: Text<'a>,
}

impl LineParser for Chat {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["sessionId", "uuid"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !USAGE.any_in(line) {
            return Ok(());
        }
        let mut entry: Entry<'_> = json::decode(line)?;
        let json =
            entry.system_payload.as_ref().and_then(|payload| payload.event).map_or("{}", RawValue::get);
        let event: Event<'_> = serde_json::from_str(json)?;
        let is_event = event.name.is("qwen-code.api_response");
        let counts = if is_event { Some(serde_json::from_str(json)?) } else { entry.usage_metadata.take() };
        let Some(counts) = counts else { return Ok(()) };
        let model = event.model.get().or(entry.model.get());
        let cache_write = unlogged_cache_write(model).filter(|_| !event.auth_type.is("anthropic"));
        let Some(tokens) = billed(counts.tokens(cache_write)?)? else { return Ok(()) };
        tokens.validate()?;
        let at = entry.timestamp.millis()?;
        let id = Id::of(NAMESPACE).text(entry.uuid.get().ok_or_else(|| Flaw::missing("uuid"))?);
        if self.closes(Id(0).number(tokens.known_input()).number(tokens.output.unwrap_or(0)), is_event) {
            return Ok(());
        }

        let context = &mut self.context;
        assign(&mut context.session, entry.session_id.get());
        assign(&mut context.project, entry.cwd.get());
        assign(&mut context.branch, entry.git_branch.get());
        assign(&mut context.agent_version, entry.version.get());
        assign(&mut context.model, model);
        context.is_verified = reading.agent.verifies(entry.version.get());
        let is_compaction = event.prompt_id.get().is_some_and(|prompt| prompt.starts_with("compress-"));
        context.purpose = if is_compaction { Purpose::Auxiliary } else { purpose(event.subagent_name.get()) };
        let rank = if entry.forked_from.is_some() { Rank::COPY } else { Rank::FINAL };
        let call = Call::new(id, at, reading.share(context), tokens);
        reading.call(Call { rank, ..call })
    }
}

impl Chat {
    /// Whether a record is the second of its call. If not, it waits for one.
    fn closes(&mut self, counts: Id, is_event: bool) -> bool {
        let first = self.open.iter().rposition(|open| *open == (counts, !is_event));
        match first {
            Some(index) => _ = self.open.remove(index),
            None => self.open.push((counts, is_event)),
        }
        self.open.drain(..self.open.len().saturating_sub(OPEN_CALLS));
        first.is_some()
    }
}

/// The agent's own housekeeping, such as memory extraction, runs as a subagent too.
pub fn purpose(subagent: Option<&str>) -> Purpose {
    match subagent {
        None | Some("main") => Purpose::Main,
        Some(name) if name.starts_with("managed-") => Purpose::Auxiliary,
        Some(_) => Purpose::Subagent,
    }
}
