//! Reads files on several threads, and stores their batches on the calling one.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{SyncSender, sync_channel};

use tokledger_adapters::{Resume, read_file};
use tokledger_core::{Batch, Record};
use tokledger_store::{FileUpdate, Writer};

use super::plan::Job;
use super::{Collect, Collected, Progress};
use crate::{Ledger, Result};

/// Beyond this, the one writer is the limit.
const MAX_READERS: usize = 8;
/// How many deliveries may wait for the writer: enough to read on through a commit, and a bound on memory.
const QUEUED_DELIVERIES: usize = 32;
/// Small files are delivered together, since waking the writer costs more than storing one.
const DELIVERY_RECORDS: usize = 1024;
const DELIVERY_BYTES: u64 = 16 << 20;

/// Batches, each with the index of its job.
type Delivery = Vec<(usize, Batch)>;

impl Ledger {
    pub(super) fn run_jobs(
        &self,
        writer: &mut Writer<'_>,
        jobs: &[Job<'_>],
        how: Collect<'_>,
    ) -> Result<Collected> {
        if jobs.is_empty() {
            return Ok(Collected::default());
        }
        let bytes_total = jobs.iter().map(|job| job.file.size_bytes).sum();
        let mut progress = Progress { files_total: jobs.len() as u64, bytes_total, ..Progress::default() };
        let mut bytes_done = vec![0; jobs.len()];
        let (next_job, now) = (AtomicUsize::new(0), self.now());
        let mut records_read = 0;
        std::thread::scope(|scope| {
            // Leaving this closure drops the receiver, which is what stops the readers.
            let (sender, receiver) = sync_channel(QUEUED_DELIVERIES);
            let readers =
                std::thread::available_parallelism().map_or(1, usize::from).min(MAX_READERS).min(jobs.len());
            for sender in std::iter::repeat_n(sender, readers) {
                scope.spawn(|| self.read_jobs(jobs, &next_job, sender));
            }
            for (index, batch) in receiver.into_iter().flatten().take_while(|_| !how.is_cancelled()) {
                let Job { adapter, file, key, .. } = &jobs[index];
                let reached = if batch.end.is_some() {
                    file.size_bytes
                } else {
                    reached_bytes(&batch).clamp(bytes_done[index], file.size_bytes)
                };
                progress.bytes_done += reached - std::mem::replace(&mut bytes_done[index], reached);
                progress.files_done += u64::from(batch.end.is_some());
                records_read += batch.records.len() as u64;
                writer.apply(
                    FileUpdate { file: *key, stamp: file.stamp, parser: adapter.agent().parser_version, now },
                    batch,
                )?;
                if writer.is_full() {
                    self.commit_collected(writer)?;
                }
                how.progress.inspect(|report| report(progress));
            }
            Result::<()>::Ok(())
        })?;
        let was_cancelled = progress.files_done < progress.files_total;
        Ok(Collected { files_read: progress.files_done, records_read, was_cancelled, ..Collected::default() })
    }

    fn read_jobs(&self, jobs: &[Job<'_>], next_job: &AtomicUsize, sender: SyncSender<Delivery>) {
        let (mut delivery, mut records, mut bytes) = (Delivery::new(), 0, 0);
        let mut is_stopped = false;
        while !is_stopped
            && let index = next_job.fetch_add(1, Ordering::Relaxed)
            && let Some(job) = jobs.get(index)
        {
            let resume = Resume {
                cursor: job.cursor.as_deref(),
                is_reparse: job.is_reparse,
                is_unchanged: job.is_unchanged,
            };
            read_file(job.adapter, self.environment(), &job.file, resume, &mut |batch| {
                records += batch.records.len() + 1;
                bytes += job.file.size_bytes;
                delivery.push((index, batch));
                if records >= DELIVERY_RECORDS || bytes >= DELIVERY_BYTES {
                    (records, bytes) = (0, 0);
                    is_stopped = sender.send(std::mem::take(&mut delivery)).is_err();
                }
                if is_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
        }
        // If this fails, the writer has stopped and wants nothing more.
        let _ = sender.send(delivery);
    }
}

fn reached_bytes(batch: &Batch) -> u64 {
    match batch.records.last() {
        Some(Record::Call(call)) => call.position.offset_bytes,
        _ => 0,
    }
}
