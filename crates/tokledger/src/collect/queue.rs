//! The queue from the readers to the writer, which also keeps them from competing for a core.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use tokledger_core::Batch;

/// How many deliveries may wait: enough to read on through a commit, and a bound on memory.
const CAPACITY: usize = 40;
/// With more than this waiting, the writer has fallen behind.
const BACKLOG: usize = 2;

/// Batches, each with the index of its job.
pub(super) type Delivery = Vec<(usize, Batch)>;

#[derive(Default)]
struct Traffic {
    waiting: AtomicUsize,
    /// The writer is committing, which is partly waiting for the disk, or has stopped.
    is_writer_away: AtomicBool,
}

#[derive(Clone)]
pub(super) struct Inlet(SyncSender<Delivery>, Arc<Traffic>);

/// Dropping it stops the readers.
pub(super) struct Outlet(Receiver<Delivery>, Arc<Traffic>);

pub(super) fn queue() -> (Inlet, Outlet) {
    let ((sender, receiver), traffic) = (sync_channel(CAPACITY), Arc::<Traffic>::default());
    (Inlet(sender, Arc::clone(&traffic)), Outlet(receiver, traffic))
}

impl Inlet {
    /// Whether the writer wants more.
    pub fn send(&self, delivery: Delivery) -> bool {
        self.1.waiting.fetch_add(1, Relaxed);
        self.0.send(delivery).is_ok()
    }

    /// Whether nothing is waiting for the writer.
    pub fn is_empty(&self) -> bool {
        self.1.waiting.load(Relaxed) == 0
    }

    /// Waits while the writer is behind and could use this thread's core.
    pub fn give_way(&self) {
        while self.1.waiting.load(Relaxed) > BACKLOG && !self.1.is_writer_away.load(Relaxed) {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Outlet {
    pub fn batches(&self) -> impl Iterator<Item = (usize, Batch)> {
        self.0.iter().inspect(|_| _ = self.1.waiting.fetch_sub(1, Relaxed)).flatten()
    }

    /// Lets every reader run during `commit`.
    pub fn during<T>(&self, commit: impl FnOnce() -> T) -> T {
        self.1.is_writer_away.store(true, Relaxed);
        let result = commit();
        self.1.is_writer_away.store(false, Relaxed);
        result
    }
}

impl Drop for Outlet {
    fn drop(&mut self) {
        self.1.is_writer_away.store(true, Relaxed);
    }
}
