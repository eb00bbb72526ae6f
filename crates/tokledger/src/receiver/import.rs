//! Reads export requests that were saved to a file.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;
use tokledger_adapters::otlp::{Encoding, Signal, decode};

use super::Limits;
use super::commit::Counters;
use crate::{Error, Ledger, Result};

const BOM: &[u8] = "\u{FEFF}".as_bytes();
const READ_AHEAD_BYTES: usize = 64 << 10;

/// What a file of telemetry held.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ImportedTelemetry {
    /// Export requests.
    pub requests: u64,
    /// The calls and metric readings in them, including any that the ledger already had.
    pub records: u64,
    /// Items that were left out, because they are flawed or another agent's.
    pub rejected_items: u64,
    /// Whether the last request is unfinished, and was left out.
    pub is_unfinished: bool,
}

impl Ledger {
    /// Reads an OTLP file as if `agent` had sent its requests to a receiver. Reading it again adds nothing.
    ///
    /// A `.pb` file is one protobuf request, and has `logs`, `metrics` or `traces` in its name. Any other holds
    /// JSON requests, one after another, as the Collector's file exporter writes them. Either may end in `.gz`.
    /// Fails, and stores nothing, if the file is not OTLP.
    pub fn import_telemetry(&self, agent: &str, path: &Path) -> Result<ImportedTelemetry> {
        let agent = self.telemetry_agent(agent)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let file = File::open(path).map_err(Error::io(path))?;
        let content: Box<dyn Read> =
            if name.ends_with(".gz") { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        let invalid = |reason: String| Error::io(path)(io::Error::new(ErrorKind::InvalidData, reason));
        self.write(|writer| {
            let (mut imported, mut counters) = (ImportedTelemetry::default(), Counters::default());
            let add = |signals: &[Signal], encoding, body: &[u8]| {
                imported.requests += 1;
                for &signal in signals {
                    let mut usage = decode(self.sender(agent), signal, encoding, body)
                        .map_err(|error| invalid(format!("request {}: {error}", imported.requests)))?;
                    imported.records += usage.records.len() as u64;
                    imported.rejected_items += usage.rejected_items();
                    usage.records.retain(|record| counters.is_news(record));
                    self.add_telemetry(writer, agent, usage)?;
                }
                if writer.is_full() { Ok(writer.settle()?) } else { Ok(()) }
            };
            let is_unfinished = each_request(&name, content, &invalid, add)?;
            Ok(ImportedTelemetry { is_unfinished, ..imported })
        })
    }
}

/// Returns whether the last request is unfinished.
fn each_request(
    name: &str,
    content: impl Read,
    invalid: &dyn Fn(String) -> Error,
    mut visit: impl FnMut(&[Signal], Encoding, &[u8]) -> Result<()>,
) -> Result<bool> {
    let unreadable = |error: io::Error| invalid(error.to_string());
    let max_bytes = Limits::default().body_bytes;
    let too_large = || invalid(format!("a request is larger than {} MiB", max_bytes >> 20));
    if name.trim_end_matches(".gz").ends_with(".pb") {
        let signal = Signal::ALL.into_iter().find(|signal| name.contains(signal.name()));
        let signal =
            signal.ok_or_else(|| invalid("its name has none of logs, metrics and traces".to_owned()))?;
        let mut body = Vec::new();
        if content.take(max_bytes as u64 + 1).read_to_end(&mut body).map_err(unreadable)? > max_bytes {
            return Err(too_large());
        }
        return visit(&[signal], Encoding::Protobuf, &body).map(|()| false);
    }
    let allowance_bytes = Cell::new(max_bytes + READ_AHEAD_BYTES);
    let mut content = BufReader::with_capacity(READ_AHEAD_BYTES, Rationed(content, &allowance_bytes));
    if content.fill_buf().map_err(unreadable)?.starts_with(BOM) {
        content.consume(BOM.len());
    }
    for (index, request) in
        serde_json::Deserializer::from_reader(content).into_iter::<Box<RawValue>>().enumerate()
    {
        let request = match request {
            Ok(request) if request.get().len() <= max_bytes => request,
            Ok(_) => return Err(too_large()),
            Err(_) if allowance_bytes.get() == 0 => break,
            Err(error) if error.is_eof() && index > 0 => return Ok(true),
            Err(error) => return Err(invalid(format!("not JSON: {error}"))),
        };
        allowance_bytes.set(max_bytes + READ_AHEAD_BYTES);
        let keys = [r#""resourceLogs""#, r#""resourceMetrics""#, r#""resourceSpans""#];
        let held = Signal::ALL.into_iter().zip(keys).filter(|(_, key)| request.get().contains(*key));
        let signals: Vec<Signal> = held.map(|(signal, _)| signal).collect();
        if signals.is_empty() && request.get() != "{}" {
            return Err(invalid(format!("value {} is not an OTLP export request", index + 1)));
        }
        visit(&signals, Encoding::Json, request.get().as_bytes())?;
    }
    if allowance_bytes.get() == 0 { Err(too_large()) } else { Ok(false) }
}

/// A stream that ends when its allowance, in bytes, is used up. Unlike that of `take`, it can be renewed while a
/// parser owns the stream.
struct Rationed<'a, R>(R, &'a Cell<usize>);

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(stream, allowance) = self;
        let length = buffer.len().min(allowance.get());
        stream.read(&mut buffer[..length]).inspect(|read_bytes| allowance.set(allowance.get() - read_bytes))
    }
}
