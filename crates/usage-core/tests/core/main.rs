//! The record model, against values worked out on paper.

mod calendar;
mod coverage;
mod math;
mod pairing;

use std::sync::Arc;

use tokledger_core::{Call, Context, Id, Instant, Tokens};

fn at(text: &str) -> Instant {
    text.parse().unwrap()
}

fn minute(minute: i64) -> Instant {
    at("2026-03-01T00:00:00Z") + chrono::TimeDelta::minutes(minute)
}

fn tokens(input: u64, output: u64) -> Tokens {
    Tokens::with_uncached_input(Some(input), Some(0), Some(0)).output(Some(output))
}

fn context(session: &str, model: &str) -> Context {
    Context { session: Some(session.into()), model: Some(model.into()), ..Context::default() }
}

fn call(id: &str, session: &str, at_minute: i64, input: u64) -> Call {
    Call::new(Id::of(id), minute(at_minute), Arc::new(context(session, "m")), tokens(input, 0))
}
