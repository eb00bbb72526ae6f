//! OpenTelemetry's `gen_ai` conventions, which any program may follow.
//!
//! Input includes the cache, and output includes reasoning.

use chrono::TimeDelta;
use tokledger_core::{Accuracy, Call, Context, Id, Outcome, Tokens};

use super::common::billed;
use crate::Flaw;
use crate::otlp::{Attributes, Event, Meter};

/// Operations whose usage is the sum of the model calls inside them.
const ENCLOSING: [&str; 4] = ["invoke_agent", "invoke_workflow", "create_agent", "execute_tool"];
const INPUT: &[&str] = &["gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"];
const OUTPUT: &[&str] = &["gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"];
const CACHE_READ: &[&str] = &["gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"];
const CACHE_WRITE: &[&str] = &[
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_write.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
];
const REASONING: &[&str] = &["gen_ai.usage.reasoning.output_tokens"];

pub static METER: Meter = Meter {
    name: "gen_ai.client.token.usage",
    type_key: "gen_ai.token.type",
    types: &["input", "output", "completion"],
    tokens: |[input, output, completion, ..]| {
        Tokens::with_total_input(input, None, None).output(output.or(completion))
    },
    context,
    measures_calls: true,
    lag: TimeDelta::hours(1),
};

/// The model call that an event or span tells of, if any. `is_in_logs` says that an adapter reads it too.
pub fn call(event: &Event<'_>, agent: &str, is_in_logs: bool) -> Result<Option<Call>, Flaw> {
    let attributes = &event.attributes;
    let named = || event.span.as_ref()?.name.split(' ').next().map(str::to_owned);
    if !INPUT.iter().chain(OUTPUT).any(|key| attributes.has(key))
        || attributes
            .text("gen_ai.operation.name")
            .or_else(named)
            .is_some_and(|name| ENCLOSING.contains(&&*name))
    {
        return Ok(None);
    }
    let [input, read, write, output, reasoning] =
        [INPUT, CACHE_READ, CACHE_WRITE, OUTPUT, REASONING].map(|keys| attributes.count(keys));
    let tokens = Tokens::with_total_input(input?, read?, write?).output(output?).reasoning(reasoning?);
    let Some(tokens) = billed(tokens)? else { return Ok(None) };
    let mut context = context(attributes);
    if is_in_logs {
        // Calls are paired with the log's by session and model, and logs have the model as requested.
        context.session.as_ref().ok_or_else(|| Flaw::missing("gen_ai.conversation.id"))?;
        context.model =
            attributes.text("gen_ai.request.model").filter(|model| model != "auto").or(context.model);
    }
    if attributes.has("error.type") || event.span.as_ref().is_some_and(|span| span.has_failed) {
        context.outcome = Outcome::Failed;
    }
    if is_sampled(event) {
        context.accuracy = Accuracy::LowerBound;
    }
    // A call's event belongs to its span. Several calls' events may belong to one span, with other counts.
    let by_span = |span: Id| span.text(agent).number(tokens.known_input()).number(tokens.output.unwrap_or(0));
    event
        .call(event.id_in("gen_ai.response.id", agent).or(event.span_id.map(by_span)), context, tokens)
        .map(Some)
}

fn context(attributes: &Attributes<'_>) -> Context {
    let either = |first, second| attributes.text(first).or_else(|| attributes.text(second));
    Context {
        session: either("gen_ai.conversation.id", "session.id"),
        model: either("gen_ai.response.model", "gen_ai.request.model"),
        provider: either("gen_ai.provider.name", "gen_ai.system"),
        ..Context::default()
    }
}

/// Whether a sampler says that it dropped other items like this one. They are never estimated.
fn is_sampled(event: &Event<'_>) -> bool {
    let state = event.span.as_ref().map_or("", |span| &*span.trace_state);
    let entries =
        state.split(',').filter_map(|entry| entry.trim().strip_prefix("ot=")).flat_map(|ot| ot.split(';'));
    let mut rejections = entries.filter_map(|entry| entry.strip_prefix("th:").or(entry.strip_prefix("p:")));
    rejections.any(|threshold| threshold.bytes().any(|digit| digit != b'0'))
        || event.attributes.number("SampleRate").is_some_and(|one_in| one_in > 1.0)
        || event.attributes.number("sampling.probability").is_some_and(|share| share < 1.0)
}
