//! ZCode: `~/.zcode/cli/db/db.sqlite`.
//!
//! `model_usage` has a row for each call, which changes until its `status` is no longer `running`; other
//! tables and the logs repeat them. `input_tokens` includes the cache, and `provider_total_tokens` decides
//! whether the output includes reasoning. Checked against `schema.baseline.sql` and `repositories/usage.ts` in
//! `apps/zcode-cli/packages/adapters/src/storage/session-store` of zai-org/ZCode.

use tokledger_core::{Context, Id, Outcome, Purpose, Rank, Stage};

use super::common::{Counts, Input, Time, main_or_subagent, records};
use crate::Field::*;
use crate::readers::sqlite::{self, Database, Digests};
use crate::{Agent, Flaw, Reading, Spec, Stop};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        parser_version: 2,
        fields: &[Calls, CacheRead, CacheWrite, Reasoning, Model, Session, Project],
        gaps: "A session's calls are deleted with it, and by some releases after about 30 days.",
        ..Agent::new("zcode", "ZCode")
    },
    roots: |environment| {
        environment.roots("ZCODE_SESSION_DB_PATH", environment.roots("ZCODE_SESSION_DB", [".zcode"]))
    },
    list: |root, listing| {
        sqlite::list(listing, if root.is_file() { root.to_owned() } else { root.join("cli/db/db.sqlite") })
    },
    read: |reading| sqlite::read_changes(reading, read),
}];

const COLUMNS: [&str; 13] = [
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
    "query_source",
];

fn read(database: &Database, digests: &mut Digests, reading: &mut Reading<'_>) -> Result<(), Stop> {
    let calls = database.require("model_usage", &["id", "started_at", "input_tokens", "output_tokens"])?;
    let sessions = database.require("session", &["id"])?;
    let places = sessions.select(&["directory", "parent_id", "task_type"]);
    calls.select(&COLUMNS).changed(reading, digests, &COLUMNS[4..], |row, reading| {
        let place = places.find("id", row.text(1).unwrap_or_default(), |session| {
            // A fork names its origin as its parent too.
            let is_child = session.text(2).is_none_or(|task| task.ends_with("_child"));
            (session.owned(0), session.owned(1).filter(|_| is_child))
        })?;
        let (project, parent_session) = place.unwrap_or_default();
        let purpose = match row.text(12) {
            None | Some("main_turn") => main_or_subagent(parent_session.is_some()),
            Some("subagent" | "workflow_child") => Purpose::Subagent,
            Some(_) => Purpose::Auxiliary,
        };
        let (stage, outcome) = match row.text(5) {
            Some("running") => (Stage::Partial, Outcome::Completed),
            Some("error") => (Stage::Final, Outcome::Failed),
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
