//! GitHub Copilot in Visual Studio. It is closed; the format is OTLP JSON with the GenAI conventions.
//!
//! `VSGitHubCopilotLogs/traces/*_VSGitHubCopilot_traces*` has an export request a line. A `chat` span is a call;
//! `invoke_agent` spans repeat their sums. A span can be exported again with fuller counts.
//!
//! By those conventions `input_tokens` includes the cache, and `output_tokens` includes reasoning.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokledger_core::{Call, Context, Id, Tokens, from_epoch_millis};

use super::common::records;
use crate::fields::{Count, Text};
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Environment, Field::*, Flaw, Platform, Reading, Spec};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, Model, Session],
        gaps: "Known traces have no cache counts. They are in a temporary folder, so collect often.",
        ..Agent::new("visualstudio-copilot", "Copilot in Visual Studio")
    },
    roots,
    list: |root, listing| listing.walk_to_depth(root, 1, |name| name.contains("_VSGitHubCopilot_traces")),
    read: |reading| jsonl::read(reading, Traces),
}];

fn roots(environment: &Environment) -> Vec<PathBuf> {
    let folders = match environment.platform {
        Platform::Windows => environment.roots("TEMP", [environment.local_data_dir().join("Temp")]),
        Platform::MacOs => vec![environment.home.join("Library/Caches")],
        Platform::Linux => environment.roots("XDG_CACHE_HOME", [".cache"]),
    };
    folders.into_iter().map(|folder| folder.join("VSGitHubCopilotLogs/traces")).collect()
}

#[derive(Serialize, Deserialize)]
struct Traces;

/// A request, a resource or a scope: each holds the next, and the last the spans.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Level<'a> {
    #[serde(borrow, alias = "scopeSpans")]
    resource_spans: Vec<Level<'a>>,
    spans: Vec<Span<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Span<'a> {
    #[serde(borrow)]
    trace_id: Text<'a>,
    span_id: Text<'a>,
    start_time_unix_nano: Option<&'a RawValue>,
    attributes: Vec<Attribute<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attribute<'a> {
    #[serde(borrow)]
    key: Text<'a>,
    value: Value<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Value<'a> {
    #[serde(borrow)]
    string_value: Option<&'a RawValue>,
    int_value: Option<&'a RawValue>,
}

impl LineParser for Traces {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["resourceSpans"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let request: Level<'_> = serde_json::from_slice(line)?;
        let scopes = request.resource_spans.iter().flat_map(|resource| &resource.resource_spans);
        for span in scopes.flat_map(|scope| &scope.spans) {
            reading.attempt(|reading| span.read(reading));
        }
        Ok(())
    }
}

impl Span<'_> {
    fn read(&self, reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if self.text("gen_ai.operation.name").as_deref() != Some("chat") {
            return Ok(());
        }
        let tokens = Tokens::with_total_input(
            self.count("gen_ai.usage.input_tokens")?,
            self.count("gen_ai.usage.cache_read.input_tokens")?,
            self.count("gen_ai.usage.cache_creation.input_tokens")?,
        )
        .output(self.count("gen_ai.usage.output_tokens")?);
        if tokens == Tokens::default() {
            return Err(Flaw::missing_usage());
        }
        let nanos = self.start_time_unix_nano.and_then(|raw| unquoted(raw).parse::<i64>().ok());
        let at = from_epoch_millis(nanos.unwrap_or_default() / 1_000_000)?;
        let span = self.span_id.get().ok_or_else(|| Flaw::missing("spanId"))?;
        let id = Id::of("visualstudio-copilot").text(self.trace_id.get().unwrap_or_default()).text(span);
        let context = reading.share(&Context {
            session: self.text("gen_ai.conversation.id"),
            model: self.text("gen_ai.response.model").or_else(|| self.text("gen_ai.request.model")),
            provider: self.text("gen_ai.provider.name"),
            ..Context::default()
        });
        let rank = records::rank_by_size(&tokens.into());
        reading.call(Call { rank, ..Call::new(id, at, context, tokens) })
    }

    fn value(&self, key: &str) -> Option<&RawValue> {
        let Attribute { value, .. } = self.attributes.iter().find(|attribute| attribute.key.is(key))?;
        value.string_value.or(value.int_value)
    }

    fn text(&self, key: &str) -> Option<String> {
        serde_json::from_str::<Text<'_>>(self.value(key)?.get()).ok()?.owned()
    }

    fn count(&self, key: &str) -> Result<Option<u64>, Flaw> {
        self.value(key).map_or(Ok(None), |raw| serde_json::from_str::<Count>(unquoted(raw))?.get())
    }
}

/// OTLP writes a 64-bit number with or without quotes.
fn unquoted(number: &RawValue) -> &str {
    number.get().trim_matches('"')
}
