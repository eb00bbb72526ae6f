//! Kimi Code ([`code`]), the archived Kimi CLI ([`cli`]), and Kimi Work, which embeds the former.
//!
//! Each agent of a session has a `wire.jsonl`, and a fork copies them all. In both generations input excludes the
//! cache, and output includes reasoning.

mod cli;
mod code;

use serde::Deserialize;
use tokledger_core::Tokens;

use super::common::{billed, name_at};
use crate::Field::*;
use crate::fields::Count;
use crate::readers::jsonl;
use crate::{Agent, Flaw, Spec};

const NAMESPACE: &str = "kimi";

pub const ADAPTERS: &[Spec] = &[
    Spec {
        agent: Agent {
            id: "kimi",
            name: "Kimi Code",
            verified_versions: &["1.50.0", "2.11.1"],
            gaps: "The archived Kimi CLI logs neither model nor project.",
            ..WORK.agent
        },
        roots: |environment| {
            [
                environment.roots("KIMI_CODE_HOME", [".kimi-code"]),
                environment.roots("KIMI_SHARE_DIR", [".kimi"]),
            ]
            .concat()
        },
        ..WORK
    },
    WORK,
];

const WORK: Spec = Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, CacheWrite, Model, Session, Project],
        ..Agent::new("kimi-work", "Kimi Work")
    },
    roots: |environment| {
        vec![environment.config_dir().join("kimi-desktop/daimon-share/daimon/runtime/kimi-code/home")]
    },
    list: |root, listing| listing.walk(&root.join("sessions"), |name| name == "wire.jsonl"),
    read: |reading| match &reading.file.path {
        path if name_at(path, 2) == Some("agents") => jsonl::read(reading, code::Wire::at(path)),
        path => jsonl::read(reading, cli::Wire::at(path)),
    },
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counts {
    #[serde(alias = "inputOther")]
    input_other: Count,
    #[serde(alias = "inputCacheRead")]
    input_cache_read: Count,
    #[serde(alias = "inputCacheCreation")]
    input_cache_creation: Count,
    output: Count,
}

impl Counts {
    /// `None` if nothing was billed.
    fn tokens(&self) -> Result<Option<Tokens>, Flaw> {
        let (read, write) = (self.input_cache_read.or_zero()?, self.input_cache_creation.or_zero()?);
        billed(Tokens::with_uncached_input(self.input_other.get()?, read, write).output(self.output.get()?))
    }
}
