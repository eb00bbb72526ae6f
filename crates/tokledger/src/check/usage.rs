//! Findings about the ledger and the logs behind it.

use tokledger_core::codes;
use tokledger_evidence::diagnostics::{Finding, Location, quoted};

use super::Check;
use crate::verify::damage;
use crate::{Dimension, Error, Grouping, Ledger, Options, Query, Reader, Result};

pub fn examine(options: &Options, how: Check) -> Result<Vec<Finding>> {
    match Ledger::open(options.clone()).and_then(|ledger| ledger.findings(how)) {
        Err(Error::Store(error)) if error.is_damage() => Ok(vec![damage(&options.paths, &error)]),
        other => other,
    }
}

impl Ledger {
    fn findings(&self, how: Check) -> Result<Vec<Finding>> {
        // Nothing is written to a ledger that may be damaged.
        self.store.view()?.audit_database()?;
        if !how.skip_collection {
            self.collect()?;
        }
        let mut findings = self.read(|reader| {
            let of_logs = reader.diagnostics()?;
            Ok(of_logs.iter().map(Finding::from).chain(reader.unpriced_findings()?).collect::<Vec<_>>())
        })?;
        findings.extend(self.expiring_logs()?);
        Ok(findings)
    }
}

impl Reader<'_> {
    fn unpriced_findings(&self) -> Result<Vec<Finding>> {
        let report = self.tabulate(&Query { by: vec![Dimension::Model], ..Query::new(Grouping::Total) })?;
        let ledger = Location::of_file(self.ledger.paths().ledger().display().to_string());
        let unpriced = report.rows.iter().filter(|row| row.figures.unpriced_tokens > 0);
        let findings = unpriced.filter_map(|row| {
            let model = quoted(row.keys.get(&Dimension::Model)?.as_deref()?);
            let message =
                format!("{} tokens of the model {model} have no price", row.figures.unpriced_tokens);
            Some(Finding::new(codes::UNPRICED_MODEL, message, ledger.clone()))
        });
        Ok(findings.collect())
    }
}
