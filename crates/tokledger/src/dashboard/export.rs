//! Saves every page of a table, in forms that do not depend on anyone's language.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ExploreQuery;
use crate::spreadsheet::{self, Lines, number, report_lines};
use crate::{CallDetail, Error, Ledger, Page, Result, private_file};

/// Each call is explained in memory. A package export streams any number.
const MAX_CALLS: u64 = 100_000;

/// How a table is saved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TableFormat {
    /// A header and a line for each row, without totals. An unknown value is empty.
    Csv,
    /// A [`crate::Report`], or a [`crate::CallPage`].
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
        let content = self.read(|reader| {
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
        private_file::write(path, &content.map_err(Error::io(path))?)
    }
}

fn render<T: Serialize>(
    format: TableFormat,
    data: &T,
    lines: impl Fn(&T) -> Lines,
) -> std::io::Result<Vec<u8>> {
    match format {
        TableFormat::Json => Ok((serde_json::to_string_pretty(data)? + "\n").into_bytes()),
        TableFormat::Csv => spreadsheet::to_csv(&lines(data)),
    }
}

type Column = (&'static str, fn(&CallDetail) -> String);

fn call_lines(calls: &[CallDetail]) -> Lines {
    const COLUMNS: [Column; 17] = [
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

fn text(logged: &Option<String>) -> String {
    spreadsheet::text(logged.as_deref().unwrap_or_default()).into_owned()
}
