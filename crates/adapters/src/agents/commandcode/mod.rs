//! Command Code: `~/.commandcode/projects/<slug>/<session>.jsonl`.
//!
//! A `session` header is followed by a tree of entries, of which assistant messages have `usage` and `model`.
//! `inputTokens` includes cache reads and writes. A fork copies entries with their id and time.
//! Checked against the bundle of `command-code` 1.64.0.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Context, Id, Instant};

use super::common::{Counts, Input, Words, rank_in_session, records};
use crate::Field::*;
use crate::fields::{Text, assign};
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Flaw, Reading, Spec};

static MARKERS: LazyLock<Words> =
    LazyLock::new(|| Words::new(&[r#""usage""#, r#""session""#, r#""model_change""#]));

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, CacheWrite, CacheLifetime, Model, Session, Project, Cost],
        gaps: "Subagents, and sessions before format version 3, record no usage.",
        ..Agent::new("commandcode", "Command Code")
    },
    roots: |environment| vec![environment.home.join(".commandcode")],
    list: |root, listing| {
        let is_side_file =
            |name: &str| [".checkpoints.", ".prompts.", ".v2."].iter().any(|mark| name.contains(mark));
        listing.walk(&root.join("projects"), |name| name.ends_with(".jsonl") && !is_side_file(name));
    },
    read: |reading| jsonl::read(reading, Transcript::default()),
}];

#[derive(Default, Serialize, Deserialize)]
struct Transcript {
    context: Context,
    started_at: Option<Instant>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry<'a> {
    #[serde(rename = "type", borrow)]
    kind: Text<'a>,
    id: Text<'a>,
    timestamp: Text<'a>,
    cwd: Text<'a>,
    model: Text<'a>,
    usage: Option<Counts>,
}

impl LineParser for Transcript {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["type", "role"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !MARKERS.any_in(line) {
            return Ok(());
        }
        let entry: Entry<'_> = serde_json::from_slice(line)?;
        if entry.kind.is("session") {
            (self.context.session, self.context.project) = (entry.id.owned(), entry.cwd.owned());
            self.started_at = entry.timestamp.instant().ok();
        }
        if let Some(model) = entry.model.get() {
            assign(&mut self.context.model, Some(model));
        }
        let Some(counts) = entry.usage else { return Ok(()) };
        let at = entry.timestamp.instant()?;
        let id = Id::of("commandcode").text(entry.id.get().ok_or_else(|| Flaw::missing("id"))?);
        let (id, rank) = (id.number(at.timestamp_millis()), rank_in_session(at, self.started_at));
        records::call(reading, id, at, &self.context, counts.usage(Input::Gross)?, rank)
    }
}
