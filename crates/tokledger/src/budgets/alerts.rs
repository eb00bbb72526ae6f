//! Fires each alert once. An empty file marks each that has fired: only one process can create it, and there is
//! nothing in it to damage.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use chrono::Days;
use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::Id;

use super::{Budget, BudgetStatus};
use crate::{Error, Ledger, Result};

/// How long a mark outlives its period, in case the clock is set back.
const KEPT: Days = Days::new(400);

/// A budget that has reached one of its alert percentages for the first time in a period.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct BudgetAlert {
    /// The percentage. Of several that were reached at once, only the highest fires.
    pub percent: u16,
    /// The budget as it stands.
    pub status: BudgetStatus,
}

impl std::fmt::Display for BudgetAlert {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let BudgetStatus { name, period, currency, limit, used, doubts, .. } = &self.status;
        let (unit, decimals) =
            currency.map_or(("tokens".to_owned(), 0), |currency| (currency.to_string(), 2));
        let [used, limit] = [used.unwrap_or_default(), *limit].map(|amount| amount.rounded(decimals));
        let at_least = if doubts.is_empty() { "" } else { "at least " };
        write!(
            f,
            "Budget \"{name}\" reached {}% in {period}: {at_least}{used} of {limit} {unit}",
            self.percent
        )
    }
}

impl Ledger {
    /// The alerts that are due, which no later call returns again, in this process or any other. Renaming a
    /// budget does not repeat its alerts; changing its limit or what it covers does. With none due, nothing is written.
    pub fn take_budget_alerts(&self) -> Result<Vec<BudgetAlert>> {
        if self.settings.budgets.is_empty() {
            return Ok(Vec::new());
        }
        let folder = self.paths().data_folder.join("alerts");
        let mut made = Vec::new();
        let mut take = |status: BudgetStatus| {
            let mut due = None;
            for &percent in status.reached.iter().rev() {
                let path = folder.join(mark_name(&status, percent));
                if !mark(&path).map_err(Error::io(&path))? {
                    break;
                }
                made.push(path);
                due = due.or(Some(percent));
            }
            Ok(due.map(|percent| BudgetAlert { percent, status }))
        };
        let alerts: Result<Vec<_>> =
            self.budgets()?.budgets.into_iter().filter_map(|status| take(status).transpose()).collect();
        match &alerts {
            // Alerts that cannot be handed over must stay due.
            Err(_) => remove(made),
            Ok(alerts) if !alerts.is_empty() => {
                remove(marks_before(&folder, &(self.now().date_naive() - KEPT).to_string()))
            }
            Ok(_) => {}
        }
        alerts
    }
}

/// It holds the period's last day and not an instant, so that a change of zone repeats nothing.
fn mark_name(status: &BudgetStatus, percent: u16) -> String {
    let covered = Budget { name: None, alert_at: Default::default(), ..status.budget.clone() };
    let identity = Id::of("budget").text(&serde_json::json!(covered).to_string());
    format!("{}_{identity}_{percent}", status.last_day)
}

/// Whether this call made the mark.
fn mark(path: &Path) -> std::io::Result<bool> {
    let (mut folder, mut file) = (std::fs::DirBuilder::new(), std::fs::OpenOptions::new());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    }
    folder.recursive(true).create(path.parent().unwrap_or(path))?;
    match file.write(true).create_new(true).open(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        created => created?.sync_all().map(|()| true),
    }
}

fn marks_before(folder: &Path, date: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter(|entry| *entry.file_name().to_string_lossy() < *date).map(|entry| entry.path()).collect()
}

/// Tidying is best effort: a mark that stays costs only its name.
fn remove(marks: Vec<PathBuf>) {
    for mark in marks {
        let _ = std::fs::remove_file(mark);
    }
}
