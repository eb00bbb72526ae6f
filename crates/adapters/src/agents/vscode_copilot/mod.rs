//! GitHub Copilot Chat in Visual Studio Code (microsoft/vscode, `chatModel.ts`, `chatSessionOperationLog.ts`).
//!
//! Each chat is a document in `chatSessions/`, or in newer releases a log of changes to one: see [`changes`]. A
//! [`turn`] has the size of its last prompt only, so it is a sum and a lower bound. The opt-in [`traces`] have every
//! call, but also those of the other agents that the editor hosts.

mod changes;
mod traces;
mod turn;

use std::path::{Path, PathBuf};

use self::turn::Chat;
use crate::agents::common::subfolders;
use crate::readers::{document, jsonl, sqlite};
use crate::{Agent, Environment, Field::*, Listing, Reading, Spec, Stop, Support};

pub const ADAPTERS: &[Spec] = &[
    Spec {
        agent: Agent {
            fields: &[Model, Session],
            gaps: "A lower bound: each turn has the size of its last prompt only, with no cache counts, and older \
                   releases have no counts.",
            ..Agent::new("vscode-copilot", "Copilot in VS Code")
        },
        roots: user_folders,
        list,
        read,
    },
    Spec {
        agent: Agent {
            support: Support::Repeats,
            fields: &[Calls, CacheRead, CacheWrite, Reasoning, Model, Session],
            gaps: "Needs the editor's `github.copilot.chat.otel` settings. It repeats `vscode-copilot`, and Claude \
                   Code and Copilot CLI where the editor hosts them.",
            ..Agent::new("vscode-copilot-traces", "Copilot in VS Code, traces")
        },
        roots: user_folders,
        list: |root, listing| {
            sqlite::list(listing, root.join("globalStorage/github.copilot-chat/agent-traces.db"))
        },
        read: |reading| sqlite::read_changes(reading, traces::read),
    },
];

/// The `User` folder of each edition that runs Copilot, remote and portable ones included.
pub(super) fn user_folders(environment: &Environment) -> Vec<PathBuf> {
    let portable = environment.path("VSCODE_PORTABLE").map(|folder| folder.join("user-data"));
    let local =
        ["Code", "Code - Insiders", "Code - OSS", "VSCodium"].map(|name| environment.config_dir().join(name));
    let remote =
        [".vscode-server/data", ".vscode-server-insiders/data"].map(|path| environment.home.join(path));
    portable.into_iter().chain(local).chain(remote).map(|folder| folder.join("User")).collect()
}

/// Other extensions keep large trees beside the chats, so only the chat folders are walked.
fn list(root: &Path, listing: &mut Listing) {
    let workspaces = subfolders(listing, &root.join("workspaceStorage"));
    let folders = workspaces.iter().map(|workspace| workspace.join("chatSessions"));
    for folder in folders.chain([root.join("globalStorage/emptyWindowChatSessions")]) {
        listing.walk_to_depth(&folder, 1, |name| name.ends_with(".json") || name.ends_with(".jsonl"));
    }
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    if reading.file.path.extension().is_some_and(|extension| extension == "jsonl") {
        return jsonl::read(reading, Chat::default());
    }
    if let Some(chat) = document::read::<Chat>(reading)? {
        chat.declare(0..chat.requests.len(), reading);
    }
    Ok(())
}
