//! Piebald, as its maker's own reader describes it (Piebald-AI/splitrail, `src/analyzers/piebald.rs`).
//!
//! In `app.db`, the counts of a reply are on `messages`, or in newer releases on `message_generations`, and grow
//! while it streams. A migration rewrote every id, so a reply is known by `created_at`, which has nanoseconds.
//!
//! For OpenAI's models the input includes the cache and reasoning is on top of the output. For all others the
//! input excludes the cache and the output includes reasoning.

use tokledger_core::{Call, Context, Id, Rank, Tokens, Zone};

use crate::clock::instant_in;
use crate::inclusion::Logged;
use crate::readers::sqlite::{self, Database, Digests};
use crate::{Agent, Field::*, Reading, Spec, Stop};

const COUNTS: [&str; 5] =
    ["input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens"];

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, CacheWrite, Reasoning, Model, Session, Project],
        gaps: "Its archive of deleted chats is not read, so those deleted before the first collection are missing. \
               The service tier is not logged.",
        ..Agent::new("piebald", "Piebald")
    },
    roots: |environment| vec![environment.data_dir().join("piebald")],
    list: |root, listing| sqlite::list(listing, root.join("app.db")),
    read: |reading| sqlite::read_changes(reading, read),
}];

fn read(database: &Database, digests: &mut Digests, reading: &mut Reading<'_>) -> Result<(), Stop> {
    let messages = database.require("messages", &["created_at", "parent_chat_id"])?;
    let chats = database.require("chats", &["id"])?;
    let has_projects = chats.has("project_id") && database.table("projects")?.is_some();
    let folder = if has_projects {
        "(SELECT directory FROM projects WHERE projects.id = project_id)"
    } else {
        "directory"
    };
    let chats = chats.select(&["model", folder]);
    // Until the migration to `message_generations` is finished, `messages` keeps the counts.
    let (replies, message) = if messages.has(COUNTS[0]) {
        (messages, ["created_at", "CAST(parent_chat_id AS TEXT)"])
    } else {
        let message = [
            "(SELECT created_at FROM messages WHERE messages.id = message_id)",
            "(SELECT CAST(parent_chat_id AS TEXT) FROM messages WHERE messages.id = message_id)",
        ];
        (database.require("message_generations", &["message_id", COUNTS[0]])?, message)
    };
    let columns = [&COUNTS[..], &message, &["model"]].concat();
    replies.select(&columns).changed(reading, digests, &COUNTS, |row, reading| {
        let logged = Logged {
            input: row.count(0)?,
            cache_read: row.count(1)?,
            cache_write: row.count(2)?,
            output: row.count(3)?,
            reasoning: row.count(4)?,
        };
        if logged.net_input().is_empty() {
            return Ok(());
        }
        let chat =
            chats.find("id", row.text(6).unwrap_or_default(), |chat| (chat.owned(0), chat.owned(1)))?;
        let (chat_model, project) = chat.unwrap_or_default();
        let model = row.owned(7).or(chat_model);
        let tokens = tokens(logged, model.as_deref().unwrap_or_default());
        let context = reading.share(&Context { session: row.owned(6), model, project, ..Context::default() });
        let id = Id::of("piebald").text(row.text(5).unwrap_or_default());
        let rank =
            Rank { edition: tokens.known_input().saturating_add(tokens.output.unwrap_or(0)), ..Rank::FINAL };
        reading.call(Call { rank, ..Call::new(id, instant_in(&Zone::UTC, row.text(5))?, context, tokens) })
    })
}

fn tokens(logged: Logged, model: &str) -> Tokens {
    match model.rsplit('/').next().unwrap_or_default().as_bytes() {
        [b'g', b'p', b't', b'-', ..] | [b'o', b'0'..=b'9', ..] => {
            logged.gross_input().output_plus_reasoning(logged.output, logged.reasoning)
        }
        // A cache count that is NULL was not reported, so it is no part of the input.
        _ => Logged {
            cache_read: logged.cache_read.or(Some(0)),
            cache_write: logged.cache_write.or(Some(0)),
            ..logged
        }
        .net_input(),
    }
}
