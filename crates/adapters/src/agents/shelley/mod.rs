//! Shelley (`llm/llm.go`, `db/query/messages.sql`).
//!
//! In `shelley.db`, `messages.usage_data` is one call and `other_usage_data` a list of side calls. A fork copies
//! rows under new ids, with their times and sequence numbers. Rows that compaction carries over have zeros.
//!
//! `input_tokens` excludes the cache.

use serde::Deserialize;
use tokledger_core::{Accuracy, Call, Context, Id, Purpose, Rank, Tokens, Usage, Zone};

use crate::agents::common::billed;
use crate::clock::instant_in;
use crate::fields::{Count, Text};
use crate::readers::sqlite::{self, Database, Mark};
use crate::{Agent, Field::*, Reading, Spec, Stop};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, CacheWrite, Model, Session, Project, Cost],
        gaps: "Shelley estimates the counts of Gemini models, which are labelled so. A database at another \
               `-db` path needs an extra root.",
        ..Agent::new("shelley", "Shelley")
    },
    roots: |environment| vec![environment.home.join(".config/shelley")],
    list: |root, listing| sqlite::list(listing, root.join("shelley.db")),
    read: |reading| sqlite::read_changes(reading, read),
}];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counts<'a> {
    #[serde(borrow)]
    model: Text<'a>,
    end_time: Text<'a>,
    input_tokens: Count,
    cache_read_input_tokens: Count,
    cache_creation_input_tokens: Count,
    output_tokens: Count,
    cost_usd: Option<f64>,
}

fn read(database: &Database, mark: &mut Mark, reading: &mut Reading<'_>) -> Result<(), Stop> {
    let conversations = database.require("conversations", &["conversation_id"])?;
    let conversations = conversations.select(&["cwd", "parent_conversation_id"]);
    let messages = database.require("messages", &["conversation_id", "usage_data", "created_at"])?;
    let columns = [
        "conversation_id",
        "created_at",
        "sequence_id",
        "forked_from_message_id",
        "model_name",
        "usage_data",
        "other_usage_data",
    ];
    messages.select(&columns).appended(reading, mark, "message_id", |row, reading| {
        let reply = row.json::<Option<Counts<'_>>>(5)?.map(|counts| (counts, false));
        let side_calls =
            row.json::<Option<Vec<Counts<'_>>>>(6)?.into_iter().flatten().map(|counts| (counts, true));
        for (counts, is_side_call) in reply.into_iter().chain(side_calls) {
            let tokens = Tokens::with_uncached_input(
                counts.input_tokens.get()?,
                counts.cache_read_input_tokens.get()?,
                counts.cache_creation_input_tokens.get()?,
            )
            .output(counts.output_tokens.get()?);
            let Some(tokens) = billed(tokens)? else { continue };
            let session = row.text(0).unwrap_or_default();
            let (project, parent_session) = conversations
                .find("conversation_id", session, |row| (row.owned(0), row.owned(1)))?
                .unwrap_or_default();
            let model = counts.model.get().or(row.text(4).filter(|_| !is_side_call));
            let is_estimate = model.is_some_and(|model| model.starts_with("gemini"));
            let context = reading.share(&Context {
                session: row.owned(0),
                model: model.map(str::to_owned),
                purpose: match &parent_session {
                    _ if is_side_call => Purpose::Auxiliary,
                    Some(_) => Purpose::Subagent,
                    None => Purpose::Main,
                },
                accuracy: if is_estimate { Accuracy::PossiblyEstimated } else { Accuracy::Exact },
                parent_session,
                project,
                ..Context::default()
            });
            let time = counts.end_time.get().or(row.text(1));
            let id = Id::of("shelley").text(time.unwrap_or_default()).number(row.integer(2).unwrap_or(0));
            let usage = Usage::from(tokens).reported(counts.cost_usd);
            let call = Call::new(id.tokens(&tokens), instant_in(&Zone::UTC, time)?, context, usage);
            reading
                .call(Call { rank: if row.text(3).is_some() { Rank::COPY } else { Rank::FINAL }, ..call })?;
        }
        Ok(())
    })
}
