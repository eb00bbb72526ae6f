//! Aider, when run with `--analytics-log`.
//!
//! A `message_send` event has no id, session or cache split. When the reply was streamed, as it is by default, its
//! counts are a tokenizer's estimates, and nothing in the event says so.

use serde::{Deserialize, Serialize};
use tokledger_core::{Accuracy, Call, Context, Id, Tokens, Usage};

use super::common::{Time, billed};
use crate::Field::*;
use crate::fields::{Count, Text};
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Flaw, Reading, Spec};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, Model, Cost],
        gaps: "Nothing is logged without `--analytics-log`. Streamed replies have estimated counts, which look like \
               the others, and on Anthropic's API cache writes are counted twice.",
        ..Agent::new("aider", "Aider")
    },
    roots: |environment| environment.roots("AIDER_ANALYTICS_LOG", [".aider"]),
    list: |root, listing| listing.walk_to_depth(root, 1, |name| name.ends_with(".jsonl") || root.is_file()),
    read: |reading| jsonl::read(reading, Analytics),
}];

#[derive(Serialize, Deserialize)]
struct Analytics;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    #[serde(borrow)]
    event: Text<'a>,
    user_id: Text<'a>,
    time: Time,
    properties: Properties<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Properties<'a> {
    #[serde(borrow)]
    main_model: Text<'a>,
    prompt_tokens: Count,
    completion_tokens: Count,
    cost: Option<f64>,
    /// The sum of the process, which tells two equal calls in one second apart.
    total_cost: Option<f64>,
}

impl LineParser for Analytics {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["event"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let Event { event, user_id, time, properties: sent } = serde_json::from_slice(line)?;
        if !event.is("message_send") {
            return Ok(());
        }
        let tokens = Tokens::with_total_input(sent.prompt_tokens.get()?, None, None)
            .output(sent.completion_tokens.get()?);
        let Some(tokens) = billed(tokens)? else { return Ok(()) };
        let at = time.seconds()?;
        let id = Id::of("aider").text(user_id.get().unwrap_or_default()).number(at.timestamp_millis());
        let id = id.tokens(&tokens).number(sent.total_cost.unwrap_or(0.0).to_bits());
        let context = reading.share(&Context {
            model: sent.main_model.owned().filter(|model| model != "None" && !model.ends_with("REDACTED")),
            accuracy: Accuracy::PossiblyEstimated,
            ..Context::default()
        });
        reading.call(Call::new(id, at, context, Usage::from(tokens).reported(sent.cost)))
    }
}
