//! Products that write Claude Code's transcripts under `projects` in folders of their own.

use super::member;
use crate::Spec;
use crate::agents::common::with_gaps;

pub const OPENCLAUDE: Spec = member("openclaude", "OpenClaude", |environment| {
    environment.roots("OPENCLAUDE_CONFIG_DIR", [".openclaude"])
});

/// Version 2 moved the folder.
pub const CHERRY_STUDIO: Spec = with_gaps(
    member("cherry-studio", "Cherry Studio", |environment| {
        let app = environment.config_dir().join("CherryStudio");
        vec![app.join("Data/Agents/.claude"), app.join(".claude")]
    }),
    "Only the agents that run on Claude's SDK are read, not its other agents or its chats.",
);

pub const QODER: Spec = with_gaps(
    member("qoder", "Qoder", |environment| {
        let ide = environment.config_dir().join("Qoder/SharedClientCache/cli");
        environment.roots("QODER_CONFIG_DIR", [".qoder".into(), ".qoder-cn".into(), ".qoderwork".into(), ide])
    }),
    "It logs counts only with your own API key or with `QODER_EXPOSE_TOKEN_USAGE=1`; otherwise only credits.",
);
