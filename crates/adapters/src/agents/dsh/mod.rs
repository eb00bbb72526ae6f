//! DeepSeek Harness.
//!
//! `sessions/<project>/<session>/session[.vN].jsonl[.zstd]` has a header and numbered events, read by [`events`].
//! A migration leaves the older file beside the newer. The cache in `storages` only repeats them.
//!
//! `inputTokens` excludes the cache, and `outputTokens` includes reasoning.

mod events;

use std::collections::BTreeMap;

use super::common::name_at;
use crate::Field::*;
use crate::readers::jsonl;
use crate::{Agent, LogFile, Spec};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        verified_versions: &["0.2.1rc2"],
        fields: &[Calls, CacheRead, CacheWrite, Reasoning, Model, Session, Project],
        gaps: "Title calls are not logged. The SQLite backend, which no shipped profile uses, is not read.",
        ..Agent::new("dsh", "DeepSeek Harness")
    },
    roots: |environment| environment.roots("DSH_HOME", [".dsh"]),
    list: |root, listing| {
        let first = listing.files.len();
        listing.walk(&root.join("sessions"), |name| format_version(name).is_some());
        let version = |file: &LogFile| name_at(&file.path, 0).and_then(format_version);
        let (found, mut newest) = (listing.files.split_off(first), BTreeMap::new());
        for file in &found {
            let known = newest.entry(file.path.parent()).or_default();
            *known = version(file).max(*known);
        }
        listing
            .files
            .extend(found.iter().filter(|file| version(file) == newest[&file.path.parent()]).cloned());
    },
    read: |reading| jsonl::read(reading, events::Events::default()),
}];

fn format_version(name: &str) -> Option<u32> {
    let name = name.strip_suffix(".zstd").unwrap_or(name);
    match name.strip_prefix("session")?.strip_suffix(".jsonl")? {
        "" => Some(0),
        version => version.strip_prefix(".v")?.parse().ok(),
    }
}
