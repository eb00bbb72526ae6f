//! Reading where records came from, and what went wrong there.

use foldhash::HashMap;
use rusqlite::Row;
use tokledger_core::{Code, Diagnostic, Id, Instant, LimitReading, Severity, codes};

use crate::columns::{instant, read_count, read_instant, read_path, read_position};
use crate::{Error, FileKey, HostKey, Result, SourceKey, TimeRange, View};

/// One agent's folder on one machine.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredSource {
    /// Its key in this ledger.
    pub key: SourceKey,
    /// Its random id, which stays with its records in any ledger.
    pub uid: String,
    /// Its machine.
    pub host: HostKey,
    /// That machine's random id.
    pub host_uid: String,
    /// That machine's name.
    pub host_name: String,
    /// The agent.
    pub agent: String,
    /// The folder, for display.
    pub root: String,
    /// The user's name for it.
    pub label: Option<String>,
    /// When something new was last read from it.
    pub updated_at: Option<Instant>,
    /// Whether the folder was gone at the last look.
    pub is_missing: bool,
}

/// What the ledger remembers of a file, to tell whether it needs reading.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KnownFile {
    /// Its key.
    pub key: FileKey,
    /// Its stamp when last read to its end.
    pub stamp: Option<Id>,
    /// The version of the parser that read it.
    pub parser: u32,
    /// Whether it was gone at the last look.
    pub is_gone: bool,
}

/// How the reading of a source has gone.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SourceHealth {
    /// Files that were there at the last look.
    pub files: u64,
    /// Files that were read and have since been deleted or moved.
    pub deleted_files: u64,
    /// Files, among those that are there, that could not be used at all.
    pub failed_files: u64,
    /// Whether any record ever came from it.
    pub has_records: bool,
    /// Whether any of them came through a parser that is unverified for its format version.
    pub has_unverified: bool,
    /// The findings in the files that are there, the gravest first.
    pub diagnostics: Vec<Diagnostic>,
}

impl View {
    /// All sources, in the order of agent and folder.
    pub fn sources(&self) -> Result<Vec<StoredSource>> {
        let sql = "SELECT s.id, s.uid, s.host, h.uid, h.name, agent, root, label, updated_at, is_missing
                   FROM sources s JOIN hosts h ON h.id = s.host ORDER BY agent, s.host, root";
        self.all(sql, [], |row| {
            Ok(StoredSource {
                key: row.get(0)?,
                uid: row.get(1)?,
                host: row.get(2)?,
                host_uid: row.get(3)?,
                host_name: row.get(4)?,
                agent: row.get(5)?,
                root: read_path(row, 6)?,
                label: row.get(7)?,
                updated_at: read_instant(row, 8)?,
                is_missing: row.get(9)?,
            })
        })
    }

    /// How the reading of a source has gone.
    pub fn health(&self, source: SourceKey) -> Result<SourceHealth> {
        let sql = "SELECT count(*) - total(is_gone), total(is_gone),
                          EXISTS (SELECT 1 FROM contexts WHERE source = ?1),
                          EXISTS (SELECT 1 FROM contexts WHERE source = ?1 AND NOT is_verified)
                   FROM files WHERE source = ?1";
        let (files, deleted_files, has_records, has_unverified): (f64, f64, _, _) =
            self.one(sql, [source], |row| Ok(row.try_into()?))?;
        let sql = "SELECT code, message, path, line, offset_bytes, count
                   FROM problems CROSS JOIN files ON files.id = file WHERE source = ?1 AND NOT is_gone
                   UNION ALL SELECT ?2, 'a call is given with other counts at equal rank', path, min(line), offset_bytes, count(*)
                   FROM conflicts CROSS JOIN files ON files.id = file WHERE source = ?1 AND NOT is_gone GROUP BY file";
        let mut diagnostics = self.all(sql, (source, codes::CONFLICT.code), read_diagnostic)?;
        diagnostics.sort_by(|a, b| {
            (b.code.severity, &a.file, a.position).cmp(&(a.code.severity, &b.file, b.position))
        });
        let is_fatal = |found: &&Diagnostic| found.code.severity == Severity::Error;
        let failed_files = diagnostics
            .iter()
            .filter(is_fatal)
            .map(|found| &found.file)
            .collect::<foldhash::HashSet<_>>()
            .len() as u64;
        Ok(SourceHealth {
            files: files as u64,
            deleted_files: deleted_files as u64,
            failed_files,
            has_records,
            has_unverified,
            diagnostics,
        })
    }

    /// A source's files, by the bytes of their paths.
    pub fn known_files(&self, source: SourceKey) -> Result<HashMap<Vec<u8>, KnownFile>> {
        let files = self.all(
            "SELECT path, id, stamp, parser, is_gone FROM files WHERE source = ?",
            [source],
            |row| {
                let (path, key, stamp, parser, is_gone): (_, _, Option<i64>, _, _) = row.try_into()?;
                Ok((path, KnownFile { key, stamp: stamp.map(Id), parser, is_gone }))
            },
        )?;
        Ok(files.into_iter().collect())
    }

    /// Where the next reading of a file goes on.
    pub fn cursor(&self, file: FileKey) -> Result<Option<String>> {
        Ok(self.column("SELECT cursor FROM cursors WHERE file = ?", [file])?.pop())
    }

    /// The path of a file, for display.
    pub fn file_path(&self, file: FileKey) -> Result<String> {
        self.one("SELECT path FROM files WHERE id = ?", [file], |row| read_path(row, 0))
    }

    /// The last reading of each of a source's rate limits.
    pub fn latest_limits(&self, source: SourceKey) -> Result<Vec<LimitReading>> {
        let sql = "SELECT name, max(at), used_percent, window_minutes, resets_at FROM limit_readings WHERE source = ? GROUP BY name";
        self.all(sql, [source], read_limit)
    }

    /// The readings of a source's rate limits in a range, by name and time.
    pub fn limits_in(&self, source: SourceKey, range: TimeRange) -> Result<Vec<LimitReading>> {
        let sql = "SELECT name, at, used_percent, window_minutes, resets_at FROM limit_readings
                   WHERE source = ? AND at >= ? AND at < ? ORDER BY name, at";
        let (since_ms, until_ms) = range.millis();
        self.all(sql, (source, since_ms, until_ms), read_limit)
    }

    /// Every reading of a source's rate limits, by name and time.
    pub fn limit_readings(&self, source: SourceKey) -> Result<Vec<LimitReading>> {
        self.limits_in(source, TimeRange::ALL)
    }
}

fn read_limit(row: &Row<'_>) -> Result<LimitReading> {
    let (name, at, used_percent, window_minutes) =
        (row.get(0)?, instant(row.get(1)?)?, row.get(2)?, row.get(3)?);
    Ok(LimitReading { name, at, used_percent, window_minutes, resets_at: read_instant(row, 4)? })
}

fn read_diagnostic(row: &Row<'_>) -> Result<Diagnostic, Error> {
    // An embedder's adapter, or a later release, may have stored a code that this one lacks.
    let code: Code = codes::find(&row.get::<_, String>(0)?).unwrap_or(codes::BAD_LINE);
    let count = read_count(row, 5)?.unwrap_or(1);
    Ok(Diagnostic {
        code,
        message: row.get(1)?,
        file: read_path(row, 2)?,
        position: read_position(row, 3)?,
        count,
    })
}
