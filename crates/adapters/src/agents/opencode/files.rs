//! `storage/message/<session>/<message>.json`, with its session in `storage/session/<project>/<session>.json`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tokledger_core::codes;

use super::message::{Message, Session, Thread};
use crate::agents::common::{Time, name_at};
use crate::readers::document::{self, Document};
use crate::{Flaw, Reading, Stop};

const CACHED_SESSIONS: usize = 8192;

thread_local! {
    /// Finding a session takes a look into every project, and what is read of it never changes.
    static SESSIONS: RefCell<HashMap<PathBuf, Session>> = RefCell::default();
}

#[derive(Deserialize)]
struct SessionFile {
    #[serde(flatten)]
    session: Session,
    time: Times,
}

#[derive(Deserialize)]
struct Times {
    created: Time,
}

pub fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let path = &reading.file.path;
    let document = Document::load(path)?;
    let Some(message) = document.decode::<Message<'_>>(reading)? else { return Ok(()) };
    match message.role.get() {
        Some("assistant") => {}
        Some(_) => return Ok(()),
        None => return Err(Flaw::new(codes::UNKNOWN_FORMAT, "`role` is missing").into()),
    }
    let session = path.parent().and_then(session_of).unwrap_or_default();
    let mut thread = Thread::new(message.session.get().or(name_at(path, 1)), session, reading.agent, true);
    reading.attempt(|reading| thread.call(&message, 0)?.map_or(Ok(()), |call| reading.call(call)));
    Ok(())
}

fn session_of(folder: &Path) -> Option<Session> {
    SESSIONS.with_borrow_mut(|sessions| {
        if !sessions.contains_key(folder) {
            let name = format!("{}.json", name_at(folder, 0)?);
            let mut projects = folder.parent()?.with_file_name("session").read_dir().ok()?.flatten();
            let file: SessionFile =
                projects.find_map(|project| document::companion(&project.path().join(&name)))?;
            if sessions.len() >= CACHED_SESSIONS {
                sessions.clear();
            }
            let created_at = file.time.created.millis_or_seconds().ok();
            sessions.insert(folder.to_owned(), Session { created_at, ..file.session });
        }
        sessions.get(folder).cloned()
    })
}
