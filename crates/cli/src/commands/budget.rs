use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use tokledger::{Amount, BudgetAlert, BudgetReport, BudgetState, BudgetStatus, Ledger, Money};

use crate::app::{self, Freshness};
use crate::output::{self, Cell, Column, Format, FormatArgs, Sheet};

const OVER: u8 = 3;
const UNCERTAIN: u8 = 4;

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 3 if a budget is over, 4 if --strict and one is uncertain; else as for reports."
)]
pub struct Args {
    /// Print only the alerts that have not fired yet in their period, and mark them as fired
    #[arg(long)]
    alerts: bool,
    /// Also fail when unpriced or unread usage could put a budget over
    #[arg(long, conflicts_with = "alerts")]
    strict: bool,
    #[command(flatten)]
    freshness: Freshness,
    #[command(flatten)]
    format: FormatArgs,
}

#[derive(Serialize)]
struct Alerts<'a> {
    alerts: &'a [BudgetAlert],
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let ledger = self.freshness.open()?;
        if self.alerts {
            return self.print_alerts(&ledger);
        }
        let report = ledger.budgets()?;
        output::even_if_unread(match self.format.get() {
            Format::Table => table(&report).print_table(),
            _ => self.format.print(&report, || records(report.budgets.iter())),
        })?;
        if self.format.get() == Format::Table {
            notes(&ledger, &report)?;
        }
        output::notes::on_sources(&ledger, &report.sources);
        Ok(match report.state() {
            BudgetState::Over => OVER.into(),
            BudgetState::Uncertain if self.strict => UNCERTAIN.into(),
            _ => app::status_of(&report.sources),
        })
    }

    fn print_alerts(&self, ledger: &Ledger) -> Result<ExitCode> {
        // An alert that is taken and not printed is lost.
        anyhow::ensure!(self.format.get() != Format::Ccusage, "--format ccusage is not for alerts");
        let alerts = ledger.take_budget_alerts()?;
        match self.format.get() {
            Format::Table => alerts.iter().try_for_each(output::line)?,
            _ => self
                .format
                .print(&Alerts { alerts: &alerts }, || records(alerts.iter().map(|alert| &alert.status)))?,
        }
        Ok(app::status_of(&ledger.sources()?))
    }
}

fn table(report: &BudgetReport) -> Sheet {
    let figures = ["Used", "Limit", "Share", "Forecast"].map(Column::number);
    let mut sheet = Sheet::new(
        [Column::text("Budget"), Column::fixed("Period")]
            .into_iter()
            .chain(figures)
            .chain([Column::fixed("State")]),
    );
    for status in &report.budgets {
        let quantity = |amount: Option<Amount>| match (amount, status.currency) {
            (Some(amount), Some(currency)) => Cell::Number(output::money(Money { currency, amount })),
            _ => Cell::Count(amount.and_then(|tokens| tokens.rounded(0).parse().ok())),
        };
        // Rounded down, so that a budget with room left never shows as 100%.
        let share = status.used_percent.map(|percent| format!("{}%", (percent + 1e-9).floor()));
        sheet.push([
            status.name.as_str().into(),
            status.period.as_str().into(),
            quantity(status.used),
            quantity(Some(status.limit)),
            share.map_or(Cell::Count(None), Cell::Number),
            quantity(status.forecast),
            status.state.label().into(),
        ]);
    }
    sheet
}

fn records<'a>(statuses: impl Iterator<Item = &'a BudgetStatus>) -> Sheet {
    let titles =
        ["name", "period", "unit", "used", "limit", "forecast", "reached_percent", "state", "doubts"];
    let mut sheet = Sheet::new(titles.map(Column::text));
    for status in statuses {
        let doubts: Vec<_> = status.doubts.iter().map(ToString::to_string).collect();
        sheet.push([
            status.name.as_str().into(),
            status.period.as_str().into(),
            status.currency.map_or("tokens".to_owned(), String::from).into(),
            Cell::exact(status.used),
            Cell::exact(Some(status.limit)),
            Cell::exact(status.forecast),
            Cell::exact(status.reached.last()),
            status.state.label().into(),
            doubts.join("; ").into(),
        ]);
    }
    sheet
}

fn notes(ledger: &Ledger, report: &BudgetReport) -> Result<()> {
    if report.budgets.is_empty() {
        output::note(format_args!("No budget is set. Add one to {}:", ledger.paths().settings().display()));
        ["  [[budgets]]", "  period = \"month\"", "  amount = 200"].into_iter().for_each(output::note);
    }
    let zone = ledger.calendar(None)?.zone;
    for status in &report.budgets {
        let note = |text: &dyn std::fmt::Display| output::note(format_args!("{}: {text}.", status.name));
        if let Some(at) = status.reaches_limit_at {
            note(&format_args!("at this pace the limit is reached on {}", zone.local(at).format("%F at %R")));
        }
        status.doubts.iter().for_each(|doubt| note(doubt));
        if status.is_assumed {
            note(&"some of the cost assumes what the logs leave open");
        }
    }
    Ok(())
}
