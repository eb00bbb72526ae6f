//! Looks for damage. Nothing here changes the ledger; [`Writer::rederive`](crate::Writer::rederive) repairs it.

mod archive;
mod logs;
mod sums;

pub use logs::{FileDifference, LogAudit};
pub use sums::SumsAudit;

use crate::{Error, Result, View};

impl Error {
    /// Whether the fault lies in the ledger's content, and not in permissions, the disk or this release.
    pub fn is_damage(&self) -> bool {
        match self {
            Self::Damaged(_) | Self::Foreign(_) => true,
            // A value of the wrong type has no code, and a missing table the general one.
            Self::Sqlite(error) => {
                matches!(error.sqlite_error_code(), None | Some(rusqlite::ErrorCode::Unknown))
            }
            _ => false,
        }
    }
}

impl View {
    /// Checks the database file and the references between its rows. Fails with [`Error::Damaged`].
    pub fn audit_database(&self) -> Result<()> {
        let of_file = "SELECT integrity_check FROM pragma_integrity_check(1) WHERE integrity_check <> 'ok'";
        let of_rows = "SELECT format('%d rows of %s refer to missing %s', count(*), \"table\", parent)
                       FROM pragma_foreign_key_check GROUP BY \"table\", parent
                       UNION ALL SELECT 'the next row number is in use' FROM ledger
                       WHERE next_sighting <= (SELECT max(id) FROM sightings)";
        for sql in [of_file, of_rows] {
            let faults: Vec<String> = self.column(sql, [])?;
            if !faults.is_empty() {
                return Err(Error::Damaged(faults.join("; ").replace('\n', " ")));
            }
        }
        Ok(())
    }
}
