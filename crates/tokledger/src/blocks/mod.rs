//! Five-hour windows, as subscription plans meter usage.

mod windows;

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DurationRound, TimeDelta};
use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::{Amount, Instant, LimitReading, Money, MoneyError};
use tokledger_store::TimeRange;
use windows::{LENGTH, QUARTER, Window};

use crate::report::{Entry, Scope, Sum};
use crate::{Figures, Filter, Query, Reader, Result, Source};

/// Each agent's five-hour windows, and its real limits where it records them.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Blocks {
    /// The revision of the ledger that everything here comes from.
    pub revision: u64,
    /// The zone of the query's dates.
    pub timezone: String,
    /// The windows that touch the range, each whole, in order of time.
    pub blocks: Vec<Block>,
    /// Sums that lie in no single window.
    pub spans: Option<Figures>,
    /// The blocks and spans together.
    pub totals: Figures,
    /// The last reading of each limit.
    pub limits: Vec<Limit>,
    /// The state of each source that the filter's agents have.
    pub sources: Vec<Source>,
}

/// One agent's usage in one window.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Block {
    /// The agent's id.
    pub agent: String,
    /// When the window opened.
    pub start: Instant,
    /// When it resets.
    pub end: Instant,
    /// Whether the times are inferred from the calls, not recorded by the agent.
    pub is_inferred: bool,
    /// Whether the window is open now.
    pub is_active: bool,
    /// The last share of the plan's limit that the agent recorded in it.
    pub used_percent: Option<f64>,
    /// For the open window, the pace so far and where it leads. Always inferred.
    pub pace: Option<Pace>,
    /// Its figures.
    #[serde(flatten)]
    pub figures: Figures,
}

/// The average rate from a window's first call until now, and the totals if it holds until the reset.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Pace {
    /// Whole minutes until the reset.
    pub minutes_left: u64,
    /// Known tokens a minute.
    pub tokens_per_minute: u128,
    /// Reference cost an hour, for each currency.
    pub cost_per_hour: Vec<Money>,
    /// Known tokens at the reset.
    pub projected_tokens: u128,
    /// Reference cost at the reset.
    pub projected_cost: Vec<Money>,
}

/// A plan's limit, as the agent last recorded it.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Limit {
    /// The agent's id.
    pub agent: String,
    /// The label or folder of the source, which stands for the account.
    pub source: String,
    /// Whether the window of the reading is still open. If not, the share says nothing about now.
    pub is_current: bool,
    /// The reading.
    #[serde(flatten)]
    pub reading: LimitReading,
}

type Windows = BTreeMap<String, Vec<(Window, Sum)>>;

impl Reader<'_> {
    /// The five-hour windows of a query's range and filter. Its grouping is ignored.
    pub fn blocks(&self, query: &Query) -> Result<Blocks> {
        self.blocks_in(Scope::new(self, query)?)
    }

    /// The windows that are open now.
    pub fn active_blocks(&self, query: &Query) -> Result<Blocks> {
        let mut scope = Scope::new(self, query)?;
        scope.range = TimeRange::inclusive(self.ledger.now(), self.ledger.now());
        self.blocks_in(scope)
    }

    fn blocks_in(&self, mut scope: Scope<'_>) -> Result<Blocks> {
        let (now, asked) = (self.ledger.now(), scope.range);
        let mut windows = self.lay_windows(scope.query, asked)?;
        let all = || windows.values().flatten().map(|(window, _)| window);
        // Rollups serve the quarter hours that lie in one window; calls the others, and the open window's pace.
        let quarter_of = |at: Instant| at.duration_trunc(QUARTER).unwrap_or(at);
        let mut detailed: BTreeSet<Instant> = all()
            .flat_map(|window| [window.start, window.end])
            .filter(|at| quarter_of(*at) != *at)
            .map(quarter_of)
            .collect();
        for open in all().filter(|window| window.contains(now)) {
            detailed.extend(std::iter::successors(Some(quarter_of(open.start)), |at| {
                Some(*at + QUARTER).filter(|at| *at < open.end)
            }));
        }
        let extent =
            all().map(|window| quarter_of(window.start)).min().zip(all().map(|window| window.end).max());

        let mut apart = None::<Sum>;
        let mut add = |entry: &Entry<'_>| match window_for(&mut windows, entry) {
            _ if entry.profile.is_declined() => Ok(()),
            Some(sum) => sum.add(entry),
            None if entry.is_span && entry.bounds.is_none_or(|bounds| asked.touches(bounds)) => {
                apart.get_or_insert_default().add(entry)
            }
            None => Ok(()),
        };
        if let Some((since, until)) = extent {
            scope.range = TimeRange { since: Some(since), until: Some(until) };
            let is_detailed = |entry: &Entry<'_>| {
                entry.bounds.is_some_and(|(start, _)| detailed.contains(&quarter_of(start)))
            };
            scope.rollups(|entry| if is_detailed(entry) { Ok(()) } else { add(entry) })?;
            if let Some((first, last)) = detailed.first().zip(detailed.last()) {
                scope.range = TimeRange { since: Some(*first), until: Some(*last + QUARTER) };
                scope.sightings(|entry, sighting| {
                    if sighting.is_counted && is_detailed(entry) { add(entry) } else { Ok(()) }
                })?;
            }
        }
        scope.range = TimeRange {
            since: asked.since.map(|since| since - LENGTH),
            until: asked.until.map(|until| until + LENGTH),
        };
        scope.spans(|entry, _| add(entry))?;

        let mut totals = apart.clone().unwrap_or_default();
        let mut blocks = Vec::new();
        for (agent, windows) in windows {
            for (window, sum) in windows.into_iter().filter(|(window, sum)| {
                sum.bounds.is_some() || (window.contains(now) && window.used_percent.is_some())
            }) {
                totals.merge(&sum)?;
                blocks.push(block(agent.clone(), window, sum, now)?);
            }
        }
        blocks.sort_by_key(|block| block.start);
        let (timezone, limits) = (scope.calendar.zone.name().to_owned(), self.limits(&scope.query.filter)?);
        Ok(Blocks {
            revision: self.revision(),
            timezone,
            blocks,
            spans: apart.map(Sum::finish),
            totals: totals.finish(),
            limits,
            sources: self.sources_of(&scope.query.filter)?,
        })
    }

    /// The last reading of each limit of the filter's agents.
    pub fn limits(&self, filter: &Filter) -> Result<Vec<Limit>> {
        let mut limits = Vec::new();
        for source in self.stored_sources.iter().filter(|source| filter.admits_source(source)) {
            limits.extend(self.view.latest_limits(source.key)?.into_iter().map(|reading| Limit {
                agent: source.agent.clone(),
                source: source.label.clone().unwrap_or_else(|| source.root.clone()),
                is_current: reading.resets_at > Some(self.ledger.now()),
                reading,
            }));
        }
        Ok(limits)
    }

    /// The windows that touch a range. All of an account's calls open them, whatever else is filtered.
    fn lay_windows(&self, query: &Query, range: TimeRange) -> Result<Windows> {
        let filter = Filter {
            agents: query.filter.agents.clone(),
            sources: query.filter.sources.clone(),
            ..Filter::default()
        };
        let accounts = Query { filter, ..Query::default() };
        let mut scope = Scope::new(self, &accounts)?;
        // Each window starts where the last one allows, so look back until every agent has had a long pause.
        let mut lookback = TimeDelta::days(1);
        let activity = loop {
            scope.range = TimeRange {
                since: range.since.map(|since| since - lookback),
                until: range.until.map(|until| until + LENGTH),
            };
            let mut activity: BTreeMap<String, Vec<Instant>> = BTreeMap::new();
            scope.rollups(|entry| {
                let agent = &entry.profile.stored.agent;
                let quarters = match activity.get_mut(agent) {
                    Some(quarters) => quarters,
                    None => activity.entry(agent.clone()).or_default(),
                };
                quarters.extend(
                    entry.bounds.map(|(start, _)| start).filter(|start| quarters.last() != Some(start)),
                );
                Ok(())
            })?;
            let has_pause = |quarters: &Vec<Instant>| {
                let before = quarters.iter().copied().filter(|quarter| Some(*quarter) < range.since);
                let times: Vec<Instant> =
                    scope.range.since.into_iter().chain(before).chain(range.since).collect();
                times.is_empty() || times.windows(2).any(|pair| pair[1] - pair[0] >= LENGTH)
            };
            if activity.values().all(has_pause) {
                break activity;
            }
            lookback = lookback * 4;
        };
        let mut readings: BTreeMap<String, Vec<LimitReading>> =
            activity.keys().map(|agent| (agent.clone(), Vec::new())).collect();
        for source in self.stored_sources.iter().filter(|source| accounts.filter.admits_source(source)) {
            readings
                .entry(source.agent.clone())
                .or_default()
                .extend(self.view.limits_in(source.key, scope.range)?);
        }
        let lay = |(agent, readings): (String, _)| {
            let laid = windows::complete(
                &windows::recorded(readings),
                activity.get(&agent).map_or(&[], Vec::as_slice),
            );
            let touching = laid
                .into_iter()
                .filter(|window| range.touches((window.start, window.end - TimeDelta::milliseconds(1))));
            (agent, touching.map(|window| (window, Sum::default())).collect())
        };
        Ok(readings.into_iter().map(lay).collect())
    }
}

impl Window {
    fn contains(&self, at: Instant) -> bool {
        (self.start..self.end).contains(&at)
    }
}

fn window_for<'a>(windows: &'a mut Windows, entry: &Entry<'_>) -> Option<&'a mut Sum> {
    let (windows, (start, end)) = (windows.get_mut(&entry.profile.stored.agent)?, entry.bounds?);
    let index = windows.partition_point(|(window, _)| window.end <= start);
    windows
        .get_mut(index)
        .filter(|(window, _)| window.start <= start && end <= window.end)
        .map(|(_, sum)| sum)
}

fn block(agent: String, window: Window, sum: Sum, now: Instant) -> Result<Block> {
    let (is_active, first_call) = (window.contains(now), sum.bounds.map(|(first, _)| first));
    let figures = sum.finish();
    let pace = first_call
        .filter(|_| is_active)
        .map(|first| pace(&figures, now - first, window.end - now))
        .transpose()?;
    let Window { start, end, used_percent } = window;
    Ok(Block {
        agent,
        start,
        end,
        is_inferred: used_percent.is_none(),
        is_active,
        used_percent,
        pace,
        figures,
    })
}

fn pace(figures: &Figures, elapsed: TimeDelta, left: TimeDelta) -> Result<Pace> {
    // The first seconds of a window would project absurd figures.
    let elapsed_s = elapsed.num_seconds().max(60);
    let tokens_in = |seconds: i64| {
        figures.known_tokens * u128::from(seconds.unsigned_abs()) / u128::from(elapsed_s.unsigned_abs())
    };
    let cost_in = |seconds: i64| {
        let scaled = |cost: &crate::Cost| {
            let femtos = cost.amount.femtos().checked_mul(seconds.into()).ok_or(MoneyError::Overflow)?
                / i128::from(elapsed_s);
            Ok(Money { currency: cost.currency, amount: Amount::from_femtos(femtos) })
        };
        figures.reference_cost().map(scaled).collect::<Result<Vec<_>>>()
    };
    Ok(Pace {
        minutes_left: left.num_minutes().unsigned_abs(),
        tokens_per_minute: tokens_in(60),
        cost_per_hour: cost_in(3600)?,
        projected_tokens: tokens_in(elapsed_s + left.num_seconds()),
        projected_cost: cost_in(elapsed_s + left.num_seconds())?,
    })
}
