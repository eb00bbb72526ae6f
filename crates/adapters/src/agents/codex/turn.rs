//! Gives a call the same identity in both usage streams and in every replay.
//!
//! `token_count` has no id, and forks replay it under new times. But turn ids are unique and are replayed
//! too, so a call is the nth with its counts in its turn, whichever stream tells of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tokledger_core::{Id, Tokens};

use super::NAMESPACE;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stream {
    Counter,
    Record,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Turn {
    id: Option<Id>,
    /// How many calls have had each set of counts.
    occurrences: BTreeMap<i64, u32>,
    /// The identity that each response id was given.
    responses: BTreeMap<i64, Id>,
    /// The latest call, until the other stream has told of it too.
    unmatched: Option<(Stream, Id, Id)>,
}

impl Turn {
    pub fn enter(&mut self, turn_id: Option<&str>) {
        let id = turn_id.map(|id| Id::of(NAMESPACE).text(id));
        if id.is_some() && id != self.id {
            *self = Self { id, unmatched: self.unmatched, ..Self::default() };
        }
    }

    pub fn has_id(&self) -> bool {
        self.id.is_some()
    }

    /// Whether the last record had these counts and no counter event has matched it yet.
    pub fn take_record(&mut self, tokens: &Tokens) -> bool {
        self.take_unmatched(Stream::Record, tokens).is_some()
    }

    /// The identity of a counter event. `outside_turns` serves versions that name no turns.
    pub fn counted(&mut self, tokens: &Tokens, outside_turns: Id) -> Id {
        let id = self.next(tokens).unwrap_or(outside_turns);
        self.unmatched = Some((Stream::Counter, counts(tokens), id));
        id
    }

    /// The identity of a usage record. `by_response` keeps the response id as the identity.
    pub fn recorded(&mut self, tokens: &Tokens, response: Option<Id>, by_response: bool) -> Option<Id> {
        if let Some(known) = response.and_then(|response| self.responses.get(&response.0)) {
            return Some(*known);
        }
        let id = match self.take_unmatched(Stream::Counter, tokens) {
            Some(id) => id,
            None => {
                let id = response.filter(|_| by_response).or_else(|| self.next(tokens)).or(response)?;
                self.unmatched = Some((Stream::Record, counts(tokens), id));
                id
            }
        };
        self.responses.extend(response.filter(|response| *response != id).map(|response| (response.0, id)));
        Some(id)
    }

    fn next(&mut self, tokens: &Tokens) -> Option<Id> {
        let (turn, counts) = (self.id?, counts(tokens));
        let occurrence = self.occurrences.entry(counts.0).or_default();
        *occurrence += 1;
        Some(turn.number(counts.0).number(*occurrence))
    }

    fn take_unmatched(&mut self, stream: Stream, tokens: &Tokens) -> Option<Id> {
        self.unmatched
            .take_if(|(from, seen, _)| *from == stream && *seen == counts(tokens))
            .map(|(.., id)| id)
    }
}

/// Only the counts that every version writes.
fn counts(tokens: &Tokens) -> Id {
    [tokens.total_input, tokens.cache_read, tokens.output]
        .into_iter()
        .fold(Id(0), |id, count| id.number(count.unwrap_or(0)))
}
