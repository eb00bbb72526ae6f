//! zerostack (`src/session/mod.rs`, `src/pricing.rs`).
//!
//! `sessions/<id>.json` has the session's running totals and its latest model. They are the provider's own:
//! the input excludes the cache for Anthropic and includes it for the other built-in providers. Only
//! print mode adds to the cache totals, so zero there means unknown.

use std::sync::Arc;

use serde::Deserialize;
use tokledger_core::{Accuracy, Context, Id, Part, Snapshot, Tokens, Usage};

use crate::fields::{Count, Text};
use crate::inclusion::Logged;
use crate::readers::document::Document;
use crate::{Agent, Field::*, Flaw, Reading, Spec, Stop};

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[CacheRead, CacheWrite, Model, Session, Project, Cost],
        gaps: "Only a total for each session, under its latest model. The terminal interface logs no cache counts, \
               so input from Anthropic and custom providers is a lower bound.",
        ..Agent::new("zerostack", "zerostack")
    },
    roots: |environment| environment.roots("ZS_DATA_DIR", [environment.data_dir().join("zerostack")]),
    list: |root, listing| listing.walk_to_depth(&root.join("sessions"), 1, |name| name.ends_with(".json")),
    read,
}];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Session<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    model: Text<'a>,
    provider: Text<'a>,
    working_dir: Text<'a>,
    created_at: Text<'a>,
    updated_at: Text<'a>,
    total_input_tokens: Count,
    total_cached_input_tokens: Count,
    total_cache_creation_input_tokens: Count,
    total_output_tokens: Count,
    total_cost: Option<f64>,
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let document = Document::load(&reading.file.path)?;
    let Some(session) = document.decode::<Session<'_>>(reading)? else { return Ok(()) };
    reading.attempt(|reading| session.total()?.map_or(Ok(()), |total| reading.snapshot(total)));
    Ok(())
}

impl Session<'_> {
    fn total(&self) -> Result<Option<Snapshot>, Flaw> {
        let cached = |count: Count| count.get().map(|count| count.filter(|count| *count > 0));
        let logged = Logged {
            input: Some(self.total_input_tokens.get()?.ok_or_else(Flaw::missing_usage)?),
            cache_read: cached(self.total_cached_input_tokens)?,
            cache_write: cached(self.total_cache_creation_input_tokens)?,
            output: self.total_output_tokens.get()?,
            reasoning: None,
        };
        let (tokens, accuracy) = match self.provider.get().unwrap_or_default().to_ascii_lowercase().as_str() {
            "openai" | "openrouter" | "gemini" | "google" | "ollama" => {
                (logged.gross_input(), Accuracy::Exact)
            }
            "anthropic" => (logged.net_input(), Accuracy::LowerBound),
            _ => (logged.either_input().0, Accuracy::LowerBound),
        };
        if tokens.is_empty() {
            return Ok(None);
        }
        let id = self.id.get().ok_or_else(|| Flaw::missing("id"))?;
        let context = Context {
            session: self.id.owned(),
            project: self.working_dir.owned(),
            accuracy,
            ..Context::default()
        };
        // The total is stated even where a part is unknown, so that later readings can be compared with it.
        let tokens = Tokens { total_input: Some(tokens.known_input()), ..tokens };
        let usage = Usage::from(tokens).reported(self.total_cost);
        let part = Part { model: self.model.owned(), provider: self.provider.owned(), calls: None, usage };
        Ok(Some(Snapshot {
            sequence: logged.input.unwrap_or(0).saturating_add(logged.output.unwrap_or(0)),
            from: Some(self.created_at.instant()?),
            to: Some(self.updated_at.instant()?),
            ..Snapshot::new(Id::of("zerostack").text(id), Arc::new(context), vec![part])
        }))
    }
}
