//! Poolside's agent CLI. It is closed; the format is known from other readers of it.
//!
//! `trajectories/trajectory-<session>.ndjson` has an event a line. `tool_call_inference_end` holds a call's counts,
//! and the `tool_call_inference_start` of the same step its model.
//!
//! Nothing says whether `input_tokens` includes the cache. A count below its cache proves that it does not, for
//! the rest of the file; until then it is a lower bound.

use std::collections::VecDeque;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Accuracy, Call, Context, Id};

use crate::agents::common::{Words, xdg_state};
use crate::fields::{Count, Text};
use crate::inclusion::Logged;
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Field::*, Flaw, Reading, Spec};

/// Steps that fail never end, so only this many are remembered.
const MAX_OPEN_STEPS: usize = 64;

static WANTED: LazyLock<Words> =
    LazyLock::new(|| Words::new(&[r#""session_start""#, r#""tool_call.inference."#]));

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, CacheWrite, Model, Session, Project],
        gaps: "Whether the input includes the cache is not published; where the counts do not show it, the input \
               is a lower bound.",
        ..Agent::new("poolside", "Poolside")
    },
    roots: |environment| {
        vec![xdg_state(environment).join("poolside"), environment.data_dir().join("poolside")]
    },
    list: |root, listing| {
        listing.walk_to_depth(&root.join("trajectories"), 1, |name| session(name).is_some())
    },
    read: |reading| {
        let name = reading.file.path.file_name().unwrap_or_default().to_string_lossy();
        let context = Context { session: session(&name).map(str::to_owned), ..Context::default() };
        jsonl::read(reading, Trajectory { context, ..Trajectory::default() })
    },
}];

fn session(file_name: &str) -> Option<&str> {
    file_name.strip_prefix("trajectory-")?.strip_suffix(".ndjson")
}

#[derive(Default, Serialize, Deserialize)]
struct Trajectory {
    context: Context,
    /// The model of each step that has started.
    open_steps: VecDeque<(Id, Option<String>)>,
    is_input_net: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    step_id: Text<'a>,
    timestamp: Text<'a>,
    #[serde(rename = "type")]
    kind: Text<'a>,
    session_start: Option<SessionStart>,
    tool_call_inference_start: Option<InferenceStart>,
    tool_call_inference_end: Option<Counts>,
}

#[derive(Deserialize)]
struct SessionStart {
    working_directories: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct InferenceStart {
    chat_completion_request: Option<Request>,
}

#[derive(Deserialize)]
struct Request {
    model: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counts {
    input_tokens: Count,
    cache_read_input_tokens: Count,
    cache_write_input_tokens: Count,
    output_tokens: Count,
}

impl LineParser for Trajectory {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["session_start", "step_id"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !WANTED.any_in(line) {
            return Ok(());
        }
        let event: Event<'_> = serde_json::from_slice(line)?;
        let step = Id::of(event.step_id.get().unwrap_or_default());
        if let Some(start) = event.session_start {
            self.context.project = start.working_directories.into_iter().flatten().next();
        }
        if let Some(start) = event.tool_call_inference_start {
            self.open_steps.truncate(MAX_OPEN_STEPS - 1);
            self.open_steps
                .push_front((step, start.chat_completion_request.and_then(|request| request.model)));
        }
        if !event.kind.is("tool_call.inference.end") {
            return Ok(());
        }
        let counts = event.tool_call_inference_end.unwrap_or_default();
        if counts.input_tokens.or(counts.output_tokens).is_absent() {
            return Err(Flaw::missing_usage());
        }
        let logged = Logged {
            input: counts.input_tokens.get()?,
            cache_read: counts.cache_read_input_tokens.get()?,
            cache_write: counts.cache_write_input_tokens.get()?,
            output: counts.output_tokens.get()?,
            reasoning: None,
        };
        self.is_input_net |= logged.is_surely_net();
        let (tokens, accuracy) =
            if self.is_input_net { (logged.net_input(), Accuracy::Exact) } else { logged.either_input() };
        let started = self.open_steps.iter().position(|(open, _)| *open == step);
        self.context.model = started.and_then(|index| self.open_steps.remove(index)?.1);
        self.context.accuracy = accuracy;
        let at = event.timestamp.instant()?;
        let id = Id::of("poolside")
            .text(event.id.get().ok_or_else(|| Flaw::missing("id"))?)
            .number(at.timestamp_millis());
        let context = reading.share(&self.context);
        reading.call(Call::new(id, at, context, tokens))
    }
}
