//! Saves every page of a table, in forms that do not depend on anyone's language.

use std::collections::BTreeSet;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokledger_core::Currency;

use super::ExploreQuery;
use crate::prices::replace_file;
use crate::{CallDetail, CostKind, Dimension, Error, Figures, Ledger, Page, Report, Result};

/// Each call is explained in memory. A package export streams any number.
const MAX_CALLS: u64 = 100_000;

/// How a table is saved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TableFormat {
    /// A header and a line for each row, without totals. An unknown value is empty.
    Csv,
    /// A [`Report`], or a [`crate::CallPage`].
    Json,
}

impl TableFormat {
    /// The usual end of a file's name.
    pub fn extension(self) -> &'static str {
        ["csv", "json"][self as usize]
    }
}

impl Ledger {
    /// Writes all the rows or calls of a selection to an owner-only file.
    ///
    /// Fails if it lists more than 100,000 calls.
    pub fn export_table(&self, asked: &ExploreQuery, format: TableFormat, path: &Path) -> Result<()> {
        let query = self.resolve_range(asked)?;
        let text = self.read(|reader| {
            if !asked.lists_calls {
                let report = reader.report(&query)?;
                return Ok(render(format, &report, report_lines));
            }
            if reader.calls(&query, Page { limit: 1, ..Page::default() })?.call_count > MAX_CALLS {
                let advice = "narrow the selection, or use `tokledger export`";
                return Err(Error::Query(format!("a table holds at most {MAX_CALLS} calls: {advice}")));
            }
            let page = reader.calls(&query, Page { limit: MAX_CALLS as usize, ..asked.call_page(0) })?;
            Ok(render(format, &page, |page| call_lines(&page.calls)))
        })?;
        replace_file(path, &text.map_err(Error::io(path))?)
    }
}

type Lines = Vec<Vec<String>>;

fn render<T: Serialize>(
    format: TableFormat,
    data: &T,
    lines: impl Fn(&T) -> Lines,
) -> std::io::Result<String> {
    if format == TableFormat::Json {
        return Ok(serde_json::to_string_pretty(data)? + "\n");
    }
    let mut csv = csv::Writer::from_writer(Vec::new());
    lines(data).iter().try_for_each(|line| csv.write_record(line))?;
    String::from_utf8(csv.into_inner().map_err(csv::IntoInnerError::into_error)?)
        .map_err(std::io::Error::other)
}

type Column<T> = (&'static str, fn(&T) -> String);

const COUNTS: [Column<Figures>; 13] = [
    ("calls", |figures| figures.calls.to_string()),
    ("total_input", |figures| number(figures.total_input)),
    ("uncached_input", |figures| number(figures.uncached_input)),
    ("cache_read", |figures| number(figures.cache_read)),
    ("cache_write", |figures| number(figures.cache_write)),
    ("output", |figures| number(figures.output)),
    ("reasoning", |figures| number(figures.reasoning)),
    ("known_tokens", |figures| figures.known_tokens.to_string()),
    ("total_tokens", |figures| number(figures.total_tokens)),
    ("sessions", |figures| figures.sessions.to_string()),
    ("active_days", |figures| figures.active_days.to_string()),
    ("unpriced_tokens", |figures| figures.unpriced_tokens.to_string()),
    ("unverified_tokens", |figures| figures.unverified_tokens.to_string()),
];

fn report_lines(report: &Report) -> Lines {
    let all =
        || report.rows.iter().map(|row| ("row", row)).chain(report.spans.iter().map(|span| ("span", span)));
    let dimensions: BTreeSet<Dimension> =
        all().flat_map(|(_, row)| row.keys.keys()).chain(&report.by).copied().collect();
    let mut costs = BTreeSet::from([(CostKind::Reference, Currency::USD)]);
    costs.extend(report.totals.cost.iter().map(|cost| (cost.kind, cost.currency)));

    let titles = ["kind", "period", "start", "end", "is_partial"].into_iter();
    let titles = titles.chain(dimensions.iter().map(|key| key.label())).chain(COUNTS.map(|(title, _)| title));
    let cost_titles =
        costs.iter().map(|(kind, currency)| format!("{}_cost_{currency}", kind.label()).to_lowercase());
    let mut lines = vec![titles.map(str::to_owned).chain(cost_titles).collect()];
    for (kind, row) in all() {
        let [start, end] = [row.start, row.end].map(|at| number(at.map(|at| format!("{at:?}"))));
        let mut line = vec![kind.to_owned(), text(&row.period), start, end, row.is_partial.to_string()];
        line.extend(dimensions.iter().map(|key| row.keys.get(key).map(text).unwrap_or_default()));
        line.extend(COUNTS.map(|(_, count)| count(&row.figures)));
        line.extend(costs.iter().map(|&(kind, currency)| {
            number(row.figures.costs(kind).find(|cost| cost.currency == currency).map(|cost| cost.amount))
        }));
        lines.push(line);
    }
    lines
}

fn call_lines(calls: &[CallDetail]) -> Lines {
    const COLUMNS: [Column<CallDetail>; 17] = [
        ("id", |call| call.id.clone()),
        ("at", |call| format!("{:?}", call.at)),
        ("agent", |call| text(&Some(call.agent.clone()))),
        ("model", |call| text(&call.context.model)),
        ("provider", |call| text(&call.context.provider)),
        ("project", |call| text(&call.context.project)),
        ("session", |call| text(&call.context.session)),
        ("total_input", |call| number(call.tokens.total_input)),
        ("uncached_input", |call| number(call.tokens.uncached_input)),
        ("cache_read", |call| number(call.tokens.cache_read)),
        ("cache_write", |call| number(call.tokens.cache_write)),
        ("output", |call| number(call.tokens.output)),
        ("reasoning", |call| number(call.tokens.reasoning)),
        ("known_tokens", |call| call.known_tokens.to_string()),
        ("unpriced_tokens", |call| call.price.quote.unpriced_tokens.to_string()),
        ("reference_cost", |call| number(call.price.quote.cost.map(|cost| cost.amount))),
        ("currency", |call| number(call.price.quote.cost.map(|cost| cost.currency))),
    ];
    let lines = calls.iter().map(|call| COLUMNS.map(|(_, value)| value(call)).into());
    std::iter::once(COLUMNS.map(|(title, _)| title.to_owned()).into()).chain(lines).collect()
}

fn number(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Logged text, which a spreadsheet must not run as a formula.
fn text(value: &Option<String>) -> String {
    let text = value.as_deref().unwrap_or_default().replace(char::is_control, "\u{FFFD}");
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{text}") } else { text }
}
