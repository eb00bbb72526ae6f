//! Muse Code: `muse/sessions/YYYY/MM/DD/<session>/session.jsonl` in the XDG data folder, and its
//! `subagent/<id>/session.jsonl`.
//!
//! A `model_completed` event is one call; its input includes the cache, and its output includes reasoning.
//! Other events repeat that usage. A retained frame holds records as JSON text. The source is closed; the
//! shape is that which tokscale's parser reads.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Context, Id, Rank};

use super::common::{Counts, Input, Time, Words, main_or_subagent, parent_folder, records, xdg_data_roots};
use crate::Field::*;
use crate::fields::{Text, assign};
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Flaw, Reading, Spec};

static MARKERS: LazyLock<Words> = LazyLock::new(|| Words::new(&["model_completed", "workspace_root"]));

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, CacheWrite, Reasoning, Model, Session, Project],
        gaps: "Runs without a session log leave no usage.",
        ..Agent::new("muse", "Muse Code")
    },
    roots: |environment| xdg_data_roots(environment, "muse"),
    list: |root, listing| listing.walk(&root.join("sessions"), |name| name == "session.jsonl"),
    read: |reading| {
        let parent_session = parent_folder(&reading.file.path, "subagent");
        let purpose = main_or_subagent(parent_session.is_some());
        jsonl::read(reading, Stream(Context { parent_session, purpose, ..Context::default() }))
    },
}];

#[derive(Serialize, Deserialize)]
struct Stream(Context);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record<'a> {
    #[serde(borrow)]
    stream: Name<'a>,
    sequence: u64,
    /// In microseconds.
    recorded_at: Option<f64>,
    payload: Payload<'a>,
    children: Vec<Child<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Name<'a> {
    #[serde(borrow)]
    id: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Child<'a> {
    #[serde(borrow)]
    record_json: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload<'a> {
    #[serde(borrow)]
    event: Event<'a>,
    record: Metadata<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    #[serde(borrow)]
    kind: Text<'a>,
    model: Text<'a>,
    usage: Counts,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata<'a> {
    #[serde(borrow)]
    workspace_root: Text<'a>,
}

impl LineParser for Stream {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["stream", "children"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !MARKERS.any_in(line) {
            return Ok(());
        }
        let record: Record<'_> = serde_json::from_slice(line)?;
        for child in record.children.iter().filter_map(|child| child.record_json.get()) {
            reading.attempt(|reading| self.record(&serde_json::from_str(child)?, reading));
        }
        self.record(&record, reading)
    }
}

impl Stream {
    fn record(&mut self, record: &Record<'_>, reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let (context, Payload { event, record: metadata }) = (&mut self.0, &record.payload);
        if let Some(folder) = metadata.workspace_root.get() {
            assign(&mut context.project, Some(folder));
        }
        if !event.kind.is("model_completed") {
            return Ok(());
        }
        let session = record.stream.id.get().ok_or_else(|| Flaw::missing("stream.id"))?;
        assign(&mut context.session, Some(session));
        assign(&mut context.model, event.model.get());
        let at = Time::from(record.recorded_at.map(|micros| micros / 1000.0)).millis()?;
        // Some releases are reported to restart the sequence with each turn.
        let id = Id::of("muse").text(session).number(record.sequence).number(at.timestamp_millis());
        records::call(reading, id, at, context, event.usage.usage(Input::Gross)?, Rank::FINAL)
    }
}
