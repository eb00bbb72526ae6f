//! Qwen Code.
//!
//! | File | Holds | Read by |
//! |---|---|---|
//! | `projects/*/chats/**/*.jsonl`, formerly under `tmp` | every call but the terminal's side calls | [`chat`] |
//! | `usage/token-usage-*.jsonl`, if statistics are on | a line a call | [`ledgers`] |
//! | `usage_record.jsonl` | the session's sums at each exit | [`ledgers`] |
//!
//! `subagents/` only repeats calls of the chat. Input includes the cache, whose writes have no field.

mod chat;
mod ledgers;

use tokledger_core::Tokens;

use super::common::{is_named, name_at, subfolders};
use crate::Field::*;
use crate::fields::Count;
use crate::inclusion::with_output;
use crate::readers::jsonl;
use crate::{Agent, Flaw, Spec};

const NAMESPACE: &str = "qwen";
const EXITS_FILE: &str = "usage_record.jsonl";

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        verified_versions: &["0.24.4"],
        fields: &[Calls, CacheRead, Reasoning, Model, Session, Project, Branch],
        gaps: "Cache writes cannot be told from other input. With usage statistics off, the terminal's side calls \
               are known only as sums, and those of a resumed session only in part.",
        ..Agent::new("qwen", "Qwen Code")
    },
    roots: |environment| {
        environment
            .path("QWEN_RUNTIME_DIR")
            .into_iter()
            .chain(environment.roots("QWEN_HOME", [".qwen"]))
            .collect()
    },
    list: |root, listing| {
        for projects in ["projects", "tmp"] {
            for project in subfolders(listing, &root.join(projects)) {
                let is_chat = |name: &str| name.ends_with(".jsonl") && !name.ends_with(".ledger.jsonl");
                listing.walk(&project.join("chats"), is_chat);
            }
        }
        listing
            .walk(&root.join("usage"), |name| name.starts_with("token-usage-") && name.ends_with(".jsonl"));
        listing.file(root.join(EXITS_FILE));
    },
    read: |reading| match &reading.file.path {
        path if is_named(path, EXITS_FILE) => jsonl::read(reading, ledgers::Exits),
        path if name_at(path, 1) == Some("usage") => jsonl::read(reading, ledgers::Responses),
        _ => jsonl::read(reading, chat::Chat::default()),
    },
}];

/// The same five counts have other names in each record.
#[derive(Default, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Counts {
    #[serde(alias = "promptTokenCount", alias = "input_token_count")]
    input_tokens: Count,
    #[serde(alias = "cachedContentTokenCount", alias = "cached_content_token_count")]
    cached_tokens: Count,
    #[serde(alias = "candidatesTokenCount", alias = "output_token_count")]
    output_tokens: Count,
    #[serde(alias = "thoughtsTokenCount", alias = "thoughts_token_count")]
    thoughts_tokens: Count,
    #[serde(alias = "totalTokenCount", alias = "total_token_count")]
    total_tokens: Count,
    /// Only in sums.
    requests: Count,
}

impl Counts {
    fn tokens(&self, cache_write: Option<u64>) -> Result<Tokens, Flaw> {
        let input =
            Tokens::with_total_input(self.input_tokens.get()?, self.cached_tokens.or_zero()?, cache_write);
        let output = [self.output_tokens.get()?, self.thoughts_tokens.or_zero()?, self.total_tokens.get()?];
        Ok(with_output(input, output, true))
    }
}
