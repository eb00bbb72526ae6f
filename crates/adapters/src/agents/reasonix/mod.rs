//! Reasonix: `stats/YYYY-MM-DD.jsonl` in its state folder.
//!
//! A row is one call, or the sum of several if `requests` says so. `prompt` includes `cache_hit`, `completion`
//! includes `reasoning`, and zeros are left out, so turn and compaction markers bill nothing. Rows have no id,
//! but their time has nanoseconds. Checked against `internal/stats/record.go` of esengine/DeepSeek-Reasonix.

use serde::{Deserialize, Serialize};
use tokledger_core::{Context, Currency, Id, Rank, Tokens, Usage};

use super::common::{assign_qualified_model, records, unlogged_cache_write};
use crate::Field::*;
use crate::fields::{Count, Text};
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Flaw, Reading, Spec};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, Reasoning, Model, Cost],
        gaps: "Rows name no session or project, and do not tell cache writes from other cache misses.",
        ..Agent::new("reasonix", "Reasonix")
    },
    roots: |environment| {
        let usual = [".reasonix".into(), environment.config_dir().join("reasonix")];
        let mut roots = environment.roots("REASONIX_HOME", usual);
        roots.extend(environment.path("REASONIX_STATE_HOME"));
        roots
    },
    list: |root, listing| listing.walk_to_depth(&root.join("stats"), 1, |name| name.ends_with(".jsonl")),
    read: |reading| jsonl::read(reading, Stats::default()),
}];

#[derive(Default, Serialize, Deserialize)]
struct Stats(Context);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Row<'a> {
    #[serde(borrow)]
    ts: Text<'a>,
    model: Text<'a>,
    prompt: Count,
    cache_hit: Count,
    completion: Count,
    reasoning: Count,
    requests: Count,
    cost_amount: Text<'a>,
    cost_currency: Text<'a>,
}

impl LineParser for Stats {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["ts"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let row: Row<'_> = serde_json::from_slice(line)?;
        let cache_write = unlogged_cache_write(row.model.get());
        let tokens = Tokens::with_total_input(row.prompt.or_zero()?, row.cache_hit.or_zero()?, cache_write);
        let tokens = tokens.output(row.completion.or_zero()?).reasoning(row.reasoning.or_zero()?);
        let currency: Option<Currency> = row.cost_currency.get().and_then(|code| code.parse().ok());
        let cost = currency.and(row.cost_amount.get()).and_then(|amount| amount.parse().ok());
        let (usage, at) = (Usage::from(tokens).reported(cost), row.ts.instant()?);

        let context = &mut self.0;
        context.currency = currency.filter(|currency| *currency != Currency::USD);
        assign_qualified_model(context, row.model.get(), '/');
        let id = Id::of("reasonix").text(row.ts.get().unwrap_or_default()).tokens(&tokens);
        match row.requests.get()? {
            calls @ Some(2..) => {
                let parts = vec![records::part(context, calls, usage)];
                records::sum(reading, id, context, parts, (Some(at), Some(at)))
            }
            _ => records::call(reading, id, at, context, usage, Rank::FINAL),
        }
    }
}
