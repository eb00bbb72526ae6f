//! Zed's own agent: `threads/threads.db` in its data folder.
//!
//! Each row of `threads` is a JSON document, usually compressed. `cumulative_token_usage` is the thread's
//! running total; `input_tokens` excludes the cache, and zeros are left out. Some releases never update it, and
//! then `request_token_usage`, which keeps one call for each user message, gives a lower bound. Checked against
//! `crates/agent/src/db.rs` of zed-industries/zed.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use tokledger_core::{Accuracy, Context, Id, Usage, parse_rfc3339};

use super::common::{Counts, Input, Time, decompress, main_or_subagent, records};
use crate::Field::*;
use crate::readers::sqlite::{self, Database, Digests, Row};
use crate::{Agent, Flaw, Platform, Reading, Spec, Stop};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        parser_version: 2,
        fields: &[CacheRead, CacheWrite, Model, Session, Project],
        gaps: "There is one running total a thread, under the model chosen last. External agents that run \
               inside Zed are counted from their own logs.",
        ..Agent::new("zed", "Zed")
    },
    roots: |environment| {
        let folders = match environment.platform {
            Platform::Linux => {
                vec![
                    environment.xdg_data().join("zed"),
                    environment.home.join(".var/app/dev.zed.Zed/data/zed"),
                ]
            }
            _ => vec![environment.local_data_dir().join("Zed")],
        };
        folders.iter().map(|folder| folder.join("threads")).collect()
    },
    list: |root, listing| sqlite::list(listing, root.join("threads.db")),
    read: |reading| sqlite::read_changes(reading, read),
}];

const COLUMNS: [&str; 7] =
    ["id", "updated_at", "data_type", "data", "created_at", "parent_id", "folder_paths"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Thread {
    model: Option<LanguageModel>,
    cumulative_token_usage: Counts,
    request_token_usage: Option<Requests>,
    initial_project_snapshot: Option<ProjectSnapshot>,
}

#[derive(Deserialize)]
struct ProjectSnapshot {
    #[serde(default)]
    timestamp: Time,
}

#[derive(Deserialize)]
struct LanguageModel {
    provider: String,
    model: String,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Requests {
    ByMessage(BTreeMap<String, Counts>),
    /// The older list repeats a call for each message that made none, so it bounds nothing.
    Padded(IgnoredAny),
}

fn read(database: &Database, digests: &mut Digests, reading: &mut Reading<'_>) -> Result<(), Stop> {
    let threads = database.require("threads", &COLUMNS[..4])?;
    threads.select(&COLUMNS).changed(
        reading,
        digests,
        &["id", "updated_at", "octet_length(data)"],
        read_thread,
    )
}

fn read_thread(row: &Row<'_>, reading: &mut Reading<'_>) -> Result<(), Flaw> {
    let thread: Thread = match row.text(2) {
        Some("zstd") => serde_json::from_slice(&decompress(row.bytes(3).unwrap_or_default())?)?,
        _ => row.json(3)?,
    };
    let usage = |counts: Counts| counts.with_omitted_zeros().usage(Input::Net);
    let requests = match thread.request_token_usage {
        Some(Requests::ByMessage(requests)) => requests,
        Some(Requests::Padded(_)) | None => BTreeMap::new(),
    };
    let add = |sum, counts| Ok::<_, Flaw>(records::plus(&sum, &usage(counts)?));
    let (total, floor) =
        (usage(thread.cumulative_token_usage)?, requests.into_values().try_fold(Usage::default(), add)?);
    let (usage, accuracy) = match records::size(&floor) > records::size(&total) {
        true => (floor, Accuracy::LowerBound),
        false => (total, Accuracy::Exact),
    };

    let (provider, model) = thread.model.map(|chosen| (chosen.provider, chosen.model)).unzip();
    let (session, parent_session) = (row.owned(0), row.owned(5));
    let project = row.text(6).and_then(|folders| folders.lines().next()).map(str::to_owned);
    let purpose = main_or_subagent(parent_session.is_some());
    let context = Context {
        session,
        parent_session,
        provider,
        model,
        project,
        purpose,
        accuracy,
        ..Context::default()
    };
    let series = Id::of("zed").text(row.text(0).ok_or_else(|| Flaw::missing("id"))?);
    let time = |column| parse_rfc3339(row.text(column)?).ok();
    // The migration that added `created_at` filled it with the time of the last update.
    let opened_at = thread.initial_project_snapshot.and_then(|snapshot| snapshot.timestamp.millis().ok());
    let from = opened_at.into_iter().chain(time(4)).min();
    records::sum(reading, series, &context, vec![records::part(&context, None, usage)], (from, time(1)))
}
