use std::borrow::Cow;

use serde_json::error::Category;
use tokledger_core::{Code, TimeError, TokenError, codes};

/// Why a record or a file cannot be used. The message may name a field, but never quotes the file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Flaw {
    /// Its kind.
    pub code: Code,
    /// What is wrong.
    pub message: Cow<'static, str>,
}

impl Flaw {
    /// A flaw of any kind.
    pub fn new(code: Code, message: impl Into<Cow<'static, str>>) -> Self {
        Self { code, message: message.into() }
    }

    /// A record lacks a field that it cannot do without.
    pub fn missing(field: &'static str) -> Self {
        Self::new(codes::BAD_LINE, format!("`{field}` is missing"))
    }

    /// A record of a kind that carries usage has none.
    pub fn missing_usage() -> Self {
        Self::new(codes::MISSING_USAGE, "a response has no token counts")
    }
}

/// serde's own message quotes the value at fault, so only its category is kept.
impl From<serde_json::Error> for Flaw {
    fn from(error: serde_json::Error) -> Self {
        let message = match error.classify() {
            Category::Data => "a field is missing, repeated or of the wrong type",
            Category::Syntax | Category::Eof | Category::Io => "not valid JSON",
        };
        Self::new(codes::BAD_LINE, message)
    }
}

impl From<TimeError> for Flaw {
    fn from(error: TimeError) -> Self {
        Self::new(codes::INVALID_TIME, error.to_string())
    }
}

impl From<TokenError> for Flaw {
    fn from(error: TokenError) -> Self {
        Self::new(codes::INVALID_TOKENS, error.to_string())
    }
}

impl From<std::io::Error> for Flaw {
    fn from(error: std::io::Error) -> Self {
        Self::new(codes::UNREADABLE_FILE, format!("cannot be read: {error}"))
    }
}
