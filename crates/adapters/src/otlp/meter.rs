//! Turns the points of a token metric into snapshots that yield to everything else known of the same usage.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use tokledger_core::{Channel, Context, Covers, Id, Instant, Part, QUARTER_HOUR_MS, Snapshot, Tokens, codes};

use super::attributes::Attributes;
use super::request::{Origin, Point, instant};
use crate::Flaw;

const DELTA: u64 = 1;
const CUMULATIVE: u64 = 2;
/// How much later than its measurement a call may be dated.
const LATE_CALLS: TimeDelta = TimeDelta::minutes(1);
/// The start of a series that names none: 2000-01-01.
const UNKNOWN_START_NANOS: u64 = 946_684_800_000_000_000;

/// One count for each of a meter's types.
pub type Counts = [Option<u64>; 5];

/// An agent's token metric.
pub struct Meter {
    pub name: &'static str,
    /// The attribute that tells which tokens a point counts.
    pub type_key: &'static str,
    /// Its values, in the order that `tokens` takes them. Points of any other type repeat these.
    pub types: &'static [&'static str],
    pub tokens: fn(Counts) -> Tokens,
    pub context: fn(&Attributes<'_>) -> Context,
    /// Whether a histogram takes one measurement for each call.
    pub measures_calls: bool,
    /// How long before its measurement a call may be dated.
    pub lag: TimeDelta,
}

/// The points of one request, gathered by series and time, since each holds only one type of token.
#[derive(Default)]
pub struct Readings(BTreeMap<(Id, u64), Gathered>);

struct Gathered {
    meter: &'static Meter,
    context: Context,
    is_cumulative: bool,
    start_nanos: u64,
    counts: Counts,
    calls: Option<u64>,
}

impl Readings {
    pub fn add(&mut self, meter: &'static Meter, origin: &Origin<'_>, point: &Point<'_>) -> Result<(), Flaw> {
        let kind = point.attributes.text(meter.type_key).ok_or_else(|| Flaw::missing(meter.type_key))?;
        let Some(index) = meter.types.iter().position(|known| *known == kind) else { return Ok(()) };
        let Some(temporality @ (DELTA | CUMULATIVE)) = point.temporality else {
            return Err(Flaw::missing("aggregationTemporality"));
        };
        let (count, context) = (point.sum.count()?, (meter.context)(&point.attributes));
        crate::reading::check_limits(&context)?;
        let start_nanos = point.start_nanos.unwrap_or(UNKNOWN_START_NANOS);
        if instant(Some(start_nanos))? > instant(point.time_nanos)? {
            return Err(Flaw::new(codes::INVALID_TIME, "an interval ends before it starts"));
        }
        let series = Id::of(meter.name).number(origin.fingerprint).text(origin.names[1]).number(temporality);
        let key =
            (series.number(point.attributes.fingerprint(meter.type_key)), point.time_nanos.unwrap_or(0));
        let (is_cumulative, counts) = (temporality == CUMULATIVE, Counts::default());
        let gathered = self.0.entry(key).or_insert(Gathered {
            meter,
            context,
            is_cumulative,
            start_nanos,
            counts,
            calls: None,
        });
        gathered.start_nanos = gathered.start_nanos.min(start_nanos);
        gathered.counts[index] = Some(count);
        gathered.calls = gathered.calls.max(point.measurements.filter(|_| meter.measures_calls));
        Ok(())
    }

    pub fn into_snapshots(self) -> impl Iterator<Item = Result<Snapshot, Flaw>> {
        let is_used = |(_, gathered): &(_, Gathered)| gathered.counts.iter().any(|count| *count > Some(0));
        self.0
            .into_iter()
            .filter(is_used)
            .map(|((series, time_nanos), gathered)| gathered.snapshot(series, time_nanos))
    }
}

impl Gathered {
    fn snapshot(self, series: Id, time_nanos: u64) -> Result<Snapshot, Flaw> {
        let Self { meter, context, is_cumulative, start_nanos, counts, calls } = self;
        let (from, to) = (instant(Some(start_nanos))?, instant(Some(time_nanos))?);
        let usage = (meter.tokens)(counts).into();
        let calls = calls.filter(|calls| *calls <= Tokens::MAX_COUNT);
        let part = Part { model: context.model.clone(), provider: context.provider.clone(), calls, usage };
        part.usage.validate()?;
        // A counter that restarts has a new start, and each delta stands alone.
        let series = series.number(start_nanos).number(if is_cumulative { 0 } else { time_nanos });
        // The types of one reading may be sent in several requests, and none may replace another.
        let types = counts.iter().fold(0, |bits, count| bits << 1 | u64::from(count.is_some()));
        let window = context.session.is_none().then(|| (from - meter.lag, to + LATE_CALLS));
        let (since, until) = window.unzip();
        Ok(Snapshot {
            sequence: (time_nanos / 1000) << counts.len() | types,
            from: Some(from),
            to: Some(if is_cumulative { to } else { last_instant(from, to) }),
            covers: Covers::Summary { since, until, same_source: false },
            ..Snapshot::new(series, Context { channel: Channel::Telemetry, ..context }.into(), vec![part])
        })
    }
}

/// An interval that ends at the stroke of midnight does not reach into the next day.
fn last_instant(from: Instant, to: Instant) -> Instant {
    if to.timestamp_millis() % QUARTER_HOUR_MS == 0 { from.max(to - TimeDelta::milliseconds(1)) } else { to }
}
