use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Context, Id, Instant, Position, Purpose, Usage};

/// Usage known only as a sum. It declares what it includes, and [`crate::coverage`] works out the excess.
///
/// Snapshots with one `series` are readings of one counter, so each includes those before it. A sum that
/// stands alone, such as a turn's or a day's, is a series of its own: see [`Snapshot::new`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The counter. A fork that inherits a counter continues the series under another session; a counter
    /// that restarts at zero starts a new one.
    pub series: Id,
    /// Grows along the series, also across a fork. One series, session and sequence is one reading.
    pub sequence: u64,
    /// The greater of two sightings of one reading counts.
    pub edition: u64,
    /// The context of the excess; each part sets its own model and provider.
    pub context: Arc<Context>,
    /// When the counter started. Without it, the covered calls give the bound.
    pub from: Option<Instant>,
    /// When it last grew. Without it, the covered calls give the bound.
    pub to: Option<Instant>,
    /// The sums, by model.
    pub parts: Vec<Part>,
    /// What else describes some of the same usage.
    pub covers: Covers,
    /// Where in its file it stands.
    pub position: Position,
}

impl Snapshot {
    /// An undated first reading that overlaps nothing.
    pub fn new(series: Id, context: Arc<Context>, parts: Vec<Part>) -> Self {
        let (covers, position) = (Covers::Nothing, Position::default());
        Self { series, sequence: 0, edition: 0, context, from: None, to: None, parts, covers, position }
    }

    /// The identity of this reading.
    pub fn id(&self) -> Id {
        self.series.text(self.context.session.as_deref().unwrap_or_default()).number(self.sequence)
    }
}

/// One model's share of a sum.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Part {
    /// The model, if the sum is split by model.
    pub model: Option<String>,
    /// Who served it, as logged.
    pub provider: Option<String>,
    /// How many calls the sum says it holds.
    pub calls: Option<u64>,
    /// The sum.
    pub usage: Usage,
}

/// What a [`Snapshot`] includes besides the earlier readings of its series. Bounds are inclusive.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Covers {
    /// Nothing itemises it.
    Nothing,
    /// The calls of its session from [`Snapshot::from`] on.
    Session {
        /// The last time that a covered call can have; `None` while nothing has followed the snapshot.
        until: Option<Instant>,
        /// Whether sessions that name this one as their parent are included.
        with_subagents: bool,
        /// Only calls of this purpose, if given.
        purpose: Option<Purpose>,
    },
    /// One run of the agent, of known length but unknown time, that ended in its session and may have passed
    /// through others in the same project. It counts only while that session has no [`Covers::Session`]
    /// snapshot, which would say the same more exactly.
    Process {
        /// How long the process ran.
        duration_ms: u64,
    },
    /// All calls and other spans in a window: of its session, or of its whole agent if it names none.
    /// In telemetry, a session includes its subagents, as a process meters them under its own.
    /// Summaries of one channel whose windows overlap are added up before they are compared.
    Summary {
        /// The start of the window.
        since: Option<Instant>,
        /// The end of the window.
        until: Option<Instant>,
        /// Whether only records of the summary's own source are included, not those of its whole host.
        same_source: bool,
    },
}

/// Usage that counts but cannot be cut into calls or spread over days. Without bounds it is undated.
#[derive(Debug, Clone, PartialEq)]
pub struct Span {
    /// The snapshot that it is the excess of.
    pub origin: Id,
    /// The first and the last instant that it can lie in.
    pub bounds: Option<(Instant, Instant)>,
    /// The excess.
    pub part: Part,
}
