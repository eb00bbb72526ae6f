//! Compares the ledger, file by file, with another that has just read the same logs from scratch.

use foldhash::HashMap;
use tokledger_core::{Id, Position, Snapshot};

use crate::{FileKey, Result, Sighting, StoredSource, View};

/// How the ledger compares with a fresh reading of its logs.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LogAudit {
    /// Files that are as they were when the ledger last read them.
    pub compared_files: u64,
    /// The calls and running sums in those files.
    pub compared_records: u64,
    /// Files that are new, have changed since, or could not be read to their end.
    pub uncompared_files: u64,
    /// The compared files of which the ledger tells otherwise.
    pub differences: Vec<FileDifference>,
}

/// A file whose records the ledger lacks or has otherwise.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileDifference {
    /// Its key in the ledger.
    pub file: FileKey,
    /// Where the first such record is.
    pub first: Position,
    /// How many are missing.
    pub missing: u64,
    /// How many have other counts, or another time or model.
    pub altered: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Match {
    Agrees,
    Missing,
    Altered,
}

impl View {
    /// Checks that this ledger holds whatever `fresh` does. It may hold more, since it outlives the logs.
    pub fn audit_against(&self, fresh: &View) -> Result<LogAudit> {
        let mut audit = LogAudit::default();
        let sources = self.sources()?;
        for source in fresh.sources()? {
            let is_same = |own: &&StoredSource| {
                (own.host, &own.agent, &own.root) == (self.host, &source.agent, &source.root)
            };
            let own_files = sources.iter().find(is_same).map(|own| self.known_files(own.key)).transpose()?;
            let own_files = own_files.unwrap_or_default();
            for (path, file) in fresh.known_files(source.key)? {
                let own = own_files
                    .get(&path)
                    .or_else(|| own_files.get(&crate::hidden_path(&path)))
                    .filter(|own| (own.stamp, own.parser) == (file.stamp, file.parser));
                let Some(own) = own.filter(|own| own.stamp.is_some()) else {
                    audit.uncompared_files += 1;
                    continue;
                };
                let mut matches = self.match_calls(own.key, fresh, file.key)?;
                matches.extend(self.match_snapshots(own.key, fresh, file.key)?);
                audit.compared_files += 1;
                audit.compared_records += matches.len() as u64;
                audit.differences.extend(difference(own.key, &matches));
            }
        }
        audit.differences.sort_by_key(|difference| difference.file);
        Ok(audit)
    }

    fn sightings_in_file(&self, file: FileKey) -> Result<Vec<Sighting>> {
        let mut sightings = Vec::new();
        for run in self.column("SELECT id FROM runs WHERE file = ?", [file])? {
            sightings.extend(self.sightings_in_run(run)?);
        }
        Ok(sightings)
    }

    fn match_calls(
        &self,
        file: FileKey,
        fresh: &View,
        fresh_file: FileKey,
    ) -> Result<Vec<(Position, Match)>> {
        let mut own = self.sightings_in_file(file)?;
        own.sort_unstable_by_key(|sighting| sighting.id);
        let mut matches = Vec::new();
        for read in fresh.sightings_in_file(fresh_file)? {
            let from_here = &own[own.partition_point(|kept| kept.id < read.id)..];
            let mut verdict = if self.has_expired(read.id)? { Match::Agrees } else { Match::Missing };
            for kept in from_here.iter().take_while(|kept| kept.id == read.id) {
                if verdict != Match::Agrees {
                    verdict =
                        if self.accounts_for(kept, fresh, &read)? { Match::Agrees } else { Match::Altered };
                }
            }
            matches.push((read.position, verdict));
        }
        Ok(matches)
    }

    /// Whether `kept` is what `read` says, or something that rightly won against it before the log changed.
    fn accounts_for(&self, kept: &Sighting, fresh: &View, read: &Sighting) -> Result<bool> {
        if kept.rank != read.rank {
            return Ok(kept.rank > read.rank);
        } else if kept.usage != read.usage {
            return Ok(self.conflicts_of(kept.id)?.iter().any(|lost| lost.usage == read.usage));
        }
        let (own, other) = (self.context(kept.context)?, fresh.context(read.context)?);
        let (own, other) = (&own.context, &other.context);
        Ok((kept.at, &own.model, &own.provider, &own.service_tier)
            == (read.at, &other.model, &other.provider, &other.service_tier)
            && self.session(kept.session)?.name == fresh.session(read.session)?.name)
    }

    fn snapshots_in_file(&self, file: FileKey) -> Result<HashMap<Id, Snapshot>> {
        let sql = "SELECT file, session, context, body FROM snapshots WHERE file = ?";
        let snapshots = self.all(sql, [file], |row| self.read_snapshot(row))?;
        Ok(snapshots.into_iter().map(|stored| (stored.snapshot.id(), stored.snapshot)).collect())
    }

    fn match_snapshots(
        &self,
        file: FileKey,
        fresh: &View,
        fresh_file: FileKey,
    ) -> Result<Vec<(Position, Match)>> {
        let own = self.snapshots_in_file(file)?;
        let verdict = |(id, read): (Id, Snapshot)| match own.get(&id) {
            None if self.has_expired(id).is_ok_and(|has_expired| has_expired) => {
                (read.position, Match::Agrees)
            }
            None => (read.position, Match::Missing),
            Some(kept) if kept.parts == read.parts || kept.edition > read.edition => {
                (read.position, Match::Agrees)
            }
            Some(_) => (read.position, Match::Altered),
        };
        Ok(fresh.snapshots_in_file(fresh_file)?.into_iter().map(verdict).collect())
    }
}

fn difference(file: FileKey, matches: &[(Position, Match)]) -> Option<FileDifference> {
    let count = |kind| matches.iter().filter(|(_, verdict)| *verdict == kind).count() as u64;
    let (first, _) =
        *matches.iter().filter(|(_, verdict)| *verdict != Match::Agrees).min_by_key(|(at, _)| *at)?;
    Some(FileDifference { file, first, missing: count(Match::Missing), altered: count(Match::Altered) })
}
