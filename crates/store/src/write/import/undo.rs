//! Takes an import back.

use foldhash::HashSet;
use tokledger_core::Record;

use crate::sums::sum_columns;
use crate::{Error, FileKey, Result, SessionKey, SourceKey, StoredSum, Writer};

impl Writer<'_> {
    /// Removes what an import added and puts back what it replaced.
    ///
    /// Fails if a later import has built on it, or what it replaced has expired.
    pub fn undo_import(&mut self, id: i64) -> Result<()> {
        let refuse = |reason: String| Err(Error::Refused(reason));
        match self.imports()?.into_iter().find(|import| import.id == id) {
            None => return refuse(format!("there is no import {id}")),
            Some(import) if import.is_final => {
                return refuse(format!(
                    "import {id} cannot be undone: the calls that it replaced have expired"
                ));
            }
            Some(crate::StoredImport { followed_by: Some(later), .. }) => {
                return refuse(format!(
                    "import {later} has a source in common with import {id}: undo it first"
                ));
            }
            Some(_) => {}
        }
        self.overwrite_deletions()?;
        for (file, _) in self.import_files()?.into_iter().filter(|(_, import)| *import == id) {
            self.remove_file(file)?;
        }
        self.undo_sums(id)?;
        self.settle()?;
        self.restore_displaced(id)?;
        let sources: Vec<SourceKey> =
            self.column("DELETE FROM claims WHERE import = ? RETURNING source", [id])?;
        sources.iter().try_for_each(|source| self.reconsider_sums(*source))?;
        self.execute("DELETE FROM imports WHERE id = ?", [id])?;
        self.delete_unused()?;
        sources.into_iter().try_for_each(|source| self.delete_if_unclaimed(source))
    }

    fn undo_sums(&mut self, id: i64) -> Result<()> {
        self.execute("DELETE FROM expired WHERE import = ?", [id])?;
        let sql = concat!("DELETE FROM sums WHERE import = ? RETURNING ", sum_columns!());
        for StoredSum { session, context, sum } in self.all(sql, [id], StoredSum::read)? {
            sum.bounds.into_iter().for_each(|bounds| self.pending.touch(session, context, bounds));
            self.pending.shrunk_sessions.insert(session);
        }
        let mut sessions: HashSet<SessionKey> = HashSet::default();
        sessions.extend(
            self.column::<SessionKey>("DELETE FROM imported WHERE import = ? RETURNING session", [id])?,
        );
        sessions.extend(self.column::<SessionKey>(
            "UPDATE imported SET displaced_by = NULL WHERE displaced_by = ? RETURNING session",
            [id],
        )?);
        for session in sessions {
            self.clear_imported(session)?;
            self.pending.sessions.insert(session);
        }
        Ok(())
    }

    fn restore_displaced(&mut self, id: i64) -> Result<()> {
        loop {
            let sql = "DELETE FROM displaced WHERE rowid IN (SELECT rowid FROM displaced WHERE import = ? LIMIT 4096)
                       RETURNING source, path, parser, record";
            let rows: Vec<(SourceKey, Vec<u8>, u32, String)> =
                self.all(sql, [id], |row| Ok(row.try_into()?))?;
            if rows.is_empty() {
                return Ok(());
            }
            for alike in rows.chunk_by(|a, b| (a.0, &a.1, a.2) == (b.0, &b.1, b.2)) {
                let (source, path, parser, _) = &alike[0];
                self.execute(
                    "INSERT OR IGNORE INTO files (source, path, is_gone) VALUES (?, ?, 1)",
                    (source, path),
                )?;
                let sql = "SELECT id FROM files WHERE source = ? AND path = ?";
                let file: FileKey = self.one(sql, (source, path), |row| Ok(row.get(0)?))?;
                let records = alike.iter().map(|row| serde_json::from_str::<Record>(&row.3));
                self.add(file, *parser, records.collect::<Result<_, _>>()?)?;
            }
        }
    }

    /// A source that only imports have spoken of goes with the last of them, and so does its machine.
    fn delete_if_unclaimed(&mut self, source: SourceKey) -> Result<()> {
        let sql = "SELECT 1 FROM claims WHERE source = ?1 UNION ALL SELECT 1 FROM files WHERE source = ?1
                   UNION ALL SELECT 1 FROM contexts WHERE source = ?1 LIMIT 1";
        if self.column::<i64>(sql, [source])?.is_empty() {
            self.execute("DELETE FROM limit_readings WHERE source = ?", [source])?;
            self.execute("DELETE FROM sources WHERE id = ?", [source])?;
            let sql = "DELETE FROM hosts WHERE id <> ? AND expired_before IS NULL AND id NOT IN (SELECT host FROM sources)";
            self.execute(sql, [self.host])?;
        }
        Ok(())
    }
}
