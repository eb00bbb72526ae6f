//! OpenCode and its forks. Three stores can stand side by side, with the same messages in each:
//!
//! | Store | Releases | Read by |
//! |---|---|---|
//! | `storage/message/<session>/*.json` | before 1.2 | [`files`] |
//! | the tables `message` and `event` | from 1.2 | [`database`] |
//! | the table `session_message` | 2 | [`database`] |
//!
//! `input` excludes the cache. `output` excludes reasoning, though older releases pass on the provider's meaning.
//! `step-finish` parts and a session's own sums repeat the messages.

mod database;
mod files;
mod message;

use std::path::{Path, PathBuf};

use super::claude;
use super::common::{is_named, xdg_data_roots};
use crate::Field::*;
use crate::readers::sqlite;
use crate::{Agent, Environment, Listing, Reading, Spec, Stop};

pub const ADAPTERS: &[Spec] = &[
    Spec {
        agent: Agent {
            verified_versions: &["1.1.65", "1.19.5"],
            gaps: "Title calls are not logged.",
            ..OPENCODE.agent
        },
        ..OPENCODE
    },
    Spec { agent: Agent { verified_versions: &["7.7.7"], ..KILO.agent }, ..KILO },
    member("mimocode", "MiMo Code", |environment| {
        let moved = environment.path("MIMOCODE_HOME").map(|home| home.join("data"));
        moved.into_iter().chain(roots(environment, "mimocode", "MIMOCODE_DB")).collect()
    }),
    ICODEMATE,
];

const OPENCODE: Spec =
    member("opencode", "OpenCode", |environment| roots(environment, "opencode", "OPENCODE_DB"));
const KILO: Spec = member("kilo", "Kilo CLI", |environment| roots(environment, "kilo", "KILO_DB"));

/// Its editor has OpenCode's stores, and its CLI writes Claude Code's transcripts.
const ICODEMATE: Spec = Spec {
    list: |root, listing| {
        list(root, listing);
        (ICODEMATE_CLI.list)(root, listing);
    },
    read: |reading| match &reading.file.path {
        path if is_named(path, ".db") || is_named(path, ".json") => read(reading),
        _ => (ICODEMATE_CLI.read)(reading),
    },
    ..member("icodemate", "IcodeMate", |environment| {
        [xdg_data_roots(environment, "icodemate"), vec![environment.home.join(".icodemate/cli")]].concat()
    })
};
const ICODEMATE_CLI: Spec = claude::member("icodemate", "IcodeMate", |_| Vec::new());

const fn member(id: &'static str, name: &'static str, roots: fn(&Environment) -> Vec<PathBuf>) -> Spec {
    let fields = &[Calls, CacheRead, CacheWrite, Reasoning, Model, Session, Project, Cost];
    Spec { agent: Agent { fields, ..Agent::new(id, name) }, roots, list, read }
}

/// The variable names a database, which lies in the usual folder unless its path is absolute.
fn roots(environment: &Environment, name: &str, variable: &str) -> Vec<PathBuf> {
    let mut roots = xdg_data_roots(environment, name);
    roots.extend(environment.path(variable).filter(|path| path.is_absolute()));
    roots
}

fn list(root: &Path, listing: &mut Listing) {
    // There is a database for each release channel.
    sqlite::walk(listing, root, 1, |name| name.ends_with(".db") || root.is_file());
    listing.walk(&root.join("storage/message"), |name| name.ends_with(".json"));
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    if is_named(&reading.file.path, ".json") { files::read(reading) } else { database::read(reading) }
}
