//! GitHub Copilot Chat in Visual Studio Code (microsoft/vscode, `chatModel.ts`, `chatSessionOperationLog.ts`).
//!
//! Each chat is a document in `chatSessions/`, or in newer releases a log of changes to one: see [`changes`]. A
//! [`turn`] has the size of its last prompt only, so it is a sum and a lower bound. The opt-in [`traces`] have every
//! call, but also those of the other agents that the editor hosts.

mod changes;
mod traces;
mod turn;

use std::path::Path;

use self::turn::Chat;
use crate::agents::common::{is_named, subfolders, vscode_folders};
use crate::readers::{document, jsonl};
use crate::{Agent, Field::*, Listing, Reading, Spec, Stop, Support};

pub const ADAPTERS: &[Spec] = &[
    Spec {
        agent: Agent {
            fields: &[Model, Session],
            gaps: "A lower bound: each turn has the size of its last prompt only, with no cache counts, and older \
                   releases have no counts.",
            ..Agent::new("vscode-copilot", "Copilot in VS Code")
        },
        roots: vscode_folders,
        list,
        read,
    },
    Spec {
        agent: Agent {
            support: Support::Repeats,
            fields: &[Calls, CacheRead, CacheWrite, Reasoning, Model, Session],
            gaps: "Needs the editor's `github.copilot.chat.otel` settings. It repeats `vscode-copilot`, and Claude \
                   Code and Copilot CLI where the editor hosts them. An `outfile` needs an extra root, and \
                   releases that write their spans there as `{}` give nothing.",
            ..Agent::new("vscode-copilot-traces", "Copilot in VS Code, traces")
        },
        roots: traces::roots,
        list: traces::list,
        read: traces::read,
    },
];

/// Other extensions keep large trees beside the chats, so only the chat folders are walked.
fn list(root: &Path, listing: &mut Listing) {
    let workspaces = subfolders(listing, &root.join("workspaceStorage"));
    let folders = workspaces.iter().map(|workspace| workspace.join("chatSessions"));
    for folder in folders.chain([root.join("globalStorage/emptyWindowChatSessions")]) {
        listing.walk_to_depth(&folder, 1, |name| name.ends_with(".json") || name.ends_with(".jsonl"));
    }
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    if is_named(&reading.file.path, ".jsonl") {
        return jsonl::read(reading, Chat::default());
    }
    if let Some(chat) = document::read::<Chat>(reading)? {
        chat.declare(0..chat.requests.len(), reading);
    }
    Ok(())
}
