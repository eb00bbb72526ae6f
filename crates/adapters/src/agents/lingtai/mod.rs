//! LingTai (`lingtai/kernel/token_ledger.py`, `lingtai/llm/*/adapter.py`).
//!
//! `<agent>/logs/token_ledger.jsonl` has a call a line, under `~/.lingtai` and the `.lingtai` of each project in
//! `~/.lingtai-tui/registry.jsonl`. The ledgers under `daemons/` are copies.
//!
//! `input` includes cache reads and writes. `output` includes `thinking`, except for Gemini.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tokledger_core::{Call, Context, Id, Purpose};

use crate::agents::common::{is_captured, unlogged_cache_write};
use crate::fields::{Count, Text, assign};
use crate::inclusion::Logged;
use crate::readers::document::Document;
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Environment, Field::*, Flaw, Reading, Spec, Stop};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        verified_versions: &["0.19.3"],
        fields: &[Calls, CacheRead, Reasoning, Model, Project],
        gaps: "Cache writes are inside the input. When a provider reports no usage, LingTai estimates it without \
               a mark in its ledger.",
        ..Agent::new("lingtai", "LingTai")
    },
    roots,
    list: |root, listing| listing.walk_to_depth(root, 3, |name| name == "token_ledger.jsonl"),
    read,
}];

fn roots(environment: &Environment) -> Vec<PathBuf> {
    #[derive(Deserialize)]
    struct Registered {
        path: PathBuf,
    }
    let registry = Document::load(&environment.home.join(".lingtai-tui/registry.jsonl"));
    let lines = registry.iter().flat_map(|registry| registry.bytes().split(|&byte| byte == b'\n'));
    let projects = lines.filter_map(|line| serde_json::from_slice::<Registered>(line).ok());
    let folders = projects.map(|project| environment.expand(project.path));
    [environment.home.clone()].into_iter().chain(folders).map(|folder| folder.join(".lingtai")).collect()
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let project = reading.file.path.ancestors().nth(4).filter(|folder| *folder != reading.environment.home);
    let project = project.map(|folder| folder.to_string_lossy().into_owned());
    jsonl::read(
        reading,
        Ledger {
            context: Context { project, is_verified: is_captured(reading.agent), ..Context::default() },
        },
    )
}

#[derive(Serialize, Deserialize)]
struct Ledger {
    context: Context,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry<'a> {
    #[serde(borrow)]
    ts: Text<'a>,
    api_call_id: Text<'a>,
    run_id: Text<'a>,
    source: Text<'a>,
    model: Text<'a>,
    input: Count,
    cached: Count,
    output: Count,
    thinking: Count,
}

impl LineParser for Ledger {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["input"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let entry: Entry<'_> = serde_json::from_slice(line)?;
        let logged = Logged {
            input: Some(entry.input.get()?.ok_or_else(Flaw::missing_usage)?),
            cache_read: entry.cached.get()?,
            cache_write: unlogged_cache_write(entry.model.get()),
            output: entry.output.get()?,
            reasoning: entry.thinking.get()?,
        };
        let mut tokens = logged.gross_input();
        if entry.model.get().is_some_and(|model| model.starts_with("gemini")) {
            tokens = tokens.output_plus_reasoning(logged.output, logged.reasoning);
        }
        if tokens.is_empty() {
            return Ok(());
        }
        assign(&mut self.context.model, entry.model.get());
        self.context.purpose = match entry.source.get() {
            Some("daemon") => Purpose::Subagent,
            Some("soul" | "summarize" | "summarize_apriori" | "retroactive_compaction") => Purpose::Auxiliary,
            _ => Purpose::Main,
        };
        let at = entry.ts.instant()?;
        let origin = entry.api_call_id.get().or(entry.run_id.get()).unwrap_or_default();
        let id = Id::of("lingtai").text(origin).number(at.timestamp()).tokens(&tokens);
        let context = reading.share(&self.context);
        reading.call(Call::new(id, at, context, tokens))
    }
}
