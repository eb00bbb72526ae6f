//! The sums in `session.shutdown`. They go on over resumes and forks, leave out compaction, and in some releases
//! restart after one. Here they become a counter of the session's own usage that only grows.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokledger_core::{Context, Covers, Id, Instant, Part, Snapshot, Tokens};

use super::{Counts, NAMESPACE};
use crate::fields::Count;
use crate::{Flaw, Reading};

/// Input, cache read, cache write, output, reasoning and calls.
type Measures = [Option<u64>; 6];
/// Reasoning can be missing from a later sum, so only these tell a restart.
const STEADY_MEASURES: usize = 4;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ModelMetrics<'a> {
    requests: Requests,
    #[serde(borrow)]
    usage: Counts<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Requests {
    count: Count,
}

/// By model; one that is not known has an empty name.
#[derive(Default, Serialize, Deserialize)]
pub struct Sums {
    logged: BTreeMap<String, Measures>,
    own: BTreeMap<String, Measures>,
}

impl Sums {
    /// The counter must hold every call that it covers.
    pub fn add_compaction(&mut self, model: Option<&str>, tokens: Tokens) {
        self.grow(model.unwrap_or_default(), measures(tokens, Some(1)), Measures::default());
    }

    pub fn shut_down(
        &mut self,
        models: &BTreeMap<String, ModelMetrics<'_>>,
        (opened_at, at): (Option<Instant>, Instant),
        context: &Context,
        reading: &mut Reading<'_>,
    ) -> Result<(), Flaw> {
        let mut logged = BTreeMap::new();
        for (model, metrics) in models {
            let tokens = metrics.usage.tokens()?;
            tokens.validate()?;
            logged.insert(model.clone(), measures(tokens, metrics.requests.count.get()?));
        }
        let mut before = std::mem::replace(&mut self.logged, logged.clone());
        if Some(at) < opened_at {
            return Ok(());
        }
        let goes_on = |(model, before): (&String, &Measures)| {
            logged.get(model).is_some_and(|now| (0..STEADY_MEASURES).all(|index| now[index] >= before[index]))
        };
        if !before.iter().all(goes_on) {
            before.clear();
        }
        for (model, now) in logged {
            self.grow(&model, now, before.get(&model).copied().unwrap_or_default());
        }
        let part = |(model, &[counts @ .., calls]): (&String, &Measures)| Part {
            model: Some(model.clone()).filter(|model| !model.is_empty()),
            provider: None,
            calls,
            usage: super::tokens(counts).into(),
        };
        let series = Id::of(NAMESPACE).text("shutdown").text(context.session.as_deref().unwrap_or_default());
        reading.snapshot(Snapshot {
            sequence: at.timestamp_millis() as u64,
            from: opened_at,
            to: Some(at),
            covers: Covers::Session { until: Some(at), with_subagents: false, purpose: None },
            ..Snapshot::new(series, Arc::new(context.clone()), self.own.iter().map(part).collect())
        })
    }

    fn grow(&mut self, model: &str, now: Measures, before: Measures) {
        for ((own, now), before) in
            self.own.entry(model.to_owned()).or_default().iter_mut().zip(now).zip(before)
        {
            let increase = now.map(|now| now.saturating_sub(before.unwrap_or(0)));
            *own = increase.map(|increase| increase.saturating_add(own.unwrap_or(0))).or(*own);
        }
    }
}

fn measures(tokens: Tokens, calls: Option<u64>) -> Measures {
    [tokens.total_input, tokens.cache_read, tokens.cache_write, tokens.output, tokens.reasoning, calls]
}
