//! What the desktop app's window can ask for, free of any window system.
//!
//! The UI sends a command's name and input to [`answer`], which makes one call on the `tokledger` facade.
//! [`Backend`] holds the open ledger, and reaches dialogs, notifications and the tray through a [`Shell`].

mod backend;
mod collecting;
mod commands;
mod first_page;
mod language;
mod setup;
mod wire;

pub use backend::{Backend, Pick, Shell};
pub use collecting::Activity;
pub use commands::{Error, answer, schema};
pub use language::Language;
pub use wire::to_json;
