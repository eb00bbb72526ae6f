use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokledger_core::PeriodKind;
use tokledger_store::StoredSource;

use crate::WeekStart;

/// What to report.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Query {
    /// What a row stands for.
    pub grouping: Grouping,
    /// Divides each row further.
    pub by: Vec<Dimension>,
    /// The first local day.
    pub since: Option<NaiveDate>,
    /// The last local day.
    pub until: Option<NaiveDate>,
    /// An IANA zone instead of the user's.
    pub timezone: Option<String>,
    /// A first day of the week instead of the user's.
    pub week_start: Option<WeekStart>,
    /// Which usage to include.
    pub filter: Filter,
    /// Counts a subagent's session as the session that started it.
    pub fold_subagents: bool,
    /// Adds tokens-per-call percentiles, which takes a pass over the calls.
    pub percentiles: bool,
    /// Prices all usage at today's rates.
    pub at_todays_prices: bool,
}

impl Query {
    /// All usage, by a grouping.
    pub fn new(grouping: Grouping) -> Self {
        Self { grouping, ..Self::default() }
    }
}

/// What a row of a report stands for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Grouping {
    /// A local hour.
    Hour,
    /// A local day.
    #[default]
    Day,
    /// A week.
    Week,
    /// A month, from the user's billing day.
    Month,
    /// A session.
    Session,
    /// The whole range.
    Total,
}

impl Grouping {
    /// The length of a row, if it is one of time.
    pub fn period_kind(self) -> Option<PeriodKind> {
        match self {
            Self::Hour => Some(PeriodKind::Hour),
            Self::Day => Some(PeriodKind::Day),
            Self::Week => Some(PeriodKind::Week),
            Self::Month => Some(PeriodKind::Month),
            Self::Session | Self::Total => None,
        }
    }
}

/// Something to break usage down by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Dimension {
    /// The agent's id.
    Agent,
    /// The model, after the user's aliases. One name at two providers stays two models.
    Model,
    /// Who served it, as logged.
    Provider,
    /// The repository, or else the working folder.
    Project,
    /// The version control branch.
    Branch,
    /// The session.
    Session,
    /// The source's label, or else its folder.
    Source,
    /// The machine.
    Host,
    /// `main`, `subagent` or `auxiliary`.
    Purpose,
    /// `completed`, `failed` or `cancelled`.
    Outcome,
}

impl Dimension {
    /// Every dimension.
    pub const ALL: [Self; 10] = [
        Self::Agent,
        Self::Model,
        Self::Provider,
        Self::Project,
        Self::Branch,
        Self::Session,
        Self::Source,
        Self::Host,
        Self::Purpose,
        Self::Outcome,
    ];

    /// The name used in JSON and on the command line.
    pub fn label(self) -> &'static str {
        ["agent", "model", "provider", "project", "branch", "session", "source", "host", "purpose", "outcome"]
            [self as usize]
    }
}

impl std::str::FromStr for Dimension {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known =
            Self::ALL.into_iter().find(|dimension| dimension.label().eq_ignore_ascii_case(name.trim()));
        known.ok_or_else(|| format!("use one of {}", Self::ALL.map(Self::label).join(", ")))
    }
}

/// Which usage to include: it must match one value of every list that has any. Letter case is ignored.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    /// Agent ids.
    pub agents: Vec<String>,
    /// Model names, as logged or in any listed spelling. `*` stands for any text.
    pub models: Vec<String>,
    /// Providers, as logged.
    pub providers: Vec<String>,
    /// Paths of projects, or their last parts.
    pub projects: Vec<String>,
    /// Branches.
    pub branches: Vec<String>,
    /// Sessions, or the starts of their names.
    pub sessions: Vec<String>,
    /// Labels, folders or ids of sources.
    pub sources: Vec<String>,
    /// Names or ids of machines.
    pub hosts: Vec<String>,
    /// Purposes.
    pub purposes: Vec<String>,
    /// Outcomes.
    pub outcomes: Vec<String>,
}

impl Filter {
    pub(crate) fn admits_source(&self, source: &StoredSource) -> bool {
        self.admits_agent(&source.agent)
            && admits(&self.sources, [source.label.as_deref(), Some(&source.root), Some(&source.uid)])
    }

    pub(crate) fn admits_agent(&self, agent: &str) -> bool {
        admits(&self.agents, [Some(agent)])
    }
}

/// Whether nothing is wanted in particular, or one of a thing's names is.
pub(super) fn admits<'a>(wanted: &[String], names: impl IntoIterator<Item = Option<&'a str>>) -> bool {
    wanted.is_empty()
        || names
            .into_iter()
            .flatten()
            .any(|name| wanted.iter().any(|pattern| matches(&pattern.to_lowercase(), &name.to_lowercase())))
}

fn matches(pattern: &str, name: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(rest) = name.strip_prefix(pieces.next().unwrap_or_default()) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    pieces
        .try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1))
        .is_some_and(|rest| rest.ends_with(last))
}
