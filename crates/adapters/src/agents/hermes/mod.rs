//! Hermes Agent and its forks.
//!
//! `state.db` has running sums only ([`state`]). `logs/agent.log` has a line for each call of the main loop and
//! of the background review, which the database lacks, but no cache writes, reasoning or cost. So the database is
//! primary, and the [`log`] is one more reading of the same counters, of which only the excess counts.
//!
//! `input_tokens` excludes the cache, and `output_tokens` includes reasoning.

mod log;
mod state;

use std::path::PathBuf;

use tokledger_core::Id;

use super::common::{is_named, subfolders};
use crate::Field::*;
use crate::readers::{jsonl, sqlite};
use crate::{Agent, Environment, Spec};

const DATABASE: &str = "state.db";

pub const ADAPTERS: &[Spec] = &[
    Spec {
        agent: Agent {
            verified_versions: &["0.19.0"],
            gaps: "Usage is known as sums by session and model. A manual `/compress` is not recorded, nor are the \
                   cache counts of titles on the Anthropic API. Background reviews count while the log is complete.",
            ..HERMES.agent
        },
        ..HERMES
    },
    member("augure-desktop", "Augure Desktop", |environment| {
        vec![environment.home.join(".augure-desktop"), environment.local_data_dir().join("augure-desktop")]
    }),
];

const HERMES: Spec = member("hermes", "Hermes Agent", |environment| {
    environment.roots("HERMES_HOME", [".hermes".into(), environment.local_data_dir().join("hermes")])
});

const fn member(id: &'static str, name: &'static str, roots: fn(&Environment) -> Vec<PathBuf>) -> Spec {
    let fields = &[CacheRead, CacheWrite, Reasoning, Model, Session, Project, Branch, Cost];
    Spec {
        agent: Agent { fields, ..Agent::new(id, name) },
        roots,
        list: |root, listing| {
            for home in [vec![root.to_owned()], subfolders(listing, &root.join("profiles"))].concat() {
                sqlite::list(listing, home.join(DATABASE));
                let is_log = |name: &str| {
                    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') == "agent.log"
                };
                listing.walk_to_depth(&home.join("logs"), 1, is_log);
            }
        },
        read: |reading| match is_named(&reading.file.path, DATABASE) {
            true => state::read(reading),
            false => jsonl::read(reading, log::Log::default()),
        },
    }
}

/// The counter of a session's calls to one model. The task of the main loop is empty.
fn series(session: &str, model: &str, task: &str) -> Id {
    Id::of("hermes").text(session).text(model).text(task)
}
