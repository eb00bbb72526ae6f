//! Amazon Quick's desktop app. It is closed; the format is known from another reader of it.
//!
//! `metrics/metrics-<date>.jsonl`, in the app's folder and in each `data_path` of its `profiles.json`, has
//! CloudWatch embedded metrics. A line with token counts is a call, and has no id.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tokledger_core::{Accuracy, Call, Context, Id, Tokens, Usage, from_epoch_millis};

use crate::fields::{Count, Text};
use crate::readers::document::companion;
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Field::*, Flaw, Reading, Spec};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, Model, Session, Cost],
        gaps: "Whether the input includes the cache is not published, so it is a lower bound. Work that it hands \
               to Claude Code may also be in that agent's logs.",
        ..Agent::new("quickdesk", "Amazon Quick")
    },
    roots: |environment| environment.roots("QUICKWORK_HOME", [".quickwork"]),
    list: |root, listing| {
        let profiles = companion::<Profiles>(&root.join("profiles.json")).map(|profiles| profiles.entries);
        let folders =
            profiles.into_iter().flatten().filter_map(|profile| Some(root.join(profile.data_path?)));
        for folder in folders.chain([root.to_owned()]).collect::<std::collections::BTreeSet<_>>() {
            listing.walk_to_depth(&folder.join("metrics"), 1, |name| {
                name.starts_with("metrics-") && name.ends_with(".jsonl")
            });
        }
    },
    read: |reading| jsonl::read(reading, Metrics),
}];

#[derive(Deserialize)]
struct Profiles {
    entries: Vec<Profile>,
}

#[derive(Deserialize)]
struct Profile {
    data_path: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Metrics;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Metric<'a> {
    #[serde(borrow)]
    model: Text<'a>,
    #[serde(rename = "session_id")]
    session: Text<'a>,
    input_tokens: Count,
    output_tokens: Count,
    #[serde(rename = "CostUSD")]
    cost_usd: Option<f64>,
    #[serde(rename = "_aws")]
    envelope: Option<Envelope>,
}

#[derive(Deserialize)]
struct Envelope {
    #[serde(rename = "Timestamp")]
    millis: i64,
}

impl LineParser for Metrics {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["_aws", "Model"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let metric: Metric<'_> = serde_json::from_slice(line)?;
        let tokens = Tokens::with_total_input(metric.input_tokens.get()?, None, None)
            .output(metric.output_tokens.get()?);
        if tokens.is_empty() {
            let is_billed = metric.model.get().is_some() && metric.cost_usd > Some(0.0);
            return if is_billed { Err(Flaw::missing_usage()) } else { Ok(()) };
        }
        let Envelope { millis } = metric.envelope.ok_or_else(|| Flaw::missing("_aws"))?;
        let id =
            Id::of("quickdesk").text(metric.session.get().unwrap_or_default()).number(millis).tokens(&tokens);
        let context = reading.share(&Context {
            session: metric.session.owned(),
            model: metric.model.owned(),
            accuracy: Accuracy::LowerBound,
            ..Context::default()
        });
        reading.call(Call::new(
            id,
            from_epoch_millis(millis)?,
            context,
            Usage::from(tokens).reported(metric.cost_usd),
        ))
    }
}
