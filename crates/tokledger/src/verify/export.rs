use std::io::Write;

use tokledger_evidence::attempt::{Identity, Outcome, Plan, WriteError, Writer, test_id};
use tokledger_evidence::ctrf::{Report, output_lines};

use super::{StepStatus, Verification};

impl Verification {
    /// Writes the steps as test evidence, and returns them as a CTRF report with times and messages.
    pub fn export(&self, evidence: impl Write, identity: Identity) -> Result<Report, WriteError> {
        let ids: Vec<String> = self.steps.iter().map(|step| test_id(["verify", step.kind.label()])).collect();
        let plan = Plan::of_all(concat!("tokledger ", env!("CARGO_PKG_VERSION")), ids.clone());
        let mut writer = Writer::begin(evidence, identity, plan)?;
        for (id, step) in ids.iter().zip(&self.steps) {
            let outcome = match step.status {
                StepStatus::Passed => Outcome::Passed,
                StepStatus::Failed => Outcome::Failed,
                StepStatus::Skipped => Outcome::Skipped,
            };
            writer.conclude(id, outcome)?;
        }

        let mut report = Report::from(&writer.complete()?.1);
        report.set_times(self.started_at.timestamp_millis(), self.ended_at.timestamp_millis());
        for (test, step) in report.results.tests.iter_mut().zip(&self.steps) {
            // Reports get shared, so they hold no path.
            let faults = step.findings.iter().map(|fault| format!("{}: {}\n", fault.code, fault.message));
            test.message = Some(step.summary.clone());
            test.stderr = output_lines(&faults.collect::<String>());
            test.tags = Some(vec!["ledger".to_owned()]);
            test.label(
                "codes",
                std::collections::BTreeSet::from_iter(step.findings.iter().map(|fault| fault.code)),
            );
        }
        Ok(report)
    }
}
