//! Takes the agents' OpenTelemetry over OTLP/HTTP, on loopback only.
//!
//! [`crate::Ledger::issue_token`] makes a bearer token for one agent, and [`crate::Ledger::telemetry_setup`] gives the settings that
//! point the agent at the receiver.

mod setup;
mod tokens;

pub use setup::{DEFAULT_PORT, Setup, TOKEN_PLACEHOLDER};
pub use tokens::{IssuedToken, Token};
