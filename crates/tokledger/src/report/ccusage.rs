//! Reports in the JSON shape of ccusage 20, for dashboards that were built on it.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{Currency, Dimension, Error, Figures, Grouping, Instant, Query, Reader, Result, Row};

/// A report as `ccusage daily --json` and its siblings print it. That shape has no unknowns, spans or
/// currencies: unknown counts are 0, spans across periods are in the totals only, and costs are US dollars.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CcusageReport {
    #[serde(flatten)]
    rows: BTreeMap<&'static str, Vec<Entry>>,
    totals: Totals,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    agent: String,
    period: String,
    #[serde(flatten)]
    totals: Totals,
    metadata: Metadata,
    models_used: Vec<String>,
    model_breakdowns: Vec<Breakdown>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Metadata {
    Period {
        agents: Vec<String>,
    },
    Session {
        last_activity: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        reasoning_output_tokens: Option<u128>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    input_tokens: u128,
    output_tokens: u128,
    cache_creation_tokens: u128,
    cache_read_tokens: u128,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Totals {
    #[serde(flatten)]
    counts: Counts,
    total_tokens: u128,
    total_cost: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Breakdown {
    model_name: String,
    #[serde(flatten)]
    counts: Counts,
    cost: f64,
}

impl Reader<'_> {
    /// A daily, weekly, monthly or session report in ccusage's shape. The query's `by` is ignored.
    pub fn ccusage_report(&self, query: &Query, descending: bool) -> Result<CcusageReport> {
        let name = match query.grouping {
            Grouping::Day => "daily",
            Grouping::Week => "weekly",
            Grouping::Month => "monthly",
            Grouping::Session => "session",
            Grouping::Hour | Grouping::Total => {
                return Err(Error::Query(
                    "ccusage has only daily, weekly, monthly and session reports".to_owned(),
                ));
            }
        };
        let report = self.tabulate(&Query { by: Vec::new(), ..query.clone() })?;
        let identity = |row: &Row| (row.period.clone(), row.keys.get(&Dimension::Agent).cloned().flatten());
        let mut breakdowns: BTreeMap<_, Vec<Breakdown>> = BTreeMap::new();
        for row in self.tabulate(&Query { by: vec![Dimension::Model], ..query.clone() })?.rows {
            let model_name = row.keys[&Dimension::Model].clone().unwrap_or_else(|| "unknown".to_owned());
            let Totals { counts, total_cost, .. } = Totals::of(&row.figures);
            breakdowns.entry(identity(&row)).or_default().push(Breakdown {
                model_name,
                counts,
                cost: total_cost,
            });
        }
        let calendar = self.ledger.calendar(query.timezone.as_deref())?;
        let mut entries = Vec::new();
        for row in report.rows {
            let (period, agent) = identity(&row);
            let metadata = match &agent {
                None => Metadata::Period { agents: row.figures.agents.clone() },
                Some(agent) => Metadata::Session {
                    last_activity: self
                        .last_activity(agent, &row)?
                        .map(|at| at.to_rfc3339_opts(chrono::SecondsFormat::Millis, true)),
                    reasoning_output_tokens: row.figures.reasoning.filter(|reasoning| *reasoning > 0),
                },
            };
            let first_day = row
                .start
                .filter(|_| query.grouping == Grouping::Week)
                .map(|start| calendar.date(start).to_string());
            entries.push(Entry {
                model_breakdowns: breakdowns.remove(&identity(&row)).unwrap_or_default(),
                agent: agent.unwrap_or_else(|| "all".to_owned()),
                period: first_day.or(period).unwrap_or_else(|| "unknown".to_owned()),
                totals: Totals::of(&row.figures),
                metadata,
                models_used: row.figures.models,
            });
        }
        if descending {
            entries.reverse();
        }
        Ok(CcusageReport { rows: BTreeMap::from([(name, entries)]), totals: Totals::of(&report.totals) })
    }

    fn last_activity(&self, agent: &str, row: &Row) -> Result<Option<Instant>> {
        let session = self.view.find_session(agent, row.period.as_deref().unwrap_or_default())?;
        let last_call = session
            .map(|session| self.view.session_bounds(session))
            .transpose()?
            .flatten()
            .map(|(_, last)| last);
        Ok(last_call.filter(|last| Some(*last) < row.end).or(row.end))
    }
}

impl Totals {
    fn of(figures: &Figures) -> Self {
        let [output_tokens, cache_creation_tokens, cache_read_tokens] =
            [figures.output, figures.cache_write, figures.cache_read].map(Option::unwrap_or_default);
        let input_tokens =
            figures.known_tokens.saturating_sub(output_tokens + cache_creation_tokens + cache_read_tokens);
        let dollars = figures.reference_cost().find(|cost| cost.currency == Currency::USD);
        Self {
            counts: Counts { input_tokens, output_tokens, cache_creation_tokens, cache_read_tokens },
            total_tokens: figures.known_tokens,
            total_cost: dollars.and_then(|cost| cost.amount.to_string().parse().ok()).unwrap_or(0.0),
        }
    }
}
