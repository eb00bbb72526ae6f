//! ZCode: `~/.zcode/cli/db/db.sqlite`.
//!
//! `model_usage` has a row for each call, which changes until its `status` is no longer `running`; other
//! tables and the logs repeat them. `input_tokens` includes the cache, and `provider_total_tokens` decides
//! whether the output includes reasoning. The shape is that which the parsers of ccusage and codeburn read.

use tokledger_core::{Context, Id, Outcome, Purpose, Rank, Stage};

use super::common::{Counts, Input, Time, records};
use crate::Field::*;
use crate::readers::sqlite::{self, Database, Digests};
use crate::{Agent, Flaw, Reading, Spec, Stop};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, CacheWrite, Reasoning, Model, Session, Project],
        gaps: "ZCode deletes calls after about 30 days.",
        ..Agent::new("zcode", "ZCode")
    },
    roots: |environment| vec![environment.home.join(".zcode")],
    list: |root, listing| sqlite::list(listing, root.join("cli/db/db.sqlite")),
    read: |reading| sqlite::read_changes(reading, read),
}];

const COLUMNS: [&str; 12] = [
    "id",
    "session_id",
    "provider_id",
    "model_id",
    "started_at",
    "status",
    "input_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "output_tokens",
    "reasoning_tokens",
    "provider_total_tokens",
];

fn read(database: &Database, digests: &mut Digests, reading: &mut Reading<'_>) -> Result<(), Stop> {
    let calls = database.require("model_usage", &["id", "started_at", "input_tokens", "output_tokens"])?;
    let sessions = database.require("session", &["id"])?;
    let places = sessions.select(&["directory", "parent_id"]);
    calls.select(&COLUMNS).changed(reading, digests, &COLUMNS[4..], |row, reading| {
        let place = places.find("id", row.text(1).unwrap_or_default(), |row| (row.owned(0), row.owned(1)))?;
        let (project, parent_session) = place.unwrap_or_default();
        let purpose = if parent_session.is_some() { Purpose::Subagent } else { Purpose::Main };
        let (stage, outcome) = match row.text(5) {
            Some("running") => (Stage::Partial, Outcome::Completed),
            Some("error" | "failed") => (Stage::Final, Outcome::Failed),
            Some("cancelled") => (Stage::Final, Outcome::Cancelled),
            _ => (Stage::Final, Outcome::Completed),
        };
        let [session, provider, model] = [1, 2, 3].map(|column| row.owned(column));
        let context = Context {
            session,
            parent_session,
            provider,
            model,
            project,
            purpose,
            outcome,
            ..Context::default()
        };
        let usage =
            Counts { total: row.integer(11).into(), ..Counts::of_row(row, 6)? }.reconciled(Input::Gross)?;
        let id = Id::of("zcode").text(row.text(0).ok_or_else(|| Flaw::missing("id"))?);
        let rank = Rank { stage, ..records::rank_by_size(&usage) };
        records::call(reading, id, Time::from(row.real(4)).millis()?, &context, usage, rank)
    })
}
