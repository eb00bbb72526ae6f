//! OpenClaw and QClaw. Under `agents/<agent>/`, `agent/openclaw-agent.sqlite` has an entry a row, as text or
//! compressed. Older and archived sessions are files, and turns that Codex ran have rollouts of their own.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use tokledger_core::{Context, Purpose};

use super::cold_archive::ColdArchive;
use super::member;
use super::transcript::Transcript;
use crate::agents::codex;
use crate::agents::common::{decompress, is_named, name_at, subfolders};
use crate::readers::jsonl::{self, LineParser};
use crate::readers::sqlite::{self, Database, Digests, Mark, Row, Table};
use crate::{Agent, Flaw, Listing, Reading, Spec, Stop};

const DATABASE: &str = "openclaw-agent.sqlite";
const COLD_FOLDER: &str = "cold";
const CODEX_HOME: &str = "codex-home";
const CODEX: Spec = codex::member("openclaw", "OpenClaw", |_| Vec::new());
const COLUMNS: &[&str] = &["session_id", "event_json", "event_zstd"];

pub const OPENCLAW: Spec = Spec {
    agent: Agent {
        id: "openclaw",
        name: "OpenClaw",
        parser_version: 2,
        verified_versions: &["2026.9.6"],
        gaps: "Compaction is not logged.",
        ..QCLAW.agent
    },
    roots: |environment| {
        environment
            .roots("OPENCLAW_STATE_DIR", [".openclaw", ".clawdbot", ".moltbot", ".moldbot", ".kimi_openclaw"])
    },
    ..QCLAW
};

pub const QCLAW: Spec =
    Spec { list, read, ..member("qclaw", "QClaw", |environment| vec![environment.home.join(".qclaw")]) };

#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    events: Mark,
    archives: Digests,
}

fn list(root: &Path, listing: &mut Listing) {
    // An archived session has a reason and a time after its extension.
    let is_session = |name: &str| {
        name.contains(".jsonl")
            && !name.contains(".trajectory")
            && !name.ends_with(".lock")
            && !name.ends_with(".json")
    };
    for agent in subfolders(listing, &root.join("agents")) {
        sqlite::list(listing, agent.join("agent").join(DATABASE));
        listing.walk_to_depth(&agent.join("sessions"), 1, is_session);
        listing
            .walk_to_depth(&agent.join("sessions").join(COLD_FOLDER), 1, |name| name.ends_with(".jsonl.zst"));
        listing.walk(&agent.join("session-sqlite-import-archive"), is_session);
        (CODEX.list)(&agent.join("agent").join(CODEX_HOME), listing);
    }
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    match &reading.file.path {
        path if is_named(path, DATABASE) => sqlite::read_changes(reading, read_events),
        path if path.iter().any(|folder| folder == CODEX_HOME) => (CODEX.read)(reading),
        path if name_at(path, 1) == Some(COLD_FOLDER) => {
            jsonl::read(reading, ColdArchive(Transcript::default()))
        }
        _ => jsonl::read(reading, Transcript::of_file(reading).uncaptured()),
    }
}

fn read_events(database: &Database, cursor: &mut Cursor, reading: &mut Reading<'_>) -> Result<(), Stop> {
    // Releases that kept sessions in files had this database for other things.
    let Some(events) = database.table("transcript_events")? else { return Ok(()) };
    let events = events.with(&["session_id", "seq", "event_json"])?;
    let windows = database.table("session_windows")?;
    let agent_version = match database.table("schema_meta")? {
        Some(meta) => {
            meta.select(&["app_version"]).find("meta_key", "primary", |row| row.owned(0))?.flatten()
        }
        None => None,
    };
    let is_verified = reading.agent.verifies(agent_version.as_deref());
    let common = Context { agent_version, is_verified, ..Context::default() };
    let mut sessions: HashMap<String, Transcript> = HashMap::new();
    let key = "session_id || ' ' || seq || ' ' || created_at";
    let key = if events.has("created_at") { key } else { "session_id || ' ' || seq" };
    events.select(COLUMNS).appended(reading, &mut cursor.events, key, |row, reading| {
        let session = row.text(0).unwrap_or_default();
        if !sessions.contains_key(session) {
            let mut transcript = Transcript::in_database(describe(session, windows.as_ref(), &common)?);
            // The header may be from before the mark.
            let header = events.select(COLUMNS).filter("seq = 0");
            header.find("session_id", session, |row| transcript.line(&event(row)?, reading))?;
            sessions.insert(session.to_owned(), transcript);
        }
        sessions.get_mut(session).map_or(Ok(()), |transcript| transcript.line(&event(row)?, reading))
    })?;

    // A database that was restored from a backup holds its cold archives itself.
    let Some(archives) = database.table("session_transcript_cold_archives")? else { return Ok(()) };
    let archives = archives.select(&["session_id", "archive_blob"]);
    archives.changed(reading, &mut cursor.archives, &["archive_sha256", "storage"], |row, reading| {
        let Some(compressed) = row.bytes(1) else { return Ok(()) };
        let context = describe(row.text(0).unwrap_or_default(), windows.as_ref(), &common)?;
        let mut archive = ColdArchive(Transcript::in_database(context));
        for line in decompress(compressed)?.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
            reading.attempt(|reading| archive.line(line, reading));
        }
        Ok(())
    })
}

fn describe(session: &str, windows: Option<&Table<'_>>, common: &Context) -> Result<Context, Flaw> {
    let mut context = Context { session: Some(session.to_owned()), ..common.clone() };
    let Some(windows) = windows else { return Ok(context) };
    let windows = windows.select(&["session_id", "session_key", "parent_session_key"]);
    if let Some((Some(key), parent_key)) =
        windows.find("session_id", session, |row| (row.owned(1), row.owned(2)))?
        && key.contains(":subagent:")
    {
        context.purpose = Purpose::Subagent;
        let parent = windows.find("session_key", &parent_key.unwrap_or_default(), |row| row.owned(0))?;
        context.parent_session = parent.flatten();
    }
    Ok(context)
}

fn event<'a>(row: &Row<'a>) -> Result<Cow<'a, [u8]>, Flaw> {
    Ok(match row.bytes(1) {
        Some(json) => json.into(),
        None => decompress(row.bytes(2).unwrap_or_default())?.into(),
    })
}
