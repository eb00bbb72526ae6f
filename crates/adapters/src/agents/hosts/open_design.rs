//! Open Design: `namespaces/*/data/runs/<run>/events.jsonl` in its settings folder.
//!
//! A `usage` event is the sum of one turn of the agent that it runs, under the model that an earlier event
//! named. Its counts are that agent's own. Checked against `apps/daemon/src/run-analytics-observability.ts` of
//! nexu-io/open-design.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokledger_core::{Accuracy, Context, Id, Usage};

use crate::Field::*;
use crate::agents::common::{Counts, Input, Time, Words, folder_name, records};
use crate::fields::{Text, assign};
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Flaw, Reading, Spec, Support};

static MARKERS: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""usage""#, r#""model""#]));

pub const ADAPTER: Spec = Spec {
    agent: Agent {
        support: Support::Repeats,
        parser_version: 2,
        fields: &[CacheRead, CacheWrite, Reasoning, Model, Session],
        gaps: "It sums the turns of other agents, and does not always say whether their input includes the cache.",
        ..Agent::new("open-design", "Open Design")
    },
    roots: |environment| vec![environment.config_dir().join("Open Design")],
    list: |root, listing| listing.walk_to_depth(&root.join("namespaces"), 5, |name| name == "events.jsonl"),
    read: |reading| {
        jsonl::read(reading, Run(Context { session: folder_name(&reading.file.path), ..Context::default() }))
    },
};

#[derive(Serialize, Deserialize)]
struct Run(Context);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    /// A number or a text.
    id: Value,
    timestamp: Time,
    #[serde(borrow)]
    data: Data<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Data<'a> {
    #[serde(rename = "type", borrow)]
    kind: Text<'a>,
    model: Text<'a>,
    usage: Counts,
}

impl LineParser for Run {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["event"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !MARKERS.any_in(line) {
            return Ok(());
        }
        let (Event { id, timestamp, data }, context) = (serde_json::from_slice(line)?, &mut self.0);
        if let Some(model) = data.model.get().filter(|model| *model != "default") {
            assign(&mut context.model, Some(model));
        }
        if !data.kind.is("usage") {
            return Ok(());
        }
        let at = timestamp.millis()?;
        let (usage, accuracy) = relayed_usage(&data.usage)?;
        context.accuracy = accuracy;
        let series = Id::of("open-design").text(&id.to_string()).number(at.timestamp_millis());
        let parts = vec![records::part(context, None, usage)];
        records::sum(reading, series.tokens(&usage.tokens), context, parts, (Some(at), Some(at)))
    }
}

/// Where neither the names nor the figures say whether the input includes the cache, the smaller reading is taken.
fn relayed_usage(counts: &Counts) -> Result<(Usage, Accuracy), Flaw> {
    if counts.has_anthropic_names {
        return Ok((counts.usage(Input::Net)?, Accuracy::Exact));
    }
    let accuracy = if counts.proven_input()?.is_some() { Accuracy::Exact } else { Accuracy::LowerBound };
    Ok((counts.reconciled(Input::Gross)?, accuracy))
}
