//! `<session>/agents/<agent>/wire.jsonl`. Every `usage.record` is one call, whatever its scope. It names the
//! user's alias; the model behind it is in the `llm.request` before or the `step.end` after, by release.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Call, Context, Id, Instant, Purpose, Rank};

use super::{Counts, NAMESPACE};
use crate::agents::common::{Time, Words, is_captured, name_at, rank_in_session};
use crate::fields::Text;
use crate::readers::document;
use crate::readers::json;
use crate::readers::jsonl::{LineParser, has_key};
use crate::{Flaw, Reading};

const CAPTURED_PROTOCOL: &str = "1.5";
/// Kimi Work's titles and summaries are sessions of their own.
const HELPER_SESSIONS: [&str; 3] = ["ctitle-", "sklsum-", "dvlt-"];
const KNOWN_ALIASES: usize = 64;

static WANTED: LazyLock<Words> =
    LazyLock::new(|| Words::new(&[r#""usage.record""#, r#""step.end""#, r#""llm.request""#]));

#[derive(Default, Serialize, Deserialize)]
pub struct Wire {
    context: Context,
    agent: String,
    /// When the session was forked, if it was.
    forked_at: Option<Instant>,
    /// The provider and model that each alias last stood for.
    aliases: BTreeMap<String, Route>,
    requested: Option<Route>,
    /// The call of the step in progress, and its alias.
    open: Option<(Call, String)>,
}

type Route = (Option<String>, String);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct State {
    cwd: Option<String>,
    work_dir: Option<String>,
    forked_from: Option<String>,
    created_at: Time,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry<'a> {
    #[serde(rename = "type", borrow)]
    kind: Text<'a>,
    time: Time,
    protocol_version: Text<'a>,
    provider: Text<'a>,
    model: Text<'a>,
    usage: Option<Counts>,
    #[serde(rename = "usageScope")]
    scope: Text<'a>,
    event: Option<Box<Entry<'a>>>,
}

impl LineParser for Wire {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["protocol_version", "time"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if reading.position.line > 1 && !WANTED.any_in(line) {
            return Ok(());
        }
        let entry: Entry<'_> = json::decode(line)?;
        match (entry.kind.get(), &entry.event) {
            (Some("usage.record"), _) => return self.record(&entry, reading),
            (_, Some(step)) if step.kind.is("step.end") => return self.end_step(step, reading),
            (Some("llm.request"), _) => self.requested = entry.route(),
            (Some("metadata"), _) => {
                self.context.is_verified =
                    is_captured(reading.agent) && entry.protocol_version.is(CAPTURED_PROTOCOL);
            }
            _ => {}
        }
        Ok(())
    }
}

impl Wire {
    pub fn at(path: &Path) -> Self {
        let state =
            path.ancestors().nth(3).and_then(|session| document::companion(&session.join("state.json")));
        let State { cwd, work_dir, forked_from, created_at } = state.unwrap_or_default();
        let (agent, session) = (name_at(path, 1).unwrap_or_default(), name_at(path, 3).unwrap_or_default());
        let purpose = match agent {
            _ if HELPER_SESSIONS.iter().any(|prefix| session.starts_with(prefix)) => Purpose::Auxiliary,
            "main" => Purpose::Main,
            _ => Purpose::Subagent,
        };
        Self {
            context: Context {
                session: Some(session.to_owned()),
                project: cwd.or(work_dir),
                purpose,
                ..Context::default()
            },
            agent: agent.to_owned(),
            forked_at: forked_from.and(created_at.millis().ok()),
            ..Self::default()
        }
    }

    fn record(&mut self, entry: &Entry<'_>, reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let Some(tokens) = entry.usage.as_ref().ok_or_else(Flaw::missing_usage)?.tokens()? else {
            return Ok(());
        };
        let (at, alias) = (entry.time.millis()?, entry.model.owned().unwrap_or_default());
        let route = self.requested.take().or_else(|| self.aliases.get(&alias).cloned());
        let (provider, model) =
            route.map_or((None, entry.model.owned()), |(provider, model)| (provider, Some(model)));
        let is_outside_turn = entry.scope.is("session");
        let purpose = if is_outside_turn { Purpose::Auxiliary } else { self.context.purpose };
        let context = reading.share(&Context { provider, model, purpose, ..self.context.clone() });
        let id = Id::of(NAMESPACE).text(&self.agent).number(at.timestamp_millis()).tokens(&tokens);
        let call = Call { rank: rank_in_session(at, self.forked_at), ..Call::new(id, at, context, tokens) };
        reading.call(call.clone())?;
        if !is_outside_turn {
            self.open = Some((call, alias));
        }
        Ok(())
    }

    fn end_step(&mut self, step: &Entry<'_>, reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let (Some((call, alias)), Some((provider, model))) = (self.open.take(), step.route()) else {
            return Ok(());
        };
        if self.aliases.len() >= KNOWN_ALIASES {
            self.aliases.clear();
        }
        self.aliases.insert(alias, (provider.clone(), model.clone()));
        let context = reading.share(&Context { provider, model: Some(model), ..(*call.context).clone() });
        reading.call(Call { context, rank: Rank { edition: 1, ..call.rank }, ..call })
    }
}

impl Entry<'_> {
    fn route(&self) -> Option<Route> {
        Some((self.provider.owned(), self.model.owned()?))
    }
}
