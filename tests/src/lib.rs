//! What end-to-end tests share: a scratch user, and lines of logs to give them.

mod logs;
mod user;

pub use logs::{ClaudeCall, codex_count, codex_meta, codex_turn};
pub use user::{User, fixture, seeded};
