//! The space that the ledger takes.

use std::time::Duration;

use crate::{Result, Store};

/// How often, and for how long each time, a checkpoint waits for readers.
const CHECKPOINT_ATTEMPTS: u32 = 3;
const CHECKPOINT_PATIENCE: Duration = Duration::from_millis(500);

impl Store {
    /// The bytes of the database that hold nothing.
    pub fn free_bytes(&self) -> Result<u64> {
        let sql = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size";
        Ok(self.connect()?.query_row(sql, [], |row| row.get::<_, i64>(0))?.cast_unsigned())
    }

    /// Gives unused space back to the system. `false` means that a reader kept the write-ahead log from
    /// being emptied; that happens by itself when the last one has left.
    pub fn reclaim(&self) -> Result<bool> {
        drop(self.empty_stage()?);
        let _lock = self.lock()?;
        // Rewriting the ledger behind a reader would only make the log as large as the ledger.
        if !self.checkpoint()? {
            return Ok(false);
        }
        self.connect()?.execute_batch("VACUUM")?;
        self.checkpoint()
    }

    fn checkpoint(&self) -> Result<bool> {
        let connection = self.connect()?;
        connection.busy_timeout(CHECKPOINT_PATIENCE)?;
        for _ in 0..CHECKPOINT_ATTEMPTS {
            if !connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
