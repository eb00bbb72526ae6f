//! A session's events, its subagents' included. A fork copies them all, under a `session.start` of its own.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokledger_core::{Call, Context, Id, Instant, Purpose};

use super::shutdowns::{ModelMetrics, Sums};
use super::{Counts, NAMESPACE, purpose};
use crate::agents::common::{Time, Words, billed, folder_name, rank_in_session};
use crate::fields::Text;
use crate::readers::json;
use crate::readers::jsonl::{LineParser, has_key};
use crate::{Flaw, Reading};

const START: &str = "session.start";
const CALL: &str = "session.usage_record";
const COMPACTION: &str = "session.compaction_complete";
const SHUTDOWN: &str = "session.shutdown";

static WANTED: LazyLock<Words> = LazyLock::new(|| Words::new(&[START, CALL, COMPACTION, SHUTDOWN]));

#[derive(Default, Serialize, Deserialize)]
pub struct Events {
    context: Context,
    opened_at: Option<Instant>,
    /// The session of the latest copied call. The database has its copies there, and only there can they pair.
    origin: Option<String>,
    /// Whether the release logs each call, which makes its sums of no use.
    is_itemised: bool,
    sums: Sums,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event<'a> {
    #[serde(rename = "type", borrow)]
    kind: Text<'a>,
    id: Text<'a>,
    timestamp: Time,
    agent_id: Text<'a>,
    data: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data<'a> {
    session_id: Option<String>,
    copilot_version: Option<String>,
    start_time: Time,
    context: Option<Place>,
    #[serde(borrow, alias = "compactionTokensUsed")]
    usage: Option<Counts<'a>>,
    model_metrics: BTreeMap<String, ModelMetrics<'a>>,
}

#[derive(Default, Deserialize)]
struct Place {
    cwd: Option<String>,
    branch: Option<String>,
}

impl LineParser for Events {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["data"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !WANTED.any_in(line) {
            return Ok(());
        }
        let event: Event<'_> = json::decode(line)?;
        let Some(kind @ (START | CALL | COMPACTION | SHUTDOWN)) = event.kind.get() else { return Ok(()) };
        let data: Data<'_> = serde_json::from_str(event.data.map_or("{}", RawValue::get))?;
        match (kind, &data.usage) {
            (START, _) => {
                let Place { cwd, branch } = data.context.unwrap_or_default();
                self.opened_at = data.start_time.millis().or(event.timestamp.millis()).ok();
                self.context = Context {
                    session: data.session_id.or(self.context.session.take()),
                    project: cwd,
                    branch,
                    is_verified: reading.agent.verifies(data.copilot_version.as_deref()),
                    agent_version: data.copilot_version,
                    ..Context::default()
                };
                Ok(())
            }
            (SHUTDOWN, _) if !self.is_itemised => {
                let window = (self.opened_at, event.timestamp.millis()?);
                self.sums.shut_down(&data.model_metrics, window, &self.context, reading)
            }
            (CALL, None) => Err(Flaw::missing_usage()),
            (CALL | COMPACTION, Some(counts)) => self.call(&event, counts, reading),
            _ => Ok(()),
        }
    }
}

impl Events {
    pub fn at(path: &Path) -> Self {
        let context = Context { session: folder_name(path), ..Context::default() };
        Self { context, ..Self::default() }
    }

    fn call(
        &mut self,
        event: &Event<'_>,
        counts: &Counts<'_>,
        reading: &mut Reading<'_>,
    ) -> Result<(), Flaw> {
        let is_compaction = event.kind.is(COMPACTION);
        self.is_itemised |= !is_compaction;
        let Some(tokens) = billed(counts.tokens()?)? else { return Ok(()) };
        tokens.validate()?;
        let at = event.timestamp.millis()?;
        let id = Id::of(NAMESPACE).text(event.id.get().ok_or_else(|| Flaw::missing("id"))?);
        let (rank, is_subagent) = (rank_in_session(at, self.opened_at), event.agent_id.get().is_some());
        if rank.is_original && is_compaction {
            self.sums.add_compaction(counts.model.get(), tokens);
        } else if let Some(accounting) = counts.accounting.as_ref().filter(|_| !is_subagent) {
            self.origin.clone_from(&accounting.source_session_id);
        }
        let context = reading.share(&Context {
            session: self
                .origin
                .clone()
                .filter(|_| !rank.is_original)
                .or_else(|| self.context.session.clone()),
            model: counts.model.owned(),
            purpose: if is_compaction {
                Purpose::Auxiliary
            } else {
                purpose(counts.initiator.get(), is_subagent)
            },
            ..self.context.clone()
        });
        reading.call(Call { rank, ..Call::new(id, at, context, tokens) })
    }
}
