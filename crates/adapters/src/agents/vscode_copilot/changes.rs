//! Replays a chat's log: a first state, then values set and items pushed at paths into it.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::turn::{Chat, Turn};
use crate::readers::jsonl::{LineParser, has_key};
use crate::{Flaw, Reading};

const STATE: u8 = 0;
const SET: u8 = 1;
const PUSH: u8 = 2;

#[derive(Deserialize)]
struct Change<'a> {
    kind: u8,
    #[serde(default, rename = "k")]
    path: Vec<Value>,
    #[serde(borrow, rename = "v")]
    value: Option<&'a RawValue>,
    /// A push first cuts the list to this length.
    #[serde(rename = "i")]
    kept: Option<usize>,
}

impl LineParser for Chat {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["v"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let change: Change<'_> = serde_json::from_slice(line)?;
        let value = change.value.map_or("null", RawValue::get);
        let changed = match (change.kind, change.path.as_slice()) {
            (STATE, []) => {
                *self = serde_json::from_str(value)?;
                0..self.requests.len()
            }
            (PUSH, [list]) if list == "requests" => {
                self.requests.truncate(change.kept.unwrap_or(usize::MAX));
                let first = self.requests.len();
                self.requests.extend(serde_json::from_str::<Option<Vec<Turn>>>(value)?.into_iter().flatten());
                first..self.requests.len()
            }
            (SET, [list, index, field]) if list == "requests" => {
                let index = usize::deserialize(index)?;
                let turn = self.requests.get_mut(index).ok_or_else(|| Flaw::missing("requests"))?;
                match field.as_str() {
                    Some("result") => turn.result = serde_json::from_str(value)?,
                    Some("promptTokens") => turn.prompt_tokens = serde_json::from_str(value)?,
                    Some("completionTokens") => turn.completion_tokens = serde_json::from_str(value)?,
                    _ => return Ok(()),
                }
                index..index + 1
            }
            _ => return Ok(()),
        };
        self.declare(changed, reading);
        Ok(())
    }
}
