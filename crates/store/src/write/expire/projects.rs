//! Keeps projects out of the ledger. They can be in contexts, in the paths of logs and in cursors.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use rusqlite::params;
use tokledger_core::{Context, Id, Instant, Record};

use crate::columns::path_bytes;
use crate::{ContextKey, FileKey, Result, Writer};

/// What the ledger calls a log whose path it does not keep, since agents name folders after projects.
pub fn hidden_path(path: &[u8]) -> Vec<u8> {
    format!("hidden:{}", Id::of("path").bytes(path)).into_bytes()
}

impl Writer<'_> {
    /// From now on this writer stores no new project, branch or path of a log. Those it has stay.
    pub fn omit_projects(&mut self) {
        self.gate.omits_projects = true;
    }

    /// Deletes every project, branch and path of a log. Usage up to `now` never gets its project back.
    pub fn forget_projects(&mut self, now: Instant) -> Result<()> {
        self.settle()?;
        self.overwrite_deletions()?;
        self.connection.execute_batch(
            "UPDATE contexts SET facts = json_remove(facts, '$.project', '$.branch'), fingerprint = random()
             WHERE facts ->> 'project' IS NOT NULL OR facts ->> 'branch' IS NOT NULL;
             UPDATE displaced SET record = json_remove(record, '$.call.context.project', '$.call.context.branch',
                                                       '$.snapshot.context.project', '$.snapshot.context.branch');
             DELETE FROM repositories;
             DELETE FROM cursors;",
        )?;
        for table in ["files", "displaced"] {
            let paths = self.all(&format!("SELECT rowid, path FROM {table}"), [], |row| {
                Ok(<(i64, Vec<u8>)>::try_from(row)?)
            })?;
            // Made-up paths have no folder, and those from another system may not look absolute here.
            for (row, path) in paths.iter().filter(|(_, path)| path.iter().any(|byte| b"/\\".contains(byte)))
            {
                let sql = format!("UPDATE {table} SET path = ? WHERE rowid = ?");
                let hidden = hidden_path(path);
                let is_taken = table == "files" && self.is_taken(FileKey(*row), &hidden)?;
                let hidden = if is_taken { format!("hidden:{row}").into_bytes() } else { hidden };
                self.execute(&sql, params![hidden, row])?;
            }
        }
        let sql = "UPDATE custody SET projects_forgotten_at = max(?1, coalesce(projects_forgotten_at, ?1))";
        self.execute(sql, [now.timestamp_millis()])?;
        self.forget_caches();
        // Spans take their contexts from their snapshots, and a process is matched with calls by project.
        self.pending.cohorts.extend(self.view.column::<i64>("SELECT DISTINCT cohort FROM snapshots", [])?);
        self.gate.reload(&self.view)
    }

    fn is_taken(&self, file: FileKey, path: &[u8]) -> Result<bool> {
        let sql = "SELECT 1 FROM files WHERE source = (SELECT source FROM files WHERE id = ?) AND path = ?";
        Ok(!self.column::<i64>(sql, (file, path))?.is_empty())
    }

    /// The path that a new file is entered under.
    pub(in crate::write) fn storable_path<'p>(&self, path: &'p Path) -> Cow<'p, [u8]> {
        let bytes = path_bytes(path);
        if self.gate.omits_projects && path.is_absolute() { hidden_path(bytes).into() } else { bytes.into() }
    }

    /// Whether cursors are stored. A parser's state may hold its project; without one, a log that has
    /// changed is read from its start.
    pub(in crate::write) fn keeps_cursors(&self) -> bool {
        !self.gate.omits_projects
    }

    /// A record that is read again keeps the project that it was stored with, and gets no other.
    pub(super) fn hide_projects_in(&self, file: FileKey, records: &mut [Record]) -> Result<()> {
        let mut last: Option<Arc<Context>> = None;
        for record in records {
            let (known, context): (Option<ContextKey>, _) = match record {
                Record::Call(call) if self.gate.hides_project(Some(call.at)) => {
                    (self.sightings_of(call.id)?.first().map(|seen| seen.context), &mut call.context)
                }
                Record::Snapshot(snapshot) if self.gate.hides_project(snapshot.to) => {
                    let sql = "SELECT context FROM snapshots WHERE file = ? AND id = ?";
                    (self.column(sql, (file, snapshot.id().0))?.pop(), &mut snapshot.context)
                }
                _ => continue,
            };
            let known = known.map(|key| self.context(key)).transpose()?;
            let (project, branch) = known
                .map(|known| (known.context.project.clone(), known.context.branch.clone()))
                .unwrap_or_default();
            let hidden = Context { project, branch, ..Context::clone(context) };
            *context = last.take().filter(|last| **last == hidden).unwrap_or_else(|| Arc::new(hidden));
            last = Some(Arc::clone(context));
        }
        Ok(())
    }
}
