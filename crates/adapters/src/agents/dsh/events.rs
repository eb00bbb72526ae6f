//! A session's events. A call is one attempt at a step: its last sample of usage counts, and only
//! `llm/retry-started` begins another attempt.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Call, Context, Id, Instant, Outcome, Purpose, Rank, Stage, Tokens};

use crate::agents::common::{Time, Words, billed, main_or_subagent};
use crate::fields::{Count, Text, assign};
use crate::readers::json;
use crate::readers::jsonl::{LineParser, has_key};
use crate::{Flaw, Reading};

const CAPTURED_FORMAT: u64 = 4;

static WANTED: LazyLock<Words> = LazyLock::new(|| {
    Words::new(&[r#""usage""#, r#""request/"#, r#""llm/retry-started""#, r#""session/end-seed""#])
});

#[derive(Default, Serialize, Deserialize)]
pub struct Events {
    /// With the model of the latest request.
    context: Context,
    created_at: Option<Instant>,
    /// A fork starts with its parent's events: those before this number.
    first_own_seq: u64,
    /// The latest step that was retried, and how often.
    retried: ([u64; 2], u64),
}

#[derive(Deserialize)]
struct Kind<'a> {
    #[serde(rename = "type", borrow, default)]
    kind: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Header {
    version: Option<u64>,
    id: Option<String>,
    created_at: Time,
    cwd: Option<String>,
    parent_session: Option<String>,
    origin: Option<String>,
    is_seeded: Option<bool>,
    seed_length: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    #[serde(rename = "type", borrow)]
    kind: Text<'a>,
    seq: Option<u64>,
    time: Time,
    data: Data<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Data<'a> {
    turn: u64,
    step: u64,
    usage: Option<Counts>,
    /// Early formats log each chunk as an event, later ones the whole stream in the attempt's.
    chunk: Option<Chunk>,
    stream: Vec<Streamed>,
    interrupted: Option<bool>,
    inherited: Option<bool>,
    #[serde(borrow)]
    provider: Text<'a>,
    model: Text<'a>,
    message: Option<Message<'a>>,
    header: Option<Request<'a>>,
}

#[derive(Deserialize)]
struct Streamed {
    chunk: Option<Chunk>,
}

#[derive(Deserialize)]
struct Chunk {
    usage: Option<Counts>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    source: Option<Route<'a>>,
}

#[derive(Deserialize)]
struct Request<'a> {
    #[serde(borrow)]
    config: Option<Route<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Route<'a> {
    #[serde(borrow)]
    provider: Text<'a>,
    model: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Counts {
    input_tokens: Count,
    cache_read_tokens: Count,
    cache_write_tokens: Count,
    output_tokens: Count,
    reasoning_tokens: Count,
}

impl LineParser for Events {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["seq", "createdAt", "cwd"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if self.context.session.is_none() && serde_json::from_slice::<Kind<'_>>(line)?.kind.is("session") {
            self.open(serde_json::from_slice(line)?);
            return Ok(());
        }
        if !WANTED.any_in(line) {
            return Ok(());
        }
        let event: Event<'_> = match json::decode(line) {
            Ok(event) => event,
            Err(error) => {
                // Other events may use the same names for other things.
                let Kind { kind } = serde_json::from_slice(line)?;
                let is_ours = |kind: &str| kind.starts_with("assistant/") || kind == "compaction/summary";
                return if kind.get().is_some_and(is_ours) { Err(error.into()) } else { Ok(()) };
            }
        };
        let data = &event.data;
        let step = [data.turn, data.step];
        match event.kind.get().unwrap_or_default() {
            "request/header" | "request/context" => data.describe_route(&mut self.context),
            "llm/retry-started" => self.retried = (step, self.retries(step) + 1),
            // A fork of a fork has copied the mark of the first too.
            "session/end-seed"
                if data.inherited == Some(true) && event.time.millis().ok() >= self.created_at =>
            {
                self.first_own_seq = self.first_own_seq.min(event.seq.unwrap_or(0));
            }
            _ if event.seq.unwrap_or(0) < self.first_own_seq => {}
            "assistant/message" | "assistant/attempt" | "assistant/chunk" | "compaction/summary" => {
                return self.sample(&event, reading);
            }
            _ => {}
        }
        Ok(())
    }
}

impl Events {
    fn open(&mut self, header: Header) {
        let is_subagent = header.origin.as_deref() == Some("subagent");
        self.created_at = header.created_at.millis().ok();
        self.first_own_seq =
            header.seed_length.unwrap_or(if header.is_seeded == Some(true) { u64::MAX } else { 0 });
        self.context = Context {
            session: header.id,
            parent_session: header.parent_session.filter(|_| is_subagent),
            purpose: main_or_subagent(is_subagent),
            project: header.cwd,
            is_verified: header.version == Some(CAPTURED_FORMAT),
            ..Context::default()
        };
    }

    fn retries(&self, step: [u64; 2]) -> u64 {
        if self.retried.0 == step { self.retried.1 } else { 0 }
    }

    fn sample(&self, event: &Event<'_>, reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let data = &event.data;
        let chunks = data.stream.iter().filter_map(|streamed| streamed.chunk.as_ref()).chain(&data.chunk);
        let streamed = chunks.rev().find_map(|chunk| chunk.usage.as_ref());
        let Some(counts) = data.usage.as_ref().or(streamed) else { return Ok(()) };
        let Some(tokens) = billed(counts.tokens()?)? else { return Ok(()) };
        let at = event.time.millis()?;
        let session =
            Id::of("dsh").text(self.context.session.as_deref().ok_or_else(|| Flaw::missing("session"))?);
        // Not `seq`, which a migration renumbers.
        let mut id = session.number(data.turn).number(data.step).number(self.retries([data.turn, data.step]));
        let (mut context, mut stage) = (self.context.clone(), Stage::Final);
        data.describe_route(&mut context);
        match event.kind.get() {
            Some("compaction/summary") => {
                (id, context.purpose) = (session.number(at.timestamp_millis()), Purpose::Auxiliary)
            }
            Some("assistant/attempt") => context.outcome = Outcome::Failed,
            Some("assistant/chunk") => stage = Stage::Partial,
            _ if data.interrupted == Some(true) => context.outcome = Outcome::Cancelled,
            _ => {}
        }
        let rank = Rank { stage, edition: event.seq.unwrap_or(reading.position.line), is_original: true };
        let call = Call::new(id, at, reading.share(&context), tokens);
        reading.call(Call { rank, ..call })
    }
}

impl Data<'_> {
    fn describe_route(&self, context: &mut Context) {
        let source = self.message.as_ref().and_then(|message| message.source.as_ref());
        let route = source.or(self.header.as_ref().and_then(|header| header.config.as_ref()));
        let (provider, model) =
            route.map_or((&self.provider, &self.model), |route| (&route.provider, &route.model));
        if model.get().is_some() {
            assign(&mut context.provider, provider.get());
            assign(&mut context.model, model.get());
        }
    }
}

impl Counts {
    fn tokens(&self) -> Result<Tokens, Flaw> {
        let (read, write) = (self.cache_read_tokens.or_zero()?, self.cache_write_tokens.or_zero()?);
        let input = Tokens::with_uncached_input(self.input_tokens.get()?, read, write);
        Ok(input.output(self.output_tokens.get()?).reasoning(self.reasoning_tokens.get()?))
    }
}
