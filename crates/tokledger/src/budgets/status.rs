//! Measures each budget against its current period.

use chrono::{NaiveDate, TimeDelta};
use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::{Amount, Currency, Instant, Money, MoneyError, Period};

use super::{Budget, BudgetLimit};
use crate::{CostKind, Figures, Filter, Grouping, Ledger, Query, Reader, Result, Source, SourceStatus};

const FEMTOS_PER_UNIT: i128 = 10i128.pow(15);
/// There is no forecast until this share of the period has passed, as one early burst would dominate it.
const FORECAST_AFTER_PERCENT: i64 = 10;

/// Every budget in the settings, measured now.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct BudgetReport {
    /// The revision of the ledger that everything here comes from.
    pub revision: u64,
    /// In the order of the settings.
    pub budgets: Vec<BudgetStatus>,
    /// The state of each source.
    pub sources: Vec<Source>,
}

/// One budget in its current period. Amounts are money in `currency`, or whole tokens if that is `None`.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct BudgetStatus {
    /// The budget's name, or one made from what it covers.
    pub name: String,
    /// The budget, as in the settings.
    pub budget: Budget,
    /// The period's label, as in reports.
    pub period: String,
    /// Its first instant.
    pub start: Instant,
    /// The first instant after it.
    pub end: Instant,
    /// Its last local day.
    pub last_day: NaiveDate,
    /// The currency of the amounts; `None` for tokens.
    pub currency: Option<Currency>,
    /// The limit.
    pub limit: Amount,
    /// What is known to be used. `None` if there is usage and none of it could be measured.
    pub used: Option<Amount>,
    /// `used` as a percentage of the limit, for display. Every comparison is made on the exact amounts.
    pub used_percent: Option<f64>,
    /// The verdict.
    pub state: BudgetState,
    /// Why `used` may be too low.
    pub doubts: Vec<BudgetDoubt>,
    /// Whether `used` rests on an assumed cache lifetime, request size or the like.
    pub is_assumed: bool,
    /// The alert percentages that `used` has reached.
    pub reached: Vec<u16>,
    /// What the whole period will use at its pace so far. `None` in its first tenth.
    pub forecast: Option<Amount>,
    /// When that pace reaches the limit, if that is still to come in this period.
    pub reaches_limit_at: Option<Instant>,
}

/// Whether a budget is kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BudgetState {
    /// All usage is measured, and is at most the limit.
    Within,
    /// What is measured is at most the limit, but there is more.
    Uncertain,
    /// What is measured is above the limit.
    Over,
}

/// Why a budget's usage may be higher than measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum BudgetDoubt {
    /// Some tokens have no reference price.
    Unpriced {
        /// How many.
        tokens: u128,
    },
    /// Some usage has no cost of the budget's kind.
    NoCost,
    /// Some cost is in another currency, and is never converted.
    OtherCurrency {
        /// That cost.
        cost: Money,
    },
    /// Some records lack their input or output, or hold counts that are not exact.
    InexactCounts,
    /// Some usage is known only as a sum that reaches beyond the period.
    Straddling {
        /// The tokens of the whole sum.
        tokens: u128,
    },
    /// A source could not be read in full.
    UnreadSource,
    /// The ledger has no usage at all in the budget's project, whose name may be wrong.
    UnknownProject,
}

impl BudgetState {
    /// The name used in JSON and on screen.
    pub fn label(self) -> &'static str {
        ["within", "uncertain", "over"][self as usize]
    }
}

impl std::fmt::Display for BudgetDoubt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Unpriced { tokens } => write!(f, "{tokens} tokens have no price"),
            Self::NoCost => f.write_str("some usage has no cost of this kind"),
            Self::OtherCurrency { cost } => {
                write!(f, "{} {} is in another currency", cost.amount.rounded(2), cost.currency)
            }
            Self::InexactCounts => f.write_str("some token counts are unknown or inexact"),
            Self::Straddling { tokens } => {
                write!(f, "{tokens} tokens are in sums that reach beyond the period")
            }
            Self::UnreadSource => f.write_str("a source could not be read in full"),
            Self::UnknownProject => f.write_str("the ledger has no usage in this project"),
        }
    }
}

impl BudgetReport {
    /// The worst state of any budget; `Within` if there is none.
    pub fn state(&self) -> BudgetState {
        self.budgets.iter().map(|status| status.state).max().unwrap_or(BudgetState::Within)
    }
}

impl Ledger {
    /// Measures the budgets in the settings. See [`Reader::budgets`].
    pub fn budgets(&self) -> Result<BudgetReport> {
        self.read(|reader| reader.budgets())
    }
}

impl Reader<'_> {
    /// Measures each budget in the settings against the period that holds the ledger's "now". It fires no alert.
    pub fn budgets(&self) -> Result<BudgetReport> {
        let (sources, now) = (self.sources()?, self.ledger.now());
        let budgets = self.ledger.settings.budgets.iter().map(|budget| self.measure(budget, &sources, now));
        Ok(BudgetReport { revision: self.revision(), budgets: budgets.collect::<Result<_>>()?, sources })
    }

    fn measure(&self, budget: &Budget, sources: &[Source], now: Instant) -> Result<BudgetStatus> {
        let calendar = self.ledger.calendar(None)?;
        let period = calendar.period(budget.period.kind(), now);
        let last_day = calendar.date(period.end - TimeDelta::milliseconds(1));
        let projects = budget.project.iter().map(|path| self.ledger.environment().expand(path.trim()));
        let filter = Filter {
            agents: budget.agent.iter().cloned().collect(),
            projects: projects.map(|path| path.to_string_lossy().into_owned()).collect(),
            ..Filter::default()
        };
        let ever = Query { filter, ..Query::new(Grouping::Total) };
        let report = self.tabulate(&Query {
            since: Some(calendar.date(period.start)),
            until: Some(last_day),
            ..ever.clone()
        })?;

        let Measured { limit, currency, used, is_assumed, mut doubts } =
            Measured::new(budget.limit, &report.totals)?;
        doubts.extend(report.straddling.map(|sums| BudgetDoubt::Straddling { tokens: sums.known_tokens }));
        let is_unread =
            |source: &Source| matches!(source.status, SourceStatus::Partial | SourceStatus::Failed);
        if sources.iter().any(|source| is_unread(source) && ever.filter.admits_agent(&source.agent)) {
            doubts.push(BudgetDoubt::UnreadSource);
        }
        if budget.project.is_some() && report.rows.is_empty() && self.tabulate(&ever)?.rows.is_empty() {
            doubts.push(BudgetDoubt::UnknownProject);
        }

        let known = used.unwrap_or_default();
        let mut reached = Vec::new();
        for &percent in &budget.alert_at {
            if scaled(known, 100, 1)? >= scaled(limit, percent.into(), 1)? {
                reached.push(percent);
            }
        }
        let state = match doubts[..] {
            _ if known > limit => BudgetState::Over,
            [] => BudgetState::Within,
            _ => BudgetState::Uncertain,
        };
        let decimals = if currency.is_some() { 2 } else { 0 };
        let forecast = used.map(|used| forecast(used, &period, now)).transpose()?.flatten();
        let share = known.femtos() as f64 / limit.femtos() as f64;
        let reaches_limit_at = (known < limit && forecast > Some(limit)).then(|| {
            period.start + TimeDelta::seconds(((now - period.start).as_seconds_f64() / share).round() as i64)
        });
        Ok(BudgetStatus {
            name: budget.title(),
            budget: budget.clone(),
            period: period.label,
            start: period.start,
            end: period.end,
            last_day,
            currency,
            limit,
            used,
            used_percent: used.map(|_| share * 100.0),
            state,
            doubts,
            is_assumed,
            reached,
            forecast: forecast.map(|amount| amount.rounded(decimals).parse()).transpose()?,
            reaches_limit_at,
        })
    }
}

/// A limit and a period's usage, in the same unit.
struct Measured {
    limit: Amount,
    currency: Option<Currency>,
    used: Option<Amount>,
    is_assumed: bool,
    doubts: Vec<BudgetDoubt>,
}

impl Measured {
    fn new(limit: BudgetLimit, totals: &Figures) -> Result<Self, MoneyError> {
        let is_idle = totals.calls == 0 && totals.known_tokens == 0 && totals.cost.is_empty();
        let is_inexact = totals.total_tokens.is_none() || totals.inexact_tokens > 0;
        let mut doubts = Vec::from_iter(is_inexact.then_some(BudgetDoubt::InexactCounts));
        let (kind, Money { currency, amount }) = match limit {
            BudgetLimit::Cost(kind, money) => (kind, money),
            BudgetLimit::Tokens(tokens) => {
                let used =
                    Some(whole(totals.known_tokens)?).filter(|_| totals.known_tokens > 0 || !is_inexact);
                return Ok(Self {
                    limit: whole(tokens.into())?,
                    currency: None,
                    used,
                    is_assumed: false,
                    doubts,
                });
            }
        };
        let is_whole = is_idle || totals.costs(kind).next().is_some_and(|cost| !cost.is_partial);
        if kind == CostKind::Reference && totals.unpriced_tokens > 0 {
            doubts.push(BudgetDoubt::Unpriced { tokens: totals.unpriced_tokens });
        } else if !is_whole && (kind != CostKind::Reference || !is_inexact) {
            doubts.push(BudgetDoubt::NoCost);
        }
        let (ours, others): (Vec<&crate::Cost>, _) =
            totals.costs(kind).partition(|cost| cost.currency == currency);
        let foreign = others.iter().map(|cost| Money { currency: cost.currency, amount: cost.amount });
        doubts.extend(foreign.map(|cost| BudgetDoubt::OtherCurrency { cost }));
        let used = ours.first().map(|cost| cost.amount).or(is_idle.then_some(Amount::ZERO));
        Ok(Self {
            limit: amount,
            currency: Some(currency),
            used,
            is_assumed: ours.iter().any(|cost| cost.is_assumed),
            doubts,
        })
    }
}

fn forecast(used: Amount, period: &Period, now: Instant) -> Result<Option<Amount>, MoneyError> {
    let [elapsed, length] = [now, period.end].map(|at| (at - period.start).num_seconds());
    (elapsed * 100 >= length * FORECAST_AFTER_PERCENT)
        .then(|| scaled(used, length.into(), elapsed.into()))
        .transpose()
}

fn whole(count: u128) -> Result<Amount, MoneyError> {
    scaled(Amount::from_femtos(FEMTOS_PER_UNIT), count.try_into().map_err(|_| MoneyError::Overflow)?, 1)
}

/// Divides first, so that it overflows only if the result does.
fn scaled(amount: Amount, times: i128, over: i128) -> Result<Amount, MoneyError> {
    let (quotient, remainder) = (amount.femtos() / over, amount.femtos() % over);
    let femtos = quotient.checked_mul(times).and_then(|most| most.checked_add(remainder * times / over));
    femtos.map(Amount::from_femtos).ok_or(MoneyError::Overflow)
}
