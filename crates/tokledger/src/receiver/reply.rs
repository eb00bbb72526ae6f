//! The answers that OTLP/HTTP defines, in the encoding of the request.

use std::borrow::Cow;
use std::io::{self, ErrorKind};

use serde_json::json;
use tokledger_adapters::otlp::{Encoding, Signal, Undecodable, Usage};

/// Why a request stores nothing. The reason never repeats anything that was sent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Refusal {
    pub status: Status,
    pub reason: Cow<'static, str>,
}

/// An HTTP status with its phrase, and any header that belongs to it.
pub(super) type Status = &'static str;

pub(super) const BAD_REQUEST: Status = "400 Bad Request";
pub(super) const UNAUTHORIZED: Status = "401 Unauthorized\r\nWWW-Authenticate: Bearer";
pub(super) const FORBIDDEN: Status = "403 Forbidden";
pub(super) const NOT_FOUND: Status = "404 Not Found";
pub(super) const WRONG_METHOD: Status = "405 Method Not Allowed\r\nAllow: POST";
pub(super) const TIMEOUT: Status = "408 Request Timeout";
pub(super) const TOO_LARGE: Status = "413 Content Too Large";
pub(super) const UNSUPPORTED: Status = "415 Unsupported Media Type";
pub(super) const TOO_MANY: Status = "429 Too Many Requests\r\nRetry-After: 1";
pub(super) const HEAD_TOO_LARGE: Status = "431 Request Header Fields Too Large";
pub(super) const UNAVAILABLE: Status = "503 Service Unavailable\r\nRetry-After: 1";

impl Refusal {
    pub fn new(status: Status, reason: impl Into<Cow<'static, str>>) -> Self {
        Self { status, reason: reason.into() }
    }

    /// A response with a `google.rpc.Status`. What is left of the request is unread, so the connection ends.
    pub fn response(&self, encoding: Encoding) -> Vec<u8> {
        let body = match encoding {
            Encoding::Json => json!({"message": self.reason}).to_string().into_bytes(),
            Encoding::Protobuf => delimited(2, self.reason.as_bytes()),
        };
        response(self.status, encoding, false, &body)
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::TimedOut | ErrorKind::WouldBlock => Self::new(TIMEOUT, "the request came too slowly"),
            ErrorKind::FileTooLarge => Self::new(TOO_LARGE, "the body is above the size limit"),
            _ => Self::new(BAD_REQUEST, "the request is cut short, or its chunks or compression are damaged"),
        }
    }
}

impl From<Undecodable> for Refusal {
    fn from(error: Undecodable) -> Self {
        Self::new(if error == Undecodable::Malformed { BAD_REQUEST } else { TOO_LARGE }, error.to_string())
    }
}

/// How many items of a request were left out, and the first reason.
pub(super) fn rejection(usage: &Usage) -> Option<(u64, String)> {
    let foreign = (usage.foreign_items > 0).then_some("the usage is not that of the token's agent");
    let reason = foreign.or(usage.problems.first().map(|problem| &*problem.message))?;
    Some((usage.rejected_items(), reason.to_owned()))
}

/// A full or partial success.
pub(super) fn success(
    (signal, encoding): (Signal, Encoding),
    rejection: Option<&(u64, String)>,
    stays_open: bool,
) -> Vec<u8> {
    let counter = match signal {
        Signal::Logs => "rejectedLogRecords",
        Signal::Metrics => "rejectedDataPoints",
        Signal::Traces => "rejectedSpans",
    };
    let body = match (encoding, rejection) {
        (Encoding::Json, None) => b"{}".to_vec(),
        (Encoding::Json, Some((count, reason))) => {
            json!({"partialSuccess": {counter: count.to_string(), "errorMessage": reason}})
                .to_string()
                .into_bytes()
        }
        (Encoding::Protobuf, None) => Vec::new(),
        (Encoding::Protobuf, Some((count, reason))) => {
            delimited(1, &[vec![1 << 3], varint(*count), delimited(2, reason.as_bytes())].concat())
        }
    };
    response("200 OK", encoding, stays_open, &body)
}

fn response(status: Status, encoding: Encoding, stays_open: bool, body: &[u8]) -> Vec<u8> {
    let kind = if encoding == Encoding::Json { "application/json" } else { "application/x-protobuf" };
    let (length, connection) = (body.len(), if stays_open { "keep-alive" } else { "close" });
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {length}\r\nConnection: {connection}\r\n\r\n"
    );
    [head.as_bytes(), body].concat()
}

fn delimited(field: u8, content: &[u8]) -> Vec<u8> {
    [vec![field << 3 | 2], varint(content.len() as u64), content.to_vec()].concat()
}

fn varint(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}
