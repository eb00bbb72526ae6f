use std::io::{self, Write};

use serde_json::json;

use super::lifecycle::{Fault, Lifecycle};
use super::record::schema_violations;
use super::{Attempt, Event, Identity, MAX_FILE_BYTES, Outcome, Plan, Record, Replay};

/// Why a record was not written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// It would break a rule of the format. Nothing was written, and the attempt can go on.
    #[error("the evidence would be invalid: {0}")]
    Refused(String),
    /// The output failed, which ends the attempt.
    #[error("the evidence cannot be written: {0}")]
    Io(#[from] io::Error),
}

impl From<Fault> for WriteError {
    fn from(fault: Fault) -> Self {
        Self::Refused(fault.message)
    }
}

/// Writes one attempt, flushing each line.
///
/// It refuses, with [`WriteError::Refused`], any record that would make the file invalid, and does the
/// numbering and counting itself. Dropped before [`Writer::complete`], as in a panic, it marks the attempt
/// void.
pub struct Writer<W: Write> {
    /// `None` once the attempt has ended.
    out: Option<W>,
    identity: Identity,
    lifecycle: Lifecycle,
    written_lines: usize,
    written_bytes: usize,
}

impl<W: Write> Writer<W> {
    /// Starts an attempt.
    pub fn begin(out: W, identity: Identity, plan: Plan) -> Result<Self, WriteError> {
        let line = encode(&identity, 0, &Event::Begin(plan.clone()), 0)?;
        let (lifecycle, faults) = Lifecycle::begin(plan);
        refuse_any(faults)?;
        let mut writer = Self { out: Some(out), identity, lifecycle, written_lines: 0, written_bytes: 0 };
        writer.put(&line)?;
        Ok(writer)
    }

    /// Says that a test has begun.
    pub fn start(&mut self, test_id: &str) -> Result<(), WriteError> {
        self.write(Event::Started { test_id: test_id.to_owned() })
    }

    /// Says that a started test passed.
    pub fn pass(&mut self, test_id: &str) -> Result<(), WriteError> {
        self.write(Event::Passed { test_id: test_id.to_owned() })
    }

    /// Says that a started test failed.
    pub fn fail(&mut self, test_id: &str) -> Result<(), WriteError> {
        self.write(Event::Failed { test_id: test_id.to_owned() })
    }

    /// Says all there is to say of a test that has not been started, once it is known how it ended.
    pub fn conclude(&mut self, test_id: &str, outcome: Outcome) -> Result<(), WriteError> {
        match outcome {
            Outcome::Passed => self.start(test_id).and_then(|()| self.pass(test_id)),
            Outcome::Failed => self.start(test_id).and_then(|()| self.fail(test_id)),
            Outcome::Skipped => self.write(Event::Skipped { test_id: test_id.to_owned() }),
            Outcome::SetupFailed(message) => {
                self.write(Event::SetupFailed { test_id: test_id.to_owned(), message })
            }
        }
    }

    /// Says that something went wrong outside any test.
    pub fn setup_error(&mut self, message: &str) -> Result<(), WriteError> {
        self.write(Event::SetupError { message: message.to_owned() })
    }

    /// Says how to repeat failures that have been written.
    pub fn replay(&mut self, replay: Replay, counterexample: Vec<String>) -> Result<(), WriteError> {
        if let Some(id) = replay.failures.iter().find(|id| !self.lifecycle.has_failed(id)) {
            return Err(Lifecycle::replay_of_no_failure(id).into());
        }
        self.write(Event::Replay { replay, counterexample })
    }

    /// Ends the attempt, and returns the output and what it now says. If a selected test has no outcome,
    /// it fails and the attempt is marked void.
    pub fn complete(mut self) -> Result<(W, Attempt), WriteError> {
        self.write(Event::Complete { counts: self.lifecycle.counts() })?;
        Ok((self.out.take().ok_or_else(ended)?, self.lifecycle.summary(self.identity.clone())))
    }

    /// Marks the attempt void, and returns the output.
    pub fn invalidate(mut self, message: &str) -> Result<W, WriteError> {
        self.void(message)?;
        Ok(self.out.take().ok_or_else(ended)?)
    }

    fn void(&mut self, message: &str) -> Result<(), WriteError> {
        let line = encode(&self.identity, -1, &Event::Invalidated { message: message.to_owned() }, 0)?;
        Ok(self.put(&line)?)
    }

    fn write(&mut self, event: Event) -> Result<(), WriteError> {
        refuse_any(self.lifecycle.check(&event))?;
        let line = encode(&self.identity, self.written_lines as i64, &event, self.written_bytes)?;
        self.put(&line)?;
        self.lifecycle.apply(event, self.written_lines - 1);
        Ok(())
    }

    /// After a failed write, part of a line may be out, and nothing can follow it.
    fn put(&mut self, line: &[u8]) -> io::Result<()> {
        let mut out = self.out.take().ok_or_else(ended)?;
        out.write_all(line)?;
        out.flush()?;
        self.out = Some(out);
        self.written_lines += 1;
        self.written_bytes += line.len();
        Ok(())
    }
}

impl<W: Write> Drop for Writer<W> {
    fn drop(&mut self) {
        if self.out.is_some() {
            // Should this fail too, the file still lacks `complete`.
            let _ = self.void("the producer stopped before the attempt was complete");
        }
    }
}

fn encode(
    identity: &Identity,
    sequence: i64,
    event: &Event,
    after_bytes: usize,
) -> Result<Vec<u8>, WriteError> {
    let record = Record { protocol_version: 1, identity: identity.clone(), sequence, event: event.clone() };
    if let Some(violation) = schema_violations(&json!(record)).into_iter().next() {
        return Err(WriteError::Refused(violation.message));
    }
    let mut line = serde_json::to_vec(&record).map_err(io::Error::from)?;
    line.push(b'\n');
    if after_bytes + line.len() > MAX_FILE_BYTES {
        return Err(WriteError::Refused("the file would be larger than 8 MiB".to_owned()));
    }
    Ok(line)
}

fn refuse_any(faults: Vec<Fault>) -> Result<(), WriteError> {
    faults.into_iter().next().map_or(Ok(()), |fault| Err(fault.into()))
}

fn ended() -> io::Error {
    io::Error::other("an earlier write failed")
}
