//! Lays five-hour windows over an agent's activity.

use chrono::{DurationRound, TimeDelta};
use tokledger_core::{Instant, LimitReading, QUARTER_HOUR_MS};

pub const LENGTH: TimeDelta = TimeDelta::hours(5);
pub const QUARTER: TimeDelta = TimeDelta::milliseconds(QUARTER_HOUR_MS);
/// Providers restate one reset time with this much jitter at most.
const JITTER: TimeDelta = TimeDelta::minutes(10);

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Window {
    pub start: Instant,
    pub end: Instant,
    /// The last share of the limit that was read in it. A window without one is inferred.
    pub used_percent: Option<f64>,
}

/// The windows that the provider named, in order and without overlap.
pub fn recorded(mut readings: Vec<LimitReading>) -> Vec<Window> {
    readings.retain(|reading| {
        reading.window_minutes.is_some_and(|minutes| (i64::from(minutes) - LENGTH.num_minutes()).abs() <= 1)
    });
    // A plan can have further limits of the same length for single models; the shortest name is the plan's.
    let main = readings.iter().map(|reading| (reading.name.len(), reading.name.clone())).min();
    readings.retain(|reading| main.as_ref().is_some_and(|(_, name)| *name == reading.name));
    readings.sort_by_key(|reading| reading.at);
    let mut windows: Vec<Window> = Vec::new();
    for LimitReading { at, resets_at, used_percent, .. } in readings {
        let Some(end) = resets_at.filter(|end| at < *end && *end - at <= LENGTH + JITTER) else { continue };
        let mut start = (end - LENGTH).min(at);
        if let Some(last) = windows.last_mut() {
            if end <= last.end + JITTER {
                last.used_percent =
                    if end >= last.end - JITTER { Some(used_percent) } else { last.used_percent };
                continue;
            }
            // The provider reset the window early.
            last.end = last.end.min(start.max(last.start));
            start = start.max(last.end);
        }
        windows.push(Window { start, end, used_percent: Some(used_percent) });
    }
    windows
}

/// The recorded windows, with inferred ones for the active quarter hours, in order, that lie outside them.
/// An inferred window opens at the full hour before its first call.
pub fn complete(recorded: &[Window], active_quarters: &[Instant]) -> Vec<Window> {
    let mut windows: Vec<Window> = Vec::new();
    let mut ahead = recorded.iter().copied().peekable();
    for &quarter in active_quarters {
        loop {
            let free_from = windows.last().map_or(Instant::MIN_UTC, |last| last.end);
            let at = quarter.max(free_from);
            if at >= quarter + QUARTER {
                break;
            }
            windows.push(ahead.next_if(|next| next.start <= at).unwrap_or_else(|| {
                let start = at.duration_trunc(TimeDelta::hours(1)).unwrap_or(at).max(free_from);
                let end = ahead.peek().map_or(start + LENGTH, |next| next.start.min(start + LENGTH));
                Window { start, end, used_percent: None }
            }));
        }
    }
    windows.extend(ahead);
    windows
}
