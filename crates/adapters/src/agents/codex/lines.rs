//! The lines of a rollout that bear on usage, and how to pass over the rest quickly.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use tokledger_core::Tokens;

use super::limits::RateLimits;
use crate::Flaw;
use crate::fields::{Count, Text};
use crate::readers::{json, jsonl};

const KINDS: [&str; 3] = ["session_meta", "turn_context", "token_usage_record"];
const EVENTS: [&str; 4] =
    ["token_count", "task_started", "thread_settings_applied", "raw_response_completed"];

static MARKERS: LazyLock<Vec<Finder<'_>>> = LazyLock::new(|| {
    EVENTS.iter().chain(&KINDS).map(|name| Finder::new(&format!("\"{name}\"")).into_owned()).collect()
});
static RESPONSE_ITEM: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#""type":"response_item""#));

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Entry<'a, P> {
    #[serde(rename = "type", borrow)]
    pub kind: Text<'a>,
    pub timestamp: Text<'a>,
    pub payload: P,
}

/// The fields of every kind of payload that matters. The large ones are boxed, since decoding moves it often.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload<'a> {
    #[serde(rename = "type", borrow)]
    pub event: Text<'a>,
    pub id: Text<'a>,
    pub forked_from_id: Text<'a>,
    pub parent_thread_id: Text<'a>,
    pub history_base: Option<IgnoredAny>,
    pub source: Value,
    pub cwd: Text<'a>,
    pub git: Option<Git<'a>>,
    pub cli_version: Text<'a>,
    pub model_provider: Text<'a>,
    pub model: Text<'a>,
    pub turn_id: Text<'a>,
    pub thread_settings: Option<Box<Settings<'a>>>,
    pub response_id: Text<'a>,
    pub usage: Option<Box<Counts>>,
    pub token_usage: Option<Box<Counts>>,
    pub guardian: Option<Box<Settings<'a>>>,
    pub info: Option<Box<Info>>,
    pub rate_limits: Option<Box<RateLimits<'a>>>,
}

#[derive(Deserialize)]
pub struct Git<'a> {
    #[serde(borrow, default)]
    pub branch: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Settings<'a> {
    #[serde(borrow)]
    pub model: Text<'a>,
    pub model_provider_id: Text<'a>,
    pub service_tier: Text<'a>,
}

#[derive(Deserialize)]
pub struct Info {
    pub total_token_usage: Option<Counts>,
    pub last_token_usage: Option<Counts>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct Counts {
    input_tokens: Count,
    cached_input_tokens: Count,
    cache_write_input_tokens: Count,
    output_tokens: Count,
    reasoning_output_tokens: Count,
    total_tokens: Count,
}

impl Counts {
    pub fn tokens(self) -> Result<Tokens, Flaw> {
        if self.input_tokens.or(self.output_tokens).or(self.total_tokens).is_absent() {
            return Err(Flaw::missing_usage());
        }
        let (read, write) = (self.cached_input_tokens.get()?, self.cache_write_input_tokens.get()?);
        let tokens = Tokens::with_total_input(self.input_tokens.get()?, read, write);
        Ok(tokens.output(self.output_tokens.get()?).reasoning(self.reasoning_output_tokens.get()?))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct EventOnly<'a> {
    #[serde(rename = "type", borrow)]
    event: Text<'a>,
}

/// The line, if it is of a kind that matters.
pub fn decode(line: &[u8]) -> Result<Option<Entry<'_, Payload<'_>>>, Flaw> {
    // Most bytes are in response items.
    if jsonl::opens_with(line, &RESPONSE_ITEM) || !MARKERS.iter().any(|marker| marker.find(line).is_some()) {
        return Ok(None);
    }
    let matters = |kind: &Text<'_>, event: &Text<'_>| {
        KINDS.iter().any(|name| kind.is(name))
            || (kind.is("event_msg") && EVENTS.iter().any(|name| event.is(name)))
    };
    match json::decode::<Entry<'_, Payload<'_>>>(line) {
        Ok(entry) => Ok(matters(&entry.kind, &entry.payload.event).then_some(entry)),
        Err(error) => {
            // Other kinds use the same field names for other things.
            let head: Entry<'_, EventOnly<'_>> = serde_json::from_slice(line)?;
            if matters(&head.kind, &head.payload.event) { Err(error.into()) } else { Ok(None) }
        }
    }
}
