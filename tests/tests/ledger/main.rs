//! From logs to answers, through the library.

mod blocks;
mod claude;
mod codex;
mod collecting;
mod dashboard;
mod explaining;
mod lines;
mod reports;
mod settings;
mod settings_edit;
mod simulation;

use tokledger::{Figures, Ledger, Source};
use tokledger_tests::{ClaudeCall, User};

const LOG: &str = ".claude/projects/app/s1.jsonl";
const NOON: &str = "2026-03-01T12:00:00Z";

fn line(id: &str, input: u64, output: u64) -> String {
    ClaudeCall::new(id, NOON, input, output).line()
}

fn user_with(content: impl AsRef<[u8]>) -> User {
    let user = User::default();
    user.write(LOG, content);
    user
}

/// Calls and known tokens.
fn counts(figures: &Figures) -> (u128, u128) {
    (figures.calls, figures.known_tokens)
}

fn only_source(ledger: &Ledger) -> Source {
    let mut sources = ledger.sources().unwrap();
    assert_eq!(sources.len(), 1, "{sources:?}");
    sources.remove(0)
}

/// The slug and line of each diagnostic.
fn findings(source: &Source) -> Vec<(&'static str, u64)> {
    source.diagnostics.iter().map(|found| (found.code.slug, found.position.line)).collect()
}

fn cost(figures: &Figures) -> String {
    figures.reference_cost().map(|cost| cost.amount.to_string()).collect()
}
