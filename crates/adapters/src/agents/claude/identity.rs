//! Tells which lines belong to one response.
//!
//! Normally that is the message id. Some relays give every response the same one; then the order of the
//! conversation and the size of the prompt show where a response ends, and its first line's uuid names it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokledger_core::{Call, Context, Id, Instant, Position, Rank, Usage};

use super::NAMESPACE;

/// No provider's own ids are shorter.
const SHORTEST_UNIQUE_ID: usize = 16;

/// What one line says about the response that it belongs to.
pub struct Marks<'a> {
    pub message_id: &'a str,
    pub request: Option<Id>,
    pub uuid: Option<&'a str>,
    pub parent_uuid: Option<&'a str>,
    pub prompt_tokens: u64,
    pub ends_turn: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Responses {
    last: Option<Response>,
    /// A message id that has been seen on two responses.
    shared_id: Option<Id>,
}

#[derive(Serialize, Deserialize)]
struct Response {
    id: Id,
    message: Id,
    /// Its identity if the message id proves to be shared.
    by_first_line: Id,
    request: Option<Id>,
    last_line: Option<Id>,
    prompt_tokens: u64,
    ends_turn: bool,
    best: Option<BestLine>,
}

/// A call less its identity and context, in few bytes, since every file's cursor holds one.
#[derive(Serialize, Deserialize)]
struct BestLine(Instant, [Option<u64>; Usage::MEASURES], Rank, [u64; 2]);

/// A call that was given out under a message id that has now proved to be shared.
pub struct Renamed {
    pub old_id: Id,
    pub call: Call,
}

impl Responses {
    /// `context` is that of the line before.
    pub fn identify(&mut self, marks: &Marks<'_>, context: &Context) -> (Id, Option<Renamed>) {
        let message = Id::of(NAMESPACE).text(marks.message_id);
        let line = marks.uuid.map(Id::of);
        let mut renamed = None;
        if let Some(last) = self.last.as_mut().filter(|last| last.message == message) {
            if last.is_continued_by(marks) {
                (last.last_line, last.prompt_tokens, last.ends_turn) =
                    (line, marks.prompt_tokens, marks.ends_turn);
                return (last.id, None);
            }
            if self.shared_id.replace(message) != Some(message) {
                renamed = last.best.take().map(|BestLine(at, usage, rank, [line, offset_bytes])| {
                    let call = Call::new(
                        last.by_first_line,
                        at,
                        Arc::new(context.clone()),
                        Usage::from_array(usage),
                    );
                    Renamed {
                        old_id: last.id,
                        call: Call {
                            link: last.request,
                            rank,
                            position: Position { line, offset_bytes },
                            ..call
                        },
                    }
                });
            }
        }
        let by_first_line = message.number(line.map_or(0, |line| line.0)).number(marks.prompt_tokens);
        let id = match marks.request {
            _ if self.shared_id == Some(message) => by_first_line,
            None if marks.message_id.len() < SHORTEST_UNIQUE_ID => message.number(marks.prompt_tokens),
            _ => message,
        };
        let Marks { request, prompt_tokens, ends_turn, .. } = *marks;
        self.last = Some(Response {
            id,
            message,
            by_first_line,
            request,
            last_line: line,
            prompt_tokens,
            ends_turn,
            best: None,
        });
        (id, renamed)
    }

    /// Remembers the call of the line just identified, in case it has to be renamed.
    pub fn remember(&mut self, call: &Call) {
        if let Some(last) =
            self.last.as_mut().filter(|last| last.best.as_ref().is_none_or(|best| call.rank > best.2))
        {
            let position = [call.position.line, call.position.offset_bytes];
            last.best = Some(BestLine(call.at, call.usage.to_array(), call.rank, position));
        }
    }
}

impl Response {
    fn is_continued_by(&self, marks: &Marks<'_>) -> bool {
        let follows_directly =
            marks.parent_uuid.map(Id::of) == self.last_line || marks.uuid.map(Id::of) == self.last_line;
        let has_same_prompt =
            marks.prompt_tokens == self.prompt_tokens || marks.prompt_tokens.min(self.prompt_tokens) == 0;
        match self.request.zip(marks.request) {
            Some((ours, theirs)) => ours == theirs || has_same_prompt,
            // Tool results may stand between the blocks of a response, but nothing follows the end of a turn.
            None => follows_directly || (has_same_prompt && !(self.ends_turn && marks.parent_uuid.is_some())),
        }
    }
}
