//! Codex CLI, and the products that write its rollouts.
//!
//! `sessions/` and `archived_sessions/` hold one `rollout-*.jsonl` a thread, compressed to `.jsonl.zst` when
//! idle. [`rollout`] follows the thread and its settings; [`counter`] reads the running totals that every
//! version writes; [`turn`] joins them with the `token_usage_record` lines of 0.153 and later.
//!
//! `input_tokens` includes cache reads and writes, and `output_tokens` includes reasoning.

mod counter;
mod limits;
mod lines;
mod rollout;
pub(super) mod telemetry;
mod turn;

use std::path::PathBuf;

use crate::readers::jsonl;
use crate::{Agent, Environment, Field, Spec};

const NAMESPACE: &str = "codex";

pub const ADAPTERS: &[Spec] = &[
    Spec {
        agent: Agent {
            verified_versions: &["0.50.0", "0.130.0", "0.177.4"],
            gaps: "Title calls, and `/side` conversations in 0.130, have no rollout. Failed requests leave no usage.",
            ..CODEX.agent
        },
        ..CODEX
    },
    member("traex", "TRAE CLI", |environment| vec![environment.home.join(".trae/cli")]),
    member("augure-code", "Augure Code", |environment| vec![environment.home.join(".augure")]),
];

const CODEX: Spec = member("codex", "Codex", |environment| environment.roots("CODEX_HOME", [".codex"]));

/// A product that keeps Codex rollouts in each root.
pub(super) const fn member(
    id: &'static str,
    name: &'static str,
    roots: fn(&Environment) -> Vec<PathBuf>,
) -> Spec {
    use Field::*;
    let fields = &[Calls, CacheRead, CacheWrite, Reasoning, Model, Session, Project, Branch, Limits];
    Spec {
        agent: Agent { fields, ..Agent::new(id, name) },
        roots,
        list: |root, listing| {
            for folder in ["sessions", "archived_sessions"] {
                listing.walk(&root.join(folder), |name| {
                    name.ends_with(".jsonl") || name.ends_with(".jsonl.zst")
                });
            }
        },
        read: |reading| jsonl::read(reading, rollout::Rollout::default()),
    }
}
