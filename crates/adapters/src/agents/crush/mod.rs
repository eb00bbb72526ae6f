//! Crush, which gives a cost and no tokens.
//!
//! `projects.json` names each project's folder with its `crush.db`. There, `sessions.cost` accumulates, a
//! subagent's into its parent's too. The token columns are overwritten by every call, so they are never read.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use tokledger_core::{Context, Id, Part, Snapshot, Usage};

use super::common::{Time, name_at};
use crate::Field::*;
use crate::readers::document::Document;
use crate::readers::sqlite;
use crate::{Agent, Flaw, Reading, Spec, Stop, Support};

const DATABASE: &str = "crush.db";

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        support: Support::CostOnly,
        verified_versions: &["0.46.1"],
        fields: &[Session, Project, Cost],
        gaps: "Each call overwrites the session's token counts, so only its cost is known.",
        ..Agent::new("crush", "Crush")
    },
    roots: |environment| {
        let defaults =
            [environment.xdg_data(), environment.local_data_dir()].map(|folder| folder.join("crush"));
        environment.roots("CRUSH_GLOBAL_DATA", defaults)
    },
    list: |root, listing| {
        sqlite::list(listing, root.join(DATABASE));
        let index = root.join("projects.json");
        if !index.exists() {
            return;
        }
        match Document::load(&index).and_then(|index| Ok(serde_json::from_slice::<Index>(index.bytes())?)) {
            Ok(Index { projects }) => {
                projects
                    .into_iter()
                    .flatten()
                    .for_each(|project| sqlite::list(listing, project.data_dir.join(DATABASE)));
            }
            Err(flaw) => listing.failures.push((index, flaw)),
        }
    },
    read,
}];

#[derive(Deserialize)]
struct Index {
    projects: Option<Vec<Listed>>,
}

#[derive(Deserialize)]
struct Listed {
    data_dir: PathBuf,
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let path = &reading.file.path;
    let project = path.ancestors().nth(2).filter(|_| name_at(path, 1) == Some(".crush"));
    let project = project.map(|project| project.to_string_lossy().into_owned());
    sqlite::read_changes(reading, |database, digests, reading| {
        let sessions = database.require("sessions", &["id", "cost", "parent_session_id"])?;
        let roots = sessions.select(&["id", "cost", "created_at", "updated_at"]);
        roots.filter("coalesce(parent_session_id, '') = ''").changed(
            reading,
            digests,
            &["id", "cost"],
            |row, reading| {
                let session = row.owned(0).ok_or_else(|| Flaw::missing("id"))?;
                let usage = Usage::default().reported(row.real(1));
                let Some(sequence) = usage.reported_nanos else { return Ok(()) };
                let series = Id::of("crush").text(&session);
                let context = Context {
                    session: Some(session),
                    project: project.clone(),
                    is_verified: true,
                    ..Context::default()
                };
                let [from, to] = [2, 3].map(|column| Time::from(row.real(column)).millis_or_seconds().ok());
                let parts = vec![Part { usage, ..Part::default() }];
                reading.snapshot(Snapshot {
                    sequence,
                    from,
                    to,
                    ..Snapshot::new(series, Arc::new(context), parts)
                })
            },
        )
    })
}
