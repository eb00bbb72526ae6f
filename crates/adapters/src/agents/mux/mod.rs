//! Xum, formerly Mux: `~/.xum/sessions/<workspace>/`.
//!
//! `chat.jsonl` and `chat-archive.jsonl`, also under `subagent-transcripts/`, have one sum for each reply, and
//! in `toolModelUsages` those of tools that ask a model. `headless-usage.jsonl` has what belongs to no reply.
//! `inputTokens` includes the cache, and `outputTokens` includes reasoning; old rows that show otherwise are
//! taken at their word. Forks copy messages with their ids. Checked against `src/common/types/message.ts` and
//! `src/common/utils/tokens/displayUsage.ts` of coder/xum.

use std::path::Path;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Context, Id, Instant, Purpose};

use super::common::{
    Counts, Index, Input, Time, Words, assign_qualified_model, folder_name, main_or_subagent, parent_folder,
    records,
};
use crate::Field::*;
use crate::fields::Text;
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Flaw, Reading, Spec, Stop};

const HEADLESS: &str = "headless-usage.jsonl";

static MARKERS: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""usage""#]));

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[CacheRead, CacheWrite, Reasoning, Model, Session, Project],
        gaps: "Usage is summed by reply. Early releases left the cache out of Anthropic's input, which shows \
               only where the cache is the larger.",
        ..Agent::new("mux", "Xum (Mux)")
    },
    roots: |environment| {
        let mut roots = environment.roots("XUM_ROOT", [".xum", ".mux", ".cmux"]);
        roots.extend(environment.path("MUX_ROOT"));
        roots
    },
    list: |root, listing| {
        listing.walk(&root.join("sessions"), |name| {
            matches!(name, "chat.jsonl" | "chat-archive.jsonl" | HEADLESS)
        });
    },
    read,
}];

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let path = &reading.file.path;
    let (session, parent_session) = (folder_name(path), parent_folder(path, "subagent-transcripts"));
    let listed = parent_session.as_ref().or(session.as_ref()).and_then(|workspace| listed(path, workspace));
    let (project, created_at) = listed.unzip();
    let context = Context { session, parent_session, project, ..Context::default() };
    jsonl::read(
        reading,
        Chat { context, created_at: created_at.flatten(), is_headless: path.ends_with(HEADLESS) },
    )
}

/// The project that `config.json` lists a workspace under, and when the workspace was made.
fn listed(log: &Path, workspace: &str) -> Option<(String, Option<Instant>)> {
    #[derive(Deserialize)]
    struct Config {
        projects: Vec<(String, Workspaces)>,
    }
    #[derive(Deserialize)]
    struct Workspaces {
        workspaces: Vec<Workspace>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Workspace {
        id: Option<String>,
        #[serde(default)]
        created_at: Time,
    }
    static WORKSPACES: Index<(String, Option<Instant>)> = Index::new();
    let sessions = log.ancestors().find(|folder| folder.ends_with("sessions"))?;
    WORKSPACES.get(&sessions.with_file_name("config.json"), workspace, |config| {
        let Config { projects } = serde_json::from_slice(config).ok()?;
        let entries = projects.into_iter().flat_map(|(folder, Workspaces { workspaces })| {
            let entry = move |listed: Workspace| {
                Some((listed.id?, (folder.clone(), listed.created_at.millis().ok())))
            };
            workspaces.into_iter().filter_map(entry)
        });
        Some(entries.collect())
    })
}

#[derive(Serialize, Deserialize)]
struct Chat {
    context: Context,
    /// What is older than the workspace was copied into it.
    created_at: Option<Instant>,
    is_headless: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    metadata: Sum<'a>,
}

/// A message's metadata, a tool's usage, or a headless row.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Sum<'a> {
    #[serde(borrow)]
    model: Text<'a>,
    timestamp: Time,
    usage: Option<Counts>,
    provider_metadata: Option<ProviderMetadata>,
    tool_model_usages: Option<Vec<Sum<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProviderMetadata {
    anthropic: Counts,
    openai: Counts,
}

impl LineParser for Chat {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["role", "usage"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !MARKERS.any_in(line) {
            return Ok(());
        }
        if self.is_headless {
            let sum: Sum<'_> = serde_json::from_slice(line)?;
            // A row has no id, and nothing in it ever changes.
            let series = Id::of("mux").bytes(line);
            return self.add(&sum, series, sum.timestamp.millis()?, Purpose::Auxiliary, reading);
        }
        let Message { id, metadata } = serde_json::from_slice(line)?;
        if metadata.usage.is_none() && metadata.tool_model_usages.is_none() {
            return Ok(());
        }
        let series = Id::of("mux").text(id.get().ok_or_else(|| Flaw::missing("id"))?);
        let at = metadata.timestamp.millis()?;
        for (index, tool) in (0u64..).zip(metadata.tool_model_usages.iter().flatten()) {
            let at = tool.timestamp.millis().unwrap_or(at);
            reading.attempt(|reading| self.add(tool, series.number(index), at, Purpose::Auxiliary, reading));
        }
        let purpose = main_or_subagent(self.context.parent_session.is_some());
        self.add(&metadata, series, at, purpose, reading)
    }
}

impl Chat {
    fn add(
        &mut self,
        sum: &Sum<'_>,
        series: Id,
        at: Instant,
        purpose: Purpose,
        reading: &mut Reading<'_>,
    ) -> Result<(), Flaw> {
        let Some(mut counts) = sum.usage else { return Ok(()) };
        if let Some(ProviderMetadata { anthropic, openai }) = &sum.provider_metadata {
            counts.cache_write = anthropic.cache_write.or(counts.cache_write);
            counts.reasoning = counts.reasoning.or(openai.reasoning);
        }
        self.context.purpose = purpose;
        assign_qualified_model(&mut self.context, sum.model.get(), ':');
        let parts = vec![records::part(&self.context, None, counts.reconciled(Input::Gross)?)];
        let is_copy = Some(at) < self.created_at;
        records::sum_or_copy(reading, series, &self.context, parts, (Some(at), Some(at)), is_copy)
    }
}
