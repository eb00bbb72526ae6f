//! Shows where a figure comes from.

mod calls;
mod rates;
mod spans;

use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::Id;

pub use calls::{CallDetail, CallOrder, CallPage, Duplicate, Merge, Page, Place};
pub use rates::RateUse;
pub use spans::SpanDetail;

use crate::report::Scope;
use crate::{Error, Figures, Grouping, Query, Reader, Result, Source, dates};

/// The work behind the figures of a day, a session, a call or any other selection.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Explanation {
    /// The revision of the ledger that everything here comes from.
    pub revision: u64,
    /// The zone of the dates.
    pub timezone: String,
    /// The figures that are explained.
    pub totals: Figures,
    /// The calls in them.
    #[serde(flatten)]
    pub calls: CallPage,
    /// The sums that add to the calls.
    pub spans: Vec<SpanDetail>,
    /// The rates behind the reference cost. Their amounts add up to it.
    pub rates: Vec<RateUse>,
    /// The sources of the agents involved, with their gaps and diagnostics.
    pub sources: Vec<Source>,
}

impl Reader<'_> {
    /// Explains the total of a query, with one page of its calls.
    pub fn explain(&self, query: &Query, page: Page) -> Result<Explanation> {
        let query = &Query { grouping: Grouping::Total, by: Vec::new(), ..query.clone() };
        let (report, scope) = (self.report(query)?, Scope::new(self, query)?);
        let mut sources = report.sources;
        sources.retain(|source| report.totals.agents.contains(&source.agent) || source.diagnostic_count > 0);
        Ok(Explanation {
            revision: report.revision,
            timezone: report.timezone,
            totals: report.totals,
            calls: calls::page(&scope, page)?,
            spans: spans::all(&scope)?,
            rates: rates::all(&scope)?,
            sources,
        })
    }

    /// One page of the counted calls that a query admits.
    pub fn calls(&self, query: &Query, page: Page) -> Result<CallPage> {
        calls::page(&Scope::new(self, query)?, page)
    }

    /// Explains one call by its id; `None` if the ledger has no such call. The query gives zone and prices.
    pub fn explain_call(&self, id: &str, query: &Query) -> Result<Option<Explanation>> {
        let Some(id) = id.parse::<Id>().ok().filter(|_| id.len() == 16) else { return Ok(None) };
        let counted = self.view.repeated_call(id)?.unwrap_or(id);
        let Some(sighting) = self.view.sightings_of(counted)?.into_iter().next() else { return Ok(None) };
        let query = &Query {
            timezone: query.timezone.clone(),
            at_todays_prices: query.at_todays_prices,
            ..Query::default()
        };
        let scope = Scope::new(self, query)?;
        let (mut sum, mut rates) = (crate::report::Sum::default(), rates::Rates::default());
        scope.visit_sighting(&sighting, |entry| sum.add(entry).and_then(|()| rates.add(entry)))?;
        let call = calls::detail(&scope, &sighting)?;
        let mut sources = self.sources()?;
        sources.retain(|source| source.agent == call.agent);
        let (merged, conflicts) = (
            call.duplicates.len() as u64,
            call.duplicates.iter().any(|other| other.reason == Merge::Conflict),
        );
        Ok(Some(Explanation {
            revision: self.revision(),
            timezone: scope.calendar.zone.name().to_owned(),
            totals: sum.finish(),
            calls: CallPage {
                call_count: 1,
                duplicates_merged: merged,
                conflicts: conflicts.into(),
                calls: vec![call],
            },
            spans: Vec::new(),
            rates: rates.finish(),
            sources,
        }))
    }

    /// Explains what a user typed: a date (see [`dates::parse`]), a call's id, or the start of a session's.
    pub fn explain_named(&self, name: &str, query: &Query, page: Page) -> Result<Explanation> {
        let mut query = query.clone();
        if let Ok(days) = dates::parse(name, self.ledger.today(query.timezone.as_deref())?) {
            (query.since, query.until) = (Some(*days.start()), Some(*days.end()));
        } else if let Some(explanation) = self.explain_call(name, &query)? {
            return Ok(explanation);
        } else if name.is_empty() || self.view.sessions_starting_with(name)?.is_empty() {
            return Err(Error::Query(format!(
                "{name:?} is not a date, and no session or call in the ledger has that id"
            )));
        } else {
            query.filter.sessions = vec![name.to_owned()];
        }
        self.explain(&query, page)
    }
}
