//! `<session>/wire.jsonl` of Kimi CLI. A call is a `StatusUpdate` with usage. A subagent's are wrapped in its
//! parent's file, and may be in `subagents/<agent>/wire.jsonl` too.

use std::path::Path;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Call, Context, Id, Rank};

use super::{Counts, NAMESPACE};
use crate::agents::common::{Time, Words, is_captured, main_or_subagent, name_at};
use crate::fields::Text;
use crate::readers::json;
use crate::readers::jsonl::{LineParser, has_key};
use crate::{Flaw, Reading};

/// What the captured release writes in a session's file, and in a subagent's.
const CAPTURED_PROTOCOLS: [&str; 2] = ["1.10", "1.1"];

static USAGE: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""protocol_version""#, r#""token_usage""#]));

#[derive(Serialize, Deserialize)]
pub struct Wire {
    session: Option<String>,
    is_subagent: bool,
    is_verified: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry<'a> {
    timestamp: Time,
    #[serde(borrow)]
    protocol_version: Text<'a>,
    #[serde(borrow)]
    message: Envelope<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Envelope<'a> {
    #[serde(rename = "type", borrow)]
    kind: Text<'a>,
    payload: Payload<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload<'a> {
    token_usage: Option<Counts>,
    #[serde(borrow)]
    message_id: Text<'a>,
    event: Option<Box<Envelope<'a>>>,
}

impl Wire {
    pub fn at(path: &Path) -> Self {
        let is_subagent = name_at(path, 2) == Some("subagents");
        Self {
            session: name_at(path, if is_subagent { 3 } else { 1 }).map(str::to_owned),
            is_subagent,
            is_verified: false,
        }
    }
}

impl LineParser for Wire {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["protocol_version", "message"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !USAGE.any_in(line) {
            return Ok(());
        }
        let entry: Entry<'_> = json::decode(line)?;
        self.is_verified |= is_captured(reading.agent)
            && entry.protocol_version.is(CAPTURED_PROTOCOLS[usize::from(self.is_subagent)]);
        let (mut message, mut is_wrapped) = (&entry.message, false);
        while let Some(inner) = &message.payload.event {
            (message, is_wrapped) = (inner, true);
        }
        let counts = message.payload.token_usage.as_ref().filter(|_| message.kind.is("StatusUpdate"));
        let Some(tokens) = counts.map(Counts::tokens).transpose()?.flatten() else { return Ok(()) };
        let at = entry.timestamp.seconds()?;
        let id = match message.payload.message_id.get() {
            // Some gateways give every response one id.
            Some(response) => Id::of(NAMESPACE).text(response).number(tokens.known_input()),
            None => Id::of(NAMESPACE).number(at.timestamp_millis()).tokens(&tokens),
        };
        let purpose = main_or_subagent(is_wrapped || self.is_subagent);
        let context = reading.share(&Context {
            session: self.session.clone(),
            purpose,
            is_verified: self.is_verified,
            ..Context::default()
        });
        let rank = Rank { edition: tokens.output.unwrap_or(0), is_original: !is_wrapped, ..Rank::FINAL };
        reading.call(Call { rank, ..Call::new(id, at, context, tokens) })
    }
}
