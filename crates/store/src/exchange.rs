//! What one ledger tells another about a source.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rusqlite::params;
use tokledger_core::{Context, Instant, QUARTER_HOUR_MS, Record};

use crate::sums::Role;
use crate::write::supplements_of;
use crate::{Error, Result, Sighting, SourceKey, StoredSource, StoredSum, Sum, View};

/// How much of a source is handed over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Every record, with sums for the calls whose details are gone.
    Detail,
    /// Only sums and spans.
    Aggregate,
}

/// A source and its machine, as every ledger knows them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Provenance {
    /// The machine's random id.
    pub host_id: String,
    /// The machine's name.
    pub host_name: String,
    /// The source's random id.
    pub source_id: String,
    /// Its number in the ledger that it began in. Of equal sightings of a call, the lowest has it.
    pub serial: i64,
    /// Its agent.
    pub agent: String,
    /// Its folder, if paths are handed over.
    pub root: Option<String>,
    /// The user's name for it.
    pub label: Option<String>,
    /// What is known of it.
    pub claim: Claim,
}

/// How much is known of a source. Times are milliseconds since 1970, and the ends of `i64` are unbounded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Claim {
    /// The revision of the source's own ledger that the knowledge comes from.
    pub revision: i64,
    /// All usage from this time on is known; what was before it has expired.
    pub since_ms: i64,
    /// All usage from this time on is known as single calls.
    pub calls_since_ms: i64,
    /// Whether projects and branches are known.
    pub has_projects: bool,
}

/// One thing that is known of a source.
#[derive(Debug, Clone, PartialEq)]
pub enum Item {
    /// A call, a snapshot or a reading of a rate limit.
    Record(Record),
    /// Calls as a sum. It includes any of them that are also given singly.
    Sum(Arc<Context>, Sum),
    /// The excess of a snapshot that is not itself given.
    Span(Arc<Context>, Sum),
}

impl Claim {
    /// The greater of two claims prevails for the time that it covers.
    pub(crate) fn rank(&self) -> impl Ord + use<> {
        (self.revision, Reverse(self.calls_since_ms), Reverse(self.since_ms), self.has_projects)
    }
}

impl View {
    /// The provenance that goes with [`View::hand_over`].
    pub fn provenance(&self, source: &StoredSource, depth: Depth, has_projects: bool) -> Result<Provenance> {
        let claims = if source.host == self.host { Vec::new() } else { self.claims(source.key)? };
        let sql = "SELECT coalesce(serial, sources.id), expired_before,
                          (SELECT max(first_at) FROM sums CROSS JOIN contexts ON contexts.id = context
                           WHERE source = ?1 AND role < 2)
                   FROM sources JOIN hosts ON hosts.id = host WHERE sources.id = ?1";
        let (serial, expired_before, last_sum): (i64, Option<i64>, Option<i64>) =
            self.one(sql, [source.key], |row| Ok(row.try_into()?))?;
        let since_ms =
            claims.iter().map(|claim| claim.since_ms).min().max(expired_before).unwrap_or(i64::MIN);
        let after_sums = last_sum.map(|at| (at.div_euclid(QUARTER_HOUR_MS) + 1) * QUARTER_HOUR_MS);
        let has_calls = claims.is_empty() || claims.iter().any(|claim| claim.calls_since_ms < i64::MAX);
        let claim = Claim {
            revision: claims.iter().map(|claim| claim.revision).max().unwrap_or(self.revision.cast_signed()),
            since_ms,
            calls_since_ms: match depth {
                Depth::Detail if has_calls => after_sums.map_or(since_ms, |after| after.max(since_ms)),
                _ => i64::MAX,
            },
            has_projects,
        };
        Ok(Provenance {
            host_id: source.host_uid.clone(),
            host_name: source.host_name.clone(),
            source_id: source.uid.clone(),
            serial,
            agent: source.agent.clone(),
            root: has_projects.then(|| source.root.clone()),
            label: source.label.clone(),
            claim,
        })
    }

    /// Visits all that a claim stands for, each item with the version of the parser that read it.
    pub fn hand_over<E: From<Error>>(
        &self,
        source: &StoredSource,
        claim: &Claim,
        mut visit: impl FnMut(u32, Item) -> Result<(), E>,
    ) -> Result<(), E> {
        if claim.calls_since_ms > claim.since_ms {
            self.hand_over_sums(source.key, claim.calls_since_ms, &mut visit)?;
        }
        let mut with_snapshots = HashSet::default();
        if claim.calls_since_ms < i64::MAX {
            for run in self.runs_of(source.key)? {
                for seen in self.sightings_in_run(run)? {
                    if seen.is_counted || self.is_best_in_its_place(&seen, source.key)? {
                        visit(
                            self.context(seen.context)?.parser,
                            Item::Record(Record::Call(self.call(&seen)?)),
                        )?;
                    }
                }
            }
            self.limit_readings(source.key)?
                .into_iter()
                .try_for_each(|reading| visit(0, Item::Record(Record::Limit(reading))))?;
            with_snapshots = self.resolvable_cohorts(&source.agent)?;
        }
        for cohort in
            self.cohorts_of(source.key)?.into_iter().filter(|cohort| with_snapshots.contains(cohort))
        {
            for stored in self.cohort(cohort)? {
                let owner = self.context(stored.context)?;
                if owner.source == source.key {
                    visit(owner.parser, Item::Record(Record::Snapshot(Box::new(stored.snapshot))))?;
                }
            }
        }
        self.spans(crate::TimeRange::ALL, |span| {
            let owner = self.context(span.context)?;
            let is_derivable =
                with_snapshots.contains(&span.cohort) || span.cohort == supplements_of(span.session);
            if owner.source != source.key || is_derivable {
                return Ok(());
            }
            let sum = Sum {
                bounds: span.bounds,
                witness: span.origin,
                inputs: (0, 0),
                calls: span.calls,
                usage: span.usage,
            };
            visit(owner.parser, Item::Span(self.whole_context(span.context, span.session)?, sum))
        })
    }

    fn hand_over_sums<E: From<Error>>(
        &self,
        source: SourceKey,
        until_ms: i64,
        visit: &mut impl FnMut(u32, Item) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = "SELECT session FROM runs JOIN files ON files.id = file WHERE source = ?1 AND first_at < ?2
                   UNION SELECT session FROM sums JOIN contexts ON contexts.id = context WHERE source = ?1";
        for session in self.column(sql, (source, until_ms))? {
            let sums =
                self.own_sums(session)?.into_iter().chain(self.sums_in_session(session, Role::Imported)?);
            for StoredSum { context, sum, .. } in sums {
                let owner = self.context(context)?;
                if owner.source == source && sum.quarter() * QUARTER_HOUR_MS < until_ms {
                    visit(owner.parser, Item::Sum(self.whole_context(context, session)?, sum))?;
                }
            }
        }
        Ok(())
    }

    /// A source's files may show a call several times in one session; the receiver needs it once.
    fn is_best_in_its_place(&self, seen: &Sighting, source: SourceKey) -> Result<bool> {
        let mut best = None;
        for other in self.sightings_of(seen.id)? {
            if other.session == seen.session && self.context(other.context)?.source == source {
                best = best.or(Some(other.row));
            }
        }
        Ok(best == Some(seen.row))
    }

    /// The cohorts whose excess the receiver can work out: it needs every call that they cover, and for a
    /// process the projects too.
    fn resolvable_cohorts(&self, agent: &str) -> Result<HashSet<i64>> {
        let sql = "SELECT DISTINCT cohort FROM snapshots JOIN sessions ON sessions.id = session
                   WHERE agent = ?1 AND reach <> 'process'
                   AND NOT EXISTS (SELECT 1 FROM sums JOIN sessions ON sessions.id = session WHERE agent = ?1)
                   AND NOT EXISTS (SELECT 1 FROM hosts WHERE expired_before IS NOT NULL)";
        Ok(self.column(sql, [agent])?.into_iter().collect())
    }

    pub(crate) fn runs_of(&self, source: SourceKey) -> Result<Vec<i64>> {
        self.column(
            "SELECT runs.id FROM files JOIN runs ON files.id = file WHERE source = ? ORDER BY 1",
            [source],
        )
    }

    fn cohorts_of(&self, source: SourceKey) -> Result<Vec<i64>> {
        self.column(
            "SELECT DISTINCT cohort FROM files JOIN snapshots ON files.id = file WHERE source = ? ORDER BY 1",
            [source],
        )
    }

    pub(crate) fn claims(&self, source: SourceKey) -> Result<Vec<Claim>> {
        self.all(
            "SELECT revision, since, calls_since, has_projects FROM claims WHERE source = ?",
            [source],
            |row| {
                let (revision, since_ms, calls_since_ms, has_projects) = row.try_into()?;
                Ok(Claim { revision, since_ms, calls_since_ms, has_projects })
            },
        )
    }

    pub(crate) fn insert_claim(&self, import: Option<i64>, source: SourceKey, claim: &Claim) -> Result<()> {
        let values =
            params![import, source, claim.revision, claim.since_ms, claim.calls_since_ms, claim.has_projects];
        self.execute("INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?)", values).map(drop)
    }

    /// Orders the sources the same way in every ledger; the least has a call that several show alike.
    pub(crate) fn precedence(&self, source: SourceKey) -> Result<usize> {
        if let Some(place) = self.dictionary.precedence.borrow().get(&source) {
            return Ok(*place);
        }
        let sources: Vec<SourceKey> =
            self.column("SELECT id FROM sources ORDER BY coalesce(serial, id), uid", [])?;
        let places: HashMap<_, _> = sources.into_iter().zip(0..).collect();
        let place = places.get(&source).copied().unwrap_or(usize::MAX);
        self.dictionary.precedence.replace(places);
        Ok(place)
    }

    /// The imports that have not been undone, the oldest first.
    pub fn imports(&self) -> Result<Vec<StoredImport>> {
        let sql = "SELECT id, at, name, is_final,
                          (SELECT max(later.import) FROM claims JOIN claims AS later USING (source)
                           WHERE claims.import = id AND later.import > id)
                   FROM imports ORDER BY id";
        self.all(sql, [], |row| {
            let (id, at, name, is_final, followed_by) = row.try_into()?;
            Ok(StoredImport { id, at: crate::columns::instant(at)?, name, is_final, followed_by })
        })
    }
}

/// An import that is in a ledger.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredImport {
    /// Its number, which is never used again.
    pub id: i64,
    /// When it was made.
    pub at: Instant,
    /// The name of its file.
    pub name: String,
    /// Whether what it replaced has been deleted since.
    pub is_final: bool,
    /// The latest import of any of the same sources, which must be undone before it.
    pub followed_by: Option<i64>,
}
