//! What each source has given, and what stands in its way.

use schemars::JsonSchema;
use serde::Serialize;
use tokledger_adapters::{Agent, Support};
use tokledger_core::{Diagnostic, Instant, Severity, codes};
use tokledger_store::{SourceHealth, StoredSource};

use crate::{Filter, Reader, Result};

/// How many diagnostics a source lists. [`Reader::diagnostics`] has them all.
const LISTED_DIAGNOSTICS: usize = 20;

/// The state of a source at its last collection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SourceStatus {
    /// Everything in it was read.
    Ok,
    /// It was read, and holds no usage yet.
    Empty,
    /// Some files or records could not be used; the rest counts.
    Partial,
    /// Nothing in it could be used. What was read earlier still counts.
    Failed,
    /// Its folder is gone. What was read from it still counts.
    Gone,
    /// The settings keep it from being read.
    Disabled,
    /// The product is installed, but keeps no usage on this machine.
    Detected,
    /// The agent is not on this machine.
    NotFound,
}

/// One agent's folder on one machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Source {
    /// The agent's id.
    pub agent: String,
    /// The product's name.
    pub name: String,
    /// Its state.
    pub status: SourceStatus,
    /// Whether the agent keeps token counts.
    pub tokens: bool,
    /// Whether every record came through a parser that has passed a real capture of its format version.
    pub verified: bool,
    /// What the agent leaves out, or why it has no counts.
    pub gaps: String,
    /// The source's stable, random id.
    pub id: Option<String>,
    /// The name of its machine.
    pub host: Option<String>,
    /// Its folder.
    pub root: Option<String>,
    /// The user's name for it.
    pub label: Option<String>,
    /// How many of its files were there at the last collection.
    pub files: u64,
    /// How many have been deleted or moved since they were read. Their usage still counts.
    pub deleted_files: u64,
    /// When something new was last read from it.
    pub updated_at: Option<Instant>,
    /// How many diagnostics it has.
    pub diagnostic_count: u64,
    /// The gravest of them.
    pub diagnostics: Vec<Diagnostic>,
}

impl SourceStatus {
    /// The name used in JSON and on screen.
    pub fn label(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Empty => "empty",
            Self::Partial => "partial",
            Self::Failed => "failed",
            Self::Gone => "gone",
            Self::Disabled => "disabled",
            Self::Detected => "detected",
            Self::NotFound => "not_found",
        }
    }

    /// Whether some or all of its usage could not be read.
    pub fn is_faulty(self) -> bool {
        matches!(self, Self::Partial | Self::Failed)
    }

    fn of(health: &SourceHealth) -> Self {
        // A conflict loses nothing, and neither does a line that is still being written.
        let loses_usage =
            |found: &Diagnostic| found.code.severity > Severity::Note && found.code != codes::CONFLICT;
        match health.diagnostics.iter().any(loses_usage) {
            true if !health.has_records || health.failed_files >= health.files => Self::Failed,
            true => Self::Partial,
            false if health.has_records => Self::Ok,
            false if health.diagnostics.is_empty() => Self::Empty,
            false => Self::Partial,
        }
    }
}

impl Source {
    fn not_found(agent: &Agent) -> Self {
        Self {
            agent: agent.id.to_owned(),
            name: agent.name.to_owned(),
            status: SourceStatus::NotFound,
            tokens: agent.support.has_tokens(),
            verified: !agent.verified_versions.is_empty(),
            gaps: agent.gaps.to_owned(),
            id: None,
            host: None,
            root: None,
            label: None,
            files: 0,
            deleted_files: 0,
            updated_at: None,
            diagnostic_count: 0,
            diagnostics: Vec::new(),
        }
    }
}

impl Reader<'_> {
    /// Every source that is on this machine or has given the ledger records.
    pub fn sources(&self) -> Result<Vec<Source>> {
        self.sources_of(&Filter::default())
    }

    pub(crate) fn sources_of(&self, filter: &Filter) -> Result<Vec<Source>> {
        let mut sources = Vec::new();
        for stored in self.stored_sources.iter().filter(|stored| filter.admits_source(stored)) {
            let health = self.view.health(stored.key)?;
            if !stored.is_missing || health.has_records {
                sources.push(self.describe(stored, health));
            }
        }
        Ok(sources)
    }

    /// [`Reader::sources`], followed by every other agent that this build knows.
    pub fn all_sources(&self) -> Result<Vec<Source>> {
        let mut sources = self.sources()?;
        let mut absent: Vec<_> = self
            .ledger
            .options
            .adapters()
            .into_iter()
            .map(|adapter| Source::not_found(adapter.agent()))
            .collect();
        absent.retain(|agent| sources.iter().all(|source| source.agent != agent.agent));
        absent.sort_by(|a, b| a.agent.cmp(&b.agent));
        sources.append(&mut absent);
        Ok(sources)
    }

    /// Every finding in the files that are still there.
    pub fn diagnostics(&self) -> Result<Vec<Diagnostic>> {
        let of_each = self.stored_sources.iter().map(|stored| Ok(self.view.health(stored.key)?.diagnostics));
        Ok(of_each.collect::<Result<Vec<_>>>()?.concat())
    }

    fn describe(&self, stored: &StoredSource, mut health: SourceHealth) -> Source {
        let adapter = self.ledger.adapter(&stored.agent);
        let is_local = stored.host == self.view.host();
        let status = match adapter {
            _ if stored.is_missing => SourceStatus::Gone,
            Some(adapter) if adapter.agent().support == Support::None => SourceStatus::Detected,
            Some(adapter)
                if is_local
                    && !self.ledger.is_enabled(adapter, stored.root.as_ref(), stored.label.as_deref()) =>
            {
                SourceStatus::Disabled
            }
            _ => SourceStatus::of(&health),
        };
        // Another build, with adapters that this one lacks, may have written the source.
        let unknown = Source {
            agent: stored.agent.clone(),
            name: stored.agent.clone(),
            ..Source::not_found(&Agent::new("", ""))
        };
        let known = adapter.map_or(unknown, |adapter| Source::not_found(adapter.agent()));
        let diagnostic_count = health.diagnostics.len() as u64;
        health.diagnostics.truncate(LISTED_DIAGNOSTICS);
        Source {
            status,
            verified: if health.has_records { !health.has_unverified } else { known.verified },
            id: Some(stored.uid.clone()),
            host: Some(stored.host_name.clone()),
            root: Some(stored.root.clone()),
            label: stored.label.clone(),
            files: health.files,
            deleted_files: health.deleted_files,
            updated_at: stored.updated_at,
            diagnostic_count,
            diagnostics: health.diagnostics,
            ..known
        }
    }
}
