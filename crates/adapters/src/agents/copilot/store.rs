//! `session-store.db`: a row a call, and none for what a fork copies.

use tokledger_core::{Call, Channel, Context, Id};

use super::{NAMESPACE, purpose, tokens};
use crate::agents::common::{Time, billed};
use crate::readers::sqlite::{self, Mark};
use crate::{Reading, Stop};

const COLUMNS: &[&str] = &[
    "input_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "output_tokens",
    "reasoning_tokens",
    "id",
    "session_id",
    // RFC 3339, or SQLite's own form in UTC.
    "unixepoch(created_at, 'subsec')",
    "model",
    "initiator",
    "agent_id",
];

pub fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    sqlite::read_changes(reading, |database, mark: &mut Mark, reading| {
        // Older releases keep only the text of sessions here.
        let Some(calls) = database.table("assistant_usage_events")? else { return Ok(()) };
        let calls = calls.with(&["session_id", "created_at", "input_tokens", "output_tokens"])?;
        let sessions = database.table("sessions")?;
        let places = sessions.as_ref().map(|sessions| sessions.select(&["cwd", "branch"]));
        let mut context = Context { channel: Channel::SideFile, is_verified: true, ..Context::default() };
        calls.select(COLUMNS).appended(reading, mark, "session_id || created_at", |row, reading| {
            let counts = [row.count(0)?, row.count(1)?, row.count(2)?, row.count(3)?, row.count(4)?];
            let Some(tokens) = billed(tokens(counts))? else { return Ok(()) };
            let (session, at) = (row.text(6).unwrap_or_default(), Time::from(row.real(7)).seconds()?);
            if let Some(places) = places.as_ref().filter(|_| context.session.as_deref() != row.text(6)) {
                let place = places.find("id", session, |row| (row.owned(0), row.owned(1)))?;
                (context.project, context.branch) = place.unwrap_or_default();
            }
            (context.session, context.model) = (row.owned(6), row.owned(8));
            context.purpose = purpose(row.text(9), row.text(10).is_some());
            // Row ids start again when the database is rebuilt.
            let id = Id::of(NAMESPACE)
                .text(session)
                .number(row.integer(5).unwrap_or(0))
                .number(at.timestamp_millis());
            let call = Call::new(id, at, reading.share(&context), tokens);
            reading.call(call)
        })
    })
}
