//! Cuts a stream into lines in bounded memory, without copying them.

use std::cell::Cell;
use std::io::{self, ErrorKind, Read};

/// The longest line that is read. The longest seen in real logs is 12 MB.
pub const MAX_LINE_BYTES: usize = 64 << 20;
/// Small enough to stay in the processor's cache while it is searched.
const CHUNK_BYTES: usize = 128 << 10;

thread_local! {
    /// Most logs are smaller than a chunk, so clearing a new buffer for each would cost more than reading it.
    static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

pub enum Line<'a> {
    /// A line with its line feed.
    Whole(&'a [u8]),
    /// A line above the limit, of which only the length is kept.
    Oversized { length_bytes: u64, is_ended: bool },
    /// What follows the last line feed.
    Tail(&'a [u8]),
}

pub struct Lines<R> {
    source: R,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    is_drained: bool,
    /// Whether the stream broke off, as a compressed one does in the middle of a frame.
    pub is_torn: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(source: R) -> Self {
        let mut buffer = SPARE.take();
        buffer.resize(CHUNK_BYTES, 0);
        Self { source, buffer, start: 0, end: 0, is_drained: false, is_torn: false }
    }

    pub fn next(&mut self) -> io::Result<Option<Line<'_>>> {
        let (mut searched, mut dropped_bytes) = (0, 0);
        loop {
            let found = memchr::memchr(b'\n', &self.buffer[self.start + searched..self.end]);
            if found.is_some() || self.is_drained {
                let start = self.start;
                self.start = found.map_or(self.end, |index| start + searched + index + 1);
                let line = &self.buffer[start..self.start];
                let is_ended = found.is_some();
                return Ok(match dropped_bytes {
                    1.. => {
                        Some(Line::Oversized { length_bytes: dropped_bytes + line.len() as u64, is_ended })
                    }
                    0 if is_ended => Some(Line::Whole(line)),
                    0 => (!line.is_empty()).then_some(Line::Tail(line)),
                });
            }
            searched = self.end - self.start;
            if searched >= MAX_LINE_BYTES {
                dropped_bytes += searched as u64;
                (self.start, searched) = (self.end, 0);
            }
            self.fill()?;
        }
    }

    fn fill(&mut self) -> io::Result<()> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        let limit = (self.end + CHUNK_BYTES).min(MAX_LINE_BYTES);
        if self.buffer.len() < limit {
            self.buffer.resize(limit, 0);
        }
        match self.source.read(&mut self.buffer[self.end..limit]) {
            Ok(0) => self.is_drained = true,
            Ok(count) => self.end += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                (self.is_drained, self.is_torn) = (true, true)
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

impl<R> Drop for Lines<R> {
    fn drop(&mut self) {
        if self.buffer.capacity() <= 8 * CHUNK_BYTES {
            SPARE.set(std::mem::take(&mut self.buffer));
        }
    }
}
