//! Merges what other ledgers know into this one.
//!
//! Of all that has been claimed for a source, the latest revision prevails for the time that it covers. An
//! import stores only what differs, and sets aside what it replaces so that it can be undone.

mod merge;
mod moved;
mod resolve;
mod undo;

use std::path::Path;

use foldhash::HashMap;
use rusqlite::params;
use tokledger_core::Instant;

use self::merge::{Authority, Merge};
use super::Writer;
use crate::{Claim, Error, FileKey, HostKey, Item, Provenance, Result, SourceKey, fault};

/// An import in progress. Like everything else, it is kept only if its writer commits.
pub struct Import<'w, 'a> {
    writer: &'w mut Writer<'a>,
    id: i64,
    now: Instant,
    /// `None` while the items are of a source that the ledger already knows better.
    merge: Option<Merge>,
    changes: Changes,
}

/// What an import did with its items.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Changes {
    /// Items that were stored.
    pub added: u64,
    /// Items that the ledger had, or had a later revision of.
    pub known: u64,
    /// Stored items that the import replaced or withdrew.
    pub replaced: u64,
    /// The number of the import. Without one, the ledger has learnt nothing: drop the writer.
    pub import: Option<i64>,
}

impl<'a> Writer<'a> {
    /// Starts to import the file of this name.
    pub fn import<'w>(&'w mut self, name: &str, now: Instant) -> Result<Import<'w, 'a>> {
        self.execute("INSERT INTO imports (at, name) VALUES (?, ?)", params![now.timestamp_millis(), name])?;
        Ok(Import {
            id: self.connection.last_insert_rowid(),
            writer: self,
            now,
            merge: None,
            changes: Changes::default(),
        })
    }

    /// The import that each file of an import belongs to.
    pub(super) fn import_files(&self) -> Result<HashMap<FileKey, i64>> {
        let sql = "SELECT files.id, import FROM claims JOIN files USING (source) WHERE path = CAST('import:' || import AS BLOB)";
        Ok(self.all(sql, [], |row| Ok(row.try_into()?))?.into_iter().collect())
    }

    /// The source of this provenance, which is made if need be, and its machine.
    fn enter_source(&mut self, from: &Provenance) -> Result<(SourceKey, HostKey)> {
        self.execute(
            "INSERT OR IGNORE INTO hosts (uid, name) VALUES (?, ?)",
            [&from.host_id, &from.host_name],
        )?;
        let host: HostKey =
            self.one("SELECT id FROM hosts WHERE uid = ?", [&from.host_id], |row| Ok(row.get(0)?))?;
        let sql =
            "INSERT OR IGNORE INTO sources (uid, host, agent, root, label, serial) VALUES (?, ?, ?, ?, ?, ?)";
        let root = format!("source {:.8}", from.source_id);
        self.execute(
            sql,
            params![from.source_id, host, from.agent, root.as_bytes(), from.label, from.serial],
        )?;
        let sql = "SELECT id FROM sources WHERE uid = ? AND host = ? AND agent = ?";
        let source = self.column(sql, params![from.source_id, host, from.agent])?.pop();
        let refusal =
            || Error::Refused(format!("source {} belongs to another machine or agent", from.source_id));
        Ok((source.ok_or_else(refusal)?, host))
    }

    /// Whether this ledger's own past at a revision is lost to it, as after a restore.
    fn has_lost(&self, revision: i64) -> Result<bool> {
        let sql = "SELECT 1 FROM lost_revisions WHERE after < ?1 AND ?1 < before";
        Ok(revision > self.revision.cast_signed() || !self.column::<i64>(sql, [revision])?.is_empty())
    }
}

impl Import<'_, '_> {
    /// Says which source the next items are of. Fails if the ledger knows it as another machine's.
    pub fn source(&mut self, from: &Provenance) -> Result<()> {
        self.finish_source()?;
        let (source, host) = self.writer.enter_source(from)?;
        let authority = if host == self.writer.host {
            self.writer.has_lost(from.claim.revision)?.then_some(Authority::ADDS_ONLY)
        } else {
            self.describe(source, host, from)?;
            Authority::of(&from.claim, &self.writer.claims(source)?)
        };
        let Some(authority) = authority else { return Ok(()) };
        if host != self.writer.host {
            self.changes.import = Some(self.id);
        }
        self.begin(source, &from.claim, authority)
    }

    /// Says that the next items are another tool's totals for an agent of this machine. Of two readings of
    /// one total, the greater edition counts.
    pub fn totals_of(&mut self, tool: &str, agent: &str) -> Result<()> {
        self.finish_source()?;
        let source = self.writer.source(agent, Path::new(tool), Some(&format!("{tool} (legacy)")))?;
        let claim = Claim { revision: 0, since_ms: i64::MIN, calls_since_ms: i64::MAX, has_projects: false };
        self.begin(source, &claim, Authority::ADDS_ONLY)
    }

    /// Merges one item, which a parser of this version read.
    pub fn add(&mut self, parser: u32, item: Item) -> Result<()> {
        let is_new = match &mut self.merge {
            Some(merge) => merge.add(self.writer, parser, item)?,
            None => false,
        };
        *if is_new { &mut self.changes.added } else { &mut self.changes.known } += 1;
        Ok(())
    }

    /// Withdraws what the sources no longer hold, and settles the rest.
    pub fn finish(mut self) -> Result<Changes> {
        self.finish_source()?;
        self.writer.settle()?;
        let import = self.changes.import.or((self.changes.added > 0).then_some(self.id));
        Ok(Changes { import, ..self.changes })
    }

    fn begin(&mut self, source: SourceKey, claim: &Claim, authority: Authority) -> Result<()> {
        self.writer.insert_claim(Some(self.id), source, claim)?;
        self.writer.source_was_updated(source, self.now)?;
        let file = self.writer.file(source, Path::new(&format!("import:{}", self.id)))?;
        self.merge = Some(Merge::new(self.writer, self.id, source, file, authority)?);
        Ok(())
    }

    /// Names follow the latest revision, in whatever order the packages come.
    fn describe(&self, source: SourceKey, host: HostKey, from: &Provenance) -> Result<()> {
        let sql = "UPDATE hosts SET name = ?2 WHERE id = ?1 AND NOT EXISTS (
                       SELECT 1 FROM claims JOIN sources ON sources.id = source WHERE host = ?1 AND revision > ?3)";
        self.writer.execute(sql, params![host, from.host_name, from.claim.revision])?;
        let sql = "UPDATE sources SET label = ?2, root = coalesce(?3, root) WHERE id = ?1
                   AND NOT EXISTS (SELECT 1 FROM claims WHERE source = ?1 AND revision > ?4)";
        let root = from.root.as_ref().map(String::as_bytes);
        self.writer.execute(sql, params![source, from.label, root, from.claim.revision]).map(drop)
    }

    fn finish_source(&mut self) -> Result<()> {
        if let Some(merge) = self.merge.take() {
            self.changes.replaced += merge.finish(self.writer)?;
            fault::point("during-import");
        }
        Ok(())
    }
}
