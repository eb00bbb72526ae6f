//! Grok Build: `~/.grok/sessions/<folder>/<session>/updates.jsonl`, described by `summary.json` beside it.
//!
//! A `turn_completed` update sums one prompt's calls by model. `inputTokens` includes the cache, and
//! `outputTokens` includes reasoning. A turn includes its subagents, so their own sessions are passed over, and
//! a fork copies turns under the same `prompt_id`. Checked against
//! `crates/codegen/xai-grok-shell/src/extensions/notification.rs` of xai-org/grok-build.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Accuracy, Context, Id, Instant, Part, Start, Usage};

use super::common::{Counts, Input, Time, Words, folder_name, records};
use crate::Field::*;
use crate::fields::{Count, Text};
use crate::readers::document;
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Flaw, Reading, Spec, Stop};

const SUMMARY: &str = "summary.json";
const COST_TICKS_PER_NANO: u64 = 10;

static MARKERS: LazyLock<Words> =
    LazyLock::new(|| Words::new(&[r#""turn_completed""#, r#""user_message_chunk""#]));

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[CacheRead, CacheWrite, Reasoning, Model, Session, Project, Branch, Cost],
        gaps: "Usage is summed by turn. Compaction, subagents that outlive their turn and sessions of early \
               releases are not counted.",
        ..Agent::new("grok", "Grok Build")
    },
    roots: |environment| environment.roots("GROK_HOME", [".grok"]),
    list: |root, listing| {
        listing.walk_to_depth(&root.join("sessions"), 3, |name| name == "updates.jsonl");
        listing.files.iter_mut().for_each(|file| file.watch(&file.path.with_file_name(SUMMARY)));
    },
    read,
}];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    info: Info,
    session_kind: Option<String>,
    parent_session_id: Option<String>,
    head_branch: Option<String>,
}

#[derive(Default, Deserialize)]
struct Info {
    cwd: Option<String>,
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let summary: Summary =
        document::companion(&reading.file.path.with_file_name(SUMMARY)).unwrap_or_default();
    if summary.session_kind.is_some_and(|kind| kind.starts_with("subagent")) {
        // This withdraws any turns that were read before the summary could be.
        reading.begin(Start::Reparsed);
        return Ok(());
    }
    let (session, project, branch) = (folder_name(&reading.file.path), summary.info.cwd, summary.head_branch);
    let context = Context { session, project, branch, ..Context::default() };
    jsonl::read(reading, Updates { context, is_fork: summary.parent_session_id.is_some(), prompted_at: None })
}

#[derive(Serialize, Deserialize)]
struct Updates {
    context: Context,
    is_fork: bool,
    /// When the open turn began.
    prompted_at: Option<Instant>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Envelope<'a> {
    timestamp: Time,
    #[serde(borrow)]
    params: Params<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Params<'a> {
    #[serde(borrow)]
    update: Update<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Update<'a> {
    #[serde(rename = "sessionUpdate", borrow)]
    kind: Text<'a>,
    prompt_id: Text<'a>,
    usage: Option<TurnUsage>,
}

/// A turn's usage, and in `model_usage` that of each of its models.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TurnUsage {
    model_usage: BTreeMap<String, TurnUsage>,
    model_calls: Count,
    cost_usd_ticks: Count,
    cost_is_partial: bool,
    usage_is_incomplete: bool,
    #[serde(flatten)]
    counts: Counts,
}

impl LineParser for Updates {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["params", "update"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !MARKERS.any_in(line) {
            return Ok(());
        }
        let Envelope { timestamp, params: Params { update } } = serde_json::from_slice(line)?;
        if update.kind.is("user_message_chunk") {
            self.prompted_at = timestamp.seconds().ok();
        }
        if !update.kind.is("turn_completed") {
            return Ok(());
        }
        let prompted_at = self.prompted_at.take();
        let Some(turn) = update.usage else { return Ok(()) };
        let parts = match turn.model_usage.is_empty() {
            true => vec![turn.part(None)?],
            false => {
                turn.model_usage.iter().map(|(model, sum)| sum.part(Some(model))).collect::<Result<_, _>>()?
            }
        };
        self.context.accuracy = if turn.usage_is_incomplete { Accuracy::LowerBound } else { Accuracy::Exact };
        let series = Id::of("grok").text(update.prompt_id.get().ok_or_else(|| Flaw::missing("prompt_id"))?);
        let bounds = (prompted_at, Some(timestamp.seconds()?));
        records::sum_or_copy(reading, series, &self.context, parts, bounds, self.is_fork)
    }
}

impl TurnUsage {
    fn part(&self, model: Option<&String>) -> Result<Part, Flaw> {
        let ticks = self.cost_usd_ticks.get()?.filter(|ticks| *ticks > 0 && !self.cost_is_partial);
        let reported_nanos =
            ticks.map(|ticks| ticks.saturating_add(COST_TICKS_PER_NANO / 2) / COST_TICKS_PER_NANO);
        let usage = Usage { reported_nanos, ..self.counts.usage(Input::Gross)? };
        Ok(Part { model: model.cloned(), provider: None, calls: self.model_calls.get()?, usage })
    }
}
