//! The session store of release 3. Older generations and the index hold stale sums, and the journal only the
//! last few calls.

use std::path::Path;

use serde::Deserialize;
use tokledger_core::{Context, Tokens, codes};

use super::{META, Meta, running_sum};
use crate::agents::common::{Time, billed, main_or_subagent, subfolders, unlogged_cache_write};
use crate::fields::Count;
use crate::readers::document::{self, Document};
use crate::{Flaw, Listing, Reading, Stop};

const CAPTURED_FORMAT: &str = "mistral.vibe.unified-session-store/v1";

#[derive(Deserialize)]
struct Current {
    generation: String,
    store_format: Option<String>,
}

#[derive(Deserialize)]
struct Projection {
    snapshot: State,
}

#[derive(Deserialize)]
struct State {
    session: Session,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Session {
    id: String,
    parent_session_id: Option<String>,
    created_at: Time,
    updated_at: Time,
    token_usage: Option<Counts>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Counts {
    input_tokens: Count,
    cached_input_tokens: Count,
    output_tokens: Count,
}

pub fn list(folder: &Path, listing: &mut Listing) {
    for session in subfolders(listing, folder) {
        let first = listing.files.len();
        listing.file(session.join("CURRENT"));
        listing.files[first..].iter_mut().for_each(|current| current.watch(&session.join(META)));
    }
}

pub fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let path = &reading.file.path;
    let Some(current) = document::read::<Current>(reading)? else { return Ok(()) };
    if !current.generation.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Err(Flaw::new(codes::UNKNOWN_FORMAT, "`generation` is not a name").into());
    }
    let state = path.with_file_name("generations").join(&current.generation).join("projection-state.json");
    let Some(projection) = Document::load(&state)?.decode::<Projection>(reading)? else {
        return Err(Flaw::new(codes::BUSY_SOURCE, "the current generation is unfinished").into());
    };
    let session = projection.snapshot.session;
    let Some(counts) = session.token_usage else { return Ok(()) };
    let context = Context {
        session: Some(session.id),
        purpose: main_or_subagent(session.parent_session_id.is_some()),
        parent_session: session.parent_session_id,
        is_verified: current.store_format.as_deref() == Some(CAPTURED_FORMAT),
        ..document::companion::<Meta>(&path.with_file_name(META)).unwrap_or_default().context()
    };
    reading.attempt(|reading| {
        let cache_write = unlogged_cache_write(context.model.as_deref());
        let input = Tokens::with_total_input(
            counts.input_tokens.get()?,
            counts.cached_input_tokens.or_zero()?,
            cache_write,
        );
        let Some(tokens) = billed(input.output(counts.output_tokens.get()?))? else { return Ok(()) };
        reading.snapshot(running_sum(context, tokens, [session.created_at, session.updated_at]))
    });
    Ok(())
}
