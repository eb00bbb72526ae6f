//! Cline, and the editor extensions that descend from it.
//!
//! | File | Written by | Read by |
//! |---|---|---|
//! | `sessions/<session>/*.messages.json` | Cline's CLI and SDK | [`sessions`] |
//! | `logs/cline.log`, `db/hub-events-*.db`, which alone have reasoning | the same | [`side_files`] |
//! | `tasks/<task>/ui_messages.json` | the extensions | [`tasks`] |

mod sessions;
mod side_files;
mod tasks;

use std::path::{Path, PathBuf};

use self::tasks::Input;
use super::common::{editor_folders, is_named, subfolders, vscode_folders, with_gaps};
use crate::Field::*;
use crate::readers::{jsonl, sqlite};
use crate::{Agent, Environment, Listing, Reading, Spec, Stop};

/// Forks import each other's tasks, so the family shares its identities.
const NAMESPACE: &str = "cline";
const TASK_FILE: &str = "ui_messages.json";
const LOG_FILE: &str = "cline.log";
/// Editors that run extensions for Visual Studio Code, besides its own editions.
const FORKS: [&str; 4] = ["Cursor", "Windsurf", "Positron", "Trae"];

pub const ADAPTERS: &[Spec] = &[
    CLINE,
    extension("roo-code", "Roo Code", |environment| {
        let mut roots = storage(environment, "rooveterinaryinc.roo-cline");
        roots.push(environment.home.join(".vscode-mock/global-storage"));
        roots
    }),
    extension("zoo-code", "Zoo Code", |environment| storage(environment, "zoocodeorganization.zoo-code")),
    extension("kilo-legacy", "Kilo Code (old extension)", |environment| {
        let mut roots = storage(environment, "kilocode.kilo-code");
        roots.push(environment.home.join(".kilocode/cli/global"));
        roots
    }),
    Spec {
        read: |reading| tasks::read(reading, Input::Unknown),
        ..with_gaps(BOB, "Where the input may or may not include the cache, it is taken to.")
    },
];

const BOB: Spec = extension("ibm-bob", "IBM Bob", |environment| {
    let editors = editor_folders(environment, &["IBM Bob", "Bob-IDE"]);
    editors.iter().map(|editor| editor.join("globalStorage/ibm.bob-code")).collect()
});

const CLINE: Spec = Spec {
    agent: Agent {
        verified_versions: &["3.0.76"],
        fields: &[Calls, CacheRead, CacheWrite, Reasoning, Model, Session, Project, Cost],
        gaps: "Compaction is not logged. Reasoning counts only while the debug log or the hub's events are kept.",
        ..Agent::new("cline", "Cline")
    },
    roots: |environment| {
        let mut roots = storage(environment, "saoudrizwan.claude-dev");
        roots.extend(environment.roots("CLINE_DIR", [".cline"]).iter().map(|home| home.join("data")));
        roots.extend(
            ["CLINE_DATA_DIR", "CLINE_SESSION_DATA_DIR"]
                .into_iter()
                .filter_map(|name| environment.path(name)),
        );
        roots
    },
    list: |root, listing| {
        list_tasks(root, listing);
        sessions::list(&root.join("sessions"), listing);
        sessions::list(root, listing);
        listing.file(root.join("logs").join(LOG_FILE));
        sqlite::walk(listing, &root.join("db"), 1, |name| {
            name.starts_with("hub-events") && name.ends_with(".db")
        });
    },
    read,
};

/// Roo Code, or a fork of it.
const fn extension(id: &'static str, name: &'static str, roots: fn(&Environment) -> Vec<PathBuf>) -> Spec {
    let fields = &[Calls, CacheRead, CacheWrite, Model, Session, Project, Cost];
    let agent =
        Agent { fields, gaps: "Condensing the context is logged without counts.", ..Agent::new(id, name) };
    Spec { agent, roots, list: list_tasks, read: |reading| tasks::read(reading, Input::UsuallyTotal) }
}

/// An extension's folder in each editor.
fn storage(environment: &Environment, extension: &str) -> Vec<PathBuf> {
    let folders = vscode_folders(environment).into_iter().chain(editor_folders(environment, &FORKS));
    folders.map(|folder| folder.join("globalStorage").join(extension)).collect()
}

fn list_tasks(root: &Path, listing: &mut Listing) {
    for task in subfolders(listing, &root.join("tasks")) {
        listing.file(task.join(TASK_FILE));
    }
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    match &reading.file.path {
        path if is_named(path, TASK_FILE) => tasks::read(reading, Input::Uncached),
        path if is_named(path, LOG_FILE) => jsonl::read(reading, side_files::DebugLog),
        path if is_named(path, ".db") => side_files::read_hub_events(reading),
        _ => sessions::read(reading),
    }
}
