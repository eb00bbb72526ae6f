//! Reads files on several threads, and stores their batches on the calling one.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokledger_adapters::{Resume, read_file};
use tokledger_core::{Batch, Record};
use tokledger_store::{FileUpdate, Writer};

use super::plan::Job;
use super::queue::{Delivery, Inlet, queue};
use super::{Collect, Collected, Progress};
use crate::{Ledger, Result};

/// Beyond this, the one writer is the limit.
const MAX_READERS: usize = 8;
/// Small files are delivered together, since waking the writer costs more than storing one. It gets
/// fewer at a time while it has nothing to do.
const DELIVERY_RECORDS: usize = 1024;
const DELIVERY_BYTES: u64 = 16 << 20;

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
            let (inlet, outlet) = queue();
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            let readers = cores.min(MAX_READERS).min(jobs.len());
            for (place, inlet) in std::iter::repeat_n(inlet, readers).enumerate() {
                // With a reader on every core, the writer would fall behind and then finish alone.
                let (next_job, gives_way) = (&next_job, place > 0 && place + 1 == cores);
                scope.spawn(move || self.read_jobs(jobs, next_job, &inlet, gives_way));
            }
            for (index, batch) in outlet.batches().take_while(|_| !how.is_cancelled()) {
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
                    outlet.during(|| self.commit_collected(writer))?;
                }
                how.progress.inspect(|report| report(progress));
            }
            Result::<()>::Ok(())
        })?;
        let was_cancelled = progress.files_done < progress.files_total;
        Ok(Collected { files_read: progress.files_done, records_read, was_cancelled, ..Collected::default() })
    }

    fn read_jobs(&self, jobs: &[Job<'_>], next_job: &AtomicUsize, inlet: &Inlet, gives_way: bool) {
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
                let enough = if inlet.is_empty() { DELIVERY_RECORDS / 4 } else { DELIVERY_RECORDS };
                if records >= enough || bytes >= DELIVERY_BYTES {
                    (records, bytes) = (0, 0);
                    is_stopped = !inlet.send(std::mem::take(&mut delivery));
                }
                if is_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            if gives_way {
                inlet.give_way();
            }
        }
        inlet.send(delivery);
    }
}

fn reached_bytes(batch: &Batch) -> u64 {
    match batch.records.last() {
        Some(Record::Call(call)) => call.position.offset_bytes,
        _ => 0,
    }
}
