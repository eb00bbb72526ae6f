//! Gemini CLI.
//!
//! `tmp/<project>/chats/` holds a `session-*.jsonl` a session (0.30: one `.json` document), with subagents in a
//! folder named after their parent. A `gemini` message is appended again whenever its tools progress. The edits
//! in `$patch` are ignored: what they remove was billed.
//!
//! `input` includes `cached`. `thoughts` and `tool` are on top of `output` and `input`.

pub(super) mod telemetry;

use std::path::Path;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokledger_core::{Call, Context, Id, Instant, Purpose, Rank, Tokens};

use super::common::{Time, Words, billed, name_at, rank_in_session, subfolders};
use crate::Field::*;
use crate::fields::{Count, Text, assign};
use crate::inclusion::with_output;
use crate::readers::document::Document;
use crate::readers::json::decode;
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Flaw, Reading, Spec, Stop};

const CHATS: &str = "chats";

static RESPONSE: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""gemini""#]));
static TOKENS: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""tokens""#, r#""toolCalls""#]));

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        verified_versions: &["0.30.0", "0.72.0"],
        fields: &[Calls, CacheRead, Reasoning, Model, Session, Project],
        gaps: "The calls of `/compress` and of session summaries are not logged.",
        ..Agent::new("gemini", "Gemini CLI")
    },
    roots: |environment| {
        let homes = environment.path("GEMINI_CLI_HOME").into_iter().chain([environment.home.clone()]);
        homes.map(|home| home.join(".gemini")).collect()
    },
    list: |root, listing| {
        for project in subfolders(listing, &root.join("tmp")) {
            listing.walk(&project.join(CHATS), |name| name.ends_with(".jsonl") || name.ends_with(".json"));
        }
    },
    read,
}];

/// A header, a message, or an edit. The older document is a header with its messages.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(borrow)]
    session_id: Text<'a>,
    start_time: Time,
    messages: Option<Vec<&'a RawValue>>,
    #[serde(rename = "$set")]
    set: Option<Set<'a>>,
    #[serde(rename = "type")]
    kind: Text<'a>,
    id: Text<'a>,
    timestamp: Time,
    model: Text<'a>,
    tokens: Option<Counts>,
}

#[derive(Deserialize)]
struct Set<'a> {
    #[serde(borrow)]
    messages: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counts {
    input: Count,
    cached: Count,
    tool: Count,
    output: Count,
    thoughts: Count,
    total: Count,
}

#[derive(Default, Serialize, Deserialize)]
struct Chat {
    context: Context,
    opened_at: Option<Instant>,
    /// The latest message, with its counts and how often they have changed.
    last: Option<(Id, Tokens, u64)>,
    /// That message's line without its closing brace. A line that only adds fields to it is not decoded.
    #[serde(skip)]
    settled: Vec<u8>,
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let mut chat = Chat::at(&reading.file.path);
    if reading.file.path.extension().is_some_and(|extension| extension == "jsonl") {
        return jsonl::read(reading, chat);
    }
    let document = Document::load(&reading.file.path)?;
    let Some(entry) = document.decode::<Entry<'_>>(reading)? else { return Ok(()) };
    if entry.messages.is_none() {
        return Err(Flaw::new(tokledger_core::codes::UNKNOWN_FORMAT, "`messages` is missing").into());
    }
    chat.open(&entry);
    chat.history(entry.messages, reading);
    Ok(())
}

impl LineParser for Chat {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["sessionId", "tokens", "$set"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let is_repeat = !self.settled.is_empty() && line.starts_with(&self.settled);
        if is_repeat || (self.context.session.is_some() && !RESPONSE.any_in(line)) {
            return Ok(());
        }
        let mut entry: Entry<'_> = decode(line)?;
        self.open(&entry);
        self.history(entry.set.take().and_then(|set| set.messages).or(entry.messages.take()), reading);
        if entry.tokens.is_some() && entry.model.get().is_some() {
            line[..line.len() - 1].clone_into(&mut self.settled);
        }
        self.message(&entry, line, reading)
    }
}

impl Chat {
    fn at(path: &Path) -> Self {
        let chats = path.ancestors().find(|folder| folder.ends_with(CHATS));
        let marker = chats.and_then(|chats| Document::load(&chats.with_file_name(".project_root")).ok());
        let parent_session = name_at(path, 1).filter(|folder| *folder != CHATS).map(str::to_owned);
        let context = Context {
            project: marker.map(|marker| String::from_utf8_lossy(marker.bytes()).trim().to_owned()),
            purpose: if parent_session.is_some() { Purpose::Subagent } else { Purpose::Main },
            parent_session,
            is_verified: true,
            ..Context::default()
        };
        Self { context, ..Self::default() }
    }

    fn open(&mut self, header: &Entry<'_>) {
        if self.context.session.is_none() {
            self.context.session = header.session_id.owned();
            self.opened_at = header.start_time.millis().ok();
        }
    }

    fn history(&mut self, messages: Option<Vec<&RawValue>>, reading: &mut Reading<'_>) {
        let messages = messages.into_iter().flatten().map(|message| message.get().as_bytes());
        for message in messages.filter(|message| RESPONSE.any_in(message)) {
            reading.attempt(|reading| self.message(&decode(message)?, message, reading));
        }
    }

    fn message(&mut self, entry: &Entry<'_>, json: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !entry.kind.is("gemini") {
            return Ok(());
        }
        let Some(counts) = &entry.tokens else {
            // Counts may follow, and the messages that `/compress` makes up have no model.
            let is_excused = entry.model.get().is_none() || TOKENS.any_in(json);
            return is_excused.ok_or_else(Flaw::missing_usage);
        };
        let Some(tokens) = billed(counts.tokens()?)? else { return Ok(()) };
        let id = Id::of("gemini").text(entry.id.get().ok_or_else(|| Flaw::missing("id"))?);
        let at = entry.timestamp.millis()?;
        let edition = match self.last {
            Some((last, before, edition)) if last == id => edition + u64::from(before != tokens),
            _ => 0,
        };
        self.last = Some((id, tokens, edition));
        assign(&mut self.context.model, entry.model.get());
        let call = Call::new(id, at, reading.share(&self.context), tokens);
        reading.call(Call { rank: Rank { edition, ..rank_in_session(at, self.opened_at) }, ..call })
    }
}

impl Counts {
    fn tokens(&self) -> Result<Tokens, Flaw> {
        let tool = self.tool.get()?.unwrap_or(0);
        let input = self.input.get()?.map(|input| input.saturating_add(tool));
        let input = Tokens::with_total_input(input, self.cached.or_zero()?, Some(0));
        Ok(with_output(input, [self.output.get()?, self.thoughts.get()?, self.total.get()?], false))
    }
}
