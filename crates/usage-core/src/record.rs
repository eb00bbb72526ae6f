use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Context, Id, Instant, Position, Rank, Snapshot, TokenError, Tokens};

/// Everything that a log can say.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    /// A billed attempt.
    Call(Call),
    /// A running or summed total.
    Snapshot(Box<Snapshot>),
    /// The agent's own view of a rate limit.
    Limit(LimitReading),
    /// Withdraws a call that the same file gave earlier under an identity that proved wrong.
    Retraction {
        /// The identity to withdraw.
        id: Id,
        /// The context that the call had.
        context: Arc<Context>,
    },
}

/// One sighting of one billed attempt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// Equal in every copy of the call.
    pub id: Id,
    /// A second id, such as the request id, that another [`crate::Channel`] knows the call by.
    pub link: Option<Id>,
    /// When it happened.
    pub at: Instant,
    /// Where and how it happened.
    pub context: Arc<Context>,
    /// What it used.
    pub usage: Usage,
    /// Its standing among the sightings of the same id.
    pub rank: Rank,
    /// Where in its file it stands.
    pub position: Position,
}

impl Call {
    /// A finished, original call with no link and no position.
    pub fn new(id: Id, at: Instant, context: Arc<Context>, usage: impl Into<Usage>) -> Self {
        Self {
            id,
            link: None,
            at,
            context,
            usage: usage.into(),
            rank: Rank::FINAL,
            position: Position::default(),
        }
    }
}

/// The measures of a call or a sum of calls.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Usage {
    /// Token counts.
    pub tokens: Tokens,
    /// Server-side tools that are billed by use.
    pub tools: ToolUses,
    /// The cost that the agent wrote, in 10^-9 of the context's currency.
    pub reported_nanos: Option<u64>,
}

/// Logged uses of tools that carry a fee.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct ToolUses {
    /// Web searches.
    pub web_searches: u64,
    /// File searches.
    pub file_searches: u64,
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        Self { tokens, ..Self::default() }
    }
}

impl Usage {
    /// How many measures [`Usage::to_array`] holds.
    pub const MEASURES: usize = 10;

    /// Sets the cost that the agent wrote, to nine decimals. Agents write 0 for "no price", so only a
    /// positive cost is kept.
    pub fn reported(self, cost: Option<f64>) -> Self {
        Self {
            reported_nanos: cost.filter(|cost| *cost > 0.0).map(|cost| (cost * 1e9).round() as u64),
            ..self
        }
    }

    /// Checks the tokens, and that every other measure is in range.
    pub fn validate(&self) -> Result<(), TokenError> {
        self.tokens.validate()?;
        if self.tools.web_searches.max(self.tools.file_searches) > Tokens::MAX_COUNT {
            return Err(TokenError::Overflow("tool uses"));
        }
        if self.reported_nanos > Some(Tokens::MAX_COUNT) {
            return Err(TokenError::Overflow("cost"));
        }
        Ok(())
    }

    /// The token counts, then web searches, file searches and reported cost. No tool use is `None`.
    pub fn to_array(&self) -> [Option<u64>; Self::MEASURES] {
        let [a, b, c, d, e, f, g] = self.tokens.to_array();
        let used = |count: u64| (count > 0).then_some(count);
        [
            a,
            b,
            c,
            d,
            e,
            f,
            g,
            used(self.tools.web_searches),
            used(self.tools.file_searches),
            self.reported_nanos,
        ]
    }

    /// The inverse of [`Usage::to_array`].
    pub fn from_array([tokens @ .., web, file, reported_nanos]: [Option<u64>; Self::MEASURES]) -> Self {
        let tools = ToolUses { web_searches: web.unwrap_or(0), file_searches: file.unwrap_or(0) };
        Self { tokens: Tokens::from_array(tokens), tools, reported_nanos }
    }
}

/// How much of a rate limit was used at some time, as the agent was told by its provider.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LimitReading {
    /// Which limit, such as `codex/primary`.
    pub name: String,
    /// When it was read.
    pub at: Instant,
    /// The share used, from 0 to 100.
    pub used_percent: f64,
    /// The length of the window.
    pub window_minutes: Option<u32>,
    /// When the window ends.
    pub resets_at: Option<Instant>,
}
