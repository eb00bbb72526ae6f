//! Measures each budget against its current period.

use chrono::TimeDelta;
use tokledger_core::{Amount, Currency, Instant, Money, MoneyError, Period};

use super::{Budget, BudgetDoubt, BudgetLimit, BudgetReport, BudgetState, BudgetStatus};
use crate::{Cost, CostKind, Figures, Filter, Grouping, Ledger, Query, Reader, Result, Source};

const FEMTOS_PER_UNIT: i128 = 10i128.pow(15);
/// There is no forecast until this share of the period has passed, as one early burst would dominate it.
const FORECAST_AFTER_PERCENT: i64 = 10;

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
        doubts
            .extend(report.declined.map(|attempts| BudgetDoubt::Declined { tokens: attempts.known_tokens }));
        if sources.iter().any(|source| source.status.is_faulty() && ever.filter.admits_agent(&source.agent)) {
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
                let used = (totals.known_tokens > 0 || !is_inexact).then_some(whole(totals.known_tokens)?);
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
        let (ours, others): (Vec<&Cost>, _) = totals.costs(kind).partition(|cost| cost.currency == currency);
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
