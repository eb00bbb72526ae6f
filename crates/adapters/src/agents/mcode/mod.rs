//! MiniMax Code: `v2/sqlite/runtime-state.sqlite` in `~/.minimax`, or in `~/.minimax-<profile>`.
//!
//! `local_runtime_token_usage` has a row for each call. `input_tokens` excludes the cache; the total in `raw`
//! decides whether the output includes reasoning. Checked against the bundle of `@minimax-ai/code` 0.9.3.

use std::path::PathBuf;

use serde::Deserialize;
use tokledger_core::{Context, Id, Rank};

use super::common::{Counts, Input, Time, assign_qualified_model, records};
use crate::Field::*;
use crate::fields::Count;
use crate::readers::sqlite::{self, Database, Mark, Row};
use crate::{Agent, Environment, Reading, Spec, Stop};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, CacheWrite, Reasoning, Model, Session, Project, Cost],
        gaps: "Some calls name no model.",
        ..Agent::new("mcode", "MiniMax Code")
    },
    roots,
    list: |root, listing| sqlite::list(listing, root.join("v2/sqlite/runtime-state.sqlite")),
    read: |reading| sqlite::read_changes(reading, read),
}];

const COLUMNS: [&str; 11] = [
    "id",
    "session_id",
    "model",
    "ts",
    "cost_usd",
    "raw",
    "input_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "output_tokens",
    "reasoning_tokens",
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Raw {
    #[serde(alias = "totalTokens")]
    total: Count,
}

fn roots(environment: &Environment) -> Vec<PathBuf> {
    let mut roots = environment.roots("MINIMAX_DATA_DIR", [".minimax"]);
    roots.extend(environment.path("MAVIS_DATA_DIR"));
    let folders = environment.home.read_dir().into_iter().flatten().flatten();
    let profiles = folders.filter(|entry| entry.file_name().to_string_lossy().starts_with(".minimax-"));
    roots.extend(profiles.map(|entry| entry.path()));
    roots
}

fn read(database: &Database, mark: &mut Mark, reading: &mut Reading<'_>) -> Result<(), Stop> {
    let calls = database.require("local_runtime_token_usage", &["ts", "input_tokens", "output_tokens"])?;
    let sessions = database.table("local_runtime_sessions")?;
    let places = sessions.as_ref().map(|sessions| sessions.select(&["workspace_dir", "record_json"]));
    calls.select(&COLUMNS).appended(reading, mark, "ts", |row, reading| {
        let session = row.text(1).unwrap_or_default();
        let mut context = Context { session: row.owned(1), ..Context::default() };
        if let Some(places) = &places {
            context.project = places.find("session_id", session, project)?.flatten();
        }
        assign_qualified_model(&mut context, row.text(2), '/');
        let total = row.json::<Raw>(5).unwrap_or_default().total;
        let usage = Counts { total, cost: row.real(4), ..Counts::of_row(row, 6)? }.reconciled(Input::Net)?;
        let at = Time::from(row.real(3)).millis()?;
        let id =
            Id::of("mcode").text(session).number(row.integer(0).unwrap_or(0)).number(at.timestamp_millis());
        records::call(reading, id, at, &context, usage, Rank::FINAL)
    })
}

fn project(session: &Row<'_>) -> Option<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Record {
        workspace_dir: String,
    }
    session.owned(0).or_else(|| Some(session.json::<Record>(1).ok()?.workspace_dir))
}
