//! Posit Assistant. It is closed; the format is known from other readers of it.
//!
//! `workspaces/<workspace>/<conversation>/lm-messages.jsonl` has a message a line, with a call's counts under
//! `message.providerOptions.providerMetadata.positai`. Subagents have folders under `subagents/`.
//! `workspace.json` names the project, and `conversation.json` the branch.
//!
//! `totalTokens` tells whether `inputTokens` includes the cache.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Accuracy, Call, Context, Id};

use crate::agents::common::{Time, Words, folder_name, main_or_subagent, parent_folder};
use crate::fields::{Count, Text, assign};
use crate::inclusion::Logged;
use crate::readers::document::companion;
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Field::*, Flaw, Reading, Spec, Stop};

static WANTED: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""assistant""#]));

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, CacheWrite, CacheLifetime, Model, Session, Project, Branch],
        gaps: "Where a record's total does not show whether the input includes the cache, the input is a lower bound.",
        ..Agent::new("posit-assistant", "Posit Assistant")
    },
    roots: |environment| vec![environment.home.join(".posit/assistant")],
    list: |root, listing| listing.walk(&root.join("workspaces"), |name| name == "lm-messages.jsonl"),
    read,
}];

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let path = &reading.file.path;
    let parent_session = parent_folder(path, "subagents");
    let workspace =
        path.ancestors().find(|folder| folder.parent().is_some_and(|parent| parent.ends_with("workspaces")));
    let text =
        |file, pointer| Some(companion::<serde_json::Value>(file)?.pointer(pointer)?.as_str()?.to_owned());
    let (workspace, conversation) =
        (workspace.map(|folder| folder.join("workspace.json")), path.with_file_name("conversation.json"));
    let context = Context {
        session: folder_name(path),
        purpose: main_or_subagent(parent_session.is_some()),
        parent_session,
        project: workspace.as_deref().and_then(|file| text(file, "/path")),
        branch: text(&conversation, "/root/metadata/gitBranch"),
        ..Context::default()
    };
    jsonl::read(reading, Messages { context })
}

#[derive(Serialize, Deserialize)]
struct Messages {
    context: Context,
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    message: Message<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message<'a> {
    #[serde(borrow)]
    role: Text<'a>,
    provider_options: Option<Options<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options<'a> {
    #[serde(borrow)]
    provider_metadata: Option<Metadata<'a>>,
}

#[derive(Deserialize)]
struct Metadata<'a> {
    #[serde(borrow)]
    positai: Option<Reply<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reply<'a> {
    #[serde(borrow)]
    model_id: Text<'a>,
    provider_id: Text<'a>,
    timestamp: Time,
    usage: Option<Counts>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Counts {
    input_tokens: Count,
    cache_read_tokens: Count,
    cache_write_tokens: Count,
    cache_write_1h_tokens: Count,
    output_tokens: Count,
    total_tokens: Count,
}

impl LineParser for Messages {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["message"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !WANTED.any_in(line) {
            return Ok(());
        }
        let Line { message } = serde_json::from_slice(line)?;
        if !message.role.is("assistant") {
            return Ok(());
        }
        let reply = message
            .provider_options
            .and_then(|options| options.provider_metadata?.positai)
            .unwrap_or_default();
        let counts = reply.usage.filter(|counts| !counts.input_tokens.or(counts.output_tokens).is_absent());
        let counts = counts.ok_or_else(Flaw::missing_usage)?;
        let logged = Logged {
            input: counts.input_tokens.get()?,
            cache_read: counts.cache_read_tokens.get()?,
            cache_write: counts.cache_write_tokens.get()?,
            output: counts.output_tokens.get()?,
            reasoning: None,
        };
        let settled = logged.by_total(counts.total_tokens.get()?).map(|tokens| (tokens, Accuracy::Exact));
        let (tokens, accuracy) = settled.unwrap_or_else(|| logged.either_input());
        assign(&mut self.context.model, reply.model_id.get());
        assign(&mut self.context.provider, reply.provider_id.get());
        self.context.accuracy = accuracy;
        let at = reply.timestamp.millis()?;
        // A line's own id only counts within its conversation, and so would not find a copy.
        let id = Id::of("posit-assistant").number(at.timestamp_millis()).tokens(&tokens);
        let tokens = tokens.cache_write_long(counts.cache_write_1h_tokens.get()?);
        let context = reading.share(&self.context);
        reading.call(Call::new(id, at, context, tokens))
    }
}
