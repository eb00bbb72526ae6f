//! The debug log of in-process runs, and the events of runs through the hub. Both repeat the sessions' calls
//! without their ids, and add the reasoning that those leave out.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Call, Channel, Context, Id, Instant, Rank, Tokens, Usage};

use super::NAMESPACE;
use super::sessions::Metrics;
use crate::agents::common::{Time, Words, billed, main_or_subagent};
use crate::fields::Count;
use crate::readers::jsonl::{LineParser, has_key};
use crate::readers::sqlite::{self, Mark};
use crate::{Flaw, Reading, Stop};

static TOKENS: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""task.tokens""#]));

#[derive(Serialize, Deserialize)]
pub struct DebugLog;

#[derive(Deserialize)]
struct Line {
    time: Time,
    properties: Properties,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Properties {
    ulid: Option<String>,
    conversation_id: Option<String>,
    is_subagent: Option<bool>,
    #[serde(rename = "extension_version")]
    version: Option<String>,
    provider: Option<String>,
    model: Option<String>,
    /// Without the cache, unlike everywhere else.
    tokens_in: Count,
    cache_read_tokens: Count,
    cache_write_tokens: Count,
    tokens_out: Count,
    reasoning_token_count: Count,
    total_cost: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    version: Option<String>,
    session_id: Option<String>,
    timestamp: Time,
    payload: Payload,
}

#[derive(Deserialize)]
struct Payload {
    delta: Metrics,
    agent: Option<Caller>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Caller {
    kind: Option<String>,
    conversation_id: Option<String>,
}

impl LineParser for DebugLog {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["level"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !TOKENS.any_in(line) {
            return Ok(());
        }
        let Line { time, properties: logged } = serde_json::from_slice(line)?;
        let (read, write) = (logged.cache_read_tokens.or_zero()?, logged.cache_write_tokens.or_zero()?);
        let tokens = Tokens::with_uncached_input(logged.tokens_in.get()?, read, write)
            .output_plus_reasoning(logged.tokens_out.get()?, logged.reasoning_token_count.get()?);
        let Some(tokens) = billed(tokens)? else { return Ok(()) };
        let context = Context {
            session: logged.ulid,
            provider: logged.provider,
            model: logged.model,
            purpose: main_or_subagent(logged.is_subagent == Some(true)),
            is_verified: reading.agent.verifies(logged.version.as_deref()),
            agent_version: logged.version,
            ..Context::default()
        };
        add(
            context,
            logged.conversation_id,
            time.millis()?,
            Usage::from(tokens).reported(logged.total_cost),
            reading,
        )
    }
}

pub fn read_hub_events(reading: &mut Reading<'_>) -> Result<(), Stop> {
    sqlite::read_changes(reading, |database, mark: &mut Mark, reading| {
        let events = database.require("hub_events", &["event", "envelope_json"])?;
        let updates = events.select(&["envelope_json"]).filter("event = 'usage.updated'");
        updates.appended(reading, mark, "envelope_json", |row, reading| {
            let Envelope { version, session_id, timestamp, payload } = row.json(0)?;
            let Some(usage) = payload.delta.usage()? else { return Ok(()) };
            let Caller { kind, conversation_id } = payload.agent.unwrap_or_default();
            let context = Context {
                session: session_id,
                purpose: main_or_subagent(kind.is_some_and(|kind| kind != "lead")),
                is_verified: version.as_deref() == Some("v1"),
                ..Context::default()
            };
            add(context, conversation_id, timestamp.millis()?, usage, reading)
        })
    })
}

/// A conversation's prompt grows with each call, so its counts name a call in both files alike.
fn add(
    context: Context,
    conversation: Option<String>,
    at: Instant,
    usage: Usage,
    reading: &mut Reading<'_>,
) -> Result<(), Flaw> {
    let id = Id::of(NAMESPACE).text(context.session.as_deref().unwrap_or_default()).tokens(&usage.tokens);
    let id = conversation.map_or(id.number(at.timestamp_millis()), |conversation| id.text(&conversation));
    let rank = Rank { edition: context.model.is_some().into(), ..Rank::FINAL };
    let context = reading.share(&Context { channel: Channel::SideFile, ..context });
    reading.call(Call { rank, ..Call::new(id, at, context, usage) })
}
