//! Turns OpenTelemetry export requests into records, whether they came over HTTP or from a file.
//!
//! Events and spans become calls of the telemetry channel, which the ledger pairs with the agent's logs. Token
//! metrics become summaries, of which only the excess over all that counts. Attributes are read by name, so
//! prompts and tool output never leave the request.
//!
//! ```
//! use tokledger_adapters::otlp::{Encoding, Sender, Signal, decode};
//!
//! let request = br#"{"resourceSpans": [{"scopeSpans": [{"spans": [{
//!     "traceId": "0af7651916cd43dd8448eb211c80319c", "spanId": "b7ad6b7169203331",
//!     "name": "chat", "endTimeUnixNano": "1772359200000000000",
//!     "attributes": [{"key": "gen_ai.usage.output_tokens", "value": {"intValue": "7"}}]}]}]}]}"#;
//! let sender = Sender { agent: "my-agent", has_logs: false };
//! assert_eq!(decode(sender, Signal::Traces, Encoding::Json, request)?.records.len(), 1);
//! # Ok::<(), tokledger_adapters::otlp::Undecodable>(())
//! ```

mod attributes;
mod meter;
mod request;
mod wire;

use tokledger_core::{Call, Position, Problem, Record};

pub(crate) use self::attributes::Attributes;
pub(crate) use self::meter::Meter;
use self::meter::Readings;
pub(crate) use self::request::Event;
use self::request::{Origin, each_item, each_point, metric_name};
use self::wire::{Decoded, Value};
use crate::Flaw;
use crate::agents::{DIALECTS, gen_ai};

/// Raise this when the same request would give other records.
pub const PARSER_VERSION: u32 = 1;
/// The most log records, spans, metrics and token points in one request. Exporters send 512 at a time.
pub const MAX_ITEMS: usize = 50_000;

/// Which of the three export requests a body is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    /// Log records, which include events.
    Logs,
    /// Metrics.
    Metrics,
    /// Spans.
    Traces,
}

impl Signal {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Logs, Self::Metrics, Self::Traces];

    /// What follows `/v1/` in its path.
    pub fn name(self) -> &'static str {
        match self {
            Self::Logs => "logs",
            Self::Metrics => "metrics",
            Self::Traces => "traces",
        }
    }
}

/// How a body is encoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    /// Binary protobuf.
    Protobuf,
    /// OTLP's JSON form of it.
    Json,
}

/// Whose telemetry a request is.
#[derive(Debug, Clone, Copy)]
pub struct Sender<'a> {
    /// The agent's id.
    pub agent: &'a str,
    /// Whether the agent's logs are read too, so that a call that names no session could count twice.
    pub has_logs: bool,
}

/// What a request holds.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Usage {
    /// Its calls and metric readings.
    pub records: Vec<Record>,
    /// Items that should carry usage and cannot be used.
    pub problems: Vec<Problem>,
    /// How many items are another agent's. Under this one, they would count beside that agent's logs.
    pub foreign_items: u64,
}

/// Why nothing in a request can be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Undecodable {
    /// It is not the export request that it is said to be.
    #[error("not an OTLP export request in the stated encoding")]
    Malformed,
    /// Something in it has more than 1,024 attributes.
    #[error("an item has more than {} attributes", attributes::MAX_ATTRIBUTES)]
    TooManyAttributes,
    /// It holds more than [`MAX_ITEMS`].
    #[error("a request holds more than {MAX_ITEMS} items")]
    TooManyItems,
}

/// How one agent tells of its usage.
pub(crate) struct Dialect {
    pub agent: &'static str,
    /// Whether an event is one that carries a call's usage.
    pub is_usage: fn(&Event<'_>) -> bool,
    /// `None` for a call that billed nothing.
    pub call: fn(&Event<'_>) -> Result<Option<Call>, Flaw>,
    pub meter: Meter,
}

/// Reads one uncompressed request. Items without usage are passed over, and a flawed one spoils no other.
pub fn decode(
    sender: Sender<'_>,
    signal: Signal,
    encoding: Encoding,
    body: &[u8],
) -> Result<Usage, Undecodable> {
    let request = match encoding {
        Encoding::Protobuf => Value::Bytes(body),
        Encoding::Json => Value::Json(serde_json::from_slice(body).map_err(|_| Undecodable::Malformed)?),
    };
    let mut decoder = Decoder { sender, usage: Usage::default(), readings: Readings::default(), items: 0 };
    each_item(request, signal, |origin, item| {
        decoder.count_item()?;
        match signal {
            Signal::Logs => decoder.event(origin, &Event::of_log(item, origin)?),
            Signal::Traces => decoder.event(origin, &Event::of_span(item, origin)?),
            Signal::Metrics => decoder.metric(origin, item),
        }
    })?;
    let Decoder { mut usage, readings, .. } = decoder;
    for snapshot in readings.into_snapshots() {
        usage.add(snapshot.map(|snapshot| Some(Record::Snapshot(Box::new(snapshot)))));
    }
    Ok(usage)
}

struct Decoder<'a> {
    sender: Sender<'a>,
    usage: Usage,
    readings: Readings,
    items: usize,
}

impl Decoder<'_> {
    fn event(&mut self, origin: &Origin<'_>, event: &Event<'_>) -> Decoded {
        let call = match DIALECTS.iter().find(|dialect| (dialect.is_usage)(event)) {
            Some(dialect) if dialect.agent == self.sender.agent => (dialect.call)(event),
            Some(_) => {
                self.usage.foreign_items += 1;
                return Ok(());
            }
            None if self.repeats_itself(origin) => return Ok(()),
            None => {
                let is_in_logs = self.sender.has_logs && self.own_dialect().is_none();
                gen_ai::call(event, self.sender.agent, is_in_logs)
            }
        };
        let checked = |call: Call| -> Result<Record, Flaw> {
            call.usage.validate()?;
            crate::reading::check_limits(&call.context)?;
            Ok(Record::Call(call))
        };
        self.usage.add(call.and_then(|call| call.map(checked).transpose()));
        Ok(())
    }

    fn metric(&mut self, origin: &Origin<'_>, metric: Value<'_>) -> Decoded {
        let name = metric_name(metric)?;
        let meter = match DIALECTS.iter().find(|dialect| dialect.meter.name == name) {
            Some(dialect) => (dialect.agent == self.sender.agent).then_some(&dialect.meter),
            None if name == gen_ai::METER.name && !self.repeats_itself(origin) => Some(&gen_ai::METER),
            None => return Ok(()),
        };
        each_point(metric, origin, |point| {
            match meter {
                Some(meter) => self.usage.add(self.readings.add(meter, origin, &point).map(|()| None)),
                None => self.usage.foreign_items += 1,
            }
            self.count_item()
        })
    }

    fn own_dialect(&self) -> Option<&'static Dialect> {
        DIALECTS.iter().copied().find(|dialect| dialect.agent == self.sender.agent)
    }

    /// Whether `gen_ai` items from here only repeat, less exactly, what an agent says in its own dialect.
    fn repeats_itself(&self, origin: &Origin<'_>) -> bool {
        let is_named = |dialect: &Dialect| origin.names.iter().any(|name| name.contains(dialect.agent));
        self.own_dialect().is_some_and(is_named)
    }

    fn count_item(&mut self) -> Decoded {
        self.items += 1;
        if self.items > MAX_ITEMS { Err(Undecodable::TooManyItems) } else { Ok(()) }
    }
}

impl Usage {
    /// How many items were left out, flawed or foreign.
    pub fn rejected_items(&self) -> u64 {
        self.problems.iter().map(|problem| problem.count).sum::<u64>() + self.foreign_items
    }

    fn add(&mut self, found: Result<Option<Record>, Flaw>) {
        match found {
            Ok(record) => self.records.extend(record),
            Err(Flaw { code, message }) => {
                match self.problems.iter_mut().find(|seen| seen.message == message) {
                    Some(seen) => seen.count += 1,
                    None => {
                        self.problems.push(Problem { code, message, position: Position::default(), count: 1 })
                    }
                }
            }
        }
    }
}
