//! What the parsers of several families need.

mod counts;
mod folders;
mod index;
pub mod records;
mod values;

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use memchr::memmem::Finder;
use serde::de::{Deserialize, Deserializer, Visitor};
use tokledger_core::{
    Instant, Purpose, Rank, Tokens, codes, from_epoch_millis, from_epoch_seconds, parse_rfc3339,
};

pub use self::counts::{Counts, Input};
pub use self::folders::{editor_folders, vscode_folders, xdg_data_roots, xdg_state};
pub use self::index::Index;
pub use self::values::{
    assign_qualified_model, decompress, each_entry, folder_name, name_without, parent_folder,
};
use crate::{Agent, Flaw, Listing, Spec};

/// Finds the lines that are worth decoding. With its quotes, a word cannot occur inside a JSON string.
pub struct Words(Vec<Finder<'static>>);

impl Words {
    pub fn new(words: &[&'static str]) -> Self {
        Self(words.iter().copied().map(Finder::new).collect())
    }

    pub fn any_in(&self, line: &[u8]) -> bool {
        self.0.iter().any(|word| word.find(line).is_some())
    }
}

/// A time as logged: RFC 3339 text, or a number whose unit the format knows.
#[derive(Debug, Clone, Copy, Default)]
pub enum Time {
    #[default]
    Absent,
    Number(f64),
    Text(Result<Instant, tokledger_core::TimeError>),
}

impl Time {
    pub fn millis(self) -> Result<Instant, Flaw> {
        match self {
            Self::Absent => Err(Flaw::new(codes::INVALID_TIME, "the time is missing")),
            Self::Number(millis) => Ok(from_epoch_millis(millis as i64)?),
            Self::Text(instant) => Ok(instant?),
        }
    }

    pub fn seconds(self) -> Result<Instant, Flaw> {
        match self {
            Self::Number(seconds) => Ok(from_epoch_seconds(seconds)?),
            other => other.millis(),
        }
    }

    /// For families that write both units. No number is a plausible time in both.
    pub fn millis_or_seconds(self) -> Result<Instant, Flaw> {
        self.millis().or_else(|_| self.seconds())
    }

    pub fn is_absent(self) -> bool {
        matches!(self, Self::Absent)
    }
}

impl From<Option<f64>> for Time {
    fn from(number: Option<f64>) -> Self {
        number.map_or(Self::Absent, Self::Number)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::Absent)
    }
}

impl Visitor<'_> for Time {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a time")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(Self::Absent)
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self, E> {
        Ok(Self::Number(number as f64))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self, E> {
        Ok(Self::Number(number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self, E> {
        Ok(Self::Number(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(text.parse().map_or_else(|_| Self::Text(parse_rfc3339(text)), Self::Number))
    }
}

/// The counts of a response, or `None` if it billed nothing, as a failed request does.
pub fn billed(tokens: Tokens) -> Result<Option<Tokens>, Flaw> {
    if tokens.total_input.or(tokens.uncached_input).or(tokens.output).is_none() {
        return Err(Flaw::missing_usage());
    }
    Ok((!tokens.is_empty()).then_some(tokens))
}

/// The cache writes of a log that has no field for them. Claude bills them apart, so its input has no known split.
pub fn unlogged_cache_write(model: Option<&str>) -> Option<u64> {
    (!model.is_some_and(|model| model.contains("claude"))).then_some(0)
}

/// The rank of a finished call. One that is older than its session was copied into it.
pub fn rank_in_session(at: Instant, opened_at: Option<Instant>) -> Rank {
    Rank { is_original: Some(at) >= opened_at, ..Rank::FINAL }
}

/// The purpose of a session's ordinary calls.
pub fn main_or_subagent(is_subagent: bool) -> Purpose {
    if is_subagent { Purpose::Subagent } else { Purpose::Main }
}

/// The session that a line of forks began with. A line that loops is cut off.
pub fn first_ancestor(session: &str, parent_of: impl Fn(&str) -> Option<String>) -> String {
    const MAX_FORKS: usize = 256;
    let line = std::iter::successors(Some(session.to_owned()), |child| parent_of(child));
    line.take(MAX_FORKS).last().unwrap_or_default()
}

/// A member of a family, with gaps of its own.
pub const fn with_gaps(spec: Spec, gaps: &'static str) -> Spec {
    Spec { agent: Agent { gaps, ..spec.agent }, ..spec }
}

/// For formats that name no release: whether the agent itself, not only its family, has passed a real capture.
pub fn is_captured(agent: &Agent) -> bool {
    !agent.verified_versions.is_empty()
}

/// The name of a path's ancestor, where 0 is the path itself.
pub fn name_at(path: &Path, levels_up: usize) -> Option<&str> {
    path.ancestors().nth(levels_up)?.file_name().and_then(OsStr::to_str)
}

/// Whether a file's name ends like this.
pub fn is_named(path: &Path, suffix: &str) -> bool {
    name_at(path, 0).is_some_and(|name| name.ends_with(suffix))
}

/// The folders in a folder. One that cannot be looked into is recorded.
pub fn subfolders(listing: &mut Listing, folder: &Path) -> Vec<PathBuf> {
    match folder.read_dir() {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).filter(|path| path.is_dir()).collect(),
        Err(_) => {
            listing.walk_to_depth(folder, 1, |_| false);
            Vec::new()
        }
    }
}
