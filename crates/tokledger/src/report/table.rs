//! Puts each rollup and span in its row.

use std::cmp::Reverse;

use chrono::TimeDelta;
use foldhash::HashMap;
use tokledger_core::{Instant, Period, PeriodKind};
use tokledger_store::SessionKey;

use super::{Dimension, Entry, Grouping, Report, Row, Scope, Sum};
use crate::Result;

/// What makes a row.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Cell {
    /// The indexes of its first and last period; `None` if it is undated or the report has no periods.
    periods: Option<(usize, usize)>,
    group: usize,
    session: Option<SessionKey>,
}

pub(super) struct Table<'a> {
    scope: &'a Scope<'a>,
    is_by_session: bool,
    periods: Vec<Period>,
    period_indexes: HashMap<Instant, usize>,
    last_period: usize,
    cell_indexes: HashMap<Cell, usize>,
    cells: Vec<(Cell, Sum)>,
    /// For each row of a session report, its latest project.
    projects: HashMap<usize, (Option<Instant>, String)>,
    straddling: Option<Sum>,
    declined: Option<Sum>,
}

impl Table<'_> {
    pub fn fill(scope: Scope<'_>) -> Result<Report> {
        let mut table = Table {
            scope: &scope,
            is_by_session: scope.by.contains(&Dimension::Session),
            periods: Vec::new(),
            period_indexes: HashMap::default(),
            last_period: 0,
            cell_indexes: HashMap::default(),
            cells: Vec::new(),
            projects: HashMap::default(),
            straddling: None,
            declined: None,
        };
        scope.rollups(|entry| table.sum_for(entry).add(entry))?;
        scope.spans(|entry, _| table.sum_for(entry).add(entry))?;
        if scope.query.percentiles {
            scope.sightings(|entry, sighting| {
                let tokens = &entry.usage.tokens;
                if let Some((input, output)) =
                    tokens.total_input.zip(tokens.output).filter(|_| sighting.is_counted)
                {
                    table.sum_for(entry).call_sizes.push(input + output);
                }
                Ok(())
            })?;
        }
        table.finish()
    }

    fn sum_for(&mut self, entry: &Entry<'_>) -> &mut Sum {
        if entry.is_span && !self.scope.contains(entry) {
            return self.straddling.get_or_insert_default();
        }
        if entry.profile.is_declined() {
            return self.declined.get_or_insert_default();
        }
        let periods =
            self.scope.query.grouping.period_kind().zip(entry.bounds).map(|(kind, (start, end))| {
                let first = self.period(kind, start);
                (
                    first,
                    if entry.is_span { self.period(kind, end - TimeDelta::milliseconds(1)) } else { first },
                )
            });
        let cell = Cell {
            periods,
            group: entry.profile.group,
            session: entry.session.filter(|_| self.is_by_session),
        };
        let index = *self.cell_indexes.entry(cell).or_insert_with(|| {
            self.cells.push((cell, Sum::default()));
            self.cells.len() - 1
        });
        if let Some(project) =
            entry.profile.project.as_ref().filter(|_| self.scope.query.grouping == Grouping::Session)
        {
            let seen = (entry.bounds.map(|(start, _)| start), project);
            if self.projects.get(&index).is_none_or(|(at, known)| known != project && (*at, known) < seen) {
                self.projects.insert(index, (seen.0, project.clone()));
            }
        }
        &mut self.cells[index].1
    }

    fn period(&mut self, kind: PeriodKind, at: Instant) -> usize {
        if !self.periods.get(self.last_period).is_some_and(|period| period.contains(at)) {
            let period = self.scope.calendar.period(kind, at);
            self.last_period = *self.period_indexes.entry(period.start).or_insert_with(|| {
                self.periods.push(period);
                self.periods.len() - 1
            });
        }
        self.last_period
    }

    fn finish(mut self) -> Result<Report> {
        let (scope, query) = (self.scope, self.scope.query);
        let (mut rows, mut spans, mut totals) =
            (Vec::with_capacity(self.cells.len()), Vec::new(), Sum::default());
        let now = scope.reader.ledger.now();
        for (index, (cell, sum)) in std::mem::take(&mut self.cells).into_iter().enumerate() {
            totals.merge(&sum)?;
            let mut keys = scope.profiles.keys(cell.group);
            if let Some(session) = cell.session {
                keys.insert(Dimension::Session, scope.reader.view.session(session)?.name.clone());
            }
            let (start, end) = sum.bounds.unzip();
            let mut row = Row { period: None, start, end, is_partial: false, keys, figures: sum.finish() };
            match cell.periods.map(|(first, last)| (&self.periods[first], &self.periods[last])) {
                Some((period, last)) if period == last => {
                    let is_cut = Some(period.start) < scope.range.since
                        || scope.range.until.is_some_and(|until| period.end > until);
                    let (start, end) = (Some(period.start), Some(period.end));
                    rows.push(Row {
                        period: Some(period.label.clone()),
                        start,
                        end,
                        is_partial: is_cut || period.end > now,
                        ..row
                    });
                }
                Some((first, last)) => {
                    spans.push(Row { period: Some(format!("{}/{}", first.label, last.label)), ..row })
                }
                None if query.grouping.period_kind().is_some() => spans.push(row),
                None => {
                    if query.grouping == Grouping::Session {
                        row.period = row.keys[&Dimension::Session].clone();
                        row.keys
                            .entry(Dimension::Project)
                            .or_insert(self.projects.remove(&index).map(|(_, project)| project));
                    }
                    rows.push(row);
                }
            }
        }
        let time = |row: &Row| match query.grouping {
            Grouping::Session => row.end,
            Grouping::Total => None,
            _ => row.start,
        };
        let order = |row: &Row| (time(row), Reverse(row.figures.known_tokens));
        for list in [&mut rows, &mut spans] {
            list.sort_unstable_by(|a, b| {
                order(a).cmp(&order(b)).then_with(|| (&a.keys, a.end).cmp(&(&b.keys, b.end)))
            });
        }
        Ok(Report {
            revision: scope.reader.revision(),
            timezone: scope.calendar.zone.name().to_owned(),
            grouping: query.grouping,
            by: scope.by.clone(),
            since: query.since,
            until: query.until,
            at_todays_prices: query.at_todays_prices,
            rows,
            spans,
            totals: totals.finish(),
            straddling: self.straddling.map(Sum::finish),
            declined: self.declined.map(Sum::finish),
            sources: Vec::new(),
        })
    }
}
