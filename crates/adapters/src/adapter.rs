use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Environment, Listing, Reading, Stop};

/// Reads one agent's files. An adapter sees one file at a time and only declares what it says; identities,
/// ranks and coverage let the ledger settle the rest.
pub trait Adapter: Send + Sync {
    /// Who this adapter reads, and how well.
    fn agent(&self) -> &Agent;

    /// The folders where the agent may keep its data. They need not exist. Each that does is one source.
    fn roots(&self, environment: &Environment) -> Vec<PathBuf>;

    /// Adds the files under a root that may hold usage, without reading them.
    fn list(&self, root: &Path, listing: &mut Listing);

    /// Reads one listed file. On an error, the records since the last checkpoint are discarded.
    fn read(&self, reading: &mut Reading<'_>) -> Result<(), Stop>;
}

/// What the registry knows about an agent. The support matrix is made from these.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Agent {
    /// The name in filters, settings and the ledger, such as `claude`.
    pub id: &'static str,
    /// The product's name.
    pub name: &'static str,
    /// What its files offer.
    pub support: Support,
    /// Raise this when the same file would give other records; every file is then read again.
    pub parser_version: u32,
    /// The releases whose real captures the parser has passed. With none, it is unverified.
    pub verified_versions: &'static [&'static str],
    /// What its records can have besides input and output.
    pub fields: &'static [Field],
    /// What is billed and missing, or otherwise in doubt. For [`Support::None`], why there are no counts.
    pub gaps: &'static str,
}

impl Agent {
    /// An unverified agent with token counts and no further fields.
    pub const fn new(id: &'static str, name: &'static str) -> Self {
        Self {
            id,
            name,
            support: Support::Tokens,
            parser_version: 1,
            verified_versions: &[],
            fields: &[],
            gaps: "",
        }
    }

    /// Whether this release is among [`Agent::verified_versions`].
    pub fn verifies(&self, version: Option<&str>) -> bool {
        version.is_some_and(|version| self.verified_versions.contains(&version))
    }
}

/// What an agent's files offer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Support {
    /// Token counts.
    Tokens,
    /// Token counts that repeat other agents' calls, as a proxy's do. It is read only when enabled.
    Repeats,
    /// A cost, but no usable counts.
    CostOnly,
    /// Nothing usable. It is only detected.
    None,
}

impl Support {
    /// Whether there are token counts.
    pub fn has_tokens(self) -> bool {
        matches!(self, Self::Tokens | Self::Repeats)
    }
}

/// Something that only some agents record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    /// Single calls, not only sums.
    Calls,
    /// Cache reads.
    CacheRead,
    /// Cache writes.
    CacheWrite,
    /// The lifetime of cache writes.
    CacheLifetime,
    /// Reasoning tokens.
    Reasoning,
    /// The model.
    Model,
    /// The session.
    Session,
    /// The working folder.
    Project,
    /// The version control branch.
    Branch,
    /// The agent's own figure for the cost.
    Cost,
    /// Rate limits.
    Limits,
}

/// An adapter made of three functions, so that a member of a family is one constant.
#[derive(Debug, Clone, Copy)]
pub struct Spec {
    /// See [`Adapter::agent`].
    pub agent: Agent,
    /// See [`Adapter::roots`].
    pub roots: fn(&Environment) -> Vec<PathBuf>,
    /// See [`Adapter::list`].
    pub list: fn(&Path, &mut Listing),
    /// See [`Adapter::read`].
    pub read: fn(&mut Reading<'_>) -> Result<(), Stop>,
}

impl Adapter for Spec {
    fn agent(&self) -> &Agent {
        &self.agent
    }

    fn roots(&self, environment: &Environment) -> Vec<PathBuf> {
        (self.roots)(environment)
    }

    fn list(&self, root: &Path, listing: &mut Listing) {
        (self.list)(root, listing);
    }

    fn read(&self, reading: &mut Reading<'_>) -> Result<(), Stop> {
        (self.read)(reading)
    }
}
