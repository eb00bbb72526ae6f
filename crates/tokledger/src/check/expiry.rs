//! Agents that delete their logs sooner than anything collects them.

use std::path::Path;

use serde_json::Value;
use tokledger_core::{Instant, Zone, codes};
use tokledger_evidence::diagnostics::{Finding, Location};

use crate::schedule::Rule;
use crate::{Ledger, Result, Source};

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
        let (sources, scheduled) = (self.sources()?, self.scheduled_agents()?);
        let mut findings = Vec::new();
        for policy in POLICIES {
            let rule = self
                .settings
                .schedule
                .rule(policy.agent)
                .filter(|_| scheduled.iter().any(|id| id == policy.agent));
            for root in self.find_roots(|agent| agent == policy.agent).iter().filter(|root| root.is_read) {
                let path = root.path.join("settings.json");
                let has_logs = |source: &Source| {
                    source.files > 0 && source.root.as_deref().map(Path::new) == Some(&root.path)
                };
                let settings =
                    agent_settings(&path).filter(|_| path.exists() || sources.iter().any(has_logs));
                let Some(days) = settings.as_ref().and_then(policy.kept_days) else { continue };
                if !is_collected_in_time(days, rule.as_ref(), self.now()) {
                    let name = root.adapter.agent().name;
                    let message = format!(
                        "{name} deletes its logs after {days} days, and no schedule collects them in time"
                    );
                    let first = if rule.is_some() {
                        "Shorten the schedule's interval"
                    } else {
                        "Run `tokledger schedule install`"
                    };
                    let finding = Finding::new(
                        codes::EXPIRING_LOGS,
                        message,
                        Location::of_file(path.display().to_string()),
                    );
                    findings
                        .push(finding.with_help(format!("{first}, or set {} in this file.", policy.remedy)));
                }
            }
        }
        Ok(findings)
    }

    /// The agents that the system's task collects. The system is asked only if a task was installed.
    fn scheduled_agents(&self) -> Result<Vec<String>> {
        #[cfg(feature = "scheduler")]
        if self.has_task() {
            return Ok(self.task("").status()?.sources.into_iter().map(|runs| runs.agent).collect());
        }
        Ok(Vec::new())
    }
}

fn is_collected_in_time(kept_days: u64, rule: Option<&Rule>, now: Instant) -> bool {
    let wait = rule.and_then(|rule| {
        let next = rule.next_after(now, &Zone::UTC)?;
        Some(rule.next_after(next, &Zone::UTC)? - next)
    });
    kept_days >= SAFE_DAYS || wait.is_some_and(|wait| wait.num_days().unsigned_abs() < kept_days)
}

/// Without a file, the defaults apply. Of one that cannot be read, nothing is known.
fn agent_settings(path: &Path) -> Option<Value> {
    match crate::private_file::read(path).ok()? {
        Some(text) => serde_json::from_str(text.trim_start_matches('\u{feff}')).ok(),
        None => Some(Value::Null),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schedule_helps_only_if_it_comes_round_before_the_logs_go() {
        let now = Instant::default();
        let every = |interval: &str| Rule { every: interval.parse().ok(), at: Vec::new(), watch: false };
        assert!(is_collected_in_time(30, Some(&every("14d")), now));
        assert!(!is_collected_in_time(7, Some(&every("7d")), now));
        assert!(!is_collected_in_time(0, Some(&every("15m")), now));
        assert!(!is_collected_in_time(364, None, now) && is_collected_in_time(365, None, now));
    }
}
