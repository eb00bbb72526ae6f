//! Claude Code, and the products that write its transcripts.
//!
//! | File | Since | Read by |
//! |---|---|---|
//! | `projects/**/*.jsonl`, subagents at any depth | always | [`transcript`] |
//! | its `cost-state` records | 2.1 | [`cost_state`] |
//! | `subagents/model-calls/calls.jsonl.record` | 2.1 | [`model_calls`] |
//! | `.claude.json` | 2.0 | [`last_run`] |
//!
//! `input_tokens` excludes the cache, and `output_tokens` includes reasoning.

mod cost_state;
mod identity;
mod last_run;
mod members;
mod model_calls;
pub(super) mod telemetry;
mod transcript;
mod usage;

use std::path::{Path, PathBuf};

use crate::readers::jsonl;
use crate::{Agent, Environment, Field, Listing, Reading, Spec, Stop};

/// Products of this family can hold copies of each other's responses, so they share their identities.
const NAMESPACE: &str = "claude";
const STATE_FILE: &str = ".claude.json";
const MODEL_CALLS_FILE: &str = "calls.jsonl.record";

pub const ADAPTERS: &[Spec] = &[CLAUDE, COWORK, members::OPENCLAUDE, members::CHERRY_STUDIO, members::QODER];

const CLAUDE: Spec = Spec {
    agent: Agent {
        verified_versions: &["2.0.77", "2.1.358"],
        gaps: "Titles and side questions are known only as sums, and not at all after a killed process. \
               Headless 2.0 runs log neither compaction nor helper calls.",
        ..member("claude", "Claude Code", roots).agent
    },
    roots,
    list: |root, listing| {
        list_transcripts(&root.join("projects"), listing);
        listing.file(root.join(STATE_FILE));
        if root.ends_with(".claude") {
            listing.file(root.with_file_name(STATE_FILE));
        }
    },
    read,
};

const COWORK: Spec = Spec {
    list: list_transcripts,
    ..member("cowork", "Claude Cowork", |environment| {
        let store_build =
            environment.local_data_dir().join("Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming");
        [environment.config_dir(), store_build]
            .map(|folder| folder.join("Claude/local-agent-mode-sessions"))
            .into()
    })
};

/// A product that keeps Claude Code transcripts under `projects` in each root.
pub(super) const fn member(
    id: &'static str,
    name: &'static str,
    roots: fn(&Environment) -> Vec<PathBuf>,
) -> Spec {
    use Field::*;
    let fields = &[Calls, CacheRead, CacheWrite, CacheLifetime, Reasoning, Model, Session, Project, Branch];
    let agent = Agent { fields, ..Agent::new(id, name) };
    Spec { agent, roots, list: |root, listing| list_transcripts(&root.join("projects"), listing), read }
}

fn roots(environment: &Environment) -> Vec<PathBuf> {
    let mut roots =
        environment.roots("CLAUDE_CONFIG_DIR", [".claude".into(), environment.xdg_config().join("claude")]);
    // Users of other counters list several folders there.
    let listed =
        environment.variable("CLAUDE_CONFIG_DIR").and_then(|value| value.to_str()).unwrap_or_default();
    roots.extend(
        listed.split(',').map(str::trim).filter(|path| !path.is_empty()).map(|path| environment.expand(path)),
    );
    roots
}

fn list_transcripts(folder: &Path, listing: &mut Listing) {
    // Workflow journals hold no calls, and the desktop app's audit log repeats some of them.
    let is_transcript =
        |name: &str| name.ends_with(".jsonl") && !matches!(name, "journal.jsonl" | "audit.jsonl");
    listing.walk(folder, |name| is_transcript(name) || name == MODEL_CALLS_FILE);
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    match &reading.file.path {
        path if path.ends_with(STATE_FILE) => last_run::read(reading),
        path if path.ends_with(MODEL_CALLS_FILE) => jsonl::read(reading, model_calls::ModelCalls::default()),
        _ => jsonl::read(reading, transcript::Transcript::default()),
    }
}
