//! The plan limits that come with each `token_count`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tokledger_core::{Instant, LimitReading, from_epoch_seconds, parse_rfc3339};

use crate::Reading;
use crate::fields::Text;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RateLimits<'a> {
    #[serde(borrow)]
    limit_id: Text<'a>,
    primary: Option<Window>,
    secondary: Option<Window>,
}

#[derive(Deserialize)]
struct Window {
    used_percent: Option<f64>,
    window_minutes: Option<u32>,
    /// Epoch seconds, and briefly RFC 3339.
    resets_at: Option<serde_json::Value>,
    /// What the earliest versions wrote instead.
    resets_in_seconds: Option<f64>,
}

/// The last reading of each limit, so that only changes are passed on.
#[derive(Default, Serialize, Deserialize)]
pub struct LastLimits(BTreeMap<String, (f64, Option<i64>)>);

impl LastLimits {
    pub fn update(&mut self, limits: &RateLimits<'_>, at: Instant, reading: &mut Reading<'_>) {
        for (slot, window) in [("primary", &limits.primary), ("secondary", &limits.secondary)] {
            let Some(window @ Window { used_percent: Some(used_percent), .. }) = window else { continue };
            let name = format!("{}/{slot}", limits.limit_id.get().unwrap_or("codex"));
            let resets_at = window.resets_at(at);
            // The reset time jitters by a second or so from one response to the next.
            let state = (*used_percent, resets_at.map(|at| at.timestamp() / 60));
            if self.0.insert(name.clone(), state) != Some(state) {
                reading.limit(LimitReading {
                    name,
                    at,
                    used_percent: *used_percent,
                    window_minutes: window.window_minutes,
                    resets_at,
                });
            }
        }
    }
}

impl Window {
    fn resets_at(&self, now: Instant) -> Option<Instant> {
        match &self.resets_at {
            Some(serde_json::Value::String(text)) => parse_rfc3339(text).ok(),
            Some(seconds) => from_epoch_seconds(seconds.as_f64()?).ok(),
            None => from_epoch_seconds(now.timestamp() as f64 + self.resets_in_seconds?).ok(),
        }
    }
}
