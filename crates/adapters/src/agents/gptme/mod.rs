//! gptme (`gptme/message.py`, `gptme/logmanager/manager.py`).
//!
//! `logs/<session>/conversation.jsonl` has a message a line. `lossless.jsonl`, `branches/` and `views/` repeat
//! them and keep what was undone or compacted; a fork copies the folder. Messages have no id, and their
//! `timestamp` is local time without a zone. Counts are in `metadata.usage`, or in `metadata` in old logs.
//!
//! `input_tokens` excludes the cache, and `output_tokens` includes reasoning.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Call, Context, Id, Usage};

use crate::agents::common::{Words, is_captured, name_at};
use crate::clock::instant_in;
use crate::fields::{Count, Text, assign};
use crate::inclusion::Logged;
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Environment, Field::*, Flaw, Listing, Platform, Reading, Spec, Stop};

const COPIES: [&str; 2] = ["branches", "views"];

static WANTED: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""metadata""#]));

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        verified_versions: &["0.35.1"],
        fields: &[Calls, CacheRead, CacheWrite, Reasoning, Model, Session, Project, Cost],
        gaps: "The call that names a conversation is not logged. Times are read in this machine's zone.",
        ..Agent::new("gptme", "gptme")
    },
    roots,
    list,
    read,
}];

fn roots(environment: &Environment) -> Vec<PathBuf> {
    let native = match environment.platform {
        Platform::Windows => environment.local_data_dir().join("gptme"),
        _ => environment.data_dir(),
    };
    let data = [environment.xdg_data(), environment.home.join(".local/share"), native];
    environment.roots("GPTME_LOGS_HOME", data.map(|folder| folder.join("gptme/logs")))
}

/// A session's folder links to its whole workspace, so it is never walked.
fn list(root: &Path, listing: &mut Listing) {
    let first = listing.files.len();
    listing.walk_to_depth(root, 2, |name| name == "conversation.jsonl");
    let sessions: Vec<PathBuf> =
        listing.files[first..].iter().map(|file| file.path.with_file_name("")).collect();
    for session in sessions {
        listing.file(session.join("lossless.jsonl"));
        for folder in COPIES {
            listing.walk_to_depth(&session.join(folder), 1, |name| name.ends_with(".jsonl"));
        }
    }
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let folder =
        reading.file.path.ancestors().skip(1).find(|path| !COPIES.iter().any(|name| path.ends_with(name)));
    let workspace = folder.and_then(|folder| folder.join("workspace").read_link().ok());
    let context = Context {
        session: folder.and_then(|folder| name_at(folder, 0)).map(str::to_owned),
        project: workspace.map(|path| path.to_string_lossy().into_owned()),
        is_verified: is_captured(reading.agent),
        ..Context::default()
    };
    jsonl::read(reading, Conversation { context })
}

#[derive(Serialize, Deserialize)]
struct Conversation {
    context: Context,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow, default)]
    timestamp: Text<'a>,
    metadata: Option<Metadata<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata<'a> {
    /// `provider/model`, but only the model for Anthropic.
    #[serde(borrow)]
    model: Text<'a>,
    served_model: Text<'a>,
    cost: Option<f64>,
    usage: Option<Box<Metadata<'a>>>,
    input_tokens: Count,
    cache_read_tokens: Count,
    cache_creation_tokens: Count,
    output_tokens: Count,
    reasoning_tokens: Count,
}

impl LineParser for Conversation {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["role"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !WANTED.any_in(line) {
            return Ok(());
        }
        let Message { timestamp, metadata: Some(metadata) } = serde_json::from_slice(line)? else {
            return Ok(());
        };
        let counts = metadata.usage.as_deref().unwrap_or(&metadata);
        if counts.input_tokens.or(counts.output_tokens).is_absent() {
            return metadata.model.get().map_or(Ok(()), |_| Err(Flaw::missing_usage()));
        }
        // A cache count that is left out was not taken from the input either.
        let logged = Logged {
            input: counts.input_tokens.get()?,
            cache_read: counts.cache_read_tokens.or_zero()?,
            cache_write: counts.cache_creation_tokens.or_zero()?,
            output: counts.output_tokens.get()?,
            reasoning: counts.reasoning_tokens.get()?,
        };
        let tokens = logged.net_input();
        let (provider, model) = metadata.model.get().and_then(|name| name.split_once('/')).unzip();
        assign(&mut self.context.provider, provider);
        assign(&mut self.context.model, metadata.served_model.get().or(model).or(metadata.model.get()));
        let at = instant_in(&reading.environment.zone, timestamp.get())?;
        let id = Id::of("gptme").text(timestamp.get().unwrap_or_default()).tokens(&tokens);
        let context = reading.share(&self.context);
        reading.call(Call::new(id, at, context, Usage::from(tokens).reported(metadata.cost)))
    }
}
