//! `state.db`. `session_model_usage` has a row for each model, route and task of a session. `sessions` repeats
//! those of the main loop, and alone receives the totals that a gateway sets.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokledger_core::{Context, Id, Instant, Part, Purpose, Snapshot, Tokens, Usage};

use super::series;
use crate::agents::common::{Time, is_captured, main_or_subagent, records};
use crate::readers::sqlite::{self, Database, Row};
use crate::{Flaw, Reading, Stop};

const CAPTURED_SCHEMA: i64 = 22;
/// The log has these calls among those of the main loop, so they are one counter.
const REVIEW_TASK: &str = "background_review";

/// What both tables have, under the same names.
const SUMS: [&str; 10] = [
    "model",
    "billing_provider",
    "api_call_count",
    "input_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "output_tokens",
    "reasoning_tokens",
    "actual_cost_usd",
    "estimated_cost_usd",
];
const OWN: usize = SUMS.len();

/// A hash of each reading that has been handed over, so that only those that changed are again.
#[derive(Default, Serialize, Deserialize)]
struct Cursor(BTreeSet<Id>);

struct Sum {
    task: String,
    part: Part,
    from: Option<Instant>,
    to: Option<Instant>,
}

pub fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    sqlite::read_changes(reading, |database, cursor: &mut Cursor, reading| {
        let sessions = database.require("sessions", &["id", "input_tokens", "output_tokens"])?;
        let mut by_session = sums_by_session(database, reading)?;
        let is_verified = is_captured(reading.agent) && schema_version(database)? == Some(CAPTURED_SCHEMA);
        let last_message = match database.table("messages")? {
            Some(messages) if messages.has("timestamp") && messages.has("session_id") => {
                "(SELECT max(timestamp) FROM messages WHERE session_id = sessions.id)"
            }
            _ => "(NULL)",
        };
        let own = [
            "id",
            "started_at",
            "ended_at",
            last_message,
            "source",
            "parent_session_id",
            "cwd",
            "git_branch",
        ];
        let known = std::mem::take(&mut cursor.0);
        let mut deliver = |context: Context, sums, reading: &mut Reading<'_>| {
            for snapshot in snapshots(&Context { is_verified, ..context }, sums) {
                let hash = Id(0).bytes(&serde_json::to_vec(&snapshot)?);
                if cursor.0.insert(hash) && !known.contains(&hash) {
                    reading.attempt(|reading| reading.snapshot(snapshot));
                }
            }
            Ok(())
        };
        sessions.select(&[&SUMS[..], &own].concat()).all(reading, |row, reading| {
            let session = row.owned(OWN).ok_or_else(|| Flaw::missing("id"))?;
            let (from, to) = (time(row, OWN + 1), time(row, OWN + 2).max(time(row, OWN + 3)));
            let rows = by_session.as_mut().map(|all| all.remove(&session).unwrap_or_default());
            let has_model_rows = rows.is_some();
            let mut sums = rows.unwrap_or_default();
            sums.iter_mut().for_each(|(_, sum)| (sum.from, sum.to) = (sum.from.or(from), sum.to.or(to)));
            reading.attempt(|_| {
                let mut rest = remainder(part(row)?, &sums);
                // The session's model is only its first, but before the other table there is nothing better.
                let model = if has_model_rows { rest.model.take() } else { rest.model.clone() };
                // Without an end, the sum may have grown on any later day.
                let sum = Sum { task: String::new(), part: rest, from: from.filter(|_| to.is_some()), to };
                sums.push((model.unwrap_or_default(), sum));
                Ok(())
            });
            let is_subagent = row.text(OWN + 4) == Some("subagent");
            let context = Context {
                session: Some(session),
                parent_session: row.owned(OWN + 5).filter(|_| is_subagent),
                purpose: main_or_subagent(is_subagent),
                project: row.owned(OWN + 6),
                branch: row.owned(OWN + 7),
                ..Context::default()
            };
            deliver(context, sums, reading)
        })?;
        for (session, sums) in by_session.into_iter().flatten() {
            deliver(Context { session: Some(session), ..Context::default() }, sums, reading)?;
        }
        Ok(())
    })
}

/// Sums, each with the model whose counter it belongs to.
type Sums = Vec<(String, Sum)>;

/// `None` before schema 20.
fn sums_by_session(
    database: &Database,
    reading: &mut Reading<'_>,
) -> Result<Option<BTreeMap<String, Sums>>, Stop> {
    let Some(table) = database.table("session_model_usage")? else { return Ok(None) };
    let table = table.with(&["session_id", "input_tokens", "output_tokens"])?;
    let mut by_session = BTreeMap::<String, Sums>::new();
    table.select(&[&SUMS[..], &["session_id", "task", "first_seen", "last_seen"]].concat()).all(
        reading,
        |row, _| {
            let task = row.owned(OWN + 1).unwrap_or_default();
            let sum = Sum { task, part: part(row)?, from: time(row, OWN + 2), to: time(row, OWN + 3) };
            by_session
                .entry(row.owned(OWN).unwrap_or_default())
                .or_default()
                .push((row.owned(0).unwrap_or_default(), sum));
            Ok(())
        },
    )?;
    Ok(Some(by_session))
}

fn schema_version(database: &Database) -> Result<Option<i64>, Flaw> {
    if !database.table("schema_version")?.is_some_and(|table| table.has("version")) {
        return Ok(None);
    }
    Ok(database.first("SELECT max(version) FROM schema_version", [], |row| row.integer(0))?.flatten())
}

fn time(row: &Row<'_>, column: usize) -> Option<Instant> {
    Time::from(row.real(column)).seconds().ok()
}

fn part(row: &Row<'_>) -> Result<Part, Flaw> {
    let tokens = Tokens::with_uncached_input(row.count(3)?, row.count(4)?, row.count(5)?);
    let cost = row.real(8).filter(|actual| *actual > 0.0).or(row.real(9));
    Ok(Part {
        model: row.owned(0),
        provider: row.owned(1).filter(|provider| provider != "auto"),
        calls: row.count(2)?,
        usage: Usage::from(tokens.output(row.count(6)?).reasoning(row.count(7)?)).reported(cost),
    })
}

/// What a session's own counters have beyond the rows of its main loop.
fn remainder(total: Part, sums: &Sums) -> Part {
    let (mut left, mut calls) = (total.usage, total.calls);
    for (_, Sum { part, .. }) in sums.iter().filter(|(_, sum)| sum.task.is_empty()) {
        left = records::minus(&left, &part.usage);
        calls = calls.map(|calls| calls.saturating_sub(part.calls.unwrap_or(0)));
    }
    let Usage { tokens: left, reported_nanos, .. } = left;
    let tokens = Tokens::with_uncached_input(left.uncached_input, left.cache_read, left.cache_write);
    let tokens = tokens.output(left.output).reasoning(left.reasoning.min(left.output));
    // A gateway sets tokens without counting calls.
    Part {
        calls: calls.filter(|calls| *calls > 0),
        usage: Usage { reported_nanos, ..tokens.into() },
        ..total
    }
}

fn snapshots(context: &Context, sums: Sums) -> impl Iterator<Item = Snapshot> {
    let mut counters = BTreeMap::new();
    for (model, sum) in sums.into_iter().filter(|(_, sum)| !sum.part.usage.tokens.is_empty()) {
        let task = if sum.task == REVIEW_TASK { "" } else { &sum.task };
        let series = series(context.session.as_deref().unwrap_or_default(), &model, task);
        let purpose = if task.is_empty() { context.purpose } else { Purpose::Auxiliary };
        let snapshot = counters.entry(series).or_insert_with(|| {
            Snapshot::new(series, Arc::new(Context { purpose, ..context.clone() }), Vec::new())
        });
        snapshot.sequence = snapshot.sequence.saturating_add(sum.part.usage.tokens.known_tokens() as u64);
        snapshot.from = snapshot.from.into_iter().chain(sum.from).min();
        snapshot.to = snapshot.to.max(sum.to);
        snapshot.parts.push(sum.part);
    }
    counters.into_values()
}
