//! LM Studio's server: `~/.lmstudio/server-logs/**/*.log`.
//!
//! An entry starts with `[YYYY-MM-DD HH:MM:SS][`, in local time. One that says `Generated` goes on with an
//! OpenAI response or stream packet, printed one field a line; its `usage` has input that includes the cache
//! and output that includes reasoning. The source is closed; the shape is that which tokscale's parser reads.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::LazyLock;

use chrono::NaiveDateTime;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokledger_core::{Context, Id, Instant, codes, from_epoch_millis};

use crate::Field::*;
use crate::agents::common::{Counts, Input, Words, records};
use crate::readers::jsonl::{self, LineParser};
use crate::{Agent, Flaw, Reading, Spec, Stop, Support};

static MARKERS: LazyLock<Words> = LazyLock::new(|| Words::new(&["Generated"]));

pub const ADAPTER: Spec = Spec {
    agent: Agent {
        support: Support::Repeats,
        fields: &[Calls, CacheRead, Reasoning, Model],
        gaps: "It serves other agents, which log the same calls. Streams have usage only if their client asks.",
        ..Agent::new("lmstudio", "LM Studio")
    },
    roots: |environment| [".lmstudio", ".cache/lm-studio"].map(|root| environment.home.join(root)).into(),
    list: |root, listing| listing.walk(&root.join("server-logs"), |name| name.ends_with(".log")),
    read,
};

/// A usage object has fewer counts than this.
const MAX_COUNTS: usize = 32;
/// How much of a log is looked at for its last line.
const END_BYTES: u64 = 4096;

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    jsonl::read(reading, ServerLog(None))?;
    if ends_inside_entry(&reading.file.path)? {
        reading.report(Flaw::new(codes::UNFINISHED, "the last entry is unfinished"));
    }
    Ok(())
}

/// Within a printed object, every line but the first and the last is indented.
fn ends_inside_entry(log: &Path) -> io::Result<bool> {
    let (mut file, mut end) = (File::open(log)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(END_BYTES)))?;
    file.take(END_BYTES).read_to_end(&mut end)?;
    let last = end.trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
    Ok(last.starts_with(b" ") || last.ends_with(b"{"))
}

/// The response that is being printed, if any.
#[derive(Serialize, Deserialize)]
struct ServerLog(Option<Response>);

#[derive(Serialize, Deserialize)]
struct Response {
    at: Instant,
    id: Option<Id>,
    model: Option<String>,
    /// How many objects are open, from `usage` inwards.
    usage_depth: usize,
    counts: BTreeMap<String, Value>,
}

impl LineParser for ServerLog {
    const IS_JSON: bool = false;

    fn recognizes(line: &[u8]) -> bool {
        local_time(line).is_some()
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if let Some(local) = local_time(line) {
            self.0 = None;
            if line.ends_with(b"{") && MARKERS.any_in(line) {
                let at = from_epoch_millis(reading.environment.zone.instant(local).timestamp_millis())?;
                self.0 =
                    Some(Response { at, id: None, model: None, usage_depth: 0, counts: BTreeMap::new() });
            }
            return Ok(());
        }
        let Some(response) = &mut self.0 else { return Ok(()) };
        if response.usage_depth > 0 && line.starts_with(b"}") {
            response.usage_depth -= 1;
            return if response.usage_depth == 0 { response.finish(reading) } else { Ok(()) };
        }
        if let Some((key, value)) = str::from_utf8(line).ok().and_then(|line| line.split_once("\":")) {
            response.field(key.trim_start_matches('"'), value.trim().trim_end_matches(','));
        }
        Ok(())
    }
}

impl Response {
    fn field(&mut self, key: &str, value: &str) {
        match (key, self.usage_depth) {
            ("usage", _) | (_, 1..) if value == "{" => self.usage_depth += 1,
            ("id", 0) if self.id.is_none() => self.id = Some(Id::of("lmstudio").text(value)),
            ("model", 0) if self.model.is_none() => self.model = serde_json::from_str(value).ok(),
            (_, 1..) if key.ends_with("_tokens") && self.counts.len() < MAX_COUNTS => {
                // What is no number is kept only as such, since it may be text from a reply.
                let count = value
                    .parse()
                    .map_or(if value == "null" { Value::Null } else { false.into() }, Value::Number);
                self.counts.insert(key.to_owned(), count);
            }
            _ => {}
        }
    }

    fn finish(&mut self, reading: &mut Reading<'_>) -> Result<(), Flaw> {
        // A response may echo a tool that has a parameter named `usage`.
        if self.counts.is_empty() {
            return Ok(());
        }
        let counts = Counts::deserialize(Value::from_iter(std::mem::take(&mut self.counts)))?;
        let usage = counts.usage(Input::Gross)?;
        let id = self.id.ok_or_else(|| Flaw::missing("id"))?;
        let context =
            Context { model: self.model.clone(), provider: Some("lmstudio".into()), ..Context::default() };
        records::call(reading, id, self.at, &context, usage, records::rank_by_size(&usage))
    }
}

fn local_time(line: &[u8]) -> Option<NaiveDateTime> {
    let header = str::from_utf8(line.strip_prefix(b"[")?.get(.."YYYY-MM-DD HH:MM:SS][".len())?).ok()?;
    NaiveDateTime::parse_from_str(header, "%Y-%m-%d %H:%M:%S][").ok()
}
