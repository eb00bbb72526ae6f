//! Limits on tokens or money for a day, week or month.

mod alerts;
mod budget;
mod measure;
mod status;

pub use alerts::BudgetAlert;
pub use budget::{Budget, BudgetLimit, BudgetPeriod};
pub use status::{BudgetDoubt, BudgetReport, BudgetState, BudgetStatus};
