//! Findings about the ledger and the logs behind it.

use tokledger_core::codes;
use tokledger_evidence::diagnostics::{Finding, Location, quoted};

use super::Check;
use crate::verify::damage;
use crate::{Error, Ledger, Options, PriceError, Query, Reader, Result};

pub fn examine(options: &Options, how: Check) -> Result<Vec<Finding>> {
    match Ledger::open(options.clone()).and_then(|ledger| ledger.findings(how)) {
        Err(Error::Store(error)) if error.is_damage() => Ok(vec![damage(&options.paths, &error)]),
        Err(Error::Prices(PriceError::Damaged { path, cause })) => {
            let location = Location::of_file(path.display().to_string());
            Ok(vec![Finding::new(codes::DAMAGED_PRICES, cause.to_string(), location)])
        }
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
        let ledger = Location::of_file(self.ledger.paths().ledger().display().to_string());
        let models = self.prices(&Query::default())?.models;
        // Without a model's name, there is nothing that a user could price.
        let findings = models.iter().filter(|used| used.unpriced_tokens > 0).filter_map(|used| {
            let model = quoted(used.model.as_deref()?);
            let tier = used
                .service_tier
                .as_deref()
                .map_or(String::new(), |tier| format!(" on the tier {}", quoted(tier)));
            let causes = Vec::from_iter(used.gaps.iter().map(ToString::to_string)).join("; ");
            let message =
                format!("{} tokens of the model {model}{tier} are unpriced: {causes}", used.unpriced_tokens);
            Some(Finding::new(codes::UNPRICED_MODEL, message, ledger.clone()))
        });
        Ok(findings.collect())
    }
}
