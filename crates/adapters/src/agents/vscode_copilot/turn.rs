//! A chat, cut down to the identifiers and numbers of its turns.

use std::ops::Range;
use std::sync::Arc;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use tokledger_core::{Accuracy, Context, Id, Part, Snapshot, Tokens, from_epoch_millis};

use crate::fields::Count;
use crate::{Flaw, Reading};

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Chat {
    session_id: Option<String>,
    pub requests: Vec<Turn>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Turn {
    timestamp: Option<i64>,
    model_id: Option<String>,
    pub prompt_tokens: Option<i64>,
    /// The sum over the turn's calls.
    pub completion_tokens: Option<i64>,
    pub result: Option<Outcome>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    timings: Option<Timings>,
    metadata: Option<Metadata>,
    #[serde(skip_serializing)]
    error_details: Option<IgnoredAny>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Timings {
    total_elapsed: Option<f64>,
}

/// The counts are those of the turn's last call.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    response_id: Option<String>,
    resolved_model: Option<String>,
    prompt_tokens: Option<i64>,
    output_tokens: Option<i64>,
}

impl Chat {
    /// Declares those of these turns that are finished.
    pub fn declare(&self, turns: Range<usize>, reading: &mut Reading<'_>) {
        for turn in self.requests.get(turns).unwrap_or_default() {
            reading
                .attempt(|reading| turn.sum(&self.session_id)?.map_or(Ok(()), |sum| reading.snapshot(sum)));
        }
    }
}

impl Turn {
    fn sum(&self, session: &Option<String>) -> Result<Option<Snapshot>, Flaw> {
        let Some(Outcome { timings, metadata: Some(last), error_details }) = &self.result else {
            return Ok(None);
        };
        let count = |logged| Count::from(logged).get();
        let input = count(last.prompt_tokens)?.max(count(self.prompt_tokens)?);
        let output = count(last.output_tokens)?.max(count(self.completion_tokens)?);
        let tokens = Tokens::with_total_input(input, None, None).output(output);
        if tokens.is_empty() {
            return error_details.map(|_| None).ok_or_else(Flaw::missing_usage);
        }
        let elapsed_ms = timings.as_ref().and_then(|timings| timings.total_elapsed).unwrap_or(0.0) as i64;
        // A fork gives its copies new ids and times, but leaves their results as they were.
        let series = match &last.response_id {
            Some(response) => Id::of("vscode-copilot").text(response),
            None => Id::of("vscode-copilot").number(elapsed_ms).number(input.unwrap_or(0)),
        };
        let chosen = self.model_id.as_deref().map(|model| model.strip_prefix("copilot/").unwrap_or(model));
        let model = last.resolved_model.as_deref().or(chosen).map(str::to_owned);
        let context =
            Context { session: session.clone(), accuracy: Accuracy::LowerBound, ..Context::default() };
        let start_ms = self.timestamp.unwrap_or_default();
        Ok(Some(Snapshot {
            edition: input.unwrap_or(0).saturating_add(output.unwrap_or(0)),
            from: Some(from_epoch_millis(start_ms)?),
            to: Some(from_epoch_millis(start_ms.saturating_add(elapsed_ms.max(0)))?),
            ..Snapshot::new(
                series,
                Arc::new(context),
                vec![Part { model, usage: tokens.into(), ..Part::default() }],
            )
        }))
    }
}
