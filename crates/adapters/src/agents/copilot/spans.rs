//! The file that OpenTelemetry is exported to. Only `chat` spans count: `invoke_agent` spans and log records
//! repeat them.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Call, Channel, Context, Id};

use super::{NAMESPACE, tokens};
use crate::agents::common::{Time, Words, billed};
use crate::fields::{Count, Text};
use crate::readers::jsonl::{LineParser, has_key};
use crate::{Flaw, Reading};

static USAGE: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""gen_ai.usage."#]));

#[derive(Serialize, Deserialize)]
pub struct Spans;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Span<'a> {
    #[serde(borrow)]
    name: Text<'a>,
    trace_id: Text<'a>,
    span_id: Text<'a>,
    /// Seconds and nanoseconds.
    start_time: Option<(f64, f64)>,
    attributes: Attributes<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attributes<'a> {
    #[serde(rename = "gen_ai.operation.name", borrow)]
    operation: Text<'a>,
    #[serde(rename = "gen_ai.conversation.id")]
    session: Text<'a>,
    #[serde(rename = "gen_ai.request.model")]
    requested_model: Text<'a>,
    #[serde(rename = "gen_ai.response.model")]
    model: Text<'a>,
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
    reasoning: Count,
}

impl LineParser for Spans {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["attributes", "resource", "dataPoints", "scopeMetrics"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !USAGE.any_in(line) {
            return Ok(());
        }
        let Span { name, trace_id, span_id, start_time, attributes: call } = serde_json::from_slice(line)?;
        let operation = call.operation.get().or(name.get().and_then(|name| name.split(' ').next()));
        let (Some("chat"), Some((seconds, nanos))) = (operation, start_time) else { return Ok(()) };
        let cache_write = call.cache_creation.or(call.cache_write);
        let counts = [
            call.input.get()?,
            call.cache_read.get()?,
            cache_write.get()?,
            call.output.get()?,
            call.reasoning.get()?,
        ];
        let Some(tokens) = billed(tokens(counts))? else { return Ok(()) };
        let at = Time::Number(seconds + nanos / 1e9).seconds()?;
        let span_id = span_id.get().ok_or_else(|| Flaw::missing("spanId"))?;
        let id = Id::of(NAMESPACE).text(trace_id.get().unwrap_or_default()).text(span_id);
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
