//! OpenTelemetry: one `api_response` event for each call, `/compress` included, and a counter that repeats them.

use chrono::TimeDelta;
use tokledger_core::{Call, Context, Purpose, Tokens};

use crate::Flaw;
use crate::agents::common::billed;
use crate::otlp::{Attributes, Dialect, Event, Meter};

const UUID_LENGTH: usize = 36;
const COUNTS: [&str; 5] = [
    "input_token_count",
    "cached_content_token_count",
    "tool_token_count",
    "output_token_count",
    "thoughts_token_count",
];

pub static DIALECT: Dialect = Dialect {
    agent: "gemini",
    is_usage: |event| event.name == "gemini_cli.api_response",
    call,
    meter: Meter {
        name: "gemini_cli.token.usage",
        type_key: "type",
        types: &["input", "cache", "tool", "output", "thought"],
        tokens,
        context,
        measures_calls: false,
        lag: TimeDelta::hours(1),
    },
};

fn call(event: &Event<'_>) -> Result<Option<Call>, Flaw> {
    let [input, cached, tool, output, thoughts] = COUNTS.map(|key| event.attributes.count(&[key]));
    let Some(tokens) = billed(tokens([input?, cached?, tool?, output?, thoughts?]))? else { return Ok(None) };
    let mut context = context(&event.attributes);
    // A subagent logs under a session of its own, which only its prompt ids name here.
    if context.purpose == Purpose::Subagent
        && let Some(prompt) = event.attributes.text("prompt_id")
        && let Some((own, _)) = prompt.split_once('#').filter(|(own, _)| own.len() == UUID_LENGTH)
    {
        context.parent_session = context.session.replace(own.to_owned());
    }
    event.call(None, context, tokens).map(Some)
}

fn tokens([input, cached, tool, output, thoughts]: [Option<u64>; 5]) -> Tokens {
    let input = input.map(|input| input.saturating_add(tool.unwrap_or(0)));
    Tokens::with_total_input(input, cached, Some(0)).output_plus_reasoning(output, thoughts)
}

fn context(attributes: &Attributes<'_>) -> Context {
    Context {
        session: attributes.text("session.id"),
        model: attributes.text("model"),
        purpose: match attributes.text("role").as_deref() {
            None | Some("main") => Purpose::Main,
            Some("subagent") => Purpose::Subagent,
            Some(_) => Purpose::Auxiliary,
        },
        is_verified: true,
        ..Context::default()
    }
}
