//! `token_count` events: a running total, and the usage of the last call. Most of them are repeats.

use serde::{Deserialize, Serialize};
use tokledger_core::{Id, Instant, Tokens, codes};

use super::lines::{Counts, Info};
use crate::Flaw;

#[derive(Default, Serialize, Deserialize)]
pub struct Counter {
    total: Option<Tokens>,
    /// How often the total has dropped, as it does when old versions resume.
    restarts: u32,
    /// Whether the thread starts from another's total.
    pub is_inherited: bool,
}

/// A call that moved the counter.
pub struct Step {
    pub tokens: Tokens,
    /// Tells the step from every other in the thread and is the same in a replay.
    pub mark: Id,
    /// Whether this is the first sight of a total that began in another thread.
    pub opens_inherited: bool,
}

impl Counter {
    pub fn advance(&mut self, info: &Info, at: Instant) -> Result<Option<Step>, Flaw> {
        let last = info.last_token_usage.map(Counts::tokens).transpose()?;
        let Some(total) = info.total_token_usage.map(Counts::tokens).transpose()? else {
            let tokens = last.ok_or_else(Flaw::missing_usage)?;
            let mark = Id(at.timestamp_millis()).tokens(&tokens);
            return Ok((!tokens.is_empty()).then_some(Step { tokens, mark, opens_inherited: false }));
        };
        // Context sizes come as events in which nothing but `total_tokens` is set.
        if total.is_empty() {
            return Ok(None);
        }
        let previous = self.total.replace(total);
        // A newer version that resumes the thread may restate the total with more fields.
        let size = |tokens: Tokens| (tokens.total_input, tokens.output);
        if previous.map(size) == Some(size(total)) {
            return Ok(None);
        }
        let increase = previous.and_then(|previous| increase(&previous, &total));
        self.restarts += u32::from(previous.is_some() && increase.is_none());
        let is_first_inherited = previous.is_none() && self.is_inherited;
        let tokens = match last.or(increase) {
            Some(tokens) => tokens,
            None if is_first_inherited => {
                return Err(Flaw::new(codes::MISSING_USAGE, "a total continues one that is not known"));
            }
            None => total,
        };
        let mark = Id(self.restarts.into()).tokens(&total).tokens(&tokens);
        Ok((!tokens.is_empty()).then_some(Step {
            tokens,
            mark,
            opens_inherited: is_first_inherited && size(tokens) != size(total),
        }))
    }
}

/// `None` if any count dropped.
fn increase(before: &Tokens, after: &Tokens) -> Option<Tokens> {
    let mut counts = after.to_array();
    for (count, before) in counts.iter_mut().zip(before.to_array()) {
        *count = match count.zip(before) {
            Some((after, before)) => Some(after.checked_sub(before)?),
            None => None,
        };
    }
    Some(Tokens::from_array(counts))
}
