//! GitHub Copilot CLI. Three stores describe the same calls without sharing an id, so each is a channel, and the
//! ledger pairs them:
//!
//! | Store | Read by |
//! |---|---|
//! | `session-state/<session>/events.jsonl`: calls, or in older releases only sums | [`events`], [`shutdowns`] |
//! | `session-store.db` | [`store`] |
//! | `otel/*.jsonl`, opt-in | [`spans`] |
//!
//! Input includes cache reads and writes, and output includes reasoning.

mod events;
mod shutdowns;
pub(super) mod spans;
mod store;

use serde::Deserialize;
use tokledger_core::{Purpose, Tokens};

use super::common::{is_named, name_at, subfolders};
use crate::Field::*;
use crate::fields::{Count, Text};
use crate::readers::{jsonl, sqlite};
use crate::{Agent, Flaw, Spec};

const NAMESPACE: &str = "copilot";
const DATABASE: &str = "session-store.db";

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        parser_version: 2,
        verified_versions: &["1.0.102"],
        fields: &[Calls, CacheRead, CacheWrite, Reasoning, Model, Session, Project, Branch],
        gaps: "Only use with one's own API key has been captured. Older releases log sums alone, and none when killed.",
        ..Agent::new("copilot", "GitHub Copilot CLI")
    },
    roots: |environment| {
        let mut roots = environment.roots("COPILOT_HOME", [".copilot"]);
        roots.extend(environment.path(spans::FILE_VARIABLE));
        roots
    },
    list: |root, listing| {
        listing.file(root.to_owned());
        for session in subfolders(listing, &root.join("session-state")) {
            listing.file(session.join("events.jsonl"));
        }
        sqlite::list(listing, root.join(DATABASE));
        listing.walk(&root.join("otel"), |name| name.ends_with(".jsonl"));
    },
    read: |reading| match &reading.file.path {
        path if is_named(path, DATABASE) => store::read(reading),
        path if name_at(path, 2) == Some("session-state") => jsonl::read(reading, events::Events::at(path)),
        _ => jsonl::read(reading, spans::Spans),
    },
}];

/// The usage of a call, of a compaction, or of a model in a session.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Counts<'a> {
    #[serde(alias = "input")]
    input_tokens: Count,
    #[serde(alias = "cachedInput")]
    cache_read_tokens: Count,
    cache_write_tokens: Count,
    #[serde(alias = "output")]
    output_tokens: Count,
    reasoning_tokens: Count,
    #[serde(borrow)]
    model: Text<'a>,
    initiator: Text<'a>,
    accounting: Option<Accounting>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Accounting {
    source_session_id: Option<String>,
}

impl Counts<'_> {
    fn tokens(&self) -> Result<Tokens, Flaw> {
        Ok(tokens([
            self.input_tokens.get()?,
            self.cache_read_tokens.get()?,
            self.cache_write_tokens.get()?,
            self.output_tokens.get()?,
            self.reasoning_tokens.get()?,
        ]))
    }
}

fn tokens([input, cache_read, cache_write, output, reasoning]: [Option<u64>; 5]) -> Tokens {
    Tokens::with_total_input(input, cache_read.or(Some(0)), cache_write.or(Some(0)))
        .output(output)
        .reasoning(reasoning)
}

fn purpose(initiator: Option<&str>, is_subagent: bool) -> Purpose {
    match initiator {
        Some("compaction") => Purpose::Auxiliary,
        _ if is_subagent || initiator == Some("sub-agent") => Purpose::Subagent,
        _ => Purpose::Main,
    }
}
