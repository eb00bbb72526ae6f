//! Works out the first page's figures while the web view is still starting.

use std::num::NonZeroU16;
use std::sync::Arc;

use tokledger::dashboard::{ChartQuery, Measure, Overview, OverviewQuery};
use tokledger::{CostKind, Currency, Dimension};

use crate::Backend;
use crate::backend::lock;

/// What the UI asks for first. If it asks for anything else, only the head start is lost.
const FIRST_QUERY: OverviewQuery = OverviewQuery {
    last_days: NonZeroU16::new(30).unwrap(),
    chart: ChartQuery {
        measure: Measure::Cost { kind: CostKind::Reference, currency: Currency::USD },
        stack: Dimension::Model,
        interval: None,
    },
};

impl Backend {
    /// Returns at once. A failure is left for the UI to meet when it asks.
    pub fn prepare_first_page(self: &Arc<Self>) {
        let backend = Arc::clone(self);
        let work = std::thread::spawn(move || backend.ledger().ok()?.overview(FIRST_QUERY).ok());
        *lock(&self.first_page) = Some(work);
    }

    pub(crate) fn overview(&self, query: OverviewQuery) -> tokledger::Result<Overview> {
        let work = lock(&self.first_page).take().filter(|_| query == FIRST_QUERY);
        let ledger = self.ledger()?;
        match work.and_then(|work| work.join().ok()?) {
            Some(prepared) if prepared.revision == ledger.read(|reader| Ok(reader.revision()))? => {
                Ok(prepared)
            }
            _ => ledger.overview(query),
        }
    }
}
