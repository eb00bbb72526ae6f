//! The editor's spans, in `agent-traces.db` (`otelSqliteStore.ts`) or in the file that they are exported to
//! (`fileExporters.ts`). A `chat` span is a call, and `invoke_agent` spans repeat their sums.
//!
//! `input_tokens` includes the cache, and `output_tokens` includes reasoning.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tokledger_core::{Call, Context, Id, Tokens, from_epoch_millis};

use crate::agents::common::{is_named, vscode_folders};
use crate::agents::copilot::spans::{FILE_VARIABLE, Span, Spans};
use crate::inclusion::Logged;
use crate::readers::jsonl::{self, LineParser};
use crate::readers::sqlite::{self, Database, Mark};
use crate::{Environment, Flaw, Listing, Reading, Stop};

const NAMESPACE: &str = "vscode-copilot";
const CACHE_WRITE: &str = "(SELECT value FROM span_attributes AS attribute \
     WHERE attribute.span_id = spans.span_id AND key = 'gen_ai.usage.cache_creation.input_tokens')";
const COLUMNS: &[&str] = &[
    "input_tokens",
    "cached_tokens",
    CACHE_WRITE,
    "output_tokens",
    "reasoning_tokens",
    "trace_id",
    "span_id",
    "start_time_ms",
    "chat_session_id",
    "response_model",
    "request_model",
    "provider_name",
];

pub fn roots(environment: &Environment) -> Vec<PathBuf> {
    [vscode_folders(environment), environment.roots(FILE_VARIABLE, [".copilot/otel"])].concat()
}

pub fn list(root: &Path, listing: &mut Listing) {
    sqlite::list(listing, root.join("globalStorage/github.copilot-chat/agent-traces.db"));
    listing.walk_to_depth(root, 1, |name| name.ends_with(".jsonl") || root.is_file());
}

pub fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    match is_named(&reading.file.path, ".db") {
        true => sqlite::read_changes(reading, read_database),
        false => jsonl::read(reading, Exported),
    }
}

fn read_database(database: &Database, mark: &mut Mark, reading: &mut Reading<'_>) -> Result<(), Stop> {
    let spans = database.require("spans", &["span_id", "operation_name", "start_time_ms", "input_tokens"])?;
    let chats = spans.select(COLUMNS).filter("operation_name = 'chat'");
    chats.appended(reading, mark, "span_id", |row, reading| {
        let tokens = tokens([row.count(0)?, row.count(1)?, row.count(2)?, row.count(3)?, row.count(4)?])?;
        let id =
            Id::of(NAMESPACE).text(row.text(5).unwrap_or_default()).text(row.text(6).unwrap_or_default());
        let at = from_epoch_millis(row.integer(7).unwrap_or_default())?;
        let (session, model, provider) =
            (row.owned(8), row.owned(9).or_else(|| row.owned(10)), row.owned(11));
        let context = reading.share(&Context { session, model, provider, ..Context::default() });
        reading.call(Call::new(id, at, context, tokens))
    })
}

#[derive(Serialize, Deserialize)]
struct Exported;

impl LineParser for Exported {
    fn recognizes(line: &[u8]) -> bool {
        Spans::recognizes(line)
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        // Some releases fail to write their spans, and leave this for each.
        if line == b"{}" {
            return Err(Flaw::missing_usage());
        }
        let Some((span, at)) = Span::of_chat(line)?.filter(|(span, _)| span.is_from_editor()) else {
            return Ok(());
        };
        let call = &span.attributes;
        let context = reading.share(&Context {
            session: call.chat_session.owned(),
            model: call.model.owned().or_else(|| call.requested_model.owned()),
            provider: call.provider.owned(),
            ..Context::default()
        });
        reading.call(Call::new(span.id(NAMESPACE)?, at, context, tokens(span.counts()?)?))
    }
}

fn tokens([input, cache_read, cache_write, output, reasoning]: [Option<u64>; 5]) -> Result<Tokens, Flaw> {
    input.ok_or_else(Flaw::missing_usage)?;
    Ok(Logged { input, cache_read, cache_write, output, reasoning }.gross_input())
}
