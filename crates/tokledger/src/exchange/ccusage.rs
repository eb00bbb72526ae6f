//! Reads saved `ccusage daily --json` reports, as summaries that yield to real calls.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::Arc;

use chrono::{Datelike, NaiveDate, TimeDelta};
use serde::Deserialize;
use tokledger_core::{Calendar, Channel, Context, Covers, Id, Part, PeriodKind, Snapshot, Tokens};

use super::lines::is_agent_name;

const MAX_REPORT_BYTES: u64 = 64 << 20;
/// As many as that has room for in real output. Each is decoded to some hundred bytes, however little it holds.
const MAX_OBJECTS: usize = 300_000;
const OTHER_KIND: &str = "it is not a tokledger package, a ledger, or the output of `ccusage daily --json`";

/// For each agent and day, the sums by model.
pub type Days = BTreeMap<String, BTreeMap<NaiveDate, Vec<Part>>>;

#[derive(Deserialize)]
struct Report {
    #[serde(alias = "data")]
    daily: Option<Vec<Row>>,
    /// With `--instances`.
    projects: Option<BTreeMap<String, Vec<Row>>>,
}

/// A day, an agent's share of it, or a model's.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Row {
    #[serde(alias = "period")]
    date: String,
    agent: Option<String>,
    /// With `--by-agent`.
    agents: Vec<Row>,
    metadata: Metadata,
    model_name: Option<String>,
    model_breakdowns: Vec<Row>,
    /// Only Codex reports have the models in a map.
    models: Option<BTreeMap<String, Row>>,
    input_tokens: Option<u64>,
    /// In early Codex reports, where it is a part of the input.
    cached_input_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    cache_creation_tokens: Option<u64>,
    output_tokens: Option<u64>,
    reasoning_output_tokens: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    agents: Vec<String>,
}

/// The error says what is wrong with the file.
pub fn read(file: impl Read, agent: Option<&str>) -> Result<Days, String> {
    let mut bytes = Vec::new();
    file.take(MAX_REPORT_BYTES + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_REPORT_BYTES {
        return Err(format!("{OTHER_KIND} of at most {} MiB", MAX_REPORT_BYTES >> 20));
    }
    if bytes.iter().filter(|&&byte| byte == b'{').count() > MAX_OBJECTS {
        return Err(format!("{OTHER_KIND} with at most {MAX_OBJECTS} rows"));
    }
    // PowerShell saves output as UTF-16.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let fault =
        |error: serde_json::Error| format!("{OTHER_KIND} (line {}, column {})", error.line(), error.column());
    let rows = match serde_json::from_str(&text).map_err(fault)? {
        Report { daily: Some(rows), .. } => rows,
        Report { projects: Some(projects), .. } => projects.into_values().flatten().collect(),
        _ => return Err(OTHER_KIND.to_owned()),
    };
    let mut days = Days::new();
    for (row, number) in rows.iter().zip(1..) {
        add_day(&mut days, row, agent).map_err(|fault| format!("in day {number} of the report, {fault}"))?;
    }
    Ok(days)
}

fn add_day(days: &mut Days, row: &Row, agent: Option<&str>) -> Result<(), String> {
    let dates = crate::dates::parse(&row.date, NaiveDate::default()).ok();
    let date =
        dates.filter(|dates| dates.start() == dates.end() && (2000..2200).contains(&dates.start().year()));
    let date = *date.ok_or("the date is not one day, written with the year first")?.start();
    for share in if row.agents.is_empty() { std::slice::from_ref(row) } else { &row.agents } {
        let agent = share.agent_name(agent)?;
        let parts = share.parts()?;
        days.entry(agent).or_default().entry(date).or_default().extend(parts);
    }
    Ok(())
}

impl Row {
    /// A day that several agents share is not split among them: it belongs to `a+b`.
    fn agent_name(&self, given: Option<&str>) -> Result<String, &'static str> {
        let mut agents: Vec<&str> = self.metadata.agents.iter().map(String::as_str).collect();
        agents.sort_unstable();
        let is_claude = |row: &Row| row.model_name.as_ref().is_some_and(|model| model.contains("claude"));
        let name = match (self.agent.as_deref().filter(|agent| *agent != "all"), given) {
            (Some(agent), _) => agent.to_owned(),
            _ if !agents.is_empty() => agents.join("+"),
            (_, Some(agent)) => agent.to_owned(),
            _ if self.models.is_some() => "codex".to_owned(),
            _ if self.model_breakdowns.iter().all(is_claude) => "claude".to_owned(),
            _ => {
                return Err(
                    "no agent is named, and the models are not Claude's: say whose it is with --agent",
                );
            }
        };
        Some(name.to_lowercase())
            .filter(|name| is_agent_name(name))
            .ok_or("an agent's name is not a plain word")
    }

    fn parts(&self) -> Result<Vec<Part>, String> {
        let listed = self.model_breakdowns.iter().map(|row| (row.model_name.as_ref(), row));
        let mut models: Vec<_> =
            listed.chain(self.models.iter().flatten().map(|(name, row)| (Some(name), row))).collect();
        if models.is_empty() {
            models.push((None, self));
        }
        let part = |(model, row): (Option<&String>, &Row)| {
            if row.input_tokens.or(row.output_tokens).is_none()
                || model.is_some_and(|name| name.len() > Context::MAX_TEXT_BYTES)
            {
                return Err("there are no token counts, or a model's name is too long".to_owned());
            }
            let input = match row.cached_input_tokens {
                Some(cached) => Tokens::with_total_input(row.input_tokens, Some(cached), Some(0)),
                None => Tokens::with_uncached_input(
                    row.input_tokens,
                    row.cache_read_tokens,
                    row.cache_creation_tokens,
                ),
            };
            let tokens = input.output(row.output_tokens).reasoning(row.reasoning_output_tokens);
            tokens.validate().map_err(|fault| fault.to_string())?;
            Ok(Part { model: model.cloned(), usage: tokens.into(), ..Part::default() })
        };
        models.into_iter().map(part).collect()
    }
}

/// One agent's day on the machine with this id.
pub fn summary(
    host: &str,
    agent: &str,
    day: NaiveDate,
    mut parts: Vec<Part>,
    calendar: &Calendar,
) -> Snapshot {
    let period = calendar.period(PeriodKind::Day, calendar.start_of(day));
    let (from, to) = (Some(period.start), Some(period.end - TimeDelta::milliseconds(1)));
    // A report saved later has lost whatever expired meanwhile, so the fullest one counts.
    let edition = parts
        .iter()
        .map(|part| part.usage.tokens.known_tokens())
        .sum::<u128>()
        .try_into()
        .unwrap_or(u64::MAX);
    parts.sort();
    let context = Arc::new(Context { channel: Channel::Legacy, is_verified: true, ..Context::default() });
    let series = Id::of("ccusage").text(host).text(agent).number(day.num_days_from_ce());
    let covers = Covers::Summary { since: from, until: to, same_source: false };
    Snapshot { edition, from, to, covers, ..Snapshot::new(series, context, parts) }
}
