//! Works out again whatever follows from the records.

use rusqlite::Row;
use rusqlite::types::Value;
use tokledger_core::Id;

use super::Writer;
use crate::sums::Role;
use crate::{FileKey, Result, SessionKey};

impl Writer<'_> {
    /// Decides anew which sighting of each call counts, and rebuilds the spans and rollups. No call or
    /// snapshot is lost.
    pub fn rederive(&mut self) -> Result<()> {
        // A damaged page could not take the changes on the way.
        self.execute("DELETE FROM rollups", [])?;
        self.settle()?;
        // Each sighting arrives again as it first did: counted until the settling says otherwise.
        self.connection.execute_batch(
            "DELETE FROM calls; DELETE FROM copies; DELETE FROM pairs;
             UPDATE sightings SET is_counted = 1 WHERE is_counted IS NOT 1",
        )?;
        for run in self.column("SELECT id FROM runs", [])? {
            let sightings = self.sightings_in_run(run)?;
            self.pending.arrivals.extend(sightings.iter().map(|sighting| (sighting.id, sighting.row)));
            if self.is_full() {
                self.settle_calls()?;
            }
        }
        self.resolve_again()?;
        self.rebuild_rollups()
    }

    /// How many spans and imported sums are missing, spurious or other than the snapshots and packages give.
    /// The ledger stays as it is.
    pub fn audit_spans(mut self) -> Result<u64> {
        let before = self.span_digests()?;
        self.resolve_again()?;
        let after = self.span_digests()?;
        let lacking =
            |these: &[Id], those: &[Id]| these.iter().filter(|one| those.binary_search(one).is_err()).count();
        let counts = [lacking(&before, &after), lacking(&after, &before), before.len().abs_diff(after.len())];
        Ok(counts.into_iter().max().unwrap_or(0) as u64)
    }

    /// Makes the next collection read a file from its start. What it then finds replaces what is kept of the
    /// same calls; the others stay.
    pub fn read_again(&mut self, file: FileKey) -> Result<()> {
        self.execute("DELETE FROM cursors WHERE file = ?", [file])?;
        self.execute("UPDATE files SET stamp = NULL WHERE id = ?", [file]).map(drop)
    }

    fn resolve_again(&mut self) -> Result<()> {
        self.execute("DELETE FROM spans", [])?;
        self.execute("DELETE FROM sums WHERE role = ?", [Role::Imported as i64])?;
        self.pending.cohorts.extend(self.view.column::<i64>("SELECT DISTINCT cohort FROM snapshots", [])?);
        self.pending.sessions.extend(self.view.column::<SessionKey>("SELECT id FROM sessions", [])?);
        self.settle()
    }

    fn span_digests(&self) -> Result<Vec<Id>> {
        let digest = |row: &Row<'_>| {
            let columns = (0..row.as_ref().column_count()).map(|index| row.get::<_, Value>(index));
            Ok(Id::of(&format!("{:?}", columns.collect::<Result<Vec<_>, _>>()?)))
        };
        let mut digests = self.all("SELECT * FROM spans", [], digest)?;
        digests.extend(self.all("SELECT * FROM sums WHERE role = ?", [Role::Imported as i64], digest)?);
        digests.sort_unstable();
        Ok(digests)
    }
}
