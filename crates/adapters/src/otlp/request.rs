//! The layout of the three export requests, as far as usage needs it.

use std::borrow::Cow;

use tokledger_core::{Call, Channel, Context, Id, Instant, Tokens, codes, from_epoch_millis, parse_rfc3339};

use super::Signal;
use super::attributes::{Attributes, Scalar};
use super::wire::{Decoded, Field, Value};
use crate::Flaw;

const SPAN_STATUS_ERROR: u64 = 2;
const NO_RECORDED_VALUE: u64 = 1;
/// No provider's own ids are shorter, and some relays give every response the same short one.
const SHORTEST_UNIQUE_ID: usize = 16;

/// The program and the library that a group of items comes from.
pub struct Origin<'a> {
    pub resource: &'a Attributes<'a>,
    pub fingerprint: i64,
    /// The names of its service and its scope, in lower case.
    pub names: [&'a str; 2],
}

/// A log record or a span.
pub struct Event<'a> {
    /// The event's name; empty for a span.
    pub name: String,
    pub attributes: Attributes<'a>,
    pub span: Option<Span<'a>>,
    /// The trace and span that it is, or belongs to.
    pub span_id: Option<Id>,
    time_nanos: Option<u64>,
}

pub struct Span<'a> {
    pub name: Cow<'a, str>,
    pub trace_state: Cow<'a, str>,
    pub has_failed: bool,
}

/// One point of a sum, or of a histogram of either form.
pub struct Point<'a> {
    pub attributes: Attributes<'a>,
    /// 1 is delta and 2 cumulative.
    pub temporality: Option<u64>,
    pub start_nanos: Option<u64>,
    pub time_nanos: Option<u64>,
    /// The value, or a histogram's sum.
    pub sum: Scalar<'a>,
    /// How many measurements a histogram holds.
    pub measurements: Option<u64>,
}

/// Visits each log record, span or metric of a request.
pub fn each_item(
    request: Value<'_>,
    signal: Signal,
    mut visit: impl FnMut(&Origin<'_>, Value<'_>) -> Decoded,
) -> Decoded {
    let [resources, scopes, items] = match signal {
        Signal::Logs => ["resourceLogs", "scopeLogs", "logRecords"],
        Signal::Metrics => ["resourceMetrics", "scopeMetrics", "metrics"],
        Signal::Traces => ["resourceSpans", "scopeSpans", "spans"],
    };
    request.each(Field(1, resources), |group| {
        let [resource] = group.fields([Field(1, "resource")])?;
        let resource =
            resource.map(|message| Attributes::of(message, 1, None)).transpose()?.unwrap_or_default();
        let (fingerprint, service) =
            (resource.fingerprint(""), lower(resource.text("service.name").as_deref()));
        let resource = resource.into_inherited();
        group.each(Field(2, scopes), |scoped| {
            let [scope] = scoped.fields([Field(1, "scope")])?;
            let [name] = scope.map_or(Ok([None]), |scope| scope.fields([Field(1, "name")]))?;
            let scope = lower(name.and_then(Value::text).as_deref());
            let origin = Origin { resource: &resource, fingerprint, names: [&service, &scope] };
            scoped.each(Field(2, items), |item| visit(&origin, item))
        })
    })
}

impl<'a> Event<'a> {
    pub fn of_log(record: Value<'a>, origin: &Origin<'a>) -> Decoded<Self> {
        let [time, observed, trace, span, name, body] = record.fields([
            Field(1, "timeUnixNano"),
            Field(11, "observedTimeUnixNano"),
            Field(9, "traceId"),
            Field(10, "spanId"),
            Field(12, "eventName"),
            Field(5, "body"),
        ])?;
        let attributes = Attributes::of(record, 6, Some(origin.resource))?;
        let in_body = || body?.fields([Field(1, "stringValue")]).ok()?[0];
        // Codex has a source position in the field that is meant for the name.
        let name =
            attributes.text("event.name").or_else(|| Some(name.or_else(in_body)?.text()?.into_owned()));
        let time_nanos = nanos(time).or(nanos(observed));
        Ok(Self {
            name: name.unwrap_or_default(),
            attributes,
            span: None,
            span_id: span_id(trace, span),
            time_nanos,
        })
    }

    pub fn of_span(message: Value<'a>, origin: &Origin<'a>) -> Decoded<Self> {
        let [trace, span, trace_state, name, start, end, status] = message.fields([
            Field(1, "traceId"),
            Field(2, "spanId"),
            Field(3, "traceState"),
            Field(5, "name"),
            Field(7, "startTimeUnixNano"),
            Field(8, "endTimeUnixNano"),
            Field(15, "status"),
        ])?;
        let [code] = status.map_or(Ok([None]), |status| status.fields([Field(3, "code")]))?;
        let [name, trace_state] =
            [name, trace_state].map(|text| text.and_then(Value::text).unwrap_or_default());
        let has_failed = code.and_then(Value::unsigned) == Some(SPAN_STATUS_ERROR);
        Ok(Self {
            name: String::new(),
            attributes: Attributes::of(message, 9, Some(origin.resource))?,
            span: Some(Span { name, trace_state, has_failed }),
            span_id: span_id(trace, span),
            time_nanos: nanos(end).or(nanos(start)),
        })
    }

    /// The identity that an id of the provider's gives, if the event has one that can be trusted.
    pub fn id_in(&self, key: &str, agent: &str) -> Option<Id> {
        let id = self.attributes.text(key).filter(|id| id.len() >= SHORTEST_UNIQUE_ID)?;
        Some(Id::of(agent).text("telemetry").text(&id))
    }

    /// The call that it tells of. Without an id, it is known by all that it says, to the nanosecond.
    pub fn call(&self, id: Option<Id>, context: Context, tokens: Tokens) -> Result<Call, Flaw> {
        let stated = self.attributes.text("event.timestamp").and_then(|text| parse_rfc3339(&text).ok());
        let at = stated.map_or_else(|| instant(self.time_nanos), Ok)?;
        let id = id.unwrap_or_else(|| {
            let session = context.session.as_deref().unwrap_or_default();
            Id::of("telemetry")
                .text(session)
                .number(self.attributes.fingerprint(""))
                .number(self.time_nanos.unwrap_or(0))
        });
        Ok(Call::new(id, at, Context { channel: Channel::Telemetry, ..context }.into(), tokens))
    }
}

pub fn metric_name(metric: Value<'_>) -> Decoded<Cow<'_, str>> {
    Ok(metric.fields([Field(1, "name")])?[0].and_then(Value::text).unwrap_or_default())
}

/// Visits the points of a metric. Gauges and summaries do not add up, so they have none.
pub fn each_point<'a>(
    metric: Value<'a>,
    origin: &Origin<'a>,
    mut visit: impl FnMut(Point<'a>) -> Decoded,
) -> Decoded {
    let forms = metric.fields([Field(7, "sum"), Field(9, "histogram"), Field(10, "exponentialHistogram")])?;
    // The numbers of `attributes` and `flags` in each form's points.
    for (form, (data, (attributes, flags))) in forms.into_iter().zip([(7, 8), (9, 10), (1, 10)]).enumerate() {
        let Some(data) = data else { continue };
        let [temporality] = data.fields([Field(2, "aggregationTemporality")])?;
        data.each(Field(1, "dataPoints"), |point| {
            let [start, time, flags] = point.fields([
                Field(2, "startTimeUnixNano"),
                Field(3, "timeUnixNano"),
                Field(flags, "flags"),
            ])?;
            if flags.and_then(Value::unsigned).is_some_and(|flags| flags & NO_RECORDED_VALUE != 0) {
                return Ok(());
            }
            let (sum, measurements) = if form == 0 {
                let [integer, double] = point.fields([Field(6, "asInt"), Field(4, "asDouble")])?;
                (Scalar::of_number(integer, double), None)
            } else {
                let [count, sum] = point.fields([Field(4, "count"), Field(5, "sum")])?;
                (Scalar::of_number(None, sum), count.and_then(Value::unsigned))
            };
            visit(Point {
                attributes: Attributes::of(point, attributes, Some(origin.resource))?,
                temporality: temporality.and_then(Value::unsigned),
                start_nanos: nanos(start),
                time_nanos: nanos(time),
                sum,
                measurements,
            })
        })?;
    }
    Ok(())
}

pub fn instant(nanos: Option<u64>) -> Result<Instant, Flaw> {
    let nanos = nanos.ok_or_else(|| Flaw::new(codes::INVALID_TIME, "the time is missing"))?;
    Ok(from_epoch_millis((nanos / 1_000_000).cast_signed())?)
}

/// Zero stands for an unknown time.
fn nanos(time: Option<Value<'_>>) -> Option<u64> {
    time?.unsigned().filter(|nanos| *nanos > 0)
}

fn span_id(trace: Option<Value<'_>>, span: Option<Value<'_>>) -> Option<Id> {
    Some(Id::of(&trace?.hex()?).text(&span?.hex()?))
}

/// Names are searched once for each item, so only their start is kept.
fn lower(name: Option<&str>) -> String {
    name.unwrap_or_default().chars().take(128).map(|letter| letter.to_ascii_lowercase()).collect()
}
