//! Products that keep no usable token counts on disk. They are only detected, and shown with the reason.

use std::path::PathBuf;

use super::common::editor_folders;
use crate::{Agent, Environment, Spec, Support};

const REMOTE_ONLY: &str = "Usage is known only to the service's API.";

pub const ADAPTERS: &[Spec] = &[
    detected("codebuff", "Codebuff", "Chats hold credits and a context size, not token counts.", manicode),
    detected(
        "freebuff",
        "Freebuff",
        "It shares Codebuff's folder, and keeps no counts or credits.",
        manicode,
    ),
    detected(
        "cursor",
        "Cursor",
        "Usage is known only to the account's API; the local meter is a context size.",
        |environment| editor_folders(environment, &["Cursor"]),
    ),
    detected("cursor-agent", "Cursor CLI", "Transcripts hold text only.", |environment| {
        vec![environment.home.join(".cursor/projects")]
    }),
    detected("kiro", "Kiro CLI", "Sessions hold credits; their token fields are zero.", |environment| {
        let folders = [environment.xdg_data(), environment.local_data_dir()];
        let mut roots = Vec::from(folders.map(|folder| folder.join("kiro-cli")));
        roots.push(environment.home.join(".kiro/sessions"));
        roots
    }),
    detected("kiro-ide", "Kiro", "Sessions hold credits, not token counts.", |environment| {
        vec![environment.config_dir().join("Kiro/User/globalStorage/kiro.kiroagent")]
    }),
    detected(
        "trae",
        "Trae",
        "Usage is known only to the account's API; newer local stores are encrypted.",
        |environment| editor_folders(environment, &["Trae", "Trae CN", "TRAE SOLO", "TRAE SOLO CN"]),
    ),
    detected("windsurf", "Windsurf", "Usage is in credits, which only the service keeps.", |environment| {
        editor_folders(environment, &["Windsurf", "Windsurf - Next"])
    }),
    detected("positron", "Positron", "Its chats are not known to hold token counts.", |environment| {
        editor_folders(environment, &["Positron"])
    }),
    detected("iflow", "iFlow CLI", "The usage fields of its transcripts are zero.", |environment| {
        vec![environment.home.join(".iflow/projects")]
    }),
    detected("cortex", "Cortex Code", "Conversations hold text only.", |environment| {
        vec![environment.home.join(".snowflake/cortex/conversations")]
    }),
    detected("zencoder", "Zencoder", "Sessions hold text only.", |environment| {
        vec![environment.home.join(".zencoder/sessions")]
    }),
    detected("hindsight", "Hindsight", REMOTE_ONLY, |_| Vec::new()),
    detected("codex-cloud", "Codex cloud", REMOTE_ONLY, |_| Vec::new()),
    detected("vercel-gateway", "Vercel AI Gateway", REMOTE_ONLY, |_| Vec::new()),
];

const fn detected(
    id: &'static str,
    name: &'static str,
    reason: &'static str,
    roots: fn(&Environment) -> Vec<PathBuf>,
) -> Spec {
    let agent = Agent { support: Support::None, gaps: reason, ..Agent::new(id, name) };
    Spec { agent, roots, list: |_, _| {}, read: |_| Ok(()) }
}

fn manicode(environment: &Environment) -> Vec<PathBuf> {
    let channels = ["manicode", "manicode-dev", "manicode-staging"];
    channels.map(|channel| environment.home.join(".config").join(channel).join("projects")).into()
}
