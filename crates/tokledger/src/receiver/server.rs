//! The listener and its threads.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use tokledger_adapters::otlp::Encoding;

use super::commit::commit_deliveries;
use super::exchange::Exchange;
use super::limits::{Limits, Pace};
use super::reply::{Refusal, UNAVAILABLE};
use crate::sync::lock;
use crate::{Error, Ledger, Result};

/// Connections past the limit get no thread. This many stay open, so that their clients can read why.
const TURNED_AWAY_KEPT: usize = 64;
/// The wait after `accept` fails, as it does while the process is out of file descriptors.
const ACCEPT_RETRY: Duration = Duration::from_millis(20);

/// What a receiver has been sent since it started.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Traffic {
    /// Requests that were acknowledged.
    pub requests: u64,
    /// The calls and metric readings in them, including any that the ledger already had.
    pub records: u64,
    /// Items in them that were left out, by reason.
    pub rejected_items: BTreeMap<String, u64>,
    /// Requests that were refused, by reason.
    pub refused_requests: BTreeMap<String, u64>,
}

/// An OTLP/HTTP server on 127.0.0.1 that writes to a ledger until it is dropped. It acknowledges a request only
/// once its usage is on disk.
///
/// ```
/// use tokledger::receiver::Receiver;
///
/// # let folder = tempfile::tempdir()?;
/// # let ledger = tokledger::Ledger::open(tokledger::Options::new(tokledger::Environment::with_home(folder.path())))?;
/// let receiver = Receiver::start(ledger.clone(), 0)?;
/// let token = ledger.issue_token("codex")?;
/// let setup = ledger.telemetry_setup("codex", receiver.address().port(), Some(&token.secret))?;
/// println!("Add this to {}:\n{}", setup.place, setup.text);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Receiver {
    server: Arc<Server>,
    address: SocketAddr,
    thread: Option<JoinHandle<()>>,
}

pub(super) struct Server {
    pub ledger: Ledger,
    pub limits: Limits,
    pub traffic: Mutex<Traffic>,
    pub paces: Mutex<BTreeMap<String, Pace>>,
    pub buffered_bytes: AtomicUsize,
    is_stopping: AtomicBool,
}

impl Receiver {
    /// Listens on a port, or on any free one for 0. Fails if the port is taken.
    pub fn start(ledger: Ledger, port: u16) -> Result<Self> {
        Self::with_limits(ledger, port, Limits::default())
    }

    /// [`Receiver::start`] with other limits.
    pub fn with_limits(ledger: Ledger, port: u16, limits: Limits) -> Result<Self> {
        let cannot_listen = |error| Error::System(format!("cannot listen on 127.0.0.1:{port}: {error}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let (traffic, paces, buffered_bytes, is_stopping) = Default::default();
        let server = Arc::new(Server { ledger, limits, traffic, paces, buffered_bytes, is_stopping });
        let own_server = Arc::clone(&server);
        Ok(Self { server, address, thread: Some(thread::spawn(move || own_server.listen(&listener))) })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// What it has been sent so far.
    pub fn traffic(&self) -> Traffic {
        lock(&self.server.traffic).clone()
    }
}

/// Answers the requests that have been read, and frees the port.
impl Drop for Receiver {
    fn drop(&mut self) {
        self.server.is_stopping.store(true, Ordering::SeqCst);
        // Only a connection ends a wait in `accept`.
        if TcpStream::connect(self.address).is_ok() {
            let _ = self.thread.take().map(JoinHandle::join);
        }
    }
}

impl Server {
    fn listen(&self, listener: &TcpListener) {
        thread::scope(|scope| {
            let (deliveries, queue) = mpsc::channel();
            scope.spawn(|| commit_deliveries(&self.ledger, queue));
            let (mut open, mut turned_away) = (Vec::<Weak<TcpStream>>::new(), VecDeque::new());
            for stream in listener.incoming().take_while(|_| !self.is_stopping.load(Ordering::SeqCst)) {
                let Ok(stream) = stream.map(Arc::new) else {
                    thread::sleep(ACCEPT_RETRY);
                    continue;
                };
                open.retain(|stream| stream.strong_count() > 0);
                if open.len() >= self.limits.connections {
                    let _ = self.refuse(
                        &stream,
                        &Refusal::new(UNAVAILABLE, "too many connections"),
                        Encoding::Json,
                    );
                    turned_away.push_front(stream);
                    turned_away.truncate(TURNED_AWAY_KEPT);
                    continue;
                }
                open.push(Arc::downgrade(&stream));
                let deliveries = deliveries.clone();
                let serve = move || drop(Exchange::new(self, &stream, deliveries).serve());
                // Without a thread the connection closes, and its client tries again.
                let _ = thread::Builder::new().spawn_scoped(scope, serve);
            }
            open.iter().filter_map(Weak::upgrade).for_each(|stream| drop(stream.shutdown(Shutdown::Read)));
        });
    }

    pub fn refuse(&self, mut stream: &TcpStream, refusal: &Refusal, encoding: Encoding) -> io::Result<()> {
        *lock(&self.traffic).refused_requests.entry(refusal.reason.to_string()).or_default() += 1;
        stream.write_all(&refusal.response(encoding))?;
        stream.shutdown(Shutdown::Write)
    }
}
