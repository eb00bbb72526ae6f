//! A usage report as a sheet: a readable one for the terminal, and a complete one for CSV.

use std::collections::BTreeSet;

use tokledger::{CostKind, Dimension, Figures, Grouping, Money, Report, Row};

use super::cell::UNKNOWN;
use super::{Cell, Column, Sheet, money};

const BAR_CELLS: u128 = 8;

pub fn table(report: &Report) -> Sheet {
    let mut dimensions = report.by.clone();
    if report.grouping == Grouping::Session && !dimensions.contains(&Dimension::Project) {
        dimensions.push(Dimension::Project);
    }
    // The provider is only shown where it tells two models of one name apart.
    let models = |with_provider: bool| {
        let name = |row: &Row| {
            [Dimension::Model, Dimension::Provider]
                .map(|key| row.keys.get(&key).cloned().filter(|_| with_provider || key == Dimension::Model))
        };
        report.rows.iter().chain(&report.spans).map(name).collect::<BTreeSet<_>>().len()
    };
    if dimensions.contains(&Dimension::Model) && models(true) == models(false) {
        dimensions.retain(|dimension| *dimension != Dimension::Provider);
    }
    let period = match report.grouping {
        Grouping::Hour => Some("Hour"),
        Grouping::Day => Some("Date"),
        Grouping::Week => Some("Week"),
        Grouping::Month => Some("Month"),
        Grouping::Session => None,
        Grouping::Total => dimensions.is_empty().then_some(""),
    };
    let has_percentiles = report.totals.tokens_per_call.is_some();

    let mut columns = Vec::from_iter(period.map(Column::fixed));
    columns.extend(dimensions.iter().map(|dimension| column(*dimension)));
    let label_columns = columns.len();
    columns.extend([
        Column::number("Calls"),
        Column::number("Input").optional(),
        Column::number("Cached").optional(),
    ]);
    columns.extend([Column::number("Output").optional(), Column::number("Tokens"), Column::number("Cost")]);
    columns.extend(["P50", "P95"].map(Column::number).into_iter().filter(|_| has_percentiles));
    columns.push(Column::fixed("").optional());
    let mut sheet = Sheet::new(columns);

    let largest = report.rows.iter().map(|row| row.figures.known_tokens).max().unwrap_or(0);
    let cells = |labels: Vec<String>, figures: &Figures, bar: String| {
        let percentiles =
            [figures.tokens_per_call.map(|sizes| sizes.p50), figures.tokens_per_call.map(|sizes| sizes.p95)];
        let percentiles =
            percentiles.map(|size| Cell::Count(size.map(u128::from))).into_iter().filter(|_| has_percentiles);
        labels
            .into_iter()
            .map(Cell::Text)
            .chain(figure_cells(figures))
            .chain(percentiles)
            .chain([Cell::Text(bar)])
            .collect::<Vec<_>>()
    };
    let labels = |row: &Row, time: String| {
        let keys = dimensions
            .iter()
            .map(|dimension| row.keys[dimension].clone().unwrap_or_else(|| UNKNOWN.to_owned()));
        period.map(|_| time).into_iter().chain(keys).collect()
    };
    for row in report.rows.iter().filter(|_| period != Some("")) {
        let time =
            format!("{}{}", row.period.as_deref().unwrap_or_default(), if row.is_partial { "*" } else { "" });
        sheet.push(cells(labels(row, time), &row.figures, bar(row.figures.known_tokens, largest)));
    }
    for span in &report.spans {
        // Both ends would double the width of the column, so a span shows where it starts.
        let time = span
            .period
            .as_deref()
            .and_then(|period| period.split('/').next())
            .map_or("undated".to_owned(), |first| format!("{first}→"));
        sheet.push(cells(labels(span, time), &span.figures, String::new()));
    }
    if !report.rows.is_empty() || !report.spans.is_empty() {
        let labels = (0..label_columns).map(|index| if index == 0 { "Total" } else { "" }.to_owned());
        sheet.push_total(cells(labels.collect(), &report.totals, String::new()));
    }
    sheet
}

fn column(dimension: Dimension) -> Column {
    let (initial, rest) = dimension.label().split_at(1);
    let title = initial.to_uppercase() + rest;
    if matches!(dimension, Dimension::Project | Dimension::Source) {
        Column::path(title)
    } else {
        Column::text(title)
    }
}

/// Calls, input, cache ratio, output, tokens and cost.
fn figure_cells(figures: &Figures) -> [Cell; 6] {
    let has_only_sums = figures.calls == 0 && figures.span_tokens == figures.known_tokens;
    let knows_tokens = figures.known_tokens > 0 || figures.total_tokens.is_some();
    [
        Cell::Count((!has_only_sums).then_some(figures.calls)),
        Cell::Count(figures.total_input),
        Cell::Number(
            figures.cache_ratio.map_or(UNKNOWN.to_owned(), |ratio| format!("{:.0}%", ratio * 100.0)),
        ),
        Cell::Count(figures.output),
        Cell::Count(knows_tokens.then_some(figures.known_tokens)),
        Cell::Number(cost(figures, CostKind::Reference)),
    ]
}

/// Each currency's amount, with `+` if some usage has no price.
pub fn cost(figures: &Figures, kind: CostKind) -> String {
    let amounts: Vec<_> = figures
        .costs(kind)
        .map(|cost| money(Money { currency: cost.currency, amount: cost.amount }))
        .collect();
    let mark = if figures.costs(kind).any(|cost| cost.is_partial) { "+" } else { "" };
    if amounts.is_empty() { UNKNOWN.to_owned() } else { amounts.join(", ") + mark }
}

pub fn bar(value: u128, largest: u128) -> String {
    let eighths = (value * BAR_CELLS * 8).div_ceil(largest.max(1)) as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
