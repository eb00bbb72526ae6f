use tokledger_core::{Context, Diagnostic, codes};
use tokledger_evidence::diagnostics::{Finding, Location};
use tokledger_store::{FileDifference, FileKey, LogAudit, Store, View};

use super::{Step, StepKind, StepStatus, Verify};
use crate::{Error, Ledger, Result};

impl Ledger {
    /// Every step, and the files of which the ledger tells otherwise.
    pub(super) fn run_steps(&self, how: Verify) -> Result<(Vec<Step>, Vec<FileKey>)> {
        self.store.view()?.audit_database()?;
        let mut rollups = self.verify_rollups()?;
        let mut spans = self.verify_spans(&rollups)?;
        // Nothing is added to a ledger that is known to be wrong.
        let is_sound = rollups.status == StepStatus::Passed && spans.status == StepStatus::Passed;
        if is_sound && !how.skip_collection {
            let revision = self.store.view()?.revision();
            if self.collect()?.revision != revision {
                rollups = self.verify_rollups()?;
                spans = self.verify_spans(&rollups)?;
            }
        }
        let (logs, differing_files) = self.verify_logs()?;
        let database = Step::new(StepKind::Database, "the file and its references are intact", Vec::new());
        Ok((vec![database, rollups, spans, logs], differing_files))
    }

    fn mismatch(&self, message: impl Into<String>) -> Finding {
        let location = Location::of_file(self.paths().ledger().display().to_string());
        Finding::new(codes::ROLLUP_MISMATCH, message, location)
    }

    fn verify_rollups(&self) -> Result<Step> {
        let audit = self.store.view()?.audit_sums()?;
        let mut findings = Vec::new();
        if audit.is_misfiled {
            findings.push(self.mismatch("some calls do not count exactly once"));
        }
        if let Some(first) = audit.wrong_days.first() {
            let days = audit.wrong_days.len();
            let message =
                format!("the rollups are not the sum of the calls on {days} UTC day(s), first on {first}");
            findings.push(self.mismatch(message));
        }
        let mut summary = format!("{} call(s) summed again", audit.calls);
        if audit.archived_calls > 0 {
            summary += &format!("; the sums of {} expired call(s) are consistent", audit.archived_calls);
        }
        Ok(Step::new(StepKind::Rollups, summary, findings))
    }

    fn verify_spans(&self, rollups: &Step) -> Result<Step> {
        if rollups.status != StepStatus::Passed {
            return Ok(Step::skipped(StepKind::Spans, "they follow from calls that are in doubt"));
        }
        let bands = |agent: &str, context: &Context| self.bands(agent, context);
        let wrong = self.store.writer(&bands)?.audit_spans()?;
        let finding = (wrong > 0).then(|| {
            self.mismatch(format!("{wrong} span(s) or imported sum(s) do not follow from the records"))
        });
        Ok(Step::new(StepKind::Spans, "running sums resolved again", Vec::from_iter(finding)))
    }

    fn verify_logs(&self) -> Result<(Step, Vec<FileKey>)> {
        let folder = tempfile::tempdir().map_err(Error::io(std::env::temp_dir()))?;
        // The store makes the inner folder, for its owner alone.
        let store = Store::open(&folder.path().join("fresh").join("ledger.db"), "")?;
        let fresh = Self { store, ..self.clone() };
        fresh.collect()?;

        let view = self.store.view()?;
        let LogAudit { compared_files, compared_records, uncompared_files, differences } =
            view.audit_against(&fresh.store.view()?)?;
        let mut summary = format!("{compared_records} record(s) in {compared_files} file(s) read again");
        if uncompared_files > 0 {
            summary +=
                &format!("; {uncompared_files} file(s) changed or are unreadable, and were not compared");
        }
        let findings = differences.iter().map(|one| log_mismatch(&view, one)).collect::<Result<_>>()?;
        let step = match (compared_files, uncompared_files) {
            (0, 0) => Step::skipped(StepKind::Logs, "there are no logs to compare"),
            (0, _) => Step::skipped(StepKind::Logs, &summary),
            _ => Step::new(StepKind::Logs, summary, findings),
        };
        Ok((step, differences.iter().map(|one| one.file).collect()))
    }
}

fn log_mismatch(view: &View, difference: &FileDifference) -> Result<Finding> {
    let FileDifference { file, first, missing, altered } = *difference;
    let message =
        format!("of this log's records, the ledger lacks {missing} and has {altered} with other figures");
    let file = view.file_path(file)?;
    Ok(Finding::from(&Diagnostic { code: codes::LOG_MISMATCH, message, file, position: first, count: 1 }))
}
