//! Runs the library's scheduler while the app is open, and passes on its progress and any budget alerts.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Serialize;
use tokledger::schedule::{Event, Scheduler, Status};
use tokledger::{BudgetAlert, Ledger, Progress};

use crate::Backend;

/// The least time between two reports of progress.
const BEAT: Duration = Duration::from_millis(120);

/// News of collecting.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// The scheduler's state has changed.
    Status(Status),
    /// The running scan has come further.
    Progress(Progress),
    /// Budgets could not be checked, for this reason.
    AlertFailure(String),
}

impl Backend {
    /// Reads what is new in all logs now, and ends any pause.
    pub fn refresh(self: &Arc<Self>) -> tokledger::Result<()> {
        let scheduler = self.scheduler()?;
        scheduler.resume();
        scheduler.collect_now(&[])
    }

    /// Also pauses, or the next source's scan would begin at once.
    pub(crate) fn cancel(self: &Arc<Self>) -> tokledger::Result<()> {
        let scheduler = self.scheduler()?;
        scheduler.pause();
        scheduler.cancel();
        Ok(())
    }

    /// Starts it on first use. It then lives as long as the process.
    pub(crate) fn scheduler(self: &Arc<Self>) -> tokledger::Result<&Scheduler> {
        let (ledger, backend) = (self.ledger()?, Arc::clone(self));
        let (shown_at, checked_revision) = (Cell::new(Instant::now()), Cell::new(None));
        let on_event = move |event| match event {
            Event::Progress(progress) if shown_at.get().elapsed() >= BEAT => {
                shown_at.set(Instant::now());
                backend.shell.show_activity(&Activity::Progress(progress));
            }
            Event::Progress(_) => {}
            Event::Status(status) => {
                let revision = Some(status.revision);
                shown_at.set(Instant::now());
                backend.shell.show_activity(&Activity::Status(status));
                if checked_revision.replace(revision) != revision {
                    backend.send_alerts();
                }
            }
        };
        Ok(self.scheduler.get_or_init(|| Scheduler::start(ledger, on_event)))
    }

    pub(crate) fn send_alerts(&self) {
        let send = |ledger: Ledger| {
            ledger
                .take_budget_alerts()
                .map(|alerts| alerts.iter().for_each(|alert| self.send(&ledger, alert)))
        };
        if let Err(error) = self.ledger().and_then(send) {
            self.shell.show_activity(&Activity::AlertFailure(error.to_string()));
        }
    }

    fn send(&self, ledger: &Ledger, BudgetAlert { percent, status }: &BudgetAlert) {
        let language = self.language(ledger);
        let (unit, decimals) = match status.currency {
            Some(currency) => (currency.to_string(), 2),
            None => (language.text("figure.tokens", &[]), 0),
        };
        let [used, limit] =
            [status.used.unwrap_or_default(), status.limit].map(|amount| amount.rounded(decimals));
        let used = if status.doubts.is_empty() { used } else { used + "+" };
        self.shell.notify(
            &language.text("alert.title", &[("percent", &percent.to_string()), ("name", &status.name)]),
            &language.text("alert.body", &[("used", &used), ("limit", &limit), ("unit", &unit)]),
        );
    }
}
