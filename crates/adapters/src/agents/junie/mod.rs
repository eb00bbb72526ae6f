//! Junie CLI: `~/.junie/sessions/<session>/events.jsonl`, with each session's folder in `index.jsonl`.
//!
//! An `LlmResponseMetadataEvent` lists calls in `modelUsage`; `inputTokens` excludes the cache. Calls have no
//! id and events can recur, so time, place in the list and counts name a call. The source is closed; the
//! shape is that which tokscale's parser reads.

use std::path::Path;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Context, Id, Rank};

use super::common::{Counts, Index, Input, Time, Words, folder_name, records};
use crate::Field::*;
use crate::fields::{Text, assign};
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Flaw, Reading, Spec};

const RESPONSE: &str = "LlmResponseMetadataEvent";

static MARKERS: LazyLock<Words> = LazyLock::new(|| Words::new(&[RESPONSE]));

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, CacheWrite, Model, Session, Project, Cost],
        gaps: "The IDE plugin leaves no usage.",
        ..Agent::new("junie", "Junie CLI")
    },
    roots: |environment| environment.roots("JUNIE_HOME", [".junie"]),
    list: |root, listing| listing.walk_to_depth(&root.join("sessions"), 2, |name| name == "events.jsonl"),
    read: |reading| {
        let session = folder_name(&reading.file.path);
        let project = session.as_deref().and_then(|session| project(&reading.file.path, session));
        jsonl::read(reading, Events(Context { session, project, ..Context::default() }))
    },
}];

#[derive(Serialize, Deserialize)]
struct Events(Context);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line<'a> {
    timestamp_ms: Time,
    #[serde(borrow)]
    event: Envelope<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Envelope<'a> {
    #[serde(borrow)]
    agent_event: Event<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event<'a> {
    #[serde(borrow)]
    kind: Text<'a>,
    model_usage: Option<Vec<ModelUsage<'a>>>,
}

#[derive(Deserialize)]
struct ModelUsage<'a> {
    #[serde(borrow, default)]
    model: Text<'a>,
    #[serde(flatten)]
    counts: Counts,
}

impl LineParser for Events {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["kind", "event"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !MARKERS.any_in(line) {
            return Ok(());
        }
        let Line { timestamp_ms, event: Envelope { agent_event: event } } = serde_json::from_slice(line)?;
        if !event.kind.is(RESPONSE) {
            return Ok(());
        }
        let at = timestamp_ms.millis()?;
        for (index, call) in (0u64..).zip(event.model_usage.ok_or_else(Flaw::missing_usage)?) {
            assign(&mut self.0.model, call.model.get());
            reading.attempt(|reading| {
                let usage = call.counts.usage(Input::Net)?;
                let id = Id::of("junie").number(at.timestamp_millis()).number(index).tokens(&usage.tokens);
                records::call(reading, id, at, &self.0, usage, Rank::FINAL)
            });
        }
        Ok(())
    }
}

fn project(events: &Path, session: &str) -> Option<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Listed {
        session_id: String,
        project_dir: String,
    }
    static PROJECTS: Index<String> = Index::new();
    PROJECTS.get(&events.parent()?.with_file_name("index.jsonl"), session, |index| {
        let listed =
            index.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Listed>(line).ok());
        Some(listed.map(|listed| (listed.session_id, listed.project_dir)).collect())
    })
}
