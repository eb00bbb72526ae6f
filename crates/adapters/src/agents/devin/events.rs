//! Devin Desktop: `Devin/User/acp-events/<session>.ndjson` in the settings folder.
//!
//! A `usage_update` describes one call, and may be sent twice in a row. `inputTokens` includes the cache. The
//! app runs the CLI, whose database has the same calls with time and model but no id in common.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Context, Id, Tokens};

use crate::Field::*;
use crate::agents::common::{Counts, Input, Words, name_without, records};
use crate::fields::{Count, Text};
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Flaw, Reading, Spec, Support};

static MARKERS: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""usage_update""#]));

pub const DESKTOP: Spec = Spec {
    agent: Agent {
        support: Support::Repeats,
        fields: &[CacheRead, CacheWrite, Session],
        gaps: "Its events have no time or model, often no usage, and repeat the calls in Devin CLI's database.",
        ..Agent::new("devin-desktop", "Devin Desktop")
    },
    roots: |environment| vec![environment.config_dir().join("Devin/User/acp-events")],
    list: |root, listing| listing.walk_to_depth(root, 1, |name| name.ends_with(".ndjson")),
    read: |reading| {
        let context = Context { session: name_without(&reading.file.path, ".ndjson"), ..Context::default() };
        jsonl::read(reading, Events { context, calls: 0, last: Tokens::default() })
    },
};

#[derive(Serialize, Deserialize)]
struct Events {
    context: Context,
    calls: u64,
    last: Tokens,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    #[serde(borrow)]
    notification: Notification<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Notification<'a> {
    #[serde(rename = "sessionUpdate", borrow)]
    kind: Text<'a>,
    #[serde(rename = "_meta")]
    meta: Option<Meta>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Meta {
    #[serde(rename = "cognition.ai/inputTokens")]
    input: Count,
    #[serde(rename = "cognition.ai/cachedReadTokens")]
    cache_read: Count,
    #[serde(rename = "cognition.ai/cachedWriteTokens")]
    cache_write: Count,
    #[serde(rename = "cognition.ai/outputTokens")]
    output: Count,
}

impl LineParser for Events {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["notification"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !MARKERS.any_in(line) {
            return Ok(());
        }
        let Event { notification: Notification { kind, meta } } = serde_json::from_slice(line)?;
        let Meta { input, cache_read, cache_write, output } = meta.unwrap_or_default();
        let counts = Counts { input, cache_read, cache_write, output, ..Counts::default() };
        if !kind.is("usage_update") {
            return Ok(());
        }
        let usage = counts.usage(Input::Gross)?;
        if std::mem::replace(&mut self.last, usage.tokens) == usage.tokens {
            return Ok(());
        }
        self.calls += 1;
        let session = self.context.session.as_deref().unwrap_or_default();
        let series = Id::of("devin-desktop").text(session).number(self.calls).tokens(&usage.tokens);
        let parts = vec![records::part(&self.context, Some(1), usage)];
        records::sum(reading, series, &self.context, parts, (None, None))
    }
}
