//! Decides what is due. It knows no clock, file or thread: the time is an argument.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::{Instant, Zone};

use super::{Interval, Rule};

/// Lets a burst of writes end, so that it takes one scan.
const SETTLE: TimeDelta = TimeDelta::milliseconds(50);
/// The rest between two scans of a source that keeps changing.
const REST: TimeDelta = TimeDelta::milliseconds(250);
const BUSY_RETRY: TimeDelta = TimeDelta::milliseconds(100);
const FAILURE_RETRY: TimeDelta = TimeDelta::minutes(1);
/// Finds what a watcher missed.
const SAFETY_RESCAN: Interval = Interval::of_seconds(30 * 60);
const POLL: Interval = Interval::of_seconds(10);

/// Why a source is scanned. Of several that are waiting, the earliest names their one scan.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    /// The user asked.
    Manual,
    /// Its files changed.
    Change,
    /// Its time has come, or passed while nothing was running.
    Time,
    /// Its last scan failed.
    Retry,
}

/// How changes of a source's files are noticed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case", tag = "mode")]
pub enum Watching {
    /// Only at its scheduled times.
    #[default]
    Off,
    /// The system reports them.
    Events,
    /// The system cannot report them, so it is scanned every ten seconds.
    Polling {
        /// Why not.
        reason: String,
    },
}

/// A scan to come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Run {
    /// When. If that has passed, it is due.
    pub at: Instant,
    /// Why.
    pub trigger: Trigger,
}

/// The rules and the waiting triggers of each agent.
///
/// A source has at most one scan due, however many triggers or scheduled times have gone by.
///
/// ```
/// use tokledger::core::{Zone, parse_rfc3339};
/// use tokledger::schedule::{Plan, ScheduleSettings, Watching};
///
/// let mut plan = Plan::new(Zone::UTC);
/// plan.set("claude", ScheduleSettings::default().rule("claude"), Watching::Off);
/// plan.started("claude", parse_rfc3339("2026-03-01T10:00:00Z")?);
///
/// let after_sleep = parse_rfc3339("2026-03-04T08:07:00Z")?;
/// assert_eq!(plan.due(after_sleep).as_deref(), Some("claude"));
/// plan.started("claude", after_sleep);
/// assert_eq!(plan.due(after_sleep), None);
/// # Ok::<(), tokledger::core::TimeError>(())
/// ```
#[derive(Debug, Clone)]
pub struct Plan {
    /// The zone of the rules' times of day.
    pub zone: Zone,
    /// While paused, only what the user asks for is due.
    pub is_paused: bool,
    sources: BTreeMap<String, Source>,
}

#[derive(Debug, Clone, Default)]
struct Source {
    rule: Option<Rule>,
    watching: Watching,
    /// Scheduled times up to this one have been served.
    served_until: Option<Instant>,
    requested_at: Option<Instant>,
    changed_at: Option<Instant>,
    ended: Option<(Instant, Ending)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Ending {
    Done,
    Failed,
    GaveWay,
}

impl Plan {
    /// A plan with no sources.
    pub fn new(zone: Zone) -> Self {
        Self { zone, is_paused: false, sources: BTreeMap::new() }
    }

    /// Adds a source, or changes its rule. Without a rule it is scanned only on request.
    pub fn set(&mut self, agent: &str, rule: Option<Rule>, watching: Watching) {
        let source = self.source(agent);
        (source.rule, source.watching) = (rule, watching);
    }

    /// Notes that the user asked for a scan.
    pub fn request(&mut self, agent: &str, now: Instant) {
        self.source(agent).requested_at.get_or_insert(now);
    }

    /// Forgets the scans that the user asked for.
    pub fn withdraw_requests(&mut self) {
        self.sources.values_mut().for_each(|source| source.requested_at = None);
    }

    /// Notes that a source's files changed.
    pub fn changed(&mut self, agent: &str, now: Instant) {
        self.source(agent).changed_at.get_or_insert(now);
    }

    /// Notes that a scan began, which serves every trigger so far. Later ones lead to one more.
    pub fn started(&mut self, agent: &str, now: Instant) {
        let source = self.source(agent);
        (source.served_until, source.requested_at, source.changed_at) = (Some(now), None, None);
    }

    /// Notes that a scan ended. One that failed is tried again in a minute.
    pub fn ended(&mut self, agent: &str, now: Instant, has_failed: bool) {
        self.source(agent).ended = Some((now, if has_failed { Ending::Failed } else { Ending::Done }));
    }

    /// Notes that a scan could not begin because another writer has the ledger. It stays due.
    pub fn gave_way(&mut self, agent: &str, now: Instant) {
        self.source(agent).ended = Some((now, Ending::GaveWay));
    }

    /// The source to scan now, if any: the one that has waited longest.
    ///
    /// Times in the future mean that the clock was set back. They become now, or they would hold up every
    /// scan until the clock reached them again.
    pub fn due(&mut self, now: Instant) -> Option<String> {
        for Source { served_until, requested_at, changed_at, ended, .. } in self.sources.values_mut() {
            let noted = [served_until.as_mut(), requested_at.as_mut(), changed_at.as_mut()];
            for time in noted.into_iter().chain([ended.as_mut().map(|(at, _)| at)]).flatten() {
                *time = now.min(*time);
            }
        }
        let runs = self.sources.keys().filter_map(|agent| Some((self.next_run(agent, now)?, agent)));
        runs.filter(|(run, _)| run.at <= now).min().map(|(_, agent)| agent.clone())
    }

    /// When the next scan of any source is.
    pub fn next_wake(&self, now: Instant) -> Option<Instant> {
        self.sources.keys().filter_map(|agent| self.next_run(agent, now)).map(|run| run.at).min()
    }

    /// A source's next scan; `None` if it is paused or disabled and none was asked for.
    pub fn next_run(&self, agent: &str, now: Instant) -> Option<Run> {
        let source = self.sources.get(agent)?;
        let run = |trigger| move |at| Run { at, trigger };
        let after = |ending, wait| source.ended.filter(|ended| ended.1 == ending).map(|(at, _)| at + wait);
        let (rested, retry) = (after(Ending::Done, REST), after(Ending::Failed, FAILURE_RETRY));
        let automatic = source.rule.as_ref().filter(|_| !self.is_paused).into_iter().flat_map(|rule| {
            let change = source.changed_at.and_then(|at| Some(at + SETTLE).max(rested));
            let timed = self.next_time(source, rule, now);
            [change.map(run(Trigger::Change)), timed.map(run(Trigger::Time))]
        });
        let automatic = automatic.flatten().min().map(|first| retry.map_or(first, run(Trigger::Retry)));
        let next = source.requested_at.map(run(Trigger::Manual)).or(automatic)?;
        Some(Run { at: after(Ending::GaveWay, BUSY_RETRY).map_or(next.at, |at| at.max(next.at)), ..next })
    }

    fn next_time(&self, source: &Source, rule: &Rule, now: Instant) -> Option<Instant> {
        let Some(served) = source.served_until.map(|served| served.min(now)) else { return Some(now) };
        let rescan = match source.watching {
            Watching::Off => None,
            Watching::Events => Some(SAFETY_RESCAN),
            Watching::Polling { .. } => Some(POLL),
        };
        rule.next_after(served, &self.zone).into_iter().chain(rescan.map(|gap| gap.next_after(served))).min()
    }

    fn source(&mut self, agent: &str) -> &mut Source {
        self.sources.entry(agent.to_owned()).or_default()
    }
}
