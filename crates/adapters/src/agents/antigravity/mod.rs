//! Antigravity and its CLI: `~/.gemini/antigravity*/conversations/<session>.db`, with protobuf [`messages`].
//!
//! Two tables describe the calls, joined by response id. `steps` has their times, and background calls that
//! the other lacks; `gen_metadata` has the names of the models, and calls whose steps are gone. Input excludes
//! the cache, and output includes thinking. The source is closed; the field numbers are those that ccusage and
//! agentsview recovered from the descriptors in the CLI's binary.

mod messages;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use tokledger_core::{Context, Id, Instant, Outcome, Position, Rank, Tokens, codes};

use self::messages::{Chat, Generation, Retry, Stats, Step, Timestamp, Trajectory, decode};
use super::common::records::{self, Conversation};
use super::common::{is_named, name_without, rank_in_session};
use crate::Field::*;
use crate::readers::sqlite::{self, Database};
use crate::{Agent, Environment, Flaw, Reading, Spec, Stop};

/// It stands for whichever model the router chose.
const ROUTER: &str = "gemini-default";

pub const ADAPTERS: &[Spec] = &[
    member("antigravity", "Antigravity", |environment| {
        [".gemini/antigravity", ".gemini/antigravity-ide"].map(|root| environment.home.join(root)).into()
    }),
    member("antigravity-cli", "Antigravity CLI", |environment| {
        vec![environment.home.join(".gemini/antigravity-cli")]
    }),
];

const fn member(id: &'static str, name: &'static str, roots: fn(&Environment) -> Vec<PathBuf>) -> Spec {
    let agent = Agent {
        fields: &[Calls, CacheRead, CacheWrite, Reasoning, Model, Session, Project],
        gaps: "Older `.pb` conversations are encrypted. Some background calls name no model.",
        ..Agent::new(id, name)
    };
    Spec {
        agent,
        roots,
        list: |root, listing| {
            let is_conversation = |name: &str| name.ends_with(".db") || name.ends_with(".pb");
            sqlite::walk(listing, &root.join("conversations"), 4, is_conversation);
        },
        read: |reading| {
            if is_named(&reading.file.path, ".pb") {
                reading.report(Flaw::new(codes::MISSING_USAGE, "the conversation is encrypted"));
                return Ok(());
            }
            sqlite::read(reading, read)
        },
    }
}

/// A call, as far as the rows so far describe it.
#[derive(Default)]
struct Attempt {
    tokens: Tokens,
    at: Option<Instant>,
    outcome: Outcome,
    model_number: u64,
    model: Option<String>,
    label: Option<String>,
    position: Position,
}

/// What one row says about its attempts.
struct Sighting {
    usage: Option<Stats>,
    retries: Vec<Retry>,
    steps: Vec<i64>,
    at: Option<Instant>,
    model: Option<String>,
    label: Option<String>,
}

/// The calls of one conversation.
struct Attempts {
    /// What the identity of a call without ids starts from.
    scope: Id,
    by_id: BTreeMap<Id, Attempt>,
    step_times: HashMap<i64, Instant>,
}

fn read(database: &Database, reading: &mut Reading<'_>) -> Result<(), Stop> {
    let generations = database.require("gen_metadata", &["data"])?;
    let mut context = Context { session: name_without(&reading.file.path, ".db"), ..Context::default() };
    let (mut conversation, mut started_at) = (Conversation::default(), None);
    if let Some(trajectories) = database.table("trajectory_metadata_blob")? {
        trajectories.select(&["data"]).all(reading, |row, _| {
            let Trajectory { workspaces, created_at } = decode(row.bytes(0))?;
            context.project = workspaces.first().map(|workspace| workspace.folder());
            started_at = created_at.and_then(Timestamp::instant);
            Ok(())
        })?;
    }
    let scope = Id::of("antigravity").text(context.session.as_deref().unwrap_or_default());
    let mut attempts = Attempts { scope, by_id: BTreeMap::new(), step_times: HashMap::new() };
    if let Some(steps) = database.table("steps")? {
        steps.select(&["idx", "metadata"]).all(reading, |row, reading| {
            let Step { created_at, usage, retries } = decode(row.bytes(1))?;
            let (index, at) = (row.integer(0).unwrap_or(0), created_at.and_then(Timestamp::instant));
            attempts.step_times.extend(at.map(|at| (index, at)));
            let sighting = Sighting { usage, retries, steps: vec![index], at, model: None, label: None };
            attempts.add(sighting, reading.position);
            Ok(())
        })?;
    }
    generations.select(&["idx", "data"]).all(reading, |row, reading| {
        let Generation { chat, mut step_indices } = decode(row.bytes(1))?;
        let Chat { usage, start, retries, response_model, display_name } = chat.unwrap_or_default();
        let step_time = || step_indices.iter().find_map(|index| attempts.step_times.get(index).copied());
        let at = start.and_then(|start| start.created_at?.instant()).or_else(step_time);
        // A number that no step has, for a generation that names none.
        step_indices.push(!row.integer(0).unwrap_or(0));
        let model = Some(response_model).filter(|model| !model.is_empty() && model != ROUTER);
        let label = Some(display_name).filter(|label| !label.is_empty());
        attempts.add(Sighting { usage, retries, steps: step_indices, at, model, label }, reading.position);
        Ok(())
    })?;

    conversation.was_active(started_at);
    attempts.step_times.values().for_each(|at| conversation.was_active(Some(*at)));
    attempts.name_models();
    for (id, Attempt { tokens, at, outcome, model, label, position, .. }) in attempts.by_id {
        let context = Context { model: model.or(label), outcome, ..context.clone() };
        let is_original = at.is_none_or(|at| rank_in_session(at, started_at).is_original);
        let rank = Rank { is_original, ..records::rank_by_size(&tokens.into()) };
        reading.position = position;
        reading.attempt(|reading| conversation.call(reading, id, at, &context, tokens.into(), rank));
    }
    conversation.finish(reading, &context);
    Ok(())
}

impl Attempts {
    fn add(&mut self, Sighting { usage, retries, steps, at, model, label }: Sighting, position: Position) {
        let mut failed: Vec<Stats> = retries.into_iter().filter_map(|retry| retry.usage).collect();
        if let Some(last) = &usage {
            failed.retain(|retry| match retry.id() {
                Some(id) => Some(id) != last.id(),
                None => retry.tokens() != last.tokens(),
            });
        }
        let failed = failed.into_iter().map(|stats| (stats, Outcome::Failed));
        for (stats, outcome) in failed.chain(usage.map(|stats| (stats, Outcome::Completed))) {
            let tokens = stats.tokens();
            let in_steps = || steps.iter().map(|step| self.scope.number(*step).tokens(&tokens));
            let known = || in_steps().find(|id| self.by_id.contains_key(id));
            let id = stats.id().or_else(known).or_else(|| in_steps().next()).unwrap_or(self.scope);
            let attempt = self.by_id.entry(id).or_insert_with(|| Attempt { position, ..Attempt::default() });
            if tokens.known_tokens() >= attempt.tokens.known_tokens() {
                (attempt.tokens, attempt.outcome) = (tokens, outcome);
            }
            attempt.at = attempt.at.or(at);
            attempt.model_number = attempt.model_number.max(stats.model);
            attempt.model = model.clone().or(attempt.model.take());
            attempt.label = label.clone().or(attempt.label.take());
        }
    }

    /// A call that names no model takes that of the calls with its label or, lacking one, its model number,
    /// provided that they agree.
    fn name_models(&mut self) {
        let keys = |attempt: &Attempt| {
            let number = (attempt.model_number > 0).then(|| Id(0).number(attempt.model_number));
            [attempt.label.as_deref().map(Id::of), number].into_iter().flatten()
        };
        let mut names: HashMap<Id, Option<String>> = HashMap::new();
        for attempt in self.by_id.values().filter(|attempt| attempt.model.is_some()) {
            for key in keys(attempt) {
                let name = names.entry(key).or_insert_with(|| attempt.model.clone());
                name.take_if(|name| attempt.model.as_ref() != Some(name));
            }
        }
        for attempt in self.by_id.values_mut().filter(|attempt| attempt.model.is_none()) {
            attempt.model = keys(attempt).next().and_then(|key| names.get(&key)?.clone());
        }
    }
}
