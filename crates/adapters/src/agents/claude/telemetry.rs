//! OpenTelemetry: one `api_request` event for each billed call, and a counter that repeats them.
//!
//! The events' cost is left out. A call that is also in a transcript counts from there, without one, so the sum
//! would be that of the titles alone.

use chrono::TimeDelta;
use tokledger_core::{Call, Context, Id, Purpose, Tokens};

use super::usage::{plain_model, provider};
use super::{CLAUDE, NAMESPACE};
use crate::Flaw;
use crate::agents::common::billed;
use crate::otlp::{Attributes, Dialect, Event, Meter};

pub static DIALECT: Dialect = Dialect {
    agent: "claude",
    is_usage: |event| matches!(event.name.as_str(), "api_request" | "claude_code.api_request"),
    call,
    meter: Meter {
        name: "claude_code.token.usage",
        type_key: "type",
        types: &["input", "cacheRead", "cacheCreation", "output"],
        tokens: |[input, read, write, output, _]| tokens(input, read, write).output(output),
        context,
        measures_calls: false,
        lag: TimeDelta::hours(1),
    },
};

fn call(event: &Event<'_>) -> Result<Option<Call>, Flaw> {
    let count = |key| event.attributes.count(&[key]);
    let tokens = tokens(count("input_tokens")?, count("cache_read_tokens")?, count("cache_creation_tokens")?)
        .cache_write_long(count("cache_creation_1h_tokens")?)
        .output(count("output_tokens")?);
    let Some(tokens) = billed(tokens)? else { return Ok(None) };
    let call = event.call(event.id_in("request_id", NAMESPACE), context(&event.attributes), tokens)?;
    Ok(Some(Call { link: event.attributes.text("request_id").map(|id| Id::of(NAMESPACE).text(&id)), ..call }))
}

fn tokens(uncached: Option<u64>, read: Option<u64>, write: Option<u64>) -> Tokens {
    let tokens = Tokens::with_uncached_input(uncached, read, write);
    Tokens { total_input: uncached.map(|_| tokens.known_input()), ..tokens }
}

fn context(attributes: &Attributes<'_>) -> Context {
    let agent_version = attributes.text("service.version");
    Context {
        session: attributes.text("session.id"),
        model: attributes.text("model").map(|model| plain_model(&model).to_owned()),
        provider: match attributes.text("anthropic.provider") {
            Some(name) => Some(if name == "firstParty" { "anthropic".to_owned() } else { name }),
            None => provider("", attributes.text("request_id").as_deref()).map(str::to_owned),
        },
        service_tier: attributes.text("speed").filter(|speed| speed == "fast"),
        purpose: match attributes.text("query_source").as_deref() {
            None | Some("main" | "sdk") => Purpose::Main,
            Some(source) if source.starts_with("repl_main_thread") => Purpose::Main,
            Some(source) if source == "subagent" || source.starts_with("agent:") => Purpose::Subagent,
            Some(_) => Purpose::Auxiliary,
        },
        is_verified: CLAUDE.agent.verifies(agent_version.as_deref()),
        agent_version,
        ..Context::default()
    }
}
