//! Sources, files, and how far each has been read.

use std::path::Path;

use rusqlite::params;
use tokledger_core::{Batch, End, Id, Instant, Problem, Start, codes};

use super::Writer;
use crate::columns::path_bytes;
use crate::{FileKey, Result, SourceKey, fault};

/// What a reading knows about its file besides the content.
#[derive(Debug, Clone, Copy)]
pub struct FileUpdate {
    /// The file.
    pub file: FileKey,
    /// Its stamp before the reading began.
    pub stamp: Id,
    /// The version of the parser.
    pub parser: u32,
    /// The time of the scan. It never dates a record.
    pub now: Instant,
}

impl Writer<'_> {
    /// The source for an agent's folder on this machine, which is made if need be and noted as present.
    pub fn source(&mut self, agent: &str, root: &Path, label: Option<&str>) -> Result<SourceKey> {
        let place = (self.host, agent, path_bytes(root));
        let Some(key) =
            self.column("SELECT id FROM sources WHERE host = ? AND agent = ? AND root = ?", place)?.pop()
        else {
            let sql = "INSERT INTO sources (host, agent, root, label) VALUES (?, ?, ?, ?)";
            self.execute(sql, params![self.host, agent, path_bytes(root), label])?;
            return Ok(SourceKey(self.connection.last_insert_rowid()));
        };
        let sql =
            "UPDATE sources SET label = ?2, is_missing = 0 WHERE id = ?1 AND (label IS NOT ?2 OR is_missing)";
        self.execute(sql, params![key, label])?;
        Ok(key)
    }

    /// Notes that a source's folder is gone. Its records stay.
    pub fn source_is_missing(&mut self, source: SourceKey) -> Result<()> {
        self.execute("UPDATE sources SET is_missing = 1 WHERE id = ? AND NOT is_missing", [source])?;
        self.column("SELECT id FROM files WHERE source = ? AND NOT is_gone", [source])?
            .into_iter()
            .try_for_each(|file| self.file_is_gone(file))
    }

    /// A file of a source, which is entered if need be. Records that come from no file get a made-up path.
    pub fn file(&mut self, source: SourceKey, path: &Path) -> Result<FileKey> {
        let place = (source, &*self.storable_path(path));
        if self.execute("INSERT OR IGNORE INTO files (source, path) VALUES (?, ?)", place)? > 0 {
            return Ok(FileKey(self.connection.last_insert_rowid()));
        }
        self.one("SELECT id FROM files WHERE source = ? AND path = ?", place, |row| Ok(row.get(0)?))
    }

    /// Notes that a file was deleted or moved. Its records stay; if it gave none, it is forgotten.
    pub fn file_is_gone(&mut self, file: FileKey) -> Result<()> {
        // Without its cursor, a file that comes back is read as new, which merges with what is kept.
        self.execute("DELETE FROM cursors WHERE file = ?", [file])?;
        self.execute("DELETE FROM problems WHERE file = ?", [file])?;
        self.execute(
            "UPDATE files SET is_gone = 1, stamp = NULL, superseded_from = NULL WHERE id = ?",
            [file],
        )?;
        let sql = "DELETE FROM files WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM runs WHERE file = ?1)
                   AND NOT EXISTS (SELECT 1 FROM snapshots WHERE file = ?1)";
        self.execute(sql, [file]).map(drop)
    }

    /// Takes back everything that a file gave. Sightings that had lost to its own count again.
    pub fn remove_file(&mut self, file: FileKey) -> Result<()> {
        self.drop_generations(file, 0..i64::MAX)?;
        self.file_is_gone(file)
    }

    /// Stores one batch of a reading: its records, its problems and its cursor.
    pub fn apply(&mut self, update: FileUpdate, batch: Batch) -> Result<()> {
        let FileUpdate { file, parser, .. } = update;
        fault::point("after-reading");
        if batch.end == Some(End::Postponed)
            && batch.start.is_some()
            && self.is_known_failure(file, &batch.problems)?
        {
            return Ok(());
        }
        if let Some(start) = batch.start {
            self.start_reading(file, start)?;
        }
        self.add(file, parser, batch.records)?;
        fault::point("after-records");
        batch.problems.iter().try_for_each(|problem| self.add_problem(file, problem))?;
        if !self.keeps_cursors() {
            self.execute("DELETE FROM cursors WHERE file = ?", [file])?;
        } else if let Some(cursor) = batch.cursor {
            self.execute("INSERT OR REPLACE INTO cursors VALUES (?, ?)", params![file, cursor])?;
        }
        fault::point("after-cursor");
        if batch.end != Some(End::Postponed) {
            let stamp = batch.end.map(|_| update.stamp.0);
            self.execute(
                "UPDATE files SET stamp = ?, parser = ? WHERE id = ?",
                params![stamp, parser, file],
            )?;
        }
        if batch.end == Some(End::Complete) {
            self.finish_reading(update)?;
        }
        Ok(())
    }

    /// A file that stays unreadable is tried on every run, which must not write each time.
    fn is_known_failure(&self, file: FileKey, problems: &[Problem]) -> Result<bool> {
        let known: Vec<String> = self.column("SELECT message FROM problems WHERE file = ?", [file])?;
        Ok(problems.iter().all(|problem| known.iter().any(|message| *message == problem.message)))
    }

    fn start_reading(&mut self, file: FileKey, start: Start) -> Result<()> {
        let is_anew = start != Start::Continued;
        // These describe the state of the file, which the reading finds out again, and not a line of it.
        let sql = "DELETE FROM problems WHERE file = ?1 AND (?2 OR line = 0 OR code IN (?3, ?4, ?5, ?6, ?7))";
        let [a, b, c, d, e] = [
            codes::UNREADABLE_FILE,
            codes::UNKNOWN_FORMAT,
            codes::UNFINISHED,
            codes::BUSY_SOURCE,
            codes::PARSER_FAULT,
        ]
        .map(|code| code.code);
        self.execute(sql, params![file, is_anew, a, b, c, d, e])?;
        let sql = "UPDATE files SET stamp = NULL, is_gone = 0, generation = generation + ?2, superseded_from =
                       CASE WHEN ?3 THEN coalesce(superseded_from, generation) WHEN NOT ?2 THEN superseded_from END
                   WHERE id = ?1";
        self.execute(sql, params![file, is_anew, start == Start::Reparsed]).map(drop)
    }

    fn finish_reading(&mut self, FileUpdate { file, now, .. }: FileUpdate) -> Result<()> {
        let sql = "SELECT source, superseded_from, generation FROM files WHERE id = ?";
        let (source, superseded_from, generation): (SourceKey, Option<i64>, i64) =
            self.one(sql, [file], |row| Ok(row.try_into()?))?;
        if let Some(first) = superseded_from {
            self.drop_generations(file, first..generation)?;
            self.execute("UPDATE files SET superseded_from = NULL WHERE id = ?", [file])?;
        }
        self.source_was_updated(source, now)
    }

    /// Notes when a source last gave something new.
    pub fn source_was_updated(&mut self, source: SourceKey, now: Instant) -> Result<()> {
        let sql = "UPDATE sources SET updated_at = ?2 WHERE id = ?1 AND updated_at IS NOT ?2";
        self.execute(sql, params![source, now.timestamp_millis()]).map(drop)
    }

    fn drop_generations(&mut self, file: FileKey, generations: std::ops::Range<i64>) -> Result<()> {
        let which = (file, generations.start, generations.end);
        for run in
            self.column("SELECT id FROM runs WHERE file = ? AND generation >= ? AND generation < ?", which)?
        {
            for sighting in self.sightings_in_run(run)? {
                self.withdraw(&sighting)?;
            }
        }
        self.execute("DELETE FROM conflicts WHERE file = ? AND generation >= ? AND generation < ?", which)?;
        let sql = "DELETE FROM snapshots WHERE file = ? AND generation >= ? AND generation < ? RETURNING cohort, session";
        for (cohort, session) in self.all(sql, which, |row| Ok(row.try_into()?))? {
            self.pending.cohorts.insert(cohort);
            self.pending.sessions.insert(session);
            self.pending.shrunk_sessions.insert(session);
        }
        Ok(())
    }

    fn add_problem(&self, file: FileKey, Problem { code, message, position, count }: &Problem) -> Result<()> {
        // A last line without its line feed is read twice, and is still one problem.
        let sql = "INSERT INTO problems VALUES (?, ?, ?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET count = count + excluded.count - (line = excluded.line)";
        let [line, offset_bytes, count] =
            [position.line, position.offset_bytes, *count].map(u64::cast_signed);
        self.execute(sql, params![file, code.code, message.as_ref(), line, offset_bytes, count]).map(drop)
    }
}
