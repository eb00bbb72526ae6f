//! The two files that all sessions share. Both repeat the chats, and have side calls that those lack.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokledger_core::{Call, Channel, Context, Covers, Id, Part, Purpose, Snapshot};

use super::{Counts, NAMESPACE, chat};
use crate::agents::common::{Time, billed, unlogged_cache_write};
use crate::fields::Text;
use crate::readers::jsonl::{LineParser, has_key};
use crate::{Flaw, Reading};

/// `usage/token-usage-*.jsonl`.
#[derive(Serialize, Deserialize)]
pub struct Responses;

/// `usage_record.jsonl`. A line is cumulative over resumes, and includes what a fork copied.
#[derive(Serialize, Deserialize)]
pub struct Exits;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Response<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    session_id: Text<'a>,
    timestamp: Time,
    model: Text<'a>,
    auth_type: Text<'a>,
    source: Text<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Exit {
    version: Option<u64>,
    session_id: String,
    timestamp: Time,
    project: Option<String>,
    models: BTreeMap<String, Counts>,
}

impl LineParser for Responses {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["inputTokens"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let response: Response<'_> = serde_json::from_slice(line)?;
        let cache_write =
            unlogged_cache_write(response.model.get()).filter(|_| !response.auth_type.is("anthropic"));
        let Some(tokens) = billed(serde_json::from_slice::<Counts>(line)?.tokens(cache_write)?)? else {
            return Ok(());
        };
        let id = Id::of(NAMESPACE).text("ledger").text(response.id.get().ok_or_else(|| Flaw::missing("id"))?);
        let context = reading.share(&Context {
            session: response.session_id.owned(),
            model: response.model.owned(),
            purpose: chat::purpose(response.source.get()),
            channel: Channel::SideFile,
            ..Context::default()
        });
        reading.call(Call::new(id, response.timestamp.millis()?, context, tokens))
    }
}

impl LineParser for Exits {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["models"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let exit: Exit = serde_json::from_slice(line)?;
        let at = exit.timestamp.millis()?;
        let part = |(model, sums): (String, Counts)| {
            // The sums do not name the API, so nothing says that they hold no cache writes.
            let usage = sums.tokens(None)?.into();
            Ok(Part { model: Some(model), provider: None, calls: sums.requests.get()?, usage })
        };
        let parts = exit.models.into_iter().map(part).collect::<Result<_, Flaw>>()?;
        let series = Id::of(NAMESPACE).text("exits").text(&exit.session_id);
        let context = Context {
            session: Some(exit.session_id),
            project: exit.project,
            purpose: Purpose::Auxiliary,
            is_verified: exit.version == Some(1),
            ..Context::default()
        };
        reading.snapshot(Snapshot {
            sequence: at.timestamp_millis() as u64,
            to: Some(at),
            covers: Covers::Session { until: Some(at), with_subagents: false, purpose: None },
            ..Snapshot::new(series, Arc::new(context), parts)
        })
    }
}
