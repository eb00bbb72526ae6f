//! Forge (`crates/forge_repo/src/conversation/conversation_record.rs`).
//!
//! In `.forge.db`, `conversations.context` is JSON with a `usage` on each reply. Replies have no id or time, and
//! compaction merges them, so a conversation is one running total. A clone keeps its original's `created_at`.
//!
//! `prompt_tokens` includes cache reads and writes. What `total_tokens` has beyond it is output.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Deserialize;
use tokledger_core::{Accuracy, Context, Id, Part, Snapshot, Tokens, Usage, Zone};

use super::common::{main_or_subagent, records};
use crate::clock::instant_in;
use crate::fields::{Count, Text};
use crate::readers::sqlite::{self, Database, Digests, Row};
use crate::{Agent, Field::*, Flaw, Reading, Spec, Stop};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[CacheRead, Model, Session, Cost],
        gaps: "Only a total for each conversation, with cache writes inside the input. Forge's own estimates are \
               left out. Compaction loses the split by model.",
        ..Agent::new("forge", "Forge")
    },
    roots: |environment| environment.roots("FORGE_CONFIG", ["forge", ".forge"]),
    list: |root, listing| sqlite::list(listing, root.join(".forge.db")),
    read: |reading| sqlite::read_changes(reading, read),
}];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Conversation<'a> {
    #[serde(borrow)]
    initiator: Text<'a>,
    messages: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    message: Option<Message>,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
struct Message {
    text: Option<Reply>,
}

#[derive(Deserialize)]
struct Reply {
    model: Option<String>,
}

#[derive(Deserialize)]
struct Counts {
    prompt_tokens: Measured,
    completion_tokens: Measured,
    total_tokens: Measured,
    cached_tokens: Measured,
    cost: Option<f64>,
}

/// An estimate has `approx` instead.
#[derive(Deserialize)]
struct Measured {
    #[serde(default, alias = "Actual")]
    actual: Count,
}

/// The measured replies of a conversation.
struct Replies {
    parts: Vec<Part>,
    /// The sum of the tokens up to each reply. Clones share these until they part, compacted or not.
    running_totals: Vec<u64>,
    has_estimates: bool,
}

fn read(database: &Database, digests: &mut Digests, reading: &mut Reading<'_>) -> Result<(), Stop> {
    let table = database.require("conversations", &["conversation_id", "context", "created_at"])?;
    let mut clones: BTreeMap<String, Vec<String>> = BTreeMap::new();
    table.select(&["conversation_id", "created_at"]).all(reading, |row, _| {
        clones.entry(row.owned(1).unwrap_or_default()).or_default().extend(row.owned(0));
        Ok(())
    })?;
    let rows = table.select(&["conversation_id", "context", "created_at", "updated_at"]);
    rows.changed(reading, digests, &["updated_at"], |row, reading| {
        let session = row.text(0).ok_or_else(|| Flaw::missing("conversation_id"))?;
        let (replies, total) = total(row)?;
        let family = clones.get(row.text(2).unwrap_or_default()).into_iter().flatten();
        for other in family.filter(|other| *other != session) {
            // A relative that cannot be read is reported at its own row.
            let Some(Ok((theirs, their_total))) = rows.find("conversation_id", other, self::total)? else {
                continue;
            };
            let is_shared = |sum: &u64| theirs.running_totals.binary_search(sum).is_ok();
            let Some(last) = replies.running_totals.iter().rposition(is_shared) else { continue };
            // One equal reading in both sessions tells the ledger where they part.
            for context in [&total.context, &their_total.context] {
                reading.snapshot(Snapshot {
                    sequence: replies.running_totals[last],
                    to: total.to.min(their_total.to),
                    from: total.from,
                    ..Snapshot::new(total.series, Arc::clone(context), by_model(&replies.parts[..=last]))
                })?;
            }
        }
        if replies.parts.is_empty() {
            return if replies.has_estimates { Err(Flaw::missing_usage()) } else { Ok(()) };
        }
        reading.snapshot(total)
    })
}

fn total(row: &Row<'_>) -> Result<(Replies, Snapshot), Flaw> {
    let conversation = row.json::<Option<Conversation<'_>>>(1)?.unwrap_or_default();
    let replies = Replies::of(&conversation.messages)?;
    let context = Context {
        session: row.owned(0),
        purpose: main_or_subagent(conversation.initiator.is("agent")),
        accuracy: if replies.has_estimates { Accuracy::LowerBound } else { Accuracy::Exact },
        ..Context::default()
    };
    let series = Id::of("forge").text(row.text(2).unwrap_or_default());
    let snapshot = Snapshot {
        sequence: replies.running_totals.last().copied().unwrap_or(0),
        edition: 1,
        from: Some(instant_in(&Zone::UTC, row.text(2))?),
        to: Some(instant_in(&Zone::UTC, row.text(3).or(row.text(2)))?),
        ..Snapshot::new(series, Arc::new(context), by_model(&replies.parts))
    };
    Ok((replies, snapshot))
}

impl Replies {
    fn of(entries: &[Entry]) -> Result<Self, Flaw> {
        let mut replies = Self { parts: Vec::new(), running_totals: Vec::new(), has_estimates: false };
        let mut sum: u64 = 0;
        for entry in entries {
            let Some(counts) = &entry.usage else { continue };
            let (Some(input), Some(visible)) =
                (counts.prompt_tokens.actual.get()?, counts.completion_tokens.actual.get()?)
            else {
                replies.has_estimates = true;
                continue;
            };
            let output = visible.max(counts.total_tokens.actual.get()?.unwrap_or(0).saturating_sub(input));
            let tokens = Tokens::with_total_input(Some(input), counts.cached_tokens.actual.get()?, None);
            let usage = Usage::from(tokens.output(Some(output))).reported(counts.cost);
            usage.validate()?;
            let model = entry.message.as_ref().and_then(|message| message.text.as_ref()?.model.clone());
            sum = sum.saturating_add(input).saturating_add(output);
            replies.running_totals.push(sum);
            replies.parts.push(Part { model, usage, ..Part::default() });
        }
        Ok(replies)
    }
}

/// Sums replies by model. A compacted sum names none and may hold any, so the whole is then one part: usage
/// that moved from one part to another would count again.
fn by_model(replies: &[Part]) -> Vec<Part> {
    let models: BTreeSet<&String> = replies.iter().filter_map(|reply| reply.model.as_ref()).collect();
    let is_compacted = replies.iter().any(|reply| reply.model.is_none());
    let only_model = models.first().copied().filter(|_| models.len() == 1);
    let mut sums: BTreeMap<Option<&String>, Usage> = BTreeMap::new();
    for reply in replies {
        let sum = sums.entry(if is_compacted { only_model } else { reply.model.as_ref() }).or_default();
        *sum = records::plus(sum, &reply.usage);
    }
    let part =
        |(model, usage): (Option<&String>, _)| Part { model: model.cloned(), usage, ..Part::default() };
    sums.into_iter().map(part).collect()
}
