//! The usage object of the Messages API, and the envelope that transcripts put around it.

use serde::Deserialize;
use tokledger_core::{Context, Tokens, ToolUses, Usage};

use crate::fields::{Count, Text, assign, service_tier};
use crate::{Agent, Flaw};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ApiUsage<'a> {
    input_tokens: Count,
    cache_read_input_tokens: Count,
    cache_creation_input_tokens: Count,
    cache_creation: Option<Lifetimes>,
    output_tokens: Count,
    output_tokens_details: Option<OutputDetails>,
    server_tool_use: Option<ServerTools>,
    #[serde(borrow)]
    service_tier: Text<'a>,
    speed: Text<'a>,
    inference_geo: Text<'a>,
    pub iterations: Option<Vec<ApiUsage<'a>>>,
    /// Only on an iteration, as is `model`.
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub model: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lifetimes {
    ephemeral_1h_input_tokens: Count,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OutputDetails {
    thinking_tokens: Count,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ServerTools {
    web_search_requests: Count,
}

impl ApiUsage<'_> {
    /// `None` for a record that billed nothing, such as the zeroed copy that a fork makes after compaction.
    pub fn usage(&self) -> Result<Option<Usage>, Flaw> {
        if self.input_tokens.is_absent() && self.output_tokens.is_absent() {
            return Err(Flaw::missing_usage());
        }
        let tokens =
            input(self.input_tokens, self.cache_read_input_tokens, self.cache_creation_input_tokens)?;
        let tokens = tokens.output(self.output_tokens.get()?);
        if tokens.is_empty() {
            return Ok(None);
        }
        let long = self.cache_creation.as_ref().map_or_default(|split| split.ephemeral_1h_input_tokens);
        let thinking = self.output_tokens_details.as_ref().map_or_default(|details| details.thinking_tokens);
        let searches = self.server_tool_use.as_ref().map_or_default(|tools| tools.web_search_requests);
        Ok(Some(Usage {
            tokens: tokens.cache_write_long(long.get()?).reasoning(thinking.get()?),
            tools: ToolUses { web_searches: searches.get()?.unwrap_or(0), ..ToolUses::default() },
            reported_nanos: None,
        }))
    }

    pub fn describe_service(&self, context: &mut Context) {
        assign(
            &mut context.service_tier,
            service_tier(self.speed.get()).or(service_tier(self.service_tier.get())),
        );
        assign(
            &mut context.region,
            self.inference_geo.get().filter(|geo| !matches!(*geo, "global" | "not_available")),
        );
    }
}

/// The API defines total input as the sum of the counts that it returns, so a gateway that returns no cache
/// counts leaves the split unknown but not the total.
pub fn input(uncached: Count, read: Count, write: Count) -> Result<Tokens, Flaw> {
    let tokens = Tokens::with_uncached_input(uncached.get()?, read.get()?, write.get()?);
    Ok(Tokens { total_input: tokens.uncached_input.map(|_| tokens.known_input()), ..tokens })
}

/// Sets what every record says about where it was written. A record that omits the session is in the last.
pub fn describe_place(context: &mut Context, agent: &Agent, [session, cwd, branch, version]: [&Text<'_>; 4]) {
    if session.get().is_some() {
        assign(&mut context.session, session.get());
    }
    assign(&mut context.project, cwd.get());
    assign(&mut context.branch, branch.get().filter(|branch| *branch != "HEAD"));
    assign(&mut context.agent_version, version.get());
    context.is_verified = agent.verifies(version.get());
}

/// The provider is not logged, but each stamps its ids.
pub fn provider(message_id: &str, request_id: Option<&str>) -> Option<&'static str> {
    match message_id {
        id if id.starts_with("msg_bdrk_") => Some("bedrock"),
        id if id.starts_with("msg_vrtx_") => Some("vertex"),
        _ => request_id.is_some_and(|id| id.starts_with("req_")).then_some("anthropic"),
    }
}

/// The model without the mark for the long context window, which sums have and responses do not.
pub fn plain_model(model: &str) -> &str {
    model.strip_suffix("[1m]").unwrap_or(model)
}
