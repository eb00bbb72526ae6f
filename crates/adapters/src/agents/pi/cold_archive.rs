//! A session that OpenClaw has moved out of its database: a header, then its rows, a line each. Those of kind
//! `event` hold an entry as JSON text. Checked against `session-cold-storage-codec` in `openclaw` 2026.9.6.

use serde::{Deserialize, Serialize};

use super::transcript::Transcript;
use crate::fields::Text;
use crate::readers::jsonl::{LineParser, has_key};
use crate::{Flaw, Reading};

#[derive(Serialize, Deserialize)]
pub struct ColdArchive(pub Transcript);

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    row: Option<Row<'a>>,
}

#[derive(Deserialize)]
struct Row<'a> {
    #[serde(borrow, default)]
    event_json: Text<'a>,
}

impl LineParser for ColdArchive {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["kind"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let Line { row } = serde_json::from_slice(line)?;
        let entry = row.as_ref().and_then(|row| row.event_json.get());
        entry.map_or(Ok(()), |entry| self.0.line(entry.as_bytes(), reading))
    }
}
