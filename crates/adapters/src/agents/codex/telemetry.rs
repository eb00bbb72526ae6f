//! OpenTelemetry: a `response.completed` event with counts for each call, and a histogram of each turn's sum.
//! Neither has the id of a call, and the histogram has no thread.

use chrono::TimeDelta;
use tokledger_core::{Call, Context, Tokens};

use super::ADAPTERS;
use crate::Flaw;
use crate::agents::common::billed;
use crate::fields::service_tier;
use crate::otlp::{Attributes, Dialect, Event, Meter};

const COUNTS: [&str; 5] = [
    "input_token_count",
    "cached_token_count",
    "cache_write_token_count",
    "output_token_count",
    "reasoning_token_count",
];

pub static DIALECT: Dialect = Dialect {
    agent: "codex",
    // Each call also sends one such event without counts.
    is_usage: |event| {
        event.name == "codex.sse_event"
            && event.attributes.is("event.kind", "response.completed")
            && COUNTS.iter().any(|key| event.attributes.has(key))
    },
    call,
    meter: Meter {
        name: "codex.turn.token_usage",
        type_key: "token_type",
        types: &["input", "cached_input", "cache_write_input", "output", "reasoning_output"],
        tokens,
        context,
        measures_calls: false,
        // A turn is measured when it ends.
        lag: TimeDelta::hours(12),
    },
};

fn call(event: &Event<'_>) -> Result<Option<Call>, Flaw> {
    let [input, read, write, output, reasoning] = COUNTS.map(|key| event.attributes.count(&[key]));
    let tokens = billed(tokens([input?, read?, write?, output?, reasoning?]))?;
    tokens.map(|tokens| event.call(None, context(&event.attributes), tokens)).transpose()
}

fn tokens([input, read, write, output, reasoning]: [Option<u64>; 5]) -> Tokens {
    Tokens::with_total_input(input, read, write).output(output).reasoning(reasoning)
}

fn context(attributes: &Attributes<'_>) -> Context {
    let agent_version = attributes.text("app.version");
    Context {
        session: attributes.text("conversation.id"),
        model: attributes.text("model"),
        service_tier: service_tier(attributes.text("service_tier").as_deref()).map(str::to_owned),
        is_verified: ADAPTERS[0].agent.verifies(agent_version.as_deref()),
        agent_version,
        ..Context::default()
    }
}
