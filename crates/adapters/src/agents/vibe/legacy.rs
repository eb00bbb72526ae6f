//! `meta.json` before release 3. Compaction goes on in a new session, which carries its parent's sums over.

use std::path::Path;

use serde::Deserialize;
use tokledger_core::{Context, Snapshot, Tokens, codes};

use super::{META, Meta, running_sum};
use crate::agents::common::{billed, main_or_subagent, name_at};
use crate::fields::Count;
use crate::readers::document;
use crate::{Flaw, Reading, Stop};

/// A session's folder ends in this much of its id.
const SHORT_ID_BYTES: usize = 8;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Stats {
    session_prompt_tokens: Count,
    session_cached_tokens: Count,
    session_completion_tokens: Count,
}

pub fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let path = &reading.file.path;
    let Some(meta) = document::read::<Meta>(reading)? else { return Ok(()) };
    if meta.session_id.is_none() {
        return Err(Flaw::new(codes::UNKNOWN_FORMAT, "`session_id` is missing").into());
    }
    let Some(stats) = &meta.stats else { return Ok(()) };
    let is_subagent = name_at(path, 2) == Some("agents");
    let context = Context {
        session: meta.session_id.clone(),
        parent_session: meta.parent_session_id.clone().filter(|_| is_subagent),
        purpose: main_or_subagent(is_subagent),
        ..meta.context()
    };
    reading.attempt(|reading| {
        let total = stats.counts()?;
        let parent = meta.parent_session_id.as_deref().and_then(|parent| counts_of_sibling(path, parent));
        // A fork names its parent too, but starts at zero. Where that is in doubt, less is counted.
        let carried =
            parent.filter(|parent| parent.iter().zip(&total).all(|(parent, total)| parent <= total));
        let own = [0, 1, 2]
            .map(|index| Some(total[index]? - carried.and_then(|carried| carried[index]).unwrap_or(0)));
        let Some(total) = billed(tokens(total))? else { return Ok(()) };
        let snapshot = running_sum(context, tokens(own), [meta.start_time, meta.end_time]);
        reading.snapshot(Snapshot { sequence: total.known_tokens() as u64, ..snapshot })
    });
    Ok(())
}

impl Stats {
    fn counts(&self) -> Result<[Option<u64>; 3], Flaw> {
        Ok([
            self.session_prompt_tokens.get()?,
            self.session_cached_tokens.get()?,
            self.session_completion_tokens.get()?,
        ])
    }
}

fn tokens([input, cached, output]: [Option<u64>; 3]) -> Tokens {
    Tokens::with_total_input(input, cached, cached.and(Some(0))).output(output)
}

fn counts_of_sibling(meta_file: &Path, session: &str) -> Option<[Option<u64>; 3]> {
    let short_id = session.get(..SHORT_ID_BYTES).unwrap_or(session);
    let siblings = meta_file.ancestors().nth(2)?.read_dir().ok()?.flatten();
    let candidates = siblings.filter(|folder| folder.file_name().to_string_lossy().ends_with(short_id));
    let mut metas = candidates.filter_map(|folder| document::companion::<Meta>(&folder.path().join(META)));
    metas.find(|meta| meta.session_id.as_deref() == Some(session))?.stats?.counts().ok()
}
