use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use tokledger::{ImportKind, Imported, Ledger};

use super::confirm::{Confirmation, Outcome};
use crate::app;
use crate::output::{self, Cell, Column, Sheet, counted, grouped, note};

#[derive(clap::Args)]
pub struct Args {
    /// A package, another ledger's database, or saved output of `ccusage daily --json`
    #[arg(required_unless_present_any = ["list", "undo"], conflicts_with_all = ["list", "undo"])]
    file: Option<PathBuf>,
    /// List the imports that were made
    #[arg(long, conflicts_with = "undo")]
    list: bool,
    /// Take an import back; without a number, the latest
    #[arg(long, value_name = "NUMBER")]
    undo: Option<Option<i64>>,
    /// The zone that a ccusage report's days were counted in, if not your own
    #[arg(short = 'z', long, value_name = "ZONE")]
    timezone: Option<String>,
    /// The agent of a ccusage report that does not name one
    #[arg(short, long, value_name = "ID")]
    agent: Option<String>,
    #[command(flatten)]
    confirmation: Confirmation,
    /// Print JSON
    #[arg(short, long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let ledger = app::open()?;
        match (&self.file, self.undo) {
            (Some(file), _) => self.import(&ledger, file)?,
            (None, Some(id)) => return self.undo(&ledger, id),
            (None, None) => self.list(&ledger)?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn import(&self, ledger: &Ledger, file: &Path) -> Result<()> {
        let dry_run = self.confirmation.dry_run;
        let how = tokledger::Import {
            dry_run,
            timezone: self.timezone.as_deref(),
            agent: self.agent.as_deref(),
            cancel: None,
        };
        let imported = ledger.import(file, how)?;
        if self.json {
            return Ok(output::json(&imported)?);
        }
        let Imported { records_added: added, records_known: known, records_replaced: replaced, .. } =
            imported;
        let from = if imported.hosts.is_empty() {
            String::new()
        } else {
            format!(" from {}", imported.hosts.join(", "))
        };
        let [known, replaced] = [known, replaced].map(|count| grouped(count.into()));
        output::line(format_args!(
            "{}{from}, {known} known, {replaced} replaced. Totals: {}.",
            counted(added, "new record"),
            change(&imported)
        ))?;
        if imported.kind == Some(ImportKind::Ccusage) {
            let zone = ledger.calendar(self.timezone.as_deref())?.zone;
            note(format_args!(
                "They are legacy summaries of days in {}, and count only beyond the real calls of those days.",
                zone.name()
            ));
        }
        match imported.id {
            Some(id) => note(format_args!("`tokledger import --undo {id}` takes it back.")),
            None => note("Nothing was changed."),
        }
        Ok(())
    }

    fn undo(&self, ledger: &Ledger, id: Option<i64>) -> Result<ExitCode> {
        let Some(id) = id.or(ledger.imports()?.last().map(|import| import.id)) else {
            bail!("there is no import to undo")
        };
        let mut effect = ledger.undo_import(id, true)?;
        note(format_args!("Undoing import {id} changes the totals by {}.", change(&effect)));
        let is_applied = self.confirmation.ask("Undo it?")?;
        if is_applied {
            effect = ledger.undo_import(id, false)?;
        }
        Outcome { is_applied, effect }.print(self.json, format_args!("Import {id} is undone."))
    }

    fn list(&self, ledger: &Ledger) -> Result<()> {
        let imports = ledger.imports()?;
        if self.json {
            return Ok(output::json(&serde_json::json!({ "imports": imports }))?);
        }
        let zone = ledger.calendar(None)?.zone;
        let mut sheet = Sheet::new([
            Column::number("Import"),
            Column::fixed("Made"),
            Column::fixed("Can undo"),
            Column::path("File"),
        ]);
        for import in &imports {
            let made = zone.local(import.at).format("%F %R").to_string();
            sheet.push([
                Cell::Number(import.id.to_string()),
                made.into(),
                if import.can_undo { "yes" } else { "no" }.into(),
                import.name.as_str().into(),
            ]);
        }
        if imports.is_empty() {
            note("Nothing has been imported.");
        }
        Ok(sheet.print_table()?)
    }
}

fn change(imported: &Imported) -> String {
    let signed = |change: i128, noun| {
        format!("{}{}", if change < 0 { '-' } else { '+' }, counted(change.unsigned_abs(), noun))
    };
    format!("{}, {}", signed(imported.calls_change, "call"), signed(imported.tokens_change, "token"))
}
