//! Reads HTTP/1.1 requests against a deadline. A timeout for each read would let a trickle go on for ever.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use super::reply::{BAD_REQUEST, HEAD_TOO_LARGE, Refusal};

const MAX_HEAD_BYTES: u64 = 16 << 10;
const MAX_HEADERS: usize = 64;

pub(super) type Connection<'a> = BufReader<Timed<'a>>;

/// A stream whose reads fail once its time is up.
pub(super) struct Timed<'a> {
    stream: &'a TcpStream,
    deadline: Instant,
}

impl<'a> Timed<'a> {
    pub fn connection(stream: &'a TcpStream) -> Connection<'a> {
        BufReader::with_capacity(32 << 10, Self { stream, deadline: Instant::now() })
    }

    pub fn allow(&mut self, time: Duration) {
        self.deadline = Instant::now() + time;
    }
}

impl Read for Timed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            return Err(ErrorKind::TimedOut.into());
        }
        self.stream.set_read_timeout(Some(left))?;
        self.stream.read(buffer)
    }
}

/// A request line and its headers, their names in lower case.
pub(super) struct Head {
    pub method: String,
    pub target: String,
    pub is_http_1_1: bool,
    pub headers: Vec<(String, String)>,
}

impl Head {
    pub fn read(connection: &mut Connection<'_>) -> Result<Self, Refusal> {
        let too_large = || Refusal::new(HEAD_TOO_LARGE, "the headers are above the size limit");
        let (mut limited, mut bytes) = (connection.take(MAX_HEAD_BYTES), Vec::new());
        loop {
            if limited.read_until(b'\n', &mut bytes)? == 0 {
                let cut_short = || io::Error::from(ErrorKind::UnexpectedEof).into();
                return Err(if limited.limit() == 0 { too_large() } else { cut_short() });
            }
            let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
            let mut request = httparse::Request::new(&mut headers);
            match request.parse(&bytes) {
                Ok(httparse::Status::Partial) => {}
                Ok(httparse::Status::Complete(_)) => return Ok(Self::of(&request)),
                Err(httparse::Error::TooManyHeaders) => return Err(too_large()),
                Err(_) => {
                    return Err(Refusal::new(
                        BAD_REQUEST,
                        "not HTTP/1.1: use OTLP over plain HTTP, not gRPC",
                    ));
                }
            }
        }
    }

    fn of(request: &httparse::Request<'_, '_>) -> Self {
        let owned = |header: &httparse::Header<'_>| {
            (header.name.to_ascii_lowercase(), String::from_utf8_lossy(header.value).trim().to_owned())
        };
        Self {
            method: request.method.unwrap_or_default().to_owned(),
            target: request.path.unwrap_or_default().to_owned(),
            is_http_1_1: request.version == Some(1),
            headers: request.headers.iter().map(owned).collect(),
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.0 == name).map(|header| header.1.as_str())
    }

    pub fn says(&self, name: &str, value: &str) -> bool {
        self.header(name).is_some_and(|own| own.eq_ignore_ascii_case(value))
    }
}

/// How the end of a body is found.
#[derive(Clone, Copy)]
pub(super) enum Framing {
    Length(u64),
    Chunked,
}

/// A request's body, without its framing. It fails with [`ErrorKind::FileTooLarge`] past its allowance.
pub(super) struct Body<'a, 'c> {
    connection: &'a mut Connection<'c>,
    /// What is left of the body, or of its current chunk.
    left_bytes: u64,
    allowance_bytes: u64,
    has_more_chunks: bool,
    is_in_chunk: bool,
}

impl<'a, 'c> Body<'a, 'c> {
    pub fn new(
        connection: &'a mut Connection<'c>,
        framing: Framing,
        allowance_bytes: u64,
    ) -> io::Result<Self> {
        let has_more_chunks = matches!(framing, Framing::Chunked);
        let mut body =
            Self { connection, left_bytes: 0, allowance_bytes, has_more_chunks, is_in_chunk: false };
        if let Framing::Length(length_bytes) = framing {
            body.expect(length_bytes)?;
        }
        Ok(body)
    }

    fn expect(&mut self, length_bytes: u64) -> io::Result<()> {
        self.allowance_bytes =
            self.allowance_bytes.checked_sub(length_bytes).ok_or(ErrorKind::FileTooLarge)?;
        self.left_bytes = length_bytes;
        Ok(())
    }

    fn next_chunk(&mut self) -> io::Result<()> {
        if std::mem::replace(&mut self.is_in_chunk, true) && self.line()? != b"\r\n" {
            return Err(ErrorKind::InvalidData.into());
        }
        let Ok(httparse::Status::Complete((_, length_bytes))) = httparse::parse_chunk_size(&self.line()?)
        else {
            return Err(ErrorKind::InvalidData.into());
        };
        if length_bytes == 0 {
            self.has_more_chunks = false;
            // Trailers mean nothing here.
            while self.line()? != b"\r\n" {}
        }
        self.expect(length_bytes)
    }

    fn line(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        (&mut *self.connection).take(MAX_HEAD_BYTES).read_until(b'\n', &mut line)?;
        if line.ends_with(b"\n") { Ok(line) } else { Err(ErrorKind::UnexpectedEof.into()) }
    }
}

impl Read for Body<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.left_bytes == 0 && self.has_more_chunks {
            self.next_chunk()?;
        }
        let read_bytes = (&mut *self.connection).take(self.left_bytes).read(buffer)?;
        if read_bytes == 0 && self.left_bytes > 0 && !buffer.is_empty() {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        self.left_bytes -= read_bytes as u64;
        Ok(read_bytes)
    }
}
