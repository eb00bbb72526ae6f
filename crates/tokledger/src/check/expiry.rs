//! Agents that delete their logs sooner than anything collects them.

use std::path::Path;

use serde_json::Value;
use tokledger_core::codes;
use tokledger_evidence::diagnostics::{Finding, Location};

use crate::{Ledger, Result, SourceStatus};

/// Whoever looks at their usage at all does so within this time.
const SAFE_DAYS: u64 = 365;

/// How an agent's `settings.json`, in its folder, says when logs are deleted.
struct Policy {
    agent: &'static str,
    /// The setting, and a value that keeps the logs.
    remedy: &'static str,
    /// `None` is for ever.
    kept_days: fn(&Value) -> Option<u64>,
}

const POLICIES: [Policy; 2] = [
    Policy { agent: "claude", remedy: "`cleanupPeriodDays` to 3650", kept_days: claude_days },
    Policy { agent: "gemini", remedy: "`general.sessionRetention.enabled` to false", kept_days: gemini_days },
];

fn claude_days(settings: &Value) -> Option<u64> {
    Some(settings["cleanupPeriodDays"].as_f64().map_or(30, |days| days as u64))
}

fn gemini_days(settings: &Value) -> Option<u64> {
    let retention = &settings["general"]["sessionRetention"];
    let age = retention["maxAge"].as_str().unwrap_or("30d");
    let in_unit =
        |(unit, hours)| Some(age.strip_suffix(unit)?.parse::<u64>().ok()?.saturating_mul(hours) / 24);
    let days = [('h', 1), ('d', 24), ('w', 7 * 24), ('m', 30 * 24)].into_iter().find_map(in_unit);
    days.filter(|_| retention["enabled"] != false)
}

impl Ledger {
    pub(super) fn expiring_logs(&self) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        let sources = self.sources()?;
        for root in self.find_roots(|agent| POLICIES.iter().any(|policy| policy.agent == agent)) {
            let agent = root.adapter.agent();
            let has_logs = sources.iter().any(|source| {
                let is_read = matches!(source.status, SourceStatus::Ok | SourceStatus::Partial);
                is_read
                    && source.agent == agent.id
                    && source.root.as_deref().map(Path::new) == Some(&root.path)
            });
            let Some(policy) = POLICIES.iter().find(|policy| policy.agent == agent.id) else { continue };
            let path = root.path.join("settings.json");
            let settings = agent_settings(&path);
            let Some(days) = settings.as_ref().and_then(policy.kept_days) else { continue };
            let is_in_use = root.is_read && (has_logs || path.exists());
            if is_in_use && days < SAFE_DAYS {
                let message = format!(
                    "{} deletes its logs after {days} days, and no schedule collects them in time",
                    agent.name
                );
                let help =
                    format!("Run `tokledger schedule install`, or set {} in this file.", policy.remedy);
                let location = Location::of_file(path.display().to_string());
                findings.push(Finding::new(codes::EXPIRING_LOGS, message, location).with_help(help));
            }
        }
        Ok(findings)
    }
}

/// Without a file, the defaults apply. Of one that cannot be read, nothing is known.
fn agent_settings(path: &Path) -> Option<Value> {
    match crate::settings::read_optional(path).ok()? {
        Some(text) => serde_json::from_str(text.trim_start_matches('\u{feff}')).ok(),
        None => Some(Value::Null),
    }
}
