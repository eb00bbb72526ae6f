//! `logs/agent.log` and its rotations, whose times are local:
//!
//! ```text
//! 2027-01-02 12:56:11,219 INFO [SESSION] agent.conversation_loop: API call #1: model=M provider=P in=90 out=8 total=98 latency=0.2s cache=60/90 (67%)
//! ```

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};
use tokledger_core::{Channel, Context, Part, Purpose, Snapshot, Tokens, from_epoch_millis};

use super::series;
use crate::agents::common::{Words, is_captured};
use crate::clock::instant_in;
use crate::readers::jsonl::LineParser;
use crate::{Flaw, Reading};

const MARK: &str = ": API call #";
/// Puts the log's readings after the database's, whose sequence is their number of tokens.
const AFTER_DATABASE: u64 = 1 << 62;

static CALL: LazyLock<Words> = LazyLock::new(|| Words::new(&[MARK]));

/// This file's sums for each counter.
#[derive(Default, Serialize, Deserialize)]
pub struct Log(BTreeMap<i64, Sum>);

#[derive(Default, Serialize, Deserialize)]
struct Sum {
    first_at_ms: u64,
    /// Calls, input, cache read and output.
    counts: [u64; 4],
}

impl LineParser for Log {
    const IS_JSON: bool = false;

    fn recognizes(_: &[u8]) -> bool {
        true
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !CALL.any_in(line) {
            return Ok(());
        }
        let line = String::from_utf8_lossy(line);
        let Some((head, fields)) = line.split_once(MARK) else { return Ok(()) };
        // A line without a session cannot be compared with the database, and other lines may quote a prompt.
        let [date, time, "INFO", session, _logger] = head.split(' ').collect::<Vec<_>>()[..] else {
            return Ok(());
        };
        let Some(session) = session.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
            return Ok(());
        };
        let field = |name: &str| fields.split(' ').find_map(|field| field.strip_prefix(name));
        let Some(model) = field("model=") else { return Ok(()) };
        let count = |text: Option<&str>| {
            text.and_then(|text| text.parse::<u64>().ok()).ok_or_else(Flaw::missing_usage)
        };
        let cached = field("cache=").unwrap_or("0").split('/').next();
        let counts = [1, count(field("in="))?, count(cached)?, count(field("out="))?];
        tokens(counts).validate()?;
        let at = instant_in(&reading.environment.zone, Some(&format!("{date} {}", time.replace(',', "."))))?;

        let series = series(session, model, "");
        let sum = self
            .0
            .entry(series.0)
            .or_insert(Sum { first_at_ms: at.timestamp_millis() as u64, ..Sum::default() });
        sum.counts.iter_mut().zip(counts).for_each(|(sum, count)| *sum = sum.saturating_add(count));
        let part = Part {
            model: Some(model.to_owned()),
            provider: field("provider=").filter(|provider| *provider != "unknown").map(str::to_owned),
            calls: Some(sum.counts[0]),
            usage: tokens(sum.counts).into(),
        };
        let context = Context {
            session: Some(session.to_owned()),
            purpose: Purpose::Auxiliary,
            channel: Channel::SideFile,
            is_verified: is_captured(reading.agent),
            ..Context::default()
        };
        reading.snapshot(Snapshot {
            sequence: AFTER_DATABASE + sum.first_at_ms,
            edition: sum.counts[0],
            from: from_epoch_millis(sum.first_at_ms as i64).ok(),
            to: Some(at),
            ..Snapshot::new(series, Arc::new(context), vec![part])
        })
    }
}

fn tokens([_, input, cache_read, output]: [u64; 4]) -> Tokens {
    Tokens::with_total_input(Some(input), Some(cache_read), None).output(Some(output))
}
