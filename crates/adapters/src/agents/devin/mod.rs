//! Devin CLI: `devin/cli/sessions.db` in the data folder; and Devin Desktop's [`events`].
//!
//! `message_nodes` is a tree of messages, in which a reply can recur. An assistant's `metadata.metrics` is one
//! call; `input_tokens` excludes the cache. `cli/transcripts` repeats the calls. The source is closed; the shape
//! is that which the parsers of tokscale and ccusage read.

mod events;

use std::sync::LazyLock;

use serde::Deserialize;
use tokledger_core::{Context, Id};

use super::common::{Counts, Input, Time, Words, rank_in_session, records};
use crate::Field::*;
use crate::fields::Text;
use crate::readers::sqlite::{self, Database, Digests};
use crate::{Agent, Reading, Spec, Stop};

static METRICS: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""metrics""#]));

pub const ADAPTERS: &[Spec] = &[CLI, events::DESKTOP];

const CLI: Spec = Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, CacheWrite, Model, Session, Project],
        gaps: "Credits (ACUs) are not read. Sessions of Devin Desktop that ran on this machine are included.",
        ..Agent::new("devin", "Devin CLI")
    },
    roots: |environment| {
        [environment.xdg_data(), environment.data_dir()].map(|base| base.join("devin")).into()
    },
    list: |root, listing| sqlite::list(listing, root.join("cli/sessions.db")),
    read: |reading| sqlite::read_changes(reading, read),
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message<'a> {
    #[serde(borrow)]
    role: Text<'a>,
    message_id: Text<'a>,
    metadata: Option<Metadata<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata<'a> {
    #[serde(borrow)]
    request_id: Text<'a>,
    generation_model: Text<'a>,
    metrics: Option<Counts>,
}

fn read(database: &Database, digests: &mut Digests, reading: &mut Reading<'_>) -> Result<(), Stop> {
    let columns = ["session_id", "created_at", "chat_message"];
    let (nodes, sessions) =
        (database.require("message_nodes", &columns)?, database.require("sessions", &["id"])?);
    let places = sessions.select(&["working_directory", "model", "created_at"]);
    let version = ["created_at", "octet_length(chat_message)"];
    nodes.select(&columns).changed(reading, digests, &version, |row, reading| {
        if !METRICS.any_in(row.bytes(2).unwrap_or_default()) {
            return Ok(());
        }
        let Message { role, message_id, metadata } = row.json(2)?;
        let Metadata { request_id, generation_model, metrics } = metadata.unwrap_or_default();
        let Some(counts) = metrics.filter(|_| role.is("assistant")) else { return Ok(()) };
        let session = row.text(0).unwrap_or_default();
        let place = places.find("id", session, |row| (row.owned(0), row.owned(1), row.real(2)))?;
        let (project, chosen_model, started_at) = place.unwrap_or_default();
        // `adaptive` names the router, not the model that it chose.
        let model = generation_model.owned().or(chosen_model).filter(|model| model != "adaptive");
        let context = Context { session: row.owned(0), model, project, ..Context::default() };
        let (usage, at) = (counts.usage(Input::Net)?, Time::from(row.real(1)).seconds()?);
        let id = match request_id.get().or(message_id.get()) {
            Some(id) => Id::of("devin").text(id),
            None => Id::of("devin").text(session).number(at.timestamp()).tokens(&usage.tokens),
        };
        let rank = rank_in_session(at, Time::from(started_at).seconds().ok());
        records::call(reading, id, at, &context, usage, rank)
    })
}
