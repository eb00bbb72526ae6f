//! goose: `sessions/sessions.db` in its data folder.
//!
//! From schema 15, `usage_ledger` has a row for each call. A session from before has only its `accumulated_*`
//! columns, which become `carried_forward` rows when it is resumed; both are readings of one counter.
//! `input_tokens` includes the cache. Checked against `crates/goose/src/session/session_manager.rs` of
//! aaif-goose/goose.

use serde::{Deserialize, Serialize};
use tokledger_core::{Context, Id, Purpose, Rank};

use super::common::{Counts, Input, Time, main_or_subagent, records};
use crate::Field::*;
use crate::readers::sqlite::{self, Database, Digests, Mark, Row};
use crate::{Agent, Flaw, Reading, Spec, Stop};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, CacheWrite, Model, Session, Project, Cost],
        gaps: "Sessions from before the usage ledger are one total each, under the model chosen last. An \
               imported session brings its total along, and cannot be told from one that ran here.",
        ..Agent::new("goose", "goose")
    },
    roots: |environment| {
        let usual = [
            environment.xdg_data().join("goose"),
            environment.data_dir().join("Block/goose/data"),
            environment.data_dir().join("Block/goose"),
        ];
        let chosen = environment.path("GOOSE_PATH_ROOT").map(|root| root.join("data"));
        chosen.into_iter().chain(usual).map(|data| data.join("sessions")).collect()
    },
    list: |root, listing| sqlite::list(listing, root.join("sessions.db")),
    read: |reading| sqlite::read_changes(reading, read),
}];

const PLACE: [&str; 4] = ["id", "parent_session_id", "working_dir", "provider_name"];
const ACCUMULATED: [&str; 6] = [
    "accumulated_input_tokens",
    "accumulated_cache_read_tokens",
    "accumulated_cache_write_tokens",
    "accumulated_output_tokens",
    Counts::NO_COLUMN,
    "accumulated_cost",
];
/// A session's carried rows, and when its ledger began. It gives no row for a session without a ledger.
const CARRIED: &str = "SELECT SUM(input_tokens * carried), SUM(cache_read_tokens * carried), \
    SUM(cache_write_tokens * carried), SUM(output_tokens * carried), NULL, SUM(cost * carried), \
    MIN(created_timestamp) \
    FROM (SELECT *, cost_source IS 'carried_forward' AS carried FROM usage_ledger WHERE session_id = ?) \
    HAVING COUNT(*) > 0";

#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    calls: Mark,
    sessions: Digests,
}

#[derive(Deserialize)]
struct ModelConfig {
    model_name: Option<String>,
}

fn read(database: &Database, cursor: &mut Cursor, reading: &mut Reading<'_>) -> Result<(), Stop> {
    let sessions = database.require("sessions", &["id", "created_at", "updated_at", ACCUMULATED[0]])?;
    let ledger = database.table("usage_ledger")?;
    if let Some(ledger) = &ledger {
        let places = sessions.select(&PLACE);
        let call = ["id", "session_id", "created_timestamp", "model", "is_compaction"];
        let counts = ACCUMULATED.map(|column| column.trim_start_matches("accumulated_"));
        let calls =
            ledger.select(&[&call[..], &counts].concat()).filter("cost_source IS NOT 'carried_forward'");
        calls.appended(reading, &mut cursor.calls, "created_timestamp", |row, reading| {
            let session = row.text(1).ok_or_else(|| Flaw::missing("session_id"))?;
            let place = places.find("id", session, place)?.unwrap_or_default();
            let purpose = if row.integer(4) == Some(1) { Purpose::Auxiliary } else { place.purpose };
            let context = Context { session: row.owned(1), model: row.owned(3), purpose, ..place };
            let at = Time::from(row.real(2)).seconds()?;
            let id = Id::of("goose").text(session).number(row.integer(0).unwrap_or(0)).number(at.timestamp());
            records::call(
                reading,
                id,
                at,
                &context,
                counts_at(row, call.len())?.usage(Input::Gross)?,
                Rank::FINAL,
            )
        })?;
    }

    let described = ["unixepoch(created_at)", "unixepoch(updated_at)", "model_config_json"];
    let totals = sessions.select(&[&PLACE[..], &described, &ACCUMULATED].concat());
    totals.changed(reading, &mut cursor.sessions, &ACCUMULATED, |row, reading| {
        let session = row.text(0).ok_or_else(|| Flaw::missing("id"))?;
        let carried = match ledger {
            Some(_) => database.first(CARRIED, [session], |sums| (counts_at(sums, 0), sums.real(6)))?,
            None => None,
        };
        let (counts, to) = carried.unwrap_or_else(|| (counts_at(row, 7), row.real(5)));
        let counts = counts?;
        if counts.is_absent() {
            return Ok(());
        }
        let model = row.json::<ModelConfig>(6).ok().and_then(|config| config.model_name);
        let context = Context { model, ..place(row) };
        // Session ids are a date and a number, so they recur on other machines.
        let series = Id::of("goose").text(session).number(row.integer(4).unwrap_or(0));
        let parts = vec![records::part(&context, None, counts.usage(Input::Gross)?)];
        let bounds = (Time::from(row.real(4)).seconds().ok(), Time::from(to).seconds().ok());
        records::sum(reading, series, &context, parts, bounds)
    })
}

/// Reads the [`PLACE`] columns.
fn place(row: &Row<'_>) -> Context {
    let [session, parent_session, project, provider] = [0, 1, 2, 3].map(|column| row.owned(column));
    let purpose = main_or_subagent(parent_session.is_some());
    Context { session, parent_session, project, provider, purpose, ..Context::default() }
}

/// Reads columns in the order of [`ACCUMULATED`].
fn counts_at(row: &Row<'_>, first: usize) -> Result<Counts, Flaw> {
    Ok(Counts { cost: row.real(first + 5), ..Counts::of_row(row, first)? })
}
