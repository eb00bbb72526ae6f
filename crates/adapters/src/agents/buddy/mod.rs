//! CodeBuddy and WorkBuddy: `projects/**/*.jsonl` in their home folders, and the CodeBuddy IDE's [`history`].
//!
//! Assistant messages, `function_call` lines and `model-usage` lines carry the usage of a response, in up to
//! three spellings; `providerData.messageId` names it. What input and output include is decided by the record's
//! own total, or else by the names in the provider's object. Checked against the bundle of
//! `@tencent-ai/codebuddy-code` 2.192.0.

mod history;

use std::path::Path;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Context, Id};

use super::common::{Counts, Input, Time, Words, main_or_subagent, records};
use crate::Field::*;
use crate::fields::{Text, assign};
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Field, Flaw, Listing, Reading, Spec, Stop};

const NAMESPACE: &str = "buddy";
const FIELDS: &[Field] = &[Calls, CacheRead, CacheWrite, Reasoning, Model, Session, Project];

static MARKERS: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""usage""#, r#""rawUsage""#]));

pub const ADAPTERS: &[Spec] = &[
    Spec {
        agent: Agent {
            parser_version: 2,
            fields: FIELDS,
            gaps: "The IDE sums usage by turn, and names no project.",
            ..Agent::new("codebuddy", "CodeBuddy")
        },
        roots: |environment| {
            let ide =
                [environment.local_data_dir(), environment.config_dir()].map(|base| base.join(history::ROOT));
            environment.roots("CODEBUDDY_CONFIG_DIR", [".codebuddy".into()].into_iter().chain(ide))
        },
        list: |root, listing| match root.ends_with(history::ROOT) {
            true => history::list(root, listing),
            false => list(root, listing),
        },
        read,
    },
    Spec {
        agent: Agent {
            parser_version: 2,
            fields: FIELDS,
            gaps: "Sessions without a transcript have only a context size, which is not usage.",
            ..Agent::new("workbuddy", "WorkBuddy")
        },
        roots: |environment| environment.roots("WORKBUDDY_CONFIG_DIR", [".workbuddy"]),
        list,
        read,
    },
];

fn list(root: &Path, listing: &mut Listing) {
    listing.walk(&root.join("projects"), |name| name.ends_with(".jsonl"));
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    if reading.file.path.ends_with(history::INDEX) {
        return history::read(reading);
    }
    let is_subagent = reading.file.path.parent().is_some_and(|folder| folder.ends_with("subagents"));
    let purpose = main_or_subagent(is_subagent);
    jsonl::read(reading, Transcript(Context { purpose, ..Context::default() }))
}

#[derive(Serialize, Deserialize)]
struct Transcript(Context);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(rename = "type", borrow)]
    kind: Text<'a>,
    role: Text<'a>,
    id: Text<'a>,
    timestamp: Time,
    session_id: Text<'a>,
    cwd: Text<'a>,
    message: Option<Response<'a>>,
    provider_data: Option<Response<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Response<'a> {
    #[serde(borrow)]
    message_id: Text<'a>,
    model: Text<'a>,
    usage: Option<Counts>,
    raw_usage: Option<Counts>,
}

impl LineParser for Transcript {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["type"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !MARKERS.any_in(line) {
            return Ok(());
        }
        let entry: Entry<'_> = serde_json::from_slice(line)?;
        let (message, provider) =
            (entry.message.unwrap_or_default(), entry.provider_data.unwrap_or_default());
        let is_response =
            entry.role.is("assistant") || matches!(entry.kind.get(), Some("function_call" | "model-usage"));
        // The provider's own object is the fullest.
        let spellings = [provider.raw_usage, message.usage, provider.usage];
        if !is_response || spellings.iter().all(Option::is_none) {
            return Ok(());
        }
        let counts =
            spellings.iter().flatten().find(|counts| !counts.is_absent()).ok_or_else(Flaw::missing_usage)?;
        let context = &mut self.0;
        // A `model-usage` line need not repeat where it happened.
        if entry.session_id.get().is_some() {
            assign(&mut context.session, entry.session_id.get());
            assign(&mut context.project, entry.cwd.get());
        }
        assign(&mut context.model, provider.model.get().or(message.model.get()));
        let id = provider.message_id.get().or(entry.id.get()).ok_or_else(|| Flaw::missing("messageId"))?;
        let is_net = provider.raw_usage.is_some_and(|raw| raw.has_anthropic_names);
        let (usage, at) =
            (counts.reconciled(if is_net { Input::Net } else { Input::Gross })?, entry.timestamp.millis()?);
        records::call(reading, Id::of(NAMESPACE).text(id), at, context, usage, records::rank_by_size(&usage))
    }
}
