//! fx: `~/.fx/usage.jsonl`, rewritten to keep 35 days.
//!
//! A `generation` line has one call's `fact`, whose input includes the cache and whose output includes
//! reasoning. An `incident` marks usage that fx failed to record. Checked against
//! `src/core/session/profile_usage_store.zig` of vercel-labs/fx.

use serde::{Deserialize, Serialize};
use tokledger_core::{Context, Id, Rank, codes};

use super::common::{Counts, Input, Time, assign_qualified_model, records};
use crate::Field::*;
use crate::fields::{Count, Text};
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Flaw, Reading, Spec};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, CacheWrite, Reasoning, Model, Cost],
        gaps: "Calls name no session or project, and fx keeps them for 35 days. Older usage is missing: the \
               totals in `usage-v2.json` are not read, because nothing says which calls they hold.",
        ..Agent::new("fx", "fx")
    },
    roots: |environment| vec![environment.home.join(".fx")],
    list: |root, listing| listing.file(root.join("usage.jsonl")),
    read: |reading| jsonl::read(reading, Generations::default()),
}];

#[derive(Default, Serialize, Deserialize)]
struct Generations(Context);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line<'a> {
    #[serde(borrow)]
    kind: Text<'a>,
    fact: Option<Fact<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fact<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    created_at_ms: Time,
    model: Text<'a>,
    billable_web_search_calls: Count,
    #[serde(flatten)]
    counts: Counts,
}

impl LineParser for Generations {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["kind"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let line: Line<'_> = serde_json::from_slice(line)?;
        let fact = match line.kind.get() {
            Some("generation") => line.fact.ok_or_else(Flaw::missing_usage)?,
            Some("incident") => return Err(Flaw::new(codes::MISSING_USAGE, "fx marks a gap in its usage")),
            _ => return Ok(()),
        };
        let mut usage = fact.counts.usage(Input::Gross)?;
        usage.tools.web_searches = fact.billable_web_search_calls.get()?.unwrap_or(0);
        assign_qualified_model(&mut self.0, fact.model.get(), '/');
        let id = Id::of("fx").text(fact.id.get().ok_or_else(|| Flaw::missing("fact.id"))?);
        records::call(reading, id, fact.created_at_ms.millis()?, &self.0, usage, Rank::FINAL)
    }
}
