use std::process::ExitCode;

use anyhow::Result;
use tokledger::core::Zone;
use tokledger::spreadsheet::FigureColumns;
use tokledger::{Block, Blocks, CostKind, Instant, Limit};

use super::selection::Selection;
use crate::app::{self, Freshness};
use crate::output::report::cost;
use crate::output::{self, Cell, Column, Format, FormatArgs, Sheet, amounts, compact};

#[derive(clap::Args)]
pub struct Args {
    /// Only the windows that are open now
    #[arg(long, conflicts_with_all = ["since", "until"])]
    active: bool,
    #[command(flatten)]
    freshness: Freshness,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    selection: Selection,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let ledger = app::open()?;
        let query = self.selection.query(&ledger)?;
        self.freshness.refresh(&ledger)?;
        let blocks = ledger
            .read(|reader| if self.active { reader.active_blocks(&query) } else { reader.blocks(&query) })?;
        match self.format.get() {
            Format::Table => print(&blocks, &ledger.calendar(query.timezone.as_deref())?.zone)?,
            _ => self.format.print(&blocks, || records(&blocks))?,
        }
        output::notes::on_sources(&ledger, &blocks.sources);
        Ok(app::status_of(&blocks.sources))
    }
}

fn print(blocks: &Blocks, zone: &Zone) -> Result<()> {
    let local = |at: Instant, format| zone.local(at).format(format).to_string();
    let columns = [Column::fixed("Window"), Column::text("Agent"), Column::fixed("Times")];
    let mut sheet = Sheet::new(columns.into_iter().chain([
        Column::number("Limit"),
        Column::number("Calls").optional(),
        Column::number("Tokens"),
        Column::number("Cost"),
    ]));
    for block in &blocks.blocks {
        let window = format!(
            "{}–{}{}",
            local(block.start, "%F %R"),
            local(block.end, "%R"),
            if block.is_active { "*" } else { "" }
        );
        let used = Cell::Number(block.used_percent.map_or_default(|percent| format!("{percent:.0}%")));
        let [calls, tokens] =
            [block.figures.calls, block.figures.known_tokens].map(|count| Cell::Count(Some(count)));
        sheet.push([
            window.into(),
            block.agent.as_str().into(),
            origin(block).into(),
            used,
            calls,
            tokens,
            Cell::Number(cost(&block.figures, CostKind::Reference)),
        ]);
    }
    sheet.print_table()?;
    if blocks.blocks.is_empty() {
        output::note("No five-hour window has usage.");
    }
    for (block, pace) in blocks.blocks.iter().filter_map(|block| Some((block, block.pace.as_ref()?))) {
        output::line(format_args!(
            "* {} is open for another {}.",
            block.agent,
            output::duration(pace.minutes_left)
        ))?;
        output::line(format_args!(
            "  Burn rate: {} tokens a minute, {} an hour",
            compact(pace.tokens_per_minute),
            amounts(&pace.cost_per_hour)
        ))?;
        output::line(format_args!(
            "  Projected at that rate: {} tokens, {}",
            compact(pace.projected_tokens),
            amounts(&pace.projected_cost)
        ))?;
    }
    for Limit { agent, is_current, reading, .. } in &blocks.limits {
        let reset = reading
            .resets_at
            .map(|at| format!(", {} {}", if *is_current { "resets" } else { "reset" }, local(at, "%F %R")));
        let (name, read_at) = (output::limit_name(reading), local(reading.at, "%F %R"));
        output::line(format_args!(
            "{agent} {name} limit: {:.0}% at {read_at}{}",
            reading.used_percent,
            reset.unwrap_or_default()
        ))?;
    }
    if let Some(spans) = &blocks.spans {
        output::note(format_args!(
            "{} more tokens are known only as sums that fit no single window.",
            compact(spans.known_tokens)
        ));
    }
    Ok(())
}

fn origin(block: &Block) -> &'static str {
    if block.is_inferred { "inferred" } else { "recorded" }
}

fn records(blocks: &Blocks) -> Sheet {
    let figures = FigureColumns::of(&blocks.totals);
    let titles = ["agent", "start", "end", "times", "is_active", "used_percent"];
    let mut sheet =
        Sheet::new(titles.map(Column::text).into_iter().chain(figures.titles().map(Column::number)));
    for block in &blocks.blocks {
        let used = block.used_percent.map_or_default(|percent| percent.to_string());
        let labels = [
            block.agent.clone(),
            format!("{:?}", block.start),
            format!("{:?}", block.end),
            origin(block).to_owned(),
            block.is_active.to_string(),
            used,
        ];
        sheet
            .push(labels.map(Cell::Text).into_iter().chain(figures.fields(&block.figures).map(Cell::Number)));
    }
    if let Some(spans) = &blocks.spans {
        sheet.push(
            ["", "", "", "spans", "", ""]
                .map(Cell::from)
                .into_iter()
                .chain(figures.fields(spans).map(Cell::Number)),
        );
    }
    sheet
}
