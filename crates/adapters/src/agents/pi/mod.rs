//! pi, and the agents built on it.
//!
//! A session is a JSON Lines tree of entries, read by [`transcript`]. OpenClaw keeps the same entries in SQLite
//! ([`openclaw`]) and in [`cold_archive`]s, and Oh My Pi has its title calls only in a debug log ([`title_log`]).
//!
//! `input` excludes the cache, and `output` includes reasoning.

mod cold_archive;
mod entry;
mod openclaw;
mod title_log;
mod transcript;

use std::path::{Path, PathBuf};

use super::common::{is_named, subfolders, with_gaps, xdg_state};
use crate::Field::*;
use crate::readers::jsonl;
use crate::{Agent, Environment, Listing, Reading, Spec, Stop};

/// Members can open each other's sessions, so they share their identities.
const NAMESPACE: &str = "pi";
const TASK_CHILDREN: &str = "senpi-task";

pub const ADAPTERS: &[Spec] = &[
    Spec {
        agent: Agent {
            verified_versions: &["1.11.0"],
            gaps: "A compaction that took two calls is logged, and counted, as one.",
            ..PI.agent
        },
        ..PI
    },
    OMP,
    openclaw::OPENCLAW,
    openclaw::QCLAW,
    member("gjc", "Gajae-Code", |environment| {
        let mut roots = roots(environment, "GJC", ".gjc/agent");
        roots.push(config_folder(environment, "GJC_CONFIG_DIR", ".gjc").join("agent/sessions"));
        roots.push(environment.xdg_data().join("gjc/sessions"));
        roots
    }),
    with_gaps(SENPI, "Subagents that log inside a project are read only from an extra root."),
    Spec {
        list: |root, listing| {
            list(&root.join("sessions"), listing);
            for project in subfolders(listing, &root.join("projects")) {
                list(&project.join(TASK_CHILDREN).join("children"), listing);
            }
        },
        ..member("omo", "OmO", |environment| environment.roots("OMO_CODING_AGENT_DIR", [".omo/agent"]))
    },
    member("kimchi", "Kimchi", |environment| roots(environment, "KIMCHI", ".config/kimchi/harness")),
    member("stepcode", "StepCode", |environment| {
        let before_renaming = environment.home.join(".step-harness/agent/sessions");
        [roots(environment, "STEP", ".stepcode/agent"), vec![before_renaming]].concat()
    }),
    Spec {
        read: |reading| jsonl::read(reading, transcript::Transcript::of_file(reading).with_folded_children()),
        ..member("prime-agent", "Prime Agent", |environment| {
            let homes = environment.roots("PRIME_AGENT_CODING_AGENT_DIR", [".prime/agent"]);
            let children = homes.into_iter().map(|home| home.join("session-artifacts"));
            let flat = environment.path("PRIME_AGENT_SESSION_DIR");
            roots(environment, "PRIME_AGENT", ".prime/agent")
                .into_iter()
                .chain(flat)
                .chain(children)
                .collect()
        })
    },
    Spec {
        agent: Agent { verified_versions: &["0.4.8"], gaps: "Title calls are not logged.", ..TAU.agent },
        ..TAU
    },
];

const PI: Spec = member("pi", "pi", |environment| roots(environment, "PI", ".pi/agent"));

const TAU: Spec = member("tau", "Tau", |environment| {
    environment.roots("TAU_HOME", [".tau"]).iter().map(|home| home.join("sessions")).collect()
});

const SENPI: Spec = member("senpi", "Senpi", |environment| {
    let children = environment.home.join(".omo").join(TASK_CHILDREN).join("children");
    [roots(environment, "SENPI", ".senpi/agent"), vec![children]].concat()
});

const OMP: Spec = Spec {
    agent: Agent {
        id: "omp",
        name: "Oh My Pi",
        verified_versions: &["18.2.3"],
        gaps: "Compaction is not logged, and title calls only in the debug log.",
        ..PI.agent
    },
    roots: |environment| {
        vec![
            environment.home.join(".omp"),
            config_folder(environment, "PI_CONFIG_DIR", ".omp"),
            environment.xdg_data().join("omp"),
            xdg_state(environment).join("omp"),
        ]
    },
    list: |root, listing| {
        for profile in [vec![root.to_owned()], subfolders(listing, &root.join("profiles"))].concat() {
            // The XDG folders have no `agent` level.
            list(&profile.join("agent/sessions"), listing);
            list(&profile.join("sessions"), listing);
            let is_log = |name: &str| name.starts_with("omp.") && name.ends_with(".log");
            listing.walk_to_depth(&profile.join("logs"), 1, is_log);
        }
    },
    read: |reading| match is_named(&reading.file.path, ".log") {
        true => jsonl::read(reading, title_log::TitleLog),
        false => read(reading),
    },
};

/// An agent whose roots are folders of sessions, or have one named `sessions`.
const fn member(id: &'static str, name: &'static str, roots: fn(&Environment) -> Vec<PathBuf>) -> Spec {
    let fields = &[Calls, CacheRead, CacheWrite, CacheLifetime, Reasoning, Model, Session, Project, Cost];
    Spec { agent: Agent { fields, ..Agent::new(id, name) }, roots, list, read }
}

/// Each member names its two variables after itself.
fn roots(environment: &Environment, prefix: &str, default: &str) -> Vec<PathBuf> {
    let homes = environment.roots(&format!("{prefix}_CODING_AGENT_DIR"), [default]);
    let flat = environment.path(&format!("{prefix}_CODING_AGENT_SESSION_DIR"));
    flat.into_iter().chain(homes.into_iter().map(|home| home.join("sessions"))).collect()
}

/// Oh My Pi and its forks take the variable as a name in the home folder.
fn config_folder(environment: &Environment, variable: &str, default: &str) -> PathBuf {
    environment.home.join(environment.path(variable).unwrap_or_else(|| default.into()))
}

fn list(root: &Path, listing: &mut Listing) {
    let sessions = root.join("sessions");
    let is_session = |name: &str| name.ends_with(".jsonl") && name != "index.jsonl";
    listing.walk(if sessions.is_dir() { &sessions } else { root }, is_session);
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    jsonl::read(reading, transcript::Transcript::of_file(reading))
}
