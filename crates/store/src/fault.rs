//! Lets tests kill the process between the steps of a commit. Release builds contain none of it.

/// Kills the process if `TOKLEDGER_DIE_AT` names this step.
#[cfg(debug_assertions)]
pub fn point(step: &str) {
    static CHOSEN: std::sync::LazyLock<Option<String>> =
        std::sync::LazyLock::new(|| std::env::var("TOKLEDGER_DIE_AT").ok());
    if CHOSEN.as_deref() == Some(step) {
        std::process::abort();
    }
}

#[cfg(not(debug_assertions))]
pub fn point(_step: &str) {}
