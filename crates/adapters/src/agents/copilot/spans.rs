//! The file that OpenTelemetry is exported to, which the CLI and Visual Studio Code can share. Only `chat` spans
//! count: `invoke_agent` spans and log records repeat them.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Call, Channel, Context, Id, Instant};

use super::{NAMESPACE, tokens};
use crate::agents::common::{Time, Words, billed};
use crate::fields::{Count, Text};
use crate::readers::jsonl::{LineParser, has_key};
use crate::{Flaw, Reading};

/// Names the file, for both programs.
pub const FILE_VARIABLE: &str = "COPILOT_OTEL_FILE_EXPORTER_PATH";

static USAGE: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""gen_ai.usage."#]));

/// The CLI's own spans.
#[derive(Serialize, Deserialize)]
pub struct Spans;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Span<'a> {
    #[serde(borrow)]
    name: Text<'a>,
    trace_id: Text<'a>,
    span_id: Text<'a>,
    /// Seconds and nanoseconds.
    start_time: Option<(f64, f64)>,
    ended: Option<bool>,
    pub attributes: Attributes<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Attributes<'a> {
    #[serde(rename = "gen_ai.operation.name", borrow)]
    operation: Text<'a>,
    #[serde(rename = "gen_ai.conversation.id")]
    session: Text<'a>,
    #[serde(rename = "copilot_chat.chat_session_id")]
    pub chat_session: Text<'a>,
    #[serde(rename = "gen_ai.provider.name")]
    pub provider: Text<'a>,
    #[serde(rename = "gen_ai.request.model")]
    pub requested_model: Text<'a>,
    #[serde(rename = "gen_ai.response.model")]
    pub model: Text<'a>,
    #[serde(rename = "gen_ai.usage.input_tokens")]
    input: Count,
    #[serde(rename = "gen_ai.usage.cache_read.input_tokens")]
    cache_read: Count,
    #[serde(rename = "gen_ai.usage.cache_creation.input_tokens")]
    cache_creation: Count,
    #[serde(rename = "gen_ai.usage.cache_write.input_tokens")]
    cache_write: Count,
    #[serde(rename = "gen_ai.usage.output_tokens")]
    output: Count,
    #[serde(rename = "gen_ai.usage.reasoning.output_tokens")]
    reasoning_output: Count,
    #[serde(rename = "gen_ai.usage.reasoning_tokens")]
    reasoning: Count,
}

impl<'a> Span<'a> {
    /// The `chat` span with usage on a line, and when it started.
    pub fn of_chat(line: &'a [u8]) -> Result<Option<(Self, Instant)>, Flaw> {
        if !USAGE.any_in(line) {
            return Ok(None);
        }
        let span: Self = serde_json::from_slice(line)?;
        let operation =
            span.attributes.operation.get().or(span.name.get().and_then(|name| name.split(' ').next()));
        let (Some("chat"), Some((seconds, nanos))) = (operation, span.start_time) else { return Ok(None) };
        Ok(Some((span, Time::Number(seconds + nanos / 1e9).seconds()?)))
    }

    /// The service's name is the user's to choose, but only the editor's exporter writes `ended`.
    pub fn is_from_editor(&self) -> bool {
        self.ended.is_some()
    }

    pub fn id(&self, namespace: &str) -> Result<Id, Flaw> {
        let span = self.span_id.get().ok_or_else(|| Flaw::missing("spanId"))?;
        Ok(Id::of(namespace).text(self.trace_id.get().unwrap_or_default()).text(span))
    }

    /// Input, cache read, cache write, output and reasoning.
    pub fn counts(&self) -> Result<[Option<u64>; 5], Flaw> {
        let call = &self.attributes;
        Ok([
            call.input.get()?,
            call.cache_read.get()?,
            call.cache_creation.or(call.cache_write).get()?,
            call.output.get()?,
            call.reasoning_output.or(call.reasoning).get()?,
        ])
    }
}

impl LineParser for Spans {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["attributes", "resource", "dataPoints", "scopeMetrics"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let Some((span, at)) = Span::of_chat(line)?.filter(|(span, _)| !span.is_from_editor()) else {
            return Ok(());
        };
        let Some(tokens) = billed(tokens(span.counts()?))? else { return Ok(()) };
        let (id, call) = (span.id(NAMESPACE)?, &span.attributes);
        let context = reading.share(&Context {
            session: call.session.owned(),
            // The other stores have the model as requested, and calls pair only where their models agree.
            model: call.requested_model.owned().filter(|model| model != "auto").or(call.model.owned()),
            channel: Channel::Telemetry,
            ..Context::default()
        });
        reading.call(Call::new(id, at, context, tokens))
    }
}
