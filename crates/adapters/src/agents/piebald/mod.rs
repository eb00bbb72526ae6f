//! Piebald, as its maker's own reader describes it (Piebald-AI/splitrail, `src/analyzers/piebald.rs`).
//!
//! In `app.db`, the counts of a reply are on `messages`, or in newer releases on `message_generations`, and grow
//! while it streams. A migration rewrote every id, so a reply is known by `created_at`, which has nanoseconds.
//! `app.db.usage-archive` has the same layout, and keeps the replies of deleted chats.
//!
//! For OpenAI's models the input includes the cache and reasoning is on top of the output. For all others the
//! input excludes the cache and the output includes reasoning.

use tokledger_core::{Context, Id, Tokens, Zone};

use super::common::{Counts, records};
use crate::clock::instant_in;
use crate::fields::service_tier;
use crate::inclusion::Logged;
use crate::readers::sqlite::{self, Database, Digests, Table};
use crate::{Agent, Field::*, Flaw, Reading, Spec, Stop};

const COUNTS: [&str; 5] =
    ["input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens"];

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        parser_version: 2,
        fields: &[Calls, CacheRead, CacheWrite, Reasoning, Model, Session, Project],
        gaps: "Only newer releases log the service tier of a reply.",
        ..Agent::new("piebald", "Piebald")
    },
    roots: |environment| vec![environment.data_dir().join("piebald")],
    list: |root, listing| {
        sqlite::list(listing, root.join("app.db"));
        sqlite::list(listing, root.join("app.db.usage-archive"));
    },
    read: |reading| sqlite::read_changes(reading, read),
}];

fn read(database: &Database, digests: &mut Digests, reading: &mut Reading<'_>) -> Result<(), Stop> {
    let messages = database.require("messages", &["created_at", "parent_chat_id"])?;
    let chats = database.require("chats", &["id"])?;
    let chats = chats.select(&["model", project_folder(database, &chats)?]);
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
    let columns = [&COUNTS[..], &message, &["model", "requested_service_tier"]].concat();
    replies.select(&columns).changed(reading, digests, &COUNTS, |row, reading| {
        let logged = Counts::of_row(row, 0)?.logged()?;
        if logged.net_input().is_empty() {
            return Ok(());
        }
        let chat =
            chats.find("id", row.text(6).unwrap_or_default(), |chat| (chat.owned(0), chat.owned(1)))?;
        let (chat_model, project) = chat.unwrap_or_default();
        let model = row.owned(7).or(chat_model);
        let usage = tokens(logged, model.as_deref().unwrap_or_default()).into();
        let service_tier = service_tier(row.text(8)).map(str::to_owned);
        let context = Context { session: row.owned(6), model, project, service_tier, ..Context::default() };
        let (id, at) =
            (Id::of("piebald").text(row.text(5).unwrap_or_default()), instant_in(&Zone::UTC, row.text(5))?);
        records::call(reading, id, at, &context, usage, records::rank_by_size(&usage))
    })
}

/// What to select for a chat's folder. Newer releases keep one for each installation, and an archive may have none.
fn project_folder(database: &Database, chats: &Table<'_>) -> Result<&'static str, Flaw> {
    let has = |table, column| {
        Ok::<_, Flaw>(
            chats.has("project_id") && database.table(table)?.is_some_and(|table| table.has(column)),
        )
    };
    Ok(if has("projects", "directory")? {
        "(SELECT directory FROM projects WHERE projects.id = chats.project_id)"
    } else if has("cross_device_project_paths", "path")? && has("settings", "value")? {
        "(SELECT path FROM cross_device_project_paths AS paths WHERE paths.project_id = chats.project_id
          AND installation_id = (SELECT value FROM settings WHERE key = 'workspace.installation_id'))"
    } else {
        Counts::NO_COLUMN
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
