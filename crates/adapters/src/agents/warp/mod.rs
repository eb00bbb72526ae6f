//! Warp: `warp.sqlite` in its state folder, and in `tui` for its terminal interface.
//!
//! `agent_conversations.conversation_data` is JSON. Where the server sends it, `total_charged_usage` is the
//! conversation's running total; `input_tokens` excludes the cache. `token_usage` has one unsplit total a model,
//! which only serves to name it. A fork starts with its origin's total, so the two are readings of one counter.
//! Checked against `crates/persistence/src/model.rs` of warpdotdev/warp.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tokledger_core::{Accuracy, Context, Id, Usage};

use super::common::{Counts, Input, Time, first_ancestor, main_or_subagent, records, xdg_state};
use crate::Field::*;
use crate::fields::Count;
use crate::readers::sqlite::{self, Database, Digests};
use crate::{Agent, Flaw, Reading, Spec, Stop};

const ON_MACOS: &str =
    "Library/Group Containers/2BBY89MBSN.dev.warp/Library/Application Support/dev.warp.Warp-Stable";

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[CacheRead, CacheWrite, Model, Session, Project, Cost],
        gaps: "There is one running total a conversation, and only where Warp's server sends its charges. It has \
               no model if several took part. A fork does not say how much it inherited, so it is a lower bound.",
        ..Agent::new("warp", "Warp")
    },
    roots: |environment| {
        vec![
            xdg_state(environment).join("warp-terminal"),
            environment.home.join(ON_MACOS),
            environment.local_data_dir().join("warp/Warp/data"),
        ]
    },
    list: |root, listing| {
        sqlite::list(listing, root.join("warp.sqlite"));
        sqlite::list(listing, root.join("tui/warp.sqlite"));
    },
    read: |reading| sqlite::read_changes(reading, read),
}];

#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    conversations: Digests,
    /// The origin of each fork, by their names on the server. Warp keeps only its latest 200 conversations.
    origins: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Conversation {
    #[serde(rename = "server_conversation_token")]
    server_name: Option<String>,
    #[serde(rename = "forked_from_server_conversation_token")]
    origin: Option<String>,
    parent_conversation_id: Option<String>,
    conversation_usage_metadata: Option<Metadata>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    total_charged_usage: Option<Charges>,
    token_usage: Vec<ModelTotal>,
}

#[derive(Deserialize)]
struct ModelTotal {
    model_id: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Charges {
    input_tokens: Count,
    input_cache_read_tokens: Count,
    input_cache_write_tokens: Count,
    output_tokens: Count,
    web_search_count: Count,
    input_cost_in_cents: f64,
    input_cache_read_cost_in_cents: f64,
    input_cache_write_cost_in_cents: f64,
    output_cost_in_cents: f64,
    web_search_cost_in_cents: f64,
    platform_cost_in_cents: f64,
}

#[derive(Deserialize)]
struct Summary {
    initial_working_directory: Option<String>,
}

fn read(database: &Database, cursor: &mut Cursor, reading: &mut Reading<'_>) -> Result<(), Stop> {
    let table = database
        .require("agent_conversations", &["conversation_id", "conversation_data", "last_modified_at"])?;
    let rows =
        table.select(&["conversation_id", "conversation_data", "summary", "unixepoch(last_modified_at)"]);
    rows.all(reading, |row, _| {
        // A row that cannot be decoded is reported below.
        let fork = row.json::<Conversation>(1).ok().and_then(|fork| fork.server_name.zip(fork.origin));
        cursor.origins.extend(fork);
        Ok(())
    })?;
    let first_prompts = first_prompts(database, reading)?;
    rows.changed(reading, &mut cursor.conversations, &["conversation_data"], |row, reading| {
        let (session, conversation) = (row.text(0).unwrap_or_default(), row.json::<Conversation>(1)?);
        let Metadata { total_charged_usage, mut token_usage } =
            conversation.conversation_usage_metadata.unwrap_or_default();
        let Some(charges) = total_charged_usage else {
            return if token_usage.is_empty() { Ok(()) } else { Err(Flaw::missing_usage()) };
        };
        let context = Context {
            session: row.owned(0),
            purpose: main_or_subagent(conversation.parent_conversation_id.is_some()),
            parent_session: conversation.parent_conversation_id,
            model: token_usage.pop().filter(|_| token_usage.is_empty()).map(|only| only.model_id),
            project: row.json::<Summary>(2).ok().and_then(|summary| summary.initial_working_directory),
            accuracy: if conversation.origin.is_some() { Accuracy::LowerBound } else { Accuracy::Exact },
            ..Context::default()
        };
        let name = conversation.origin.or(conversation.server_name);
        let first =
            first_ancestor(name.as_deref().unwrap_or(session), |fork| cursor.origins.get(fork).cloned());
        // Without a start, the total may have grown on any earlier day.
        let time = |seconds: Option<f64>| Time::from(seconds).seconds().ok();
        let bounds = time(first_prompts.get(session).copied()).zip(time(row.real(3))).unzip();
        let parts = vec![records::part(&context, None, charges.usage()?)];
        records::sum(reading, Id::of("warp").text(&first), &context, parts, bounds)
    })
}

/// When each conversation began, in seconds.
fn first_prompts(database: &Database, reading: &mut Reading<'_>) -> Result<BTreeMap<String, f64>, Stop> {
    let mut times = BTreeMap::new();
    if database.table("ai_queries")?.is_some() {
        let sql = "SELECT conversation_id, min(unixepoch(start_ts)) FROM ai_queries GROUP BY 1";
        database.query(reading, sql, [], |row, _| {
            times.extend(row.owned(0).zip(row.real(1)));
            Ok(())
        })?;
    }
    Ok(times)
}

impl Charges {
    fn usage(&self) -> Result<Usage, Flaw> {
        let cents = self.input_cost_in_cents
            + self.input_cache_read_cost_in_cents
            + self.input_cache_write_cost_in_cents
            + self.output_cost_in_cents
            + self.web_search_cost_in_cents
            + self.platform_cost_in_cents;
        let counts = Counts {
            input: self.input_tokens,
            cache_read: self.input_cache_read_tokens,
            cache_write: self.input_cache_write_tokens,
            output: self.output_tokens,
            cost: Some(cents / 100.0),
            ..Counts::default()
        };
        let mut usage = counts.usage(Input::Net)?;
        usage.tools.web_searches = self.web_search_count.get()?.unwrap_or(0);
        Ok(usage)
    }
}
