//! Claude Code's status line: it runs a command after every message, with the session as JSON on stdin.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokledger_core::{Context, LimitReading, from_epoch_seconds};

use crate::{Block, Collect, Error, Figures, Filter, Grouping, Ledger, Limit, Query, Result};

const AGENT: &str = "claude";
/// Claude Code cancels a command that is still running at the next message. A long import is therefore cut
/// into steps that each get committed.
const COLLECT_BUDGET: Duration = Duration::from_millis(700);

/// The part of Claude Code's input that is used. Any field may be missing.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct StatusInput {
    session_id: Option<String>,
    transcript_path: Option<PathBuf>,
    model: Option<Model>,
    context_window: Option<Share>,
    rate_limits: Option<RateLimits>,
}

#[derive(Debug, Clone, Deserialize)]
struct Model {
    id: Option<String>,
    display_name: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
struct RateLimits {
    five_hour: Option<Share>,
    seven_day: Option<Share>,
    spend_limit: Option<Share>,
}

#[derive(Debug, Clone, Deserialize)]
struct Share {
    used_percentage: Option<f64>,
    /// Seconds since 1970.
    resets_at: Option<f64>,
}

/// Claude Code's usage in this session, today and in the open window.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct StatusLine {
    /// The model's name, from the input.
    pub model: Option<String>,
    /// How full the context window is, from the input.
    pub context_percent: Option<f64>,
    /// The session with its subagents; `None` if the input names none.
    pub session: Option<Figures>,
    /// Today.
    pub today: Figures,
    /// The open five-hour window.
    pub window: Option<Block>,
    /// The plan's limits whose windows are open.
    pub limits: Vec<Limit>,
    /// Whether some logs are still unread, because another process has the ledger or the import is long.
    pub is_behind: bool,
    /// Whether some logs could not be read.
    pub has_faults: bool,
}

impl StatusInput {
    /// The most input that is accepted. Claude Code sends about 2 KB.
    pub const MAX_BYTES: usize = 1 << 20;

    /// Reads what Claude Code sent. Unknown fields are ignored.
    pub fn parse(json: &str) -> Result<Self> {
        if json.len() > Self::MAX_BYTES {
            return Err(Error::Query("the status line input is larger than 1 MiB".to_owned()));
        }
        let invalid = |error: serde_json::Error| {
            Error::Query(format!(
                "stdin is not Claude Code's status line JSON (line {}, column {})",
                error.line(),
                error.column()
            ))
        };
        serde_json::from_str(json.trim_start_matches('\u{FEFF}')).map_err(invalid)
    }

    fn readings(&self, ledger: &Ledger) -> Vec<LimitReading> {
        let Some(RateLimits { five_hour, seven_day, spend_limit }) = &self.rate_limits else {
            return Vec::new();
        };
        let windows = [
            ("five_hour", five_hour, Some(300)),
            ("seven_day", seven_day, Some(7 * 24 * 60)),
            ("spend_limit", spend_limit, None),
        ];
        let reading = |(name, share, window_minutes): (&str, &Option<Share>, _)| {
            let Share { used_percentage, resets_at } = *share.as_ref()?;
            let resets_at = resets_at.and_then(|seconds| from_epoch_seconds(seconds).ok());
            Some(LimitReading {
                name: name.to_owned(),
                at: ledger.now(),
                used_percent: used_percentage?,
                window_minutes,
                resets_at,
            })
        };
        windows.into_iter().filter_map(reading).collect()
    }
}

impl Ledger {
    /// Collects Claude Code's new calls if no other process has the ledger, keeps any limits in the input,
    /// and answers. It never waits for a writer. With `collect` false, it only answers.
    pub fn status_line(&self, input: &StatusInput, collect: bool) -> Result<StatusLine> {
        let readings = input.readings(self);
        let is_behind = collect && !self.catch_up()?;
        if collect && !readings.is_empty() {
            self.keep_readings(&readings, input.transcript_path.as_deref())?;
        }
        let reader = self.reader()?;
        let all = Query {
            filter: Filter { agents: vec![AGENT.to_owned()], ..Filter::default() },
            ..Query::new(Grouping::Total)
        };
        let session = |name: &String| {
            let filter = Filter { sessions: vec![name.clone()], ..all.filter.clone() };
            reader.tabulate(&Query { filter, fold_subagents: true, ..all.clone() })
        };
        let today = Some(self.today(None)?);
        let mut blocks = reader.active_blocks(&all)?;
        // The input is newer than anything stored, and is shown even when it could not be stored.
        blocks.limits.retain(|limit| limit.is_current && readings.is_empty());
        let is_current = |reading: &LimitReading| reading.resets_at.is_none_or(|reset| reset > self.now());
        let sent = readings.into_iter().filter(is_current).map(|reading| Limit {
            agent: AGENT.to_owned(),
            source: "stdin".to_owned(),
            is_current: true,
            reading,
        });
        Ok(StatusLine {
            model: input
                .model
                .as_ref()
                .and_then(|model| model.display_name.clone().or_else(|| model.id.clone())),
            context_percent: input.context_window.as_ref().and_then(|context| context.used_percentage),
            session: input
                .session_id
                .as_ref()
                .filter(|name| !name.is_empty())
                .map(session)
                .transpose()?
                .map(|report| report.totals),
            today: reader.tabulate(&Query { since: today, until: today, ..all.clone() })?.totals,
            window: blocks.blocks.pop(),
            limits: blocks.limits.into_iter().chain(sent).collect(),
            is_behind,
            has_faults: blocks.sources.iter().any(|source| source.status.is_faulty()),
        })
    }

    /// Whether everything new was read.
    fn catch_up(&self) -> Result<bool> {
        let (started, is_over) = (std::time::Instant::now(), AtomicBool::new(false));
        let watch = |_| is_over.store(started.elapsed() > COLLECT_BUDGET, Ordering::Relaxed);
        let agents = &[AGENT.to_owned()];
        let collected = self.collect_with(Collect {
            agents,
            skip_if_busy: true,
            progress: Some(&watch),
            cancel: Some(&is_over),
            ..Collect::default()
        })?;
        Ok(!collected.was_skipped && !collected.was_cancelled)
    }

    fn keep_readings(&self, readings: &[LimitReading], transcript: Option<&Path>) -> Result<()> {
        let bands = |agent: &str, context: &Context| self.bands(agent, context);
        let Some(mut writer) = self.store.try_writer(&bands)? else { return Ok(()) };
        let accounts = writer
            .sources()?
            .into_iter()
            .filter(|source| source.agent == AGENT && source.host == writer.host() && !source.is_missing);
        let Some(source) =
            accounts.min_by_key(|source| !transcript.is_some_and(|path| path.starts_with(&source.root)))
        else {
            return Ok(());
        };
        let known = writer.latest_limits(source.key)?;
        // An idle session repeats an old reading, which must not displace a newer one.
        let advance = |reading: &LimitReading| (reading.resets_at, reading.used_percent);
        for reading in readings
            .iter()
            .filter(|new| known.iter().all(|old| old.name != new.name || advance(new) > advance(old)))
        {
            writer.add_limit(source.key, reading)?;
        }
        Ok(writer.commit().map(drop)?)
    }
}
