//! Checks a query, and visits the rollups, spans and calls that it admits.

use std::cell::RefCell;
use std::collections::hash_map::Entry::{Occupied, Vacant};
use std::rc::Rc;

use chrono::{NaiveDate, TimeDelta};
use foldhash::HashMap;
use tokledger_core::{Calendar, Instant, Period, PeriodKind, QUARTER_HOUR_MS};
use tokledger_store::{ContextKey, Rollup, SessionKey, Sighting, StoredSpan, TimeRange};

use super::profile::{Profile, Profiles};
use super::{Dimension, Entry, Grouping, Query};
use crate::{Error, Reader, Result, dates};

/// A query, checked and resolved against one revision.
pub(crate) struct Scope<'a> {
    pub reader: &'a Reader<'a>,
    pub query: &'a Query,
    pub calendar: Calendar,
    pub range: TimeRange,
    pub by: Vec<Dimension>,
    pub profiles: Profiles<'a>,
    /// The sessions that the filter admits, if it names any.
    pub chosen_sessions: Option<Vec<SessionKey>>,
    /// The stand-ins that hold each agent's usage without a session.
    sessionless: Vec<SessionKey>,
    memo: RefCell<Memo>,
}

#[derive(Default)]
struct Memo {
    owners: HashMap<SessionKey, Option<SessionKey>>,
    last_day: Option<(Period, NaiveDate)>,
}

impl<'a> Scope<'a> {
    pub fn new(reader: &'a Reader<'a>, query: &'a Query) -> Result<Self> {
        let ledger = reader.ledger;
        ledger.check_agent_names(&query.filter.agents)?;
        let mut calendar = ledger.calendar(query.timezone.as_deref())?;
        calendar.week_start = query.week_start.map_or(calendar.week_start, |start| start.0);
        let by = dimensions(query);
        Ok(Self {
            range: range(query, &calendar)?,
            profiles: Profiles::new(reader, query, by.clone())?,
            by,
            chosen_sessions: chosen_sessions(reader, query)?,
            sessionless: reader.view.sessionless()?,
            memo: RefCell::default(),
            reader,
            query,
            calendar,
        })
    }

    /// Visits the rollups that the query admits, in order of time.
    pub fn rollups(&self, mut visit: impl FnMut(&Entry<'_>) -> Result<()>) -> Result<()> {
        self.reader.view.rollups(self.range_of_calls()?, |rollup| {
            let Rollup { start, session, context, min_input, calls, ref usage } = rollup;
            let Some((profile, owner)) = self.admit(context, session)? else { return Ok(()) };
            if !profile.has_all_bands {
                self.reader.has_stale_rollups.set(true);
            }
            let (bounds, day) =
                (Some((start, start + TimeDelta::milliseconds(QUARTER_HOUR_MS))), Some(self.day(start)));
            let request_input =
                (profile.has_all_bands && min_input != Rollup::MIXED_INPUTS).then_some(min_input);
            visit(&Entry {
                profile: &profile,
                session: owner,
                calls,
                usage,
                bounds,
                day,
                request_input,
                is_span: false,
            })
        })
    }

    /// Visits the spans that the query admits and that touch its range.
    pub fn spans(&self, mut visit: impl FnMut(&Entry<'_>, &StoredSpan) -> Result<()>) -> Result<()> {
        self.reader.view.spans(self.range, |span| {
            let Some((profile, session)) = self.admit(span.context, span.session)? else { return Ok(()) };
            let day = span
                .bounds
                .map(|(first, last)| (self.day(first), self.day(last)))
                .filter(|(a, b)| a == b)
                .map(|(day, _)| day);
            let bounds = span.bounds.map(|(first, last)| (first, last + TimeDelta::milliseconds(1)));
            let (calls, usage) = (span.calls.unwrap_or(0), &span.usage);
            // A sum of one call hides no request size.
            let request_input = (calls == 1).then(|| usage.tokens.known_input());
            visit(
                &Entry {
                    profile: &profile,
                    session,
                    calls,
                    usage,
                    bounds,
                    day,
                    request_input,
                    is_span: true,
                },
                &span,
            )
        })
    }

    /// Visits the sightings that the query admits, counted or not, in no particular order.
    pub fn sightings(&self, mut visit: impl FnMut(&Entry<'_>, &Sighting) -> Result<()>) -> Result<()> {
        let mut visit = |seen: Sighting| self.visit_sighting(&seen, |entry| visit(entry, &seen));
        match &self.chosen_sessions {
            Some(sessions) => sessions
                .iter()
                .try_for_each(|session| self.reader.view.sightings_in_session(*session, &mut visit)),
            None => self.reader.view.sightings(self.range, visit),
        }
    }

    /// Visits one sighting, if the query admits it.
    pub fn visit_sighting(
        &self,
        seen: &Sighting,
        visit: impl FnOnce(&Entry<'_>) -> Result<()>,
    ) -> Result<()> {
        let Some((profile, session)) =
            self.admit(seen.context, seen.session)?.filter(|_| self.range.contains(seen.at))
        else {
            return Ok(());
        };
        let (bounds, day) = (Some((seen.at, seen.at + TimeDelta::milliseconds(1))), Some(self.day(seen.at)));
        let request_input = Some(seen.usage.tokens.known_input());
        visit(&Entry {
            profile: &profile,
            session,
            calls: 1,
            usage: &seen.usage,
            bounds,
            day,
            request_input,
            is_span: false,
        })
    }

    /// Whether an entry lies wholly inside the range.
    pub fn contains(&self, entry: &Entry<'_>) -> bool {
        entry.bounds.is_none_or(|(start, end)| {
            Some(start) >= self.range.since && self.range.until.is_none_or(|until| end <= until)
        })
    }

    /// The range, narrowed to where the chosen sessions have calls so that other rollups are not even read.
    fn range_of_calls(&self) -> Result<TimeRange> {
        let Some(sessions) = &self.chosen_sessions else { return Ok(self.range) };
        if sessions.is_empty() {
            return Ok(TimeRange { since: Some(Instant::UNIX_EPOCH), until: Some(Instant::UNIX_EPOCH) });
        }
        let bounds = sessions
            .iter()
            .map(|session| self.reader.view.session_bounds(*session))
            .collect::<Result<Vec<_>, _>>()?;
        // A session whose calls were not kept in detail has rollups but no bounds.
        let Some((first, last)) =
            bounds.iter().flatten().copied().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        else {
            return Ok(self.range);
        };
        let narrow = TimeRange::inclusive(first - TimeDelta::milliseconds(QUARTER_HOUR_MS), last);
        Ok(TimeRange {
            since: narrow.since.max(self.range.since),
            until: narrow.until.into_iter().chain(self.range.until).min(),
        })
    }

    fn day(&self, at: Instant) -> NaiveDate {
        let mut memo = self.memo.borrow_mut();
        memo.last_day.take_if(|(day, _)| !day.contains(at));
        memo.last_day
            .get_or_insert_with(|| (self.calendar.period(PeriodKind::Day, at), self.calendar.date(at)))
            .1
    }

    /// The profile of a record and the session that it is shown under, unless the filter leaves it out.
    fn admit(
        &self,
        context: ContextKey,
        session: SessionKey,
    ) -> Result<Option<(Rc<Profile>, Option<SessionKey>)>> {
        if self.chosen_sessions.as_ref().is_some_and(|chosen| chosen.binary_search(&session).is_err()) {
            return Ok(None);
        }
        let Some(profile) = self.profiles.of(context)? else { return Ok(None) };
        let is_named = !self.sessionless.contains(&session);
        if !is_named || !self.query.fold_subagents {
            return Ok(Some((profile, is_named.then_some(session))));
        }
        let owner = match self.memo.borrow_mut().owners.entry(session) {
            Occupied(known) => *known.get(),
            Vacant(new) => *new.insert(self.reader.view.ancestry(session)?.pop()),
        };
        Ok(Some((profile, owner)))
    }
}

fn range(query: &Query, calendar: &Calendar) -> Result<TimeRange> {
    if let Some(date) = query.since.into_iter().chain(query.until).find(|date| !dates::is_reportable(*date)) {
        return Err(Error::Query(format!("{date} is outside the years 1000 to 9999")));
    }
    if let Some((since, until)) = query.since.zip(query.until).filter(|(since, until)| since > until) {
        return Err(Error::Query(format!("the range starts on {since}, after it ends on {until}")));
    }
    let start = |date| calendar.start_of(date);
    Ok(TimeRange {
        since: query.since.map(start),
        until: query.until.and_then(|last| last.succ_opt()).map(start),
    })
}

/// The dimensions asked for, each followed by the one that makes its values unique.
fn dimensions(query: &Query) -> Vec<Dimension> {
    let asked =
        (query.grouping == Grouping::Session).then_some(&Dimension::Session).into_iter().chain(&query.by);
    let mut all = Vec::new();
    for &dimension in asked {
        let implied = match dimension {
            Dimension::Model => Some(Dimension::Provider),
            Dimension::Session | Dimension::Source => Some(Dimension::Agent),
            _ => None,
        };
        for dimension in [dimension].into_iter().chain(implied) {
            if !all.contains(&dimension) {
                all.push(dimension);
            }
        }
    }
    all
}

/// Sorted. A whole name does not also choose the longer names that start with it.
fn chosen_sessions(reader: &Reader<'_>, query: &Query) -> Result<Option<Vec<SessionKey>>> {
    let mut chosen = Vec::new();
    for name in &query.filter.sessions {
        let (mut exact, mut longer) = (Vec::new(), Vec::new());
        for session in reader.view.sessions_starting_with(name)? {
            let is_exact = reader.view.session(session)?.name.as_ref() == Some(name);
            let sessions = if query.fold_subagents { reader.view.family(session)? } else { vec![session] };
            if is_exact { &mut exact } else { &mut longer }.extend(sessions);
        }
        chosen.extend(if exact.is_empty() { longer } else { exact });
    }
    chosen.sort_unstable();
    chosen.dedup();
    Ok((!query.filter.sessions.is_empty()).then_some(chosen))
}
