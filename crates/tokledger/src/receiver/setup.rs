//! The settings that point an agent at the receiver.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Ledger, Result};

/// The port that OTLP/HTTP exporters use unless told otherwise.
pub const DEFAULT_PORT: u16 = 4318;
/// Stands for the secret in settings that were made without one.
pub const TOKEN_PLACEHOLDER: &str = "TOKEN";

/// What to paste, and where. tokledger never edits an agent's settings itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Setup {
    /// The agent's id.
    pub agent: String,
    /// Where the text goes.
    pub place: String,
    /// The text.
    pub text: String,
}

impl Ledger {
    /// The settings with which an agent sends its telemetry to a receiver on `port`. Without a secret, they
    /// hold [`TOKEN_PLACEHOLDER`]. Fails on an unknown agent.
    pub fn telemetry_setup(&self, agent: &str, port: u16, secret: Option<&str>) -> Result<Setup> {
        let agent = self.telemetry_agent(agent)?;
        let (url, secret) = (format!("http://127.0.0.1:{port}"), secret.unwrap_or(TOKEN_PLACEHOLDER));
        let (place, text) = match agent {
            "claude" => (
                "~/.claude/settings.json",
                format!(
                    r#"{{
  "env": {{
    "CLAUDE_CODE_ENABLE_TELEMETRY": "1",
    "OTEL_LOGS_EXPORTER": "otlp",
    "OTEL_METRICS_EXPORTER": "otlp",
    "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
    "OTEL_EXPORTER_OTLP_ENDPOINT": "{url}",
    "OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Bearer {secret}"
  }}
}}"#
                ),
            ),
            // Its metrics name no session and hold no call that its events lack.
            "codex" => (
                "~/.codex/config.toml",
                format!(
                    r#"[otel.exporter.otlp-http]
endpoint = "{url}/v1/logs"
protocol = "binary"
headers = {{ Authorization = "Bearer {secret}" }}"#
                ),
            ),
            "gemini" => (
                "your shell's profile",
                format!(
                    "export GEMINI_TELEMETRY_ENABLED=true
export GEMINI_TELEMETRY_TARGET=local
export GEMINI_TELEMETRY_LOG_PROMPTS=false
export GEMINI_TELEMETRY_OTLP_PROTOCOL=http
export GEMINI_TELEMETRY_OTLP_ENDPOINT={url}
export GEMINI_TELEMETRY_OTLP_HEADERS='Authorization=Bearer {secret}'"
                ),
            ),
            _ => (
                "the program's environment",
                format!(
                    "export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf
export OTEL_EXPORTER_OTLP_ENDPOINT={url}
export OTEL_EXPORTER_OTLP_HEADERS='Authorization=Bearer%20{secret}'"
                ),
            ),
        };
        Ok(Setup { agent: agent.to_owned(), place: place.to_owned(), text })
    }
}
