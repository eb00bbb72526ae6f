//! `cost-state`: a session's running sums, appended when it is left. Titles and side questions are only here.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokledger_core::{
    Context, Covers, Id, Instant, Part, Purpose, Snapshot, ToolUses, Usage, from_epoch_millis,
};

use super::NAMESPACE;
use super::usage::{input, plain_model};
use crate::fields::{Count, Text};
use crate::{Flaw, Reading};

/// The states that nothing has followed yet.
///
/// A state has no time, and covers calls that are logged after it or in other files: an interrupted reply, a
/// background subagent. So it covers everything until the session's next prompt.
#[derive(Default, Serialize, Deserialize)]
pub struct OpenStates(Vec<Snapshot>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CostState<'a> {
    #[serde(borrow, default)]
    session_id: Text<'a>,
    /// Inherited by a fork, and new after `/branch` and `/clear`, exactly as the sums are.
    start_time: i64,
    /// Grows along the same line of descent.
    total_duration: Option<f64>,
    model_usage: BTreeMap<String, ModelUsage>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ModelUsage {
    input_tokens: Count,
    cache_read_input_tokens: Count,
    cache_creation_input_tokens: Count,
    #[serde(rename = "cacheCreationEphemeral1hInputTokens")]
    cache_creation_1h: Count,
    output_tokens: Count,
    thinking_tokens: Count,
    web_search_requests: Count,
}

impl OpenStates {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn open(
        &mut self,
        line: &[u8],
        last: &Context,
        last_call_at: Option<Instant>,
        reading: &mut Reading<'_>,
    ) -> Result<(), Flaw> {
        let state: CostState<'_> = serde_json::from_slice(line)?;
        let session = state.session_id.owned().or_else(|| last.session.clone());
        let context = Context { session, purpose: Purpose::Auxiliary, service_tier: None, ..last.clone() };
        let parts = parts(&state.model_usage, &last.provider)?;
        let size = parts.iter().fold(0, |sum: u64, part| sum.saturating_add(part.usage.tokens.known_input()));
        let snapshot = Snapshot {
            sequence: state.total_duration.map_or(size, |duration| duration as u64),
            from: Some(from_epoch_millis(state.start_time)?),
            to: last_call_at,
            covers: covers(None),
            position: reading.position,
            ..Snapshot::new(
                Id::of(NAMESPACE).text("cost-state").number(state.start_time),
                Arc::new(context),
                parts,
            )
        };
        if self.0.last().is_none_or(|open| (open.series, &open.parts) != (snapshot.series, &snapshot.parts)) {
            reading.snapshot(snapshot.clone())?;
            self.0.push(snapshot);
        }
        Ok(())
    }

    pub fn close(&mut self, at: Instant, reading: &mut Reading<'_>) -> Result<(), Flaw> {
        self.0.drain(..).try_for_each(|open| {
            let until = open.to.map_or(at, |to| to.max(at));
            reading.snapshot(Snapshot { edition: 1, covers: covers(Some(until)), ..open })
        })
    }
}

fn covers(until: Option<Instant>) -> Covers {
    // Subagents log their parent's session, so their calls are already its own.
    Covers::Session { until, with_subagents: false, purpose: None }
}

/// The sums without their cost: calls report none, so all of it would pass for the cost of the excess.
pub fn parts(models: &BTreeMap<String, ModelUsage>, provider: &Option<String>) -> Result<Vec<Part>, Flaw> {
    let part = |(model, sums): (&String, &ModelUsage)| {
        let tokens =
            input(sums.input_tokens, sums.cache_read_input_tokens, sums.cache_creation_input_tokens)?
                .cache_write_long(sums.cache_creation_1h.get()?)
                .output(sums.output_tokens.get()?)
                .reasoning(sums.thinking_tokens.get()?);
        let tools =
            ToolUses { web_searches: sums.web_search_requests.get()?.unwrap_or(0), ..ToolUses::default() };
        let usage = Usage { tools, ..tokens.into() };
        Ok(Part {
            model: Some(plain_model(model).to_owned()),
            provider: provider.clone(),
            calls: None,
            usage,
        })
    };
    models.iter().map(part).collect()
}
