//! `agent-traces.db` (`otelSqliteStore.ts`): a `chat` span is a call, and `invoke_agent` spans repeat their sums.
//!
//! `input_tokens` includes the cache, and `output_tokens` includes reasoning.

use tokledger_core::{Call, Context, Id, from_epoch_millis};

use crate::inclusion::Logged;
use crate::readers::sqlite::{Database, Mark};
use crate::{Flaw, Reading, Stop};

const CACHE_WRITE: &str = "(SELECT value FROM span_attributes AS attribute \
     WHERE attribute.span_id = spans.span_id AND key = 'gen_ai.usage.cache_creation.input_tokens')";

pub fn read(database: &Database, mark: &mut Mark, reading: &mut Reading<'_>) -> Result<(), Stop> {
    let spans = database.require("spans", &["span_id", "operation_name", "start_time_ms", "input_tokens"])?;
    let columns = [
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
    spans.select(&columns).filter("operation_name = 'chat'").appended(
        reading,
        mark,
        "span_id",
        |row, reading| {
            let logged = Logged {
                input: Some(row.count(0)?.ok_or_else(Flaw::missing_usage)?),
                cache_read: row.count(1)?,
                cache_write: row.count(2)?,
                output: row.count(3)?,
                reasoning: row.count(4)?,
            };
            let id = Id::of("vscode-copilot")
                .text(row.text(5).unwrap_or_default())
                .text(row.text(6).unwrap_or_default());
            let at = from_epoch_millis(row.integer(7).unwrap_or_default())?;
            let (session, model, provider) =
                (row.owned(8), row.owned(9).or_else(|| row.owned(10)), row.owned(11));
            let context = reading.share(&Context { session, model, provider, ..Context::default() });
            reading.call(Call::new(id, at, context, logged.gross_input()))
        },
    )
}
