use std::ops::ControlFlow;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use serde::Serialize;
use tokledger_core::{
    Batch, Call, Context, End, Id, LimitReading, Position, Problem, Record, Snapshot, Start, codes,
};

use crate::{Adapter, Agent, Environment, Flaw, LogFile};

/// About how many records a batch holds, which bounds the memory of a reading.
const BATCH_RECORDS: usize = 2048;

/// What the ledger remembers of a file.
#[derive(Debug, Clone, Copy, Default)]
pub struct Resume<'a> {
    /// The last cursor that was committed.
    pub cursor: Option<&'a str>,
    /// The whole file is to be read again, because the parser is newer or a rescan was asked for.
    pub is_reparse: bool,
    /// The file is as it was when last read to its end.
    pub is_unchanged: bool,
}

/// Why a reading ended early.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Stop {
    /// The receiver of the batches wants no more.
    Cancelled,
    /// The file cannot be read, or not further.
    Failed(Flaw),
}

impl<E: Into<Flaw>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// Reads one file with an adapter and hands over what it finds, batch by batch. A failure arrives as a
/// problem in the last batch.
pub fn read_file(
    adapter: &dyn Adapter,
    environment: &Environment,
    file: &LogFile,
    resume: Resume<'_>,
    deliver: &mut dyn FnMut(Batch) -> ControlFlow<()>,
) {
    let start = if resume.is_reparse && resume.is_unchanged { Start::Reparsed } else { Start::Replaced };
    let batch = Batch { start: Some(start), ..Batch::default() };
    let (agent, position) = (adapter.agent(), Position::default());
    let mut reading =
        Reading { agent, environment, file, resume, position, batch, context: Arc::default(), deliver };
    // A bug in one adapter must not keep every other source from ever being collected.
    let outcome = std::panic::catch_unwind(AssertUnwindSafe(|| adapter.read(&mut reading)));
    let crashed = |_| Err(Flaw::new(codes::PARSER_FAULT, "the parser failed on this file").into());
    reading.batch.end = match outcome.unwrap_or_else(crashed) {
        Ok(()) => Some(End::Complete),
        Err(Stop::Cancelled) => return,
        Err(Stop::Failed(flaw)) => {
            let may_pass = [codes::UNREADABLE_FILE, codes::BUSY_SOURCE].contains(&flaw.code);
            reading.batch =
                Batch { start: reading.batch.start.map(|_| Start::Continued), ..Batch::default() };
            reading.report(flaw);
            Some(if may_pass { End::Postponed } else { End::Rejected })
        }
    };
    let _ = (reading.deliver)(reading.batch);
}

/// One pass of an adapter over one file: what it needs to know, and where its findings go.
///
/// Unless a reader says otherwise with [`Reading::begin`], the pass is taken to read the whole file anew.
pub struct Reading<'a> {
    /// The agent whose file it is.
    pub agent: &'a Agent,
    /// The user's surroundings.
    pub environment: &'a Environment,
    /// The file.
    pub file: &'a LogFile,
    /// What the ledger remembers of it.
    pub resume: Resume<'a>,
    /// The place that records and problems are attributed to. Readers keep it current.
    pub position: Position,
    batch: Batch,
    context: Arc<Context>,
    deliver: &'a mut dyn FnMut(Batch) -> ControlFlow<()>,
}

impl Reading<'_> {
    /// Says how this pass relates to the last. Call it before the first checkpoint.
    pub fn begin(&mut self, start: Start) {
        self.batch.start = Some(start);
    }

    /// A shared copy of a context, which costs nothing while the context stays the same.
    pub fn share(&mut self, context: &Context) -> Arc<Context> {
        if *self.context != *context {
            self.context = Arc::new(context.clone());
        }
        Arc::clone(&self.context)
    }

    /// Adds a call at the current position, or says why it cannot be true.
    pub fn call(&mut self, mut call: Call) -> Result<(), Flaw> {
        call.usage.validate()?;
        check_limits(&call.context)?;
        call.position = self.position;
        // Streaming repeats a call on consecutive lines; settling those here spares the ledger the work.
        if let Some(Record::Call(last)) = self.batch.records.last_mut()
            && (last.id, &last.context.session) == (call.id, &call.context.session)
        {
            if call.rank > last.rank {
                *last = call;
                return Ok(());
            }
            if call.rank < last.rank || (call.usage == last.usage && call.at >= last.at) {
                return Ok(());
            }
        }
        self.batch.records.push(Record::Call(call));
        Ok(())
    }

    /// Adds a snapshot, at the current position unless it has one, or says why it cannot be true.
    pub fn snapshot(&mut self, mut snapshot: Snapshot) -> Result<(), Flaw> {
        check_limits(&snapshot.context)?;
        for part in &snapshot.parts {
            part.usage.validate()?;
            check_limits(&Context {
                model: part.model.clone(),
                provider: part.provider.clone(),
                ..Context::default()
            })?;
            if part.calls > Some(tokledger_core::Tokens::MAX_COUNT) {
                return Err(tokledger_core::TokenError::Overflow("calls").into());
            }
        }
        if snapshot.position == Position::default() {
            snapshot.position = self.position;
        }
        self.batch.records.push(Record::Snapshot(Box::new(snapshot)));
        Ok(())
    }

    /// Adds a reading of a rate limit.
    pub fn limit(&mut self, reading: LimitReading) {
        if reading.name.len() <= Context::MAX_TEXT_BYTES {
            self.batch.records.push(Record::Limit(reading));
        }
    }

    /// Withdraws a call that this file gave earlier.
    pub fn retract(&mut self, id: Id, context: Arc<Context>) {
        self.batch.records.push(Record::Retraction { id, context });
    }

    /// Notes a flaw at the current position, and carries on.
    pub fn report(&mut self, Flaw { code, message }: Flaw) {
        match self.batch.problems.iter_mut().find(|seen| seen.code == code && seen.message == message) {
            Some(seen) => seen.count += 1,
            None => self.batch.problems.push(Problem { code, message, position: self.position, count: 1 }),
        }
    }

    /// Runs the parsing of one record, so that its flaw spoils nothing else.
    pub fn attempt(&mut self, parse: impl FnOnce(&mut Self) -> Result<(), Flaw>) {
        if let Err(flaw) = parse(self) {
            self.report(flaw);
        }
    }

    /// Whether enough has gathered for a [`Reading::checkpoint`].
    pub fn is_full(&self) -> bool {
        self.batch.records.len() >= BATCH_RECORDS
    }

    /// Sets the cursor that is committed with the records so far.
    pub fn set_cursor(&mut self, cursor: &impl Serialize) -> Result<(), Stop> {
        self.batch.cursor = Some(serde_json::to_string(cursor)?);
        Ok(())
    }

    /// Hands over the records so far, with the cursor last set.
    pub fn checkpoint(&mut self) -> Result<(), Stop> {
        match (self.deliver)(std::mem::take(&mut self.batch)) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Stop::Cancelled),
        }
    }
}

pub(crate) fn check_limits(context: &Context) -> Result<(), Flaw> {
    let oversized = || {
        Flaw::new(codes::OVERSIZED, format!("an identifier is longer than {} bytes", Context::MAX_TEXT_BYTES))
    };
    context.is_within_limits().ok_or_else(oversized)
}
