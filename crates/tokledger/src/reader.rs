use std::cell::{Cell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;
use tokledger_pricing::{PriceBook, Tariff};
use tokledger_store::{SourceKey, StoredContext, StoredSource, View};

use crate::{Ledger, Query, Report, Result, Source};

/// Answers from one revision of the ledger, whatever is collected meanwhile.
pub struct Reader<'a> {
    pub(crate) ledger: &'a Ledger,
    pub(crate) view: View,
    pub(crate) stored_sources: Vec<StoredSource>,
    /// Set when a price has a threshold that the rollups are not divided at.
    pub(crate) has_stale_rollups: Cell<bool>,
}

impl Ledger {
    /// Gives `answer` a [`Reader`]. It never waits for a collection.
    ///
    /// After a change of prices that adds a long-context tier, the rollups are rebuilt and `answer` runs again.
    pub fn read<T>(&self, mut answer: impl FnMut(&Reader<'_>) -> Result<T>) -> Result<T> {
        let reader = self.reader()?;
        let result = answer(&reader)?;
        if !reader.has_stale_rollups.get() {
            return Ok(result);
        }
        drop(reader);
        self.write(|writer| Ok(writer.rebuild_rollups()?))?;
        answer(&self.reader()?)
    }

    /// Without the rebuild of [`Ledger::read`]: stale rollups take the base tier, flagged as assumed.
    pub(crate) fn reader(&self) -> Result<Reader<'_>> {
        let view = self.store.view()?;
        Ok(Reader {
            ledger: self,
            stored_sources: view.sources()?,
            view,
            has_stale_rollups: Cell::new(false),
        })
    }

    /// Answers a query from what has been collected. See [`Reader::report`].
    pub fn report(&self, query: &Query) -> Result<Report> {
        self.read(|reader| reader.report(query))
    }

    /// The state of each source. See [`Reader::sources`].
    pub fn sources(&self) -> Result<Vec<Source>> {
        self.reader()?.sources()
    }
}

impl Reader<'_> {
    /// The revision that every answer of this reader comes from.
    pub fn revision(&self) -> u64 {
        self.view.revision()
    }

    pub(crate) fn source_of(&self, context: &StoredContext) -> Option<&StoredSource> {
        self.stored_sources.iter().find(|source| source.key == context.source)
    }
}

/// Resolves prices once for all the contexts that differ only in what prices ignore.
pub(crate) struct Tariffs {
    pub book: PriceBook,
    resolved: RefCell<HashMap<PricedAlike, Rc<Tariff>>>,
}

/// A model, provider, service tier and region, and the source if the user has declared any billing.
type PricedAlike = (Option<SourceKey>, [Option<String>; 4]);

impl Tariffs {
    pub fn new(book: PriceBook) -> Self {
        Self { book, resolved: RefCell::default() }
    }

    pub fn of(&self, stored: &StoredContext, source: Option<&StoredSource>) -> Rc<Tariff> {
        let context = &stored.context;
        let key = (
            self.book.price_file().declares_billing().then_some(stored.source),
            [&context.model, &context.provider, &context.service_tier, &context.region].map(Clone::clone),
        );
        let source_id = source.map(|source| source.label.as_deref().unwrap_or(&source.uid));
        let resolve = || Rc::new(self.book.resolve_in_source(&stored.agent, source_id, context));
        Rc::clone(self.resolved.borrow_mut().entry(key).or_insert_with(resolve))
    }
}
