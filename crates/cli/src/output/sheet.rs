//! Rows of values, printed as a table that fits the terminal or as CSV.

use std::io::{self, Write};

use console::{Alignment, Term, measure_text_width, pad_str, style, truncate_str};

use super::Cell;

const DEFAULT_WIDTH: usize = 80;
const GAP: &str = "  ";
/// Text is cut to this width before optional columns are dropped, and to the second only after.
const TEXT_WIDTHS: [usize; 2] = [22, 8];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Text,
    /// Text whose end says the most.
    Path,
    /// Text that is never cut.
    Fixed,
    Number,
}

pub struct Column {
    title: String,
    kind: Kind,
    is_optional: bool,
}

impl Column {
    fn new(title: impl Into<String>, kind: Kind) -> Self {
        Self { title: title.into(), kind, is_optional: false }
    }

    pub fn text(title: impl Into<String>) -> Self {
        Self::new(title, Kind::Text)
    }

    pub fn path(title: impl Into<String>) -> Self {
        Self::new(title, Kind::Path)
    }

    pub fn fixed(title: impl Into<String>) -> Self {
        Self::new(title, Kind::Fixed)
    }

    pub fn number(title: impl Into<String>) -> Self {
        Self::new(title, Kind::Number)
    }

    /// Lets a narrow table leave the column out. The rightmost go first.
    pub fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }
}

pub struct Sheet {
    columns: Vec<Column>,
    rows: Vec<Vec<Cell>>,
    /// The number of rows above the totals.
    body_rows: Option<usize>,
}

/// The width of each column, which is `None` for one that is left out.
struct Layout(Vec<Option<usize>>);

impl Sheet {
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self { columns: columns.into_iter().collect(), rows: Vec::new(), body_rows: None }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = Cell>) {
        self.rows.push(row.into_iter().collect());
    }

    /// Adds a row under a rule.
    pub fn push_total(&mut self, row: impl IntoIterator<Item = Cell>) {
        self.body_rows.get_or_insert(self.rows.len());
        self.push(row);
    }

    pub fn print_csv(&self) -> io::Result<()> {
        let titles = self.columns.iter().map(|column| column.title.to_lowercase().replace(' ', "_"));
        let rows = self.rows.iter().map(|row| row.iter().map(Cell::for_csv).collect());
        super::csv([titles.collect()].into_iter().chain(rows).collect())
    }

    pub fn print_table(&self) -> io::Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let declared = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        let width = declared
            .or(Term::stdout().size_checked().map(|(_, columns)| columns.into()))
            .unwrap_or(DEFAULT_WIDTH);
        let mut stdout = super::stdout();
        self.lines(width).iter().try_for_each(|line| writeln!(stdout, "{line}"))?;
        stdout.flush()
    }

    /// The table, with exact counts if they fit and abbreviated ones if not.
    pub fn lines(&self, width: usize) -> Vec<String> {
        let written = |is_compact| {
            let titles = self.columns.iter().map(|column| column.title.clone()).collect();
            let rows =
                self.rows.iter().map(|row| row.iter().map(|cell| cell.for_table(is_compact)).collect());
            let rows: Vec<Vec<String>> = [titles].into_iter().chain(rows).collect();
            let widest = |column: usize| rows.iter().map(|row| measure_text_width(&row[column])).max();
            (Layout((0..self.columns.len()).map(widest).collect()), rows)
        };
        let (mut layout, rows) = Some(written(false))
            .filter(|(layout, _)| layout.width() <= width)
            .unwrap_or_else(|| written(true));
        layout.fit(&self.columns, width);
        let rule = style("─".repeat(layout.width())).dim().to_string();
        let mut lines = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            let is_total = self.body_rows.is_some_and(|body| index > body);
            if index == 1 || self.body_rows.is_some_and(|body| index == body + 1) {
                lines.push(rule.clone());
            }
            let line = self.line(row, &layout);
            lines.push(if index == 0 || is_total { style(line).bold().to_string() } else { line });
        }
        lines
    }

    fn line(&self, row: &[String], layout: &Layout) -> String {
        let shown = row
            .iter()
            .zip(&self.columns)
            .zip(&layout.0)
            .filter_map(|((text, column), width)| Some((text, column.kind, (*width)?)));
        let cells = shown.map(|(text, kind, width)| match kind {
            Kind::Number => pad_str(text, width, Alignment::Right, None).into_owned(),
            _ => pad_str(&cut(text, width, kind), width, Alignment::Left, None).into_owned(),
        });
        cells.collect::<Vec<_>>().join(GAP).trim_end().to_owned()
    }
}

fn cut(text: &str, width: usize, kind: Kind) -> String {
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    match kind {
        Kind::Path => reversed(&truncate_str(&reversed(text), width, "…")),
        _ => truncate_str(text, width, "…").into_owned(),
    }
}

impl Layout {
    fn width(&self) -> usize {
        self.0.iter().flatten().map(|width| width + GAP.len()).sum::<usize>().saturating_sub(GAP.len())
    }

    fn fit(&mut self, columns: &[Column], width: usize) {
        let natural = self.0.clone();
        for optional in
            (0..columns.len()).rev().filter(|&index| columns[index].is_optional).map(Some).chain([None])
        {
            self.cut_text(columns, width, TEXT_WIDTHS[usize::from(optional.is_none())]);
            let Some(optional) = optional.filter(|_| self.width() > width) else { return };
            self.0[optional] = None;
            self.0 = self.0.iter().zip(&natural).map(|(shown, natural)| shown.and(*natural)).collect();
        }
    }

    /// Narrows the widest text columns until the table fits or none is wider than `least`.
    fn cut_text(&mut self, columns: &[Column], width: usize, least: usize) {
        for _ in width..self.width() {
            let texts = self
                .0
                .iter_mut()
                .zip(columns)
                .filter(|(_, column)| matches!(column.kind, Kind::Text | Kind::Path));
            let Some(widest) =
                texts.filter_map(|(width, _)| width.as_mut()).max().filter(|widest| **widest > least)
            else {
                return;
            };
            *widest -= 1;
        }
    }
}
