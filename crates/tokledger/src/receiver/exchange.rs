//! Serves the requests of one connection.

use std::io::{self, BufRead, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::mpsc::Sender;
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use tokledger_adapters::otlp::{Encoding, decode};

use super::admission::{self, Admitted};
use super::commit::Delivery;
use super::http::{Body, Connection, Head, Timed};
use super::limits::Share;
use super::reply::{self, Refusal, TOO_MANY, UNAVAILABLE};
use super::server::Server;
use crate::sync::lock;

const READ_STEP_BYTES: u64 = 256 << 10;
/// How long the rest of a refused request is discarded. Closing with it unread would cost the client its answer.
const LINGER: Duration = Duration::from_secs(2);

pub(super) struct Exchange<'a> {
    server: &'a Server,
    stream: &'a TcpStream,
    connection: Connection<'a>,
    deliveries: Sender<Delivery>,
}

impl<'a> Exchange<'a> {
    pub fn new(server: &'a Server, stream: &'a TcpStream, deliveries: Sender<Delivery>) -> Self {
        Self { server, stream, connection: Timed::connection(stream), deliveries }
    }

    /// Fails if the connection does, and then there is nobody to tell.
    pub fn serve(mut self) -> io::Result<()> {
        let limits = self.server.limits;
        self.stream.set_nodelay(true)?;
        self.stream.set_write_timeout(Some(limits.head_time))?;
        self.connection.get_mut().allow(limits.head_time);
        if self.connection.fill_buf().is_ok_and(<[u8]>::is_empty) {
            return Ok(());
        }
        loop {
            let head = match Head::read(&mut self.connection) {
                Ok(head) => head,
                Err(refusal) => return self.refuse(&refusal, Encoding::Json),
            };
            let stays_open = head.is_http_1_1 && !head.says("connection", "close");
            match self.answer(&head, stays_open) {
                Ok(response) => self.stream.write_all(&response)?,
                Err(refusal) => {
                    return self.refuse(&refusal, admission::encoding(&head).unwrap_or(Encoding::Json));
                }
            }
            self.connection.get_mut().allow(limits.idle_time);
            if !stays_open || self.connection.fill_buf()?.is_empty() {
                return Ok(());
            }
            self.connection.get_mut().allow(limits.head_time);
        }
    }

    /// The response to a request, once its usage is committed.
    fn answer(&mut self, head: &Head, stays_open: bool) -> Result<Vec<u8>, Refusal> {
        let server = self.server;
        let request = admission::admit(&server.ledger, head)?;
        if !lock(&server.paces)
            .entry(request.agent.clone())
            .or_default()
            .admits(server.limits.requests_per_second)
        {
            return Err(Refusal::new(TOO_MANY, "the agent is above the limit of requests a second"));
        }
        // Held until the commit, since the records take the body's place in memory.
        let mut share = Share::of(&server.buffered_bytes);
        let body = self.read_body(head, &request, &mut share)?;
        let usage = decode(server.ledger.sender(&request.agent), request.signal, request.encoding, &body)?;
        drop(body);
        let (rejection, records) = (reply::rejection(&usage), usage.records.len() as u64);
        Delivery::commit(&self.deliveries, request.agent, usage)
            .map_err(|cause| Refusal::new(UNAVAILABLE, cause))?;
        let mut traffic = lock(&server.traffic);
        (traffic.requests, traffic.records) = (traffic.requests + 1, traffic.records + records);
        if let Some((count, reason)) = &rejection {
            *traffic.rejected_items.entry(reason.clone()).or_default() += count;
        }
        Ok(reply::success((request.signal, request.encoding), rejection.as_ref(), stays_open))
    }

    fn read_body(
        &mut self,
        head: &Head,
        request: &Admitted,
        share: &mut Share<'_>,
    ) -> Result<Vec<u8>, Refusal> {
        let limits = self.server.limits;
        self.connection.get_mut().allow(limits.body_time);
        let framed = Body::new(&mut self.connection, request.framing, limits.body_bytes as u64)?;
        if head.says("expect", "100-continue") {
            self.stream.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
        }
        let mut content: Box<dyn Read + '_> =
            if request.is_gzip { Box::new(MultiGzDecoder::new(framed)) } else { Box::new(framed) };
        let mut body = Vec::new();
        loop {
            let read_bytes = content.by_ref().take(READ_STEP_BYTES).read_to_end(&mut body)?;
            if body.len() > limits.body_bytes {
                return Err(io::Error::from(ErrorKind::FileTooLarge).into());
            }
            if read_bytes == 0 {
                return Ok(body);
            }
            if share.grow(read_bytes) > limits.buffered_bytes {
                return Err(Refusal::new(UNAVAILABLE, "too many large requests at once"));
            }
        }
    }

    fn refuse(mut self, refusal: &Refusal, encoding: Encoding) -> io::Result<()> {
        self.server.refuse(self.stream, refusal, encoding)?;
        self.connection.get_mut().allow(LINGER);
        io::copy(&mut self.connection, &mut io::sink())?;
        self.stream.shutdown(Shutdown::Read)
    }
}
