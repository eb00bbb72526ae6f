//! Unsloth Studio (`studio/backend/storage/studio_db.py`, `api_usage_db.py`, the frontend's `chat-adapter.ts`).
//!
//! In `studio.db`, `chat_messages.metadata_json` has the counts of a reply. A fork copies rows under new ids, with
//! their times. `api_usage_events` has the requests that other programs made to Studio's server; those may be
//! agents that log the same calls, so they are a source of their own. Times are milliseconds.
//!
//! `promptTokens` includes the cache, and `completionTokens` includes reasoning.

use serde::Deserialize;
use tokledger_core::{Call, Context, Id, Rank, Tokens, from_epoch_millis};

use crate::fields::{Count, Text};
use crate::inclusion::Logged;
use crate::readers::sqlite::{self, Database, Digests, Mark};
use crate::{Agent, Field::*, Flaw, Reading, Spec, Stop, Support};

pub const ADAPTERS: &[Spec] = &[
    CHATS,
    Spec {
        agent: Agent {
            support: Support::Repeats,
            fields: &[Calls, Model],
            gaps: "Requests from other programs, which may log the same calls.",
            ..Agent::new("unsloth-api", "Unsloth Studio's server")
        },
        read: |reading| sqlite::read_changes(reading, read_requests),
        ..CHATS
    },
];

const CHATS: Spec = Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, CacheWrite, Reasoning, Model, Session],
        gaps: "A reply that used tools has one set of counts. Replies for which the server gave none are missing.",
        ..Agent::new("unsloth", "Unsloth Studio")
    },
    roots: |environment| {
        environment.roots("UNSLOTH_STUDIO_HOME", environment.roots("STUDIO_HOME", [".unsloth/studio"]))
    },
    list: |root, listing| sqlite::list(listing, root.join("studio.db")),
    read: |reading| sqlite::read_changes(reading, read_chats),
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata<'a> {
    #[serde(borrow)]
    context_usage: Option<Counts<'a>>,
    response_details: Option<Details<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Counts<'a> {
    #[serde(borrow)]
    model_id: Text<'a>,
    prompt_tokens: Count,
    cached_tokens: Count,
    cache_write_tokens: Count,
    completion_tokens: Count,
    reasoning_tokens: Count,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details<'a> {
    #[serde(borrow)]
    response_model_id: Text<'a>,
    provider_type: Text<'a>,
}

fn read_chats(database: &Database, digests: &mut Digests, reading: &mut Reading<'_>) -> Result<(), Stop> {
    let threads = database.require("chat_threads", &["id"])?;
    let threads = threads.select(&["created_at"]);
    let messages =
        database.require("chat_messages", &["thread_id", "role", "metadata_json", "created_at"])?;
    let replies = messages.select(&["thread_id", "created_at", "metadata_json"]).filter("role = 'assistant'");
    replies.changed(reading, digests, &["metadata_json"], |row, reading| {
        let metadata = row.json::<Option<Metadata<'_>>>(2)?.unwrap_or_default();
        let Some(counts) = metadata.context_usage else {
            // The details are written when the reply is finished.
            return metadata.response_details.map_or(Ok(()), |_| Err(Flaw::missing_usage()));
        };
        let logged = Logged {
            input: Some(counts.prompt_tokens.get()?.ok_or_else(Flaw::missing_usage)?),
            cache_read: counts.cached_tokens.get()?,
            cache_write: counts.cache_write_tokens.get()?,
            output: counts.completion_tokens.get()?,
            reasoning: counts.reasoning_tokens.get()?,
        };
        let (tokens, details) = (logged.gross_input(), metadata.response_details.unwrap_or_default());
        let context = reading.share(&Context {
            session: row.owned(0),
            model: details.response_model_id.owned().or_else(|| counts.model_id.owned()),
            provider: details.provider_type.owned(),
            ..Context::default()
        });
        let millis = row.integer(1).unwrap_or_default();
        let opened =
            threads.find("id", row.text(0).unwrap_or_default(), |thread| thread.integer(0))?.flatten();
        let rank = if Some(millis) < opened { Rank::COPY } else { Rank::FINAL };
        let id = Id::of("unsloth").number(millis).tokens(&tokens);
        reading.call(Call { rank, ..Call::new(id, from_epoch_millis(millis)?, context, tokens) })
    })
}

fn read_requests(database: &Database, mark: &mut Mark, reading: &mut Reading<'_>) -> Result<(), Stop> {
    database.require("chat_messages", &[])?;
    let Some(requests) = database.table("api_usage_events")? else { return Ok(()) };
    let columns = ["id", "created_at", "model", "prompt_tokens", "completion_tokens"];
    requests.with(&columns)?.select(&columns).appended(reading, mark, "id", |row, reading| {
        let id = Id::of("unsloth-api").text(row.text(0).ok_or_else(|| Flaw::missing("id"))?);
        let tokens = Tokens::with_total_input(row.count(3)?, None, None).output(row.count(4)?);
        let context = reading.share(&Context { model: row.owned(2), ..Context::default() });
        reading.call(Call::new(id, from_epoch_millis(row.integer(1).unwrap_or_default())?, context, tokens))
    })
}
