//! The parts of an entry that concern usage.

use serde::Deserialize;
use serde_json::value::RawValue;
use tokledger_core::{Tokens, Usage};

use crate::Flaw;
use crate::agents::common::{Time, billed};
use crate::fields::{Count, Text};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry<'a> {
    #[serde(rename = "type", borrow)]
    pub kind: Text<'a>,
    pub id: Text<'a>,
    pub timestamp: Time,
    pub message: Option<Message<'a>>,
    // A header.
    pub version: Option<&'a RawValue>,
    pub cwd: Text<'a>,
    pub parent_session: Text<'a>,
    pub rlm_depth: Option<u64>,
    // A change of model, or a call outside the conversation.
    pub provider: Text<'a>,
    pub model: Text<'a>,
    pub model_id: Text<'a>,
    pub usage: Option<Counts>,
    // Prime Agent's note that it has added a child's usage to a message.
    pub target_id: Text<'a>,
    pub child_usage: Option<Counts>,
    pub aggregate_usage: Option<Counts>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message<'a> {
    #[serde(borrow)]
    pub role: Text<'a>,
    pub provider: Text<'a>,
    pub model: Text<'a>,
    pub response_model: Text<'a>,
    pub response_id: Text<'a>,
    pub idempotency_key: Text<'a>,
    pub stop_reason: Text<'a>,
    pub timestamp: Time,
    pub usage: Option<Counts>,
}

/// A tool's result. Its details can have any shape, so it is decoded apart from its entry.
#[derive(Deserialize)]
pub struct Delegation<'a> {
    #[serde(borrow)]
    pub message: ToolResult<'a>,
}

#[derive(Deserialize)]
pub struct ToolResult<'a> {
    #[serde(borrow)]
    pub details: Details<'a>,
}

#[derive(Deserialize)]
pub struct Details<'a> {
    #[serde(borrow)]
    pub results: Vec<Subagent<'a>>,
}

#[derive(Deserialize)]
pub struct Subagent<'a> {
    #[serde(borrow, default)]
    pub messages: Vec<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Counts {
    input: Count,
    cache_read: Count,
    cache_write: Count,
    #[serde(alias = "cacheWrite1H")]
    cache_write_1h: Count,
    cttl: Option<Lifetimes>,
    output: Count,
    reasoning: Count,
    reasoning_tokens: Count,
    cost: Option<Cost>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lifetimes {
    ephemeral1h: Count,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Cost {
    Parts { total: Option<f64> },
    Total(f64),
}

impl Counts {
    /// `None` if nothing was billed.
    pub fn usage(&self) -> Result<Option<Usage>, Flaw> {
        let long = match &self.cttl {
            Some(lifetimes) => lifetimes.ephemeral1h.or_zero()?,
            None => self.cache_write_1h.get()?,
        };
        let tokens = Tokens::with_uncached_input(
            self.input.get()?,
            self.cache_read.or_zero()?,
            self.cache_write.or_zero()?,
        )
        .cache_write_long(long)
        .output(self.output.get()?)
        .reasoning(self.reasoning.or(self.reasoning_tokens).get()?);
        let cost = match self.cost {
            Some(Cost::Parts { total }) => total,
            Some(Cost::Total(total)) => Some(total),
            None => None,
        };
        Ok(billed(tokens)?.map(|tokens| Usage::from(tokens).reported(cost)))
    }
}
