//! QwenPaw, formerly CoPaw (`qwenpaw/token_usage/buffer.py`, `model_wrapper.py`).
//!
//! `token_usage.json` maps each local date to growing sums by agent, provider and model.
//!
//! `prompt_tokens` excludes the cache for Anthropic and includes it for others. `cache_eligible_input_tokens`
//! always includes it, but holds only the `cache_observed_calls`.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{NaiveDate, TimeDelta};
use serde::Deserialize;
use tokledger_core::{Accuracy, Context, Id, Part, Snapshot, Tokens};

use crate::agents::common::is_captured;
use crate::clock::instant_in;
use crate::fields::Count;
use crate::readers::document;
use crate::{Agent, Field::*, Flaw, Reading, Spec, Stop};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        verified_versions: &["2.2.2.post1"],
        fields: &[CacheRead, CacheWrite, Model],
        gaps: "Only sums by day, in this machine's zone, with no sessions. Releases without cache counts give a \
               lower bound for Claude's input.",
        ..Agent::new("qwenpaw", "QwenPaw")
    },
    roots: |environment| {
        environment
            .roots("QWENPAW_WORKING_DIR", environment.roots("COPAW_WORKING_DIR", [".copaw", ".qwenpaw"]))
    },
    list: |root, listing| listing.file(root.join("token_usage.json")),
    read,
}];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sums {
    provider_id: Option<String>,
    model_name: Option<String>,
    prompt_tokens: Count,
    completion_tokens: Count,
    cache_read_tokens: Count,
    cache_write_tokens: Count,
    cache_eligible_input_tokens: Count,
    cache_observed_calls: Count,
    call_count: Count,
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let days = document::read::<BTreeMap<NaiveDate, BTreeMap<String, Sums>>>(reading)?;
    for (date, rows) in days.unwrap_or_default() {
        for (key, sums) in rows {
            reading.attempt(|reading| {
                let midnight = |date: NaiveDate| {
                    instant_in(&reading.environment.zone, Some(&format!("{date} 00:00:00")))
                };
                let (from, next) = (midnight(date)?, midnight(date.succ_opt().unwrap_or(date))?);
                let (part, accuracy) = sums.part(&key)?;
                let context = Arc::new(Context {
                    accuracy,
                    is_verified: is_captured(reading.agent),
                    ..Context::default()
                });
                reading.snapshot(Snapshot {
                    edition: part.calls.unwrap_or(0),
                    from: Some(from),
                    to: Some(next - TimeDelta::milliseconds(1)),
                    ..Snapshot::new(Id::of("qwenpaw").text(&date.to_string()).text(&key), context, vec![part])
                })
            });
        }
    }
    Ok(())
}

impl Sums {
    /// Old releases name the provider and model only in the key.
    fn part(self, key: &str) -> Result<(Part, Accuracy), Flaw> {
        let (provider, model) =
            key.split_once(':').map(|(provider, model)| (provider.into(), model.into())).unzip();
        let (provider, model) = (self.provider_id.or(provider), self.model_name.or(model));
        let prompt = self.prompt_tokens.get()?.ok_or_else(Flaw::missing_usage)?;
        let (calls, observed) =
            (self.call_count.get()?, self.cache_observed_calls.get()?.filter(|calls| *calls > 0));
        let total = self.cache_eligible_input_tokens.get()?.max(Some(prompt));
        let tokens = match observed {
            Some(_) => {
                Tokens::with_total_input(total, self.cache_read_tokens.get()?, self.cache_write_tokens.get()?)
            }
            None => Tokens::with_total_input(total, None, None),
        };
        let lacks_cache =
            observed < calls && model.as_ref().is_some_and(|model: &String| model.contains("claude"));
        let usage = tokens.output(self.completion_tokens.get()?).into();
        Ok((
            Part { model, provider, calls, usage },
            if lacks_cache { Accuracy::LowerBound } else { Accuracy::Exact },
        ))
    }
}
