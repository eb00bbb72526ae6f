//! A budget as it stands in `config.toml`.

use std::borrow::Cow;
use std::collections::BTreeSet;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error as _, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use tokledger_core::{Amount, Currency, Money, PeriodKind};

use crate::CostKind;

const DEFAULT_ALERT_PERCENTS: [u16; 2] = [80, 100];
const MAX_ALERT_PERCENT: u16 = 1000;
/// A float with more digits may not be the number that was written.
const EXACT_FLOAT_DIGITS: usize = 15;

/// A limit on the usage of each day, week or month. It is serialized as in `config.toml`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(into = "Written")]
pub struct Budget {
    /// A name to show.
    pub name: Option<String>,
    /// How often it starts again.
    pub period: BudgetPeriod,
    /// The most that may be used.
    pub limit: BudgetLimit,
    /// Counts only this agent's usage.
    pub agent: Option<String>,
    /// Counts only this project's usage, named by its path or its last parts.
    pub project: Option<String>,
    /// The percentages of the limit at which an alert fires.
    pub alert_at: BTreeSet<u16>,
}

/// The user's own day, week or billing month.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", try_from = "String")]
#[schemars(!try_from)]
pub enum BudgetPeriod {
    /// A local day.
    Day,
    /// A week, from `week_start`.
    Week,
    /// A month, from `month_start_day`.
    Month,
}

/// What a budget limits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BudgetLimit {
    /// Input, cache included, plus output.
    Tokens(u64),
    /// One kind of cost in one currency.
    Cost(CostKind, Money),
}

impl Budget {
    /// A budget on all usage, with alerts at 80% and 100%.
    pub fn new(period: BudgetPeriod, limit: BudgetLimit) -> Self {
        Self {
            name: None,
            period,
            limit,
            agent: None,
            project: None,
            alert_at: DEFAULT_ALERT_PERCENTS.into(),
        }
    }

    /// Its name, or else one like `daily claude`.
    pub fn title(&self) -> String {
        let period = ["daily", "weekly", "monthly"][self.period as usize];
        let words = || [period].into_iter().chain(self.agent.as_deref()).chain(self.project.as_deref());
        let name = self.name.clone().filter(|name| !name.trim().is_empty());
        name.unwrap_or_else(|| words().collect::<Vec<_>>().join(" "))
    }
}

impl BudgetPeriod {
    pub(super) fn kind(self) -> PeriodKind {
        [PeriodKind::Day, PeriodKind::Week, PeriodKind::Month][self as usize]
    }
}

impl TryFrom<String> for BudgetPeriod {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "day" | "daily" => Ok(Self::Day),
            "week" | "weekly" => Ok(Self::Week),
            "month" | "monthly" => Ok(Self::Month),
            _ => Err(format!("{text:?} is not a budget's period: use day, week or month")),
        }
    }
}

/// A limit on the usage of each day, week or month. It has either `tokens` or `amount`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Written {
    /// A name to show.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    /// How often it starts again.
    period: BudgetPeriod,
    /// The most tokens: input, cache included, plus output.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "token_count")]
    tokens: Option<u64>,
    /// The most money.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "positive_amount")]
    amount: Option<Amount>,
    /// The currency of `amount`; US dollars if unset.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    currency: Option<Currency>,
    /// The kind of cost that `amount` limits; `reference` if unset.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "cost_kind")]
    cost: Option<CostKind>,
    /// Counts only this agent's usage.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    agent: Option<String>,
    /// Counts only this project's usage.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    project: Option<String>,
    /// The percentages of the limit at which an alert fires; 80 and 100 if unset.
    #[serde(default, deserialize_with = "percentages")]
    alert_at: Option<BTreeSet<u16>>,
}

impl TryFrom<Written> for Budget {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, &'static str> {
        let Written { name, period, tokens, amount, currency, cost, agent, project, alert_at } = written;
        let limit = match (tokens, amount) {
            (Some(_), None) if currency.is_some() || cost.is_some() => {
                return Err("a budget of `tokens` has no `currency` or `cost`");
            }
            (Some(tokens), None) => BudgetLimit::Tokens(tokens),
            (None, Some(amount)) => {
                let money = Money { currency: currency.unwrap_or(Currency::USD), amount };
                BudgetLimit::Cost(cost.unwrap_or(CostKind::Reference), money)
            }
            _ => return Err("a budget has either `tokens` or `amount`"),
        };
        if [&agent, &project].into_iter().flatten().any(|text| text.trim().is_empty()) {
            return Err("leave `agent` or `project` out to count all usage; neither can be empty");
        }
        Ok(Self {
            name,
            period,
            limit,
            agent,
            project,
            alert_at: alert_at.unwrap_or(DEFAULT_ALERT_PERCENTS.into()),
        })
    }
}

impl From<Budget> for Written {
    fn from(Budget { name, period, limit, agent, project, alert_at }: Budget) -> Self {
        let (tokens, amount, currency, cost) = match limit {
            BudgetLimit::Tokens(tokens) => (Some(tokens), None, None, None),
            BudgetLimit::Cost(kind, money) => (None, Some(money.amount), Some(money.currency), Some(kind)),
        };
        Self { name, period, tokens, amount, currency, cost, agent, project, alert_at: Some(alert_at) }
    }
}

/// Checks while still inside the table, so that an error points at this budget and not at the first.
impl<'de> Deserialize<'de> for Budget {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Table;

        impl<'de> Visitor<'de> for Table {
            type Value = Budget;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("a [[budgets]] table")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Budget, A::Error> {
                Written::deserialize(MapAccessDeserializer::new(map))?.try_into().map_err(A::Error::custom)
            }
        }

        deserializer.deserialize_map(Table)
    }
}

impl JsonSchema for Budget {
    fn schema_name() -> Cow<'static, str> {
        "Budget".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Written::json_schema(generator)
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number, such as 200 or 12.50")]
enum Number {
    Whole(i64),
    Float(f64),
    Text(String),
}

impl Number {
    fn digits(self) -> Result<String, &'static str> {
        let is_exact = |float: f64| format!("{float:.*e}", EXACT_FLOAT_DIGITS - 1).parse() == Ok(float);
        match self {
            Self::Whole(whole) => Ok(whole.to_string()),
            Self::Float(float) if is_exact(float) || float.is_nan() => Ok(float.to_string()),
            Self::Float(_) => Err("put a number of more than 15 digits in quotes, to keep it exact"),
            Self::Text(text) => Ok(text.trim().to_owned()),
        }
    }
}

fn digits<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Option::<Number>::deserialize(deserializer)?.map(Number::digits).transpose().map_err(D::Error::custom)
}

fn positive_amount<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Amount>, D::Error> {
    match digits(deserializer)?.map(|digits| digits.parse()).transpose().map_err(D::Error::custom)? {
        Some(amount) if amount <= Amount::ZERO => Err(D::Error::custom("a budget's amount must be above 0")),
        amount => Ok(amount),
    }
}

fn token_count<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    let count = |digits: String| digits.parse().ok().filter(|count| *count > 0);
    let wrong = || D::Error::custom("a budget's tokens are a whole number above 0, such as 5_000_000");
    digits(deserializer)?.map(|digits| count(digits).ok_or_else(wrong)).transpose()
}

fn cost_kind<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<CostKind>, D::Error> {
    let kinds = [CostKind::Reference, CostKind::Estimate, CostKind::Reported];
    let kind = |text: String| kinds.into_iter().find(|kind| kind.label().eq_ignore_ascii_case(text.trim()));
    let wrong = || D::Error::custom("a budget's cost is reference, estimate or reported");
    Option::deserialize(deserializer)?.map(|text| kind(text).ok_or_else(wrong)).transpose()
}

fn percentages<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<BTreeSet<u16>>, D::Error> {
    let is_valid = |percents: &Option<BTreeSet<u16>>| {
        percents.iter().flatten().all(|percent| (1..=MAX_ALERT_PERCENT).contains(percent))
    };
    let wrong = || D::Error::custom("`alert_at` lists whole percentages from 1 to 1000, such as [80, 100]");
    Option::deserialize(deserializer).ok().filter(is_valid).ok_or_else(wrong)
}
