//! Evener (`agent/transcript`, `agent/schema/turn.go`, `llm/types.go`).
//!
//! `<session>.transcript.jsonl` has a header, then a turn a line. A fork copies turns with their times.
//!
//! `input_tokens` excludes the cache and `output_tokens` includes reasoning, except from Google, which
//! `total_tokens` shows. `cache_write_tokens` and `cache_write_1h_tokens` are disjoint.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Call, Context, Id, Instant};

use crate::agents::common::{Words, main_or_subagent, rank_in_session, xdg_state};
use crate::fields::{Count, Text, assign};
use crate::inclusion::Logged;
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Field::*, Flaw, Reading, Spec};

static WANTED: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""header""#, r#""ASSISTANT""#]));

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, CacheWrite, CacheLifetime, Reasoning, Model, Session, Project],
        gaps: "Only calls that became a turn of a transcript are read.",
        ..Agent::new("evener", "Evener")
    },
    roots: |environment| {
        environment.roots("EVENER_STATE_DIR", [xdg_state(environment).join("evener/projects")])
    },
    // `EVENER_STATE_DIR` is one project's folder, and the default holds one for each.
    list: |root, listing| listing.walk_to_depth(root, 3, |name| name.ends_with(".transcript.jsonl")),
    read: |reading| jsonl::read(reading, Transcript::default()),
}];

#[derive(Default, Serialize, Deserialize)]
struct Transcript {
    context: Context,
    /// The model that the session began with.
    model: Option<String>,
    created_at: Option<Instant>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line<'a> {
    #[serde(borrow)]
    kind: Text<'a>,
    session_id: Text<'a>,
    /// Also set in a fork.
    parent_session_id: Text<'a>,
    /// Only set in a subagent.
    parent_tool_call_id: Text<'a>,
    created_at: Text<'a>,
    model: Text<'a>,
    working_dir: Text<'a>,
    build_version: Text<'a>,
    turn: Turn<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Turn<'a> {
    #[serde(borrow)]
    kind: Text<'a>,
    timestamp: Text<'a>,
    response_model: Text<'a>,
    response_provider: Text<'a>,
    usage: Counts,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counts {
    input_tokens: Count,
    cache_read_tokens: Count,
    cache_write_tokens: Count,
    cache_write_1h_tokens: Count,
    output_tokens: Count,
    reasoning_tokens: Count,
    total_tokens: Count,
}

impl LineParser for Transcript {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["format_version", "turn"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !WANTED.any_in(line) {
            return Ok(());
        }
        let line: Line<'_> = serde_json::from_slice(line)?;
        if line.kind.is("header") {
            let parent_session = line.parent_tool_call_id.get().and(line.parent_session_id.owned());
            self.context = Context {
                session: line.session_id.owned(),
                purpose: main_or_subagent(parent_session.is_some()),
                parent_session,
                project: line.working_dir.owned(),
                agent_version: line.build_version.owned(),
                ..Context::default()
            };
            (self.model, self.created_at) = (line.model.owned(), line.created_at.instant().ok());
            return Ok(());
        }
        let Turn { kind, timestamp, response_model, response_provider, usage: counts } = line.turn;
        if kind.is("ASSISTANT") && counts.input_tokens.or(counts.output_tokens).is_absent() {
            return Err(Flaw::missing_usage());
        }
        // Cache counts that a provider does not report are left out, and are not in the total.
        let long_writes = counts.cache_write_1h_tokens.or_zero()?;
        let logged = Logged {
            input: counts.input_tokens.get()?,
            cache_read: counts.cache_read_tokens.or_zero()?,
            cache_write: counts
                .cache_write_tokens
                .or_zero()?
                .zip(long_writes)
                .map(|(short, long)| short.saturating_add(long)),
            output: counts.output_tokens.get()?,
            reasoning: counts.reasoning_tokens.get()?,
        };
        let tokens = logged
            .by_total(counts.total_tokens.get()?)
            .unwrap_or(logged.net_input())
            .cache_write_long(long_writes);
        if tokens.is_empty() {
            return Ok(());
        }
        assign(&mut self.context.model, response_model.get().or(self.model.as_deref()));
        assign(&mut self.context.provider, response_provider.get());
        let at = timestamp.instant()?;
        let id = Id::of("evener").text(timestamp.get().unwrap_or_default()).tokens(&tokens);
        let rank = rank_in_session(at, self.created_at);
        let context = reading.share(&self.context);
        reading.call(Call { rank, ..Call::new(id, at, context, tokens) })
    }
}
