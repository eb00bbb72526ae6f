//! What one sender, or all together, may take.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// The limits of a receiver. The defaults lie far above what agents send: under a megabyte, every few seconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// The size of a body, before and after decompression.
    pub body_bytes: usize,
    /// The size of all bodies that are being handled.
    pub buffered_bytes: usize,
    /// Open connections.
    pub connections: usize,
    /// Requests a second from one agent.
    pub requests_per_second: u32,
    /// The time for sending a request's head.
    pub head_time: Duration,
    /// The time for sending its body.
    pub body_time: Duration,
    /// How long a connection stays open between requests.
    pub idle_time: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            body_bytes: 32 << 20,
            buffered_bytes: 96 << 20,
            connections: 128,
            requests_per_second: 1000,
            head_time: Duration::from_secs(5),
            body_time: Duration::from_secs(10),
            idle_time: Duration::from_secs(30),
        }
    }
}

/// One request's share of [`Limits::buffered_bytes`], given back when it is dropped.
pub(super) struct Share<'a> {
    in_use_bytes: &'a AtomicUsize,
    own_bytes: usize,
}

impl<'a> Share<'a> {
    pub fn of(in_use_bytes: &'a AtomicUsize) -> Self {
        Self { in_use_bytes, own_bytes: 0 }
    }

    /// Adds to the share, and returns the size of all shares.
    pub fn grow(&mut self, bytes: usize) -> usize {
        self.own_bytes += bytes;
        self.in_use_bytes.fetch_add(bytes, Ordering::Relaxed) + bytes
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.in_use_bytes.fetch_sub(self.own_bytes, Ordering::Relaxed);
    }
}

/// Lets through a second's worth of requests at once, and then the steady rate.
pub(super) struct Pace {
    /// When the requests so far would have ended at the steady rate.
    booked_until: Instant,
}

impl Default for Pace {
    fn default() -> Self {
        Self { booked_until: Instant::now() }
    }
}

impl Pace {
    pub fn admits(&mut self, requests_per_second: u32) -> bool {
        let (now, second) = (Instant::now(), Duration::from_secs(1));
        let booked_until = self.booked_until.max(now) + second / requests_per_second.max(1);
        let is_admitted = booked_until <= now + second;
        if is_admitted {
            self.booked_until = booked_until;
        }
        is_admitted
    }
}
