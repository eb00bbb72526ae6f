//! Figures as CSV fields: exact, unlocalized, empty where unknown, and safe to open in a spreadsheet.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::{CostKind, Currency, Dimension, Figures, Report};

/// A header, then a line for each row.
pub type Lines = Vec<Vec<String>>;

/// Logged text as a field. What a spreadsheet would run as a formula gets a leading `'`, and control
/// characters are replaced.
///
/// ```
/// assert_eq!(tokledger::spreadsheet::text(" =1+1"), "' =1+1");
/// ```
pub fn text(logged: &str) -> Cow<'_, str> {
    let is_formula = logged.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if !is_formula && !logged.contains(char::is_control) {
        return logged.into();
    }
    let guard = if is_formula { "'" } else { "" };
    format!("{guard}{}", logged.replace(char::is_control, "\u{FFFD}")).into()
}

/// A value with all its digits, or an empty field if it is unknown.
pub fn number(value: Option<impl ToString>) -> String {
    value.map_or_default(|value| value.to_string())
}

/// Joins lines of equal length, and quotes the fields that need it.
pub fn to_csv(lines: &[Vec<String>]) -> std::io::Result<Vec<u8>> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    lines.iter().try_for_each(|line| csv.write_record(line))?;
    csv.into_inner().map_err(csv::IntoInnerError::into_error)
}

/// Every row and span with all its figures. There is no line of totals, so that columns can be summed.
pub fn report_lines(report: &Report) -> Lines {
    let all =
        || report.rows.iter().map(|row| ("row", row)).chain(report.spans.iter().map(|span| ("span", span)));
    let dimensions: BTreeSet<Dimension> =
        all().flat_map(|(_, row)| row.keys.keys()).chain(&report.by).copied().collect();
    let figures = FigureColumns::of(&report.totals);
    let labels = ["kind", "period", "start", "end", "is_partial"].into_iter();
    let labels = labels.chain(dimensions.iter().map(|dimension| dimension.label()));
    let mut lines = vec![labels.map(str::to_owned).chain(figures.titles()).collect()];
    for (kind, row) in all() {
        let [start, end] = [row.start, row.end].map(|at| number(at.map(|at| format!("{at:?}"))));
        let period = row.period.clone().unwrap_or_default();
        let mut line = vec![kind.to_owned(), period, start, end, row.is_partial.to_string()];
        let key = |dimension| row.keys.get(dimension).and_then(Option::as_deref).unwrap_or_default();
        line.extend(dimensions.iter().map(|dimension| text(key(dimension)).into_owned()));
        line.extend(figures.fields(&row.figures));
        lines.push(line);
    }
    lines
}

/// The columns for [`Figures`]: one for each count, and one for each kind and currency of cost.
pub struct FigureColumns {
    costs: BTreeSet<(CostKind, Currency)>,
    has_percentiles: bool,
}

type Count = (&'static str, fn(&Figures) -> Option<u128>);

const COUNTS: [Count; 13] = [
    ("calls", |figures| Some(figures.calls)),
    ("total_input", |figures| figures.total_input),
    ("uncached_input", |figures| figures.uncached_input),
    ("cache_read", |figures| figures.cache_read),
    ("cache_write", |figures| figures.cache_write),
    ("output", |figures| figures.output),
    ("reasoning", |figures| figures.reasoning),
    ("known_tokens", |figures| Some(figures.known_tokens)),
    ("total_tokens", |figures| figures.total_tokens),
    ("sessions", |figures| Some(figures.sessions.into())),
    ("active_days", |figures| Some(figures.active_days.into())),
    ("unpriced_tokens", |figures| Some(figures.unpriced_tokens)),
    ("unverified_tokens", |figures| Some(figures.unverified_tokens)),
];

const PERCENTILES: [Count; 4] = [
    ("sample_size", |figures| Some(figures.tokens_per_call?.sample_size.into())),
    ("p50", |figures| Some(figures.tokens_per_call?.p50.into())),
    ("p95", |figures| Some(figures.tokens_per_call?.p95.into())),
    ("p99", |figures| Some(figures.tokens_per_call?.p99.into())),
];

impl FigureColumns {
    /// The columns that any part of these totals needs.
    pub fn of(totals: &Figures) -> Self {
        let mut costs = BTreeSet::from([(CostKind::Reference, Currency::USD)]);
        costs.extend(totals.cost.iter().map(|cost| (cost.kind, cost.currency)));
        Self { costs, has_percentiles: totals.tokens_per_call.is_some() }
    }

    /// Their names, such as `calls` and `reference_cost_usd`.
    pub fn titles(&self) -> impl Iterator<Item = String> {
        let costs = self.costs.iter().map(|(kind, currency)| format!("{}_cost_{currency}", kind.label()));
        self.counts().map(|(title, _)| title.to_string()).chain(costs.map(|title| title.to_lowercase()))
    }

    /// Their values in one row.
    pub fn fields(&self, figures: &Figures) -> impl Iterator<Item = String> {
        let costs = self.costs.iter().map(|&(kind, currency)| {
            number(figures.costs(kind).find(|cost| cost.currency == currency).map(|cost| cost.amount))
        });
        self.counts().map(|(_, count)| number(count(figures))).chain(costs)
    }

    fn counts(&self) -> impl Iterator<Item = &'static Count> {
        COUNTS.iter().chain(if self.has_percentiles { &PERCENTILES[..] } else { &[] })
    }
}
