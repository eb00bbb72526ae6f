//! Takes the agents' OpenTelemetry over OTLP/HTTP, on loopback only.
//!
//! [`crate::Ledger::issue_token`] makes a bearer token for one agent, [`crate::Ledger::telemetry_setup`] gives
//! the settings that point the agent at a [`Receiver`], and [`crate::Ledger::import_telemetry`] reads the same
//! requests from a file. Calls that the agent's logs hold too count once, whichever comes first.

mod admission;
mod commit;
mod exchange;
mod http;
mod import;
mod limits;
mod reply;
mod server;
mod setup;
mod tokens;

pub use import::ImportedTelemetry;
pub use limits::Limits;
pub use server::{Receiver, Traffic};
pub use setup::{DEFAULT_PORT, Setup, TOKEN_PLACEHOLDER};
pub use tokens::{IssuedToken, Token};
