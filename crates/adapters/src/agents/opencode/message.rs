//! A message, which all stores hold in nearly the same shape.

use std::sync::Arc;

use serde::Deserialize;
use tokledger_core::{Call, Context, Id, Instant, Outcome, Purpose, Rank, Stage, Tokens, Usage};

use crate::agents::common::{Time, billed};
use crate::fields::{Count, Text, assign};
use crate::inclusion::with_output;
use crate::{Agent, Flaw};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message<'a> {
    #[serde(borrow)]
    pub id: Text<'a>,
    #[serde(rename = "sessionID")]
    pub session: Text<'a>,
    pub role: Text<'a>,
    pub cost: Option<f64>,
    agent: Text<'a>,
    mode: Text<'a>,
    path: Place<'a>,
    #[serde(rename = "modelID")]
    model_id: Text<'a>,
    #[serde(rename = "providerID")]
    provider_id: Text<'a>,
    /// In version 2, instead of the two above.
    model: Option<Model<'a>>,
    time: Times,
    tokens: Option<Counts>,
    error: Option<Error<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Place<'a> {
    #[serde(borrow)]
    cwd: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Model<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    #[serde(rename = "providerID")]
    provider: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Times {
    created: Time,
    completed: Time,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counts {
    total: Count,
    input: Count,
    output: Count,
    reasoning: Count,
    cache: Option<Cache>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Cache {
    read: Count,
    write: Count,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Error<'a> {
    #[serde(borrow)]
    name: Text<'a>,
}

/// What a store says about a session.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Session {
    #[serde(rename = "parentID")]
    pub parent: Option<String>,
    pub directory: Option<String>,
    pub version: Option<String>,
    #[serde(skip)]
    pub created_at: Option<Instant>,
}

/// Turns the messages of one session into calls.
pub struct Thread {
    context: Context,
    /// The contexts given out so far. Sessions interleave in a table, and each has only a few.
    shared: Vec<Arc<Context>>,
    directory: Option<String>,
    pub created_at: Option<Instant>,
    predates_database: bool,
}

impl Thread {
    /// `is_captured` tells whether the store is one that a real capture has shown.
    pub fn new(id: Option<&str>, session: Session, agent: &Agent, is_captured: bool) -> Self {
        let version = session.version.as_deref();
        let is_early = |version: &str| ["0.", "1.0.", "1.1."].iter().any(|start| version.starts_with(start));
        Self {
            predates_database: agent.id == "opencode" && version.is_some_and(is_early),
            context: Context {
                session: id.map(str::to_owned),
                parent_session: session.parent,
                is_verified: is_captured && agent.verifies(version),
                agent_version: session.version,
                ..Context::default()
            },
            shared: Vec::new(),
            directory: session.directory,
            created_at: session.created_at,
        }
    }

    /// The call of an assistant's message, unless it has billed nothing so far.
    pub fn call(&mut self, message: &Message<'_>, edition: u64) -> Result<Option<Call>, Flaw> {
        let is_finished = !message.time.completed.is_absent();
        let Some(counts) = &message.tokens else {
            return if is_finished && message.error.is_none() {
                Err(Flaw::missing_usage())
            } else {
                Ok(None)
            };
        };
        let (model, provider) = match &message.model {
            Some(model) if model.id.get().is_some() => (model.id.get(), model.provider.get()),
            _ => (message.model_id.get(), message.provider_id.get()),
        };
        let is_gemini = model.is_some_and(|model| model.contains("gemini"));
        let Some(tokens) = billed(counts.tokens(self.predates_database && !is_gemini)?)? else {
            return Ok(None);
        };
        let at = message.time.created.millis_or_seconds()?;
        // A fork copies messages under new ids. Output is left out, so that a correction keeps its identity.
        let id = Id::of("opencode").number(at.timestamp_millis()).text(model.unwrap_or_default());
        let id = id.number(tokens.known_input());

        let context = &mut self.context;
        assign(&mut context.model, model);
        assign(&mut context.provider, provider);
        assign(&mut context.project, message.path.cwd.get().or(self.directory.as_deref()));
        context.purpose = match message.agent.get().or(message.mode.get()) {
            Some("compaction" | "title" | "summary") => Purpose::Auxiliary,
            _ if context.parent_session.is_some() => Purpose::Subagent,
            _ => Purpose::Main,
        };
        context.outcome = match &message.error {
            None => Outcome::Completed,
            Some(error) if error.name.is("MessageAbortedError") => Outcome::Cancelled,
            Some(_) => Outcome::Failed,
        };
        let is_original = Some(at) >= self.created_at;
        let rank = Rank {
            stage: if is_finished { Stage::Final } else { Stage::Partial },
            edition: if is_original { edition } else { 0 },
            is_original,
        };
        Ok(Some(Call { rank, ..Call::new(id, at, self.share(), Usage::from(tokens).reported(message.cost)) }))
    }

    fn share(&mut self) -> Arc<Context> {
        const KEPT: usize = 8;
        if let Some(shared) = self.shared.iter().find(|shared| ***shared == self.context) {
            return Arc::clone(shared);
        }
        self.shared.truncate(KEPT - 1);
        self.shared.insert(0, Arc::new(self.context.clone()));
        Arc::clone(&self.shared[0])
    }
}

impl Counts {
    fn tokens(&self, is_reasoning_usually_inside: bool) -> Result<Tokens, Flaw> {
        let cache = self.cache.unwrap_or_default();
        let input =
            Tokens::with_uncached_input(self.input.get()?, cache.read.or_zero()?, cache.write.or_zero()?);
        let output = [self.output.get()?, self.reasoning.get()?, self.total.get()?];
        Ok(with_output(input, output, is_reasoning_usually_inside))
    }
}
