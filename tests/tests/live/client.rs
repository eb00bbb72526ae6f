//! A receiver on a free loopback port, and a plain HTTP client for it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};
use tokledger::Ledger;
use tokledger::receiver::{Limits, Receiver};

pub const JSON: &str = "Host: 127.0.0.1\r\nContent-Type: application/json\r\n";

pub struct Client {
    pub receiver: Receiver,
    pub ledger: Ledger,
    pub secret: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub head: String,
    pub body: Vec<u8>,
}

impl Client {
    pub fn new(ledger: Ledger, agent: &str) -> Self {
        Self::with_limits(ledger, agent, Limits::default())
    }

    pub fn with_limits(ledger: Ledger, agent: &str, limits: Limits) -> Self {
        let secret = ledger.issue_token(agent).unwrap().secret;
        Self { receiver: Receiver::with_limits(ledger.clone(), 0, limits).unwrap(), ledger, secret }
    }

    pub fn connect(&self) -> TcpStream {
        TcpStream::connect(self.receiver.address()).unwrap()
    }

    /// A request with the token, chunked if the headers say so.
    pub fn request(&self, path: &str, headers: &str, body: &[u8]) -> Vec<u8> {
        let head = format!("POST {path} HTTP/1.1\r\nAuthorization: Bearer {}\r\n{headers}", self.secret);
        if !headers.contains("chunked") {
            return [format!("{head}Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat();
        }
        let chunk = |chunk: &[u8]| [format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat();
        format!("{head}\r\n").bytes().chain(body.chunks(1000).flat_map(chunk)).chain(*b"0\r\n\r\n").collect()
    }

    pub fn send(&self, request: &[u8]) -> Answer {
        exchange(&self.connect(), request)
    }

    /// Sends JSON that must be acknowledged, and returns the response.
    #[track_caller]
    pub fn export(&self, signal: &str, request: &Value) -> Value {
        let answer = self.send(&self.request(&format!("/v1/{signal}"), JSON, request.to_string().as_bytes()));
        assert_eq!(answer.status, 200, "{}", String::from_utf8_lossy(&answer.body));
        serde_json::from_slice(&answer.body).unwrap()
    }
}

pub fn exchange(mut stream: &TcpStream, request: &[u8]) -> Answer {
    stream.write_all(request).unwrap();
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while !head.ends_with("\r\n\r\n") {
        assert!(reader.read_line(&mut head).unwrap() > 0, "the connection ended after {head:?}");
    }
    let length = head.lines().find_map(|line| line.strip_prefix("Content-Length: "));
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    Answer { status: head[9..12].parse().unwrap(), head, body }
}

pub fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

/// OTLP's form of a JSON object.
pub fn attributes(object: Value) -> Value {
    let pair = |(key, value): (&String, &Value)| {
        let kind = if value.is_string() {
            "stringValue"
        } else if value.is_f64() {
            "doubleValue"
        } else {
            "intValue"
        };
        json!({"key": key, "value": {kind: value}})
    };
    object.as_object().unwrap().iter().map(pair).collect()
}

pub fn logs(records: Vec<Value>) -> Value {
    json!({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]})
}

/// A Claude Code event for a call with 10 input tokens.
pub fn api_request(id: &str, output: Value) -> Value {
    let said = json!({"event.name": "api_request", "event.timestamp": "2026-03-01T10:00:00Z", "session.id": "s",
                      "request_id": format!("req_000000000000{id}"), "model": "claude-sonnet-4-5",
                      "input_tokens": 10, "output_tokens": output});
    json!({"attributes": attributes(said)})
}
