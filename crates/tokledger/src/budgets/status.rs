//! How a budget stands in its current period.

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::Serialize;
use tokledger_core::{Amount, Currency, Instant, Money};

use super::Budget;
use crate::Source;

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
    /// Some attempts were declined by a model. They may be billed, and are not counted.
    Declined {
        /// Their tokens.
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
            Self::Declined { tokens } => {
                write!(f, "{tokens} tokens are in declined attempts, which may be billed")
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
