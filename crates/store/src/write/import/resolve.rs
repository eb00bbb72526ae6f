//! Works out what imported sums and spans add to the records that they stand for.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use tokledger_core::{Id, Part, Span, Usage};

use super::moved::Moved;
use crate::sums::{Role, sum_columns};
use crate::write::expire::Standing;
use crate::{Result, SessionKey, SourceKey, StoredSum, Sum, Writer};

/// What each source states, under some key.
type Stated<K> = BTreeMap<K, BTreeMap<SourceKey, Vec<StoredSum>>>;

impl Writer<'_> {
    /// Resolves anew each changed session that has imported sums or spans.
    pub(in crate::write) fn resolve_imported(&mut self, changed_json: &str) -> Result<()> {
        let sql = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM imported)
                   AND EXISTS (SELECT 1 FROM imported WHERE session = value)";
        let sessions: Vec<SessionKey> = self.column(sql, [changed_json])?;
        if sessions.is_empty() {
            return Ok(());
        }
        let snapshots = self.column("SELECT id FROM snapshots", [])?.into_iter().map(Id).collect();
        let mut moved = HashMap::default();
        for session in sessions {
            self.clear_imported(session)?;
            let (mut sums, mut spans) = (Stated::<i64>::new(), Stated::<Id>::new());
            let sql = concat!(
                "SELECT ",
                sum_columns!(),
                ", is_span FROM imported WHERE session = ? AND displaced_by IS NULL ORDER BY witness"
            );
            for (stored, is_span) in
                self.all(sql, [session], |row| Ok((StoredSum::read(row)?, row.get(StoredSum::COLUMNS)?)))?
            {
                let of_sources = if is_span {
                    spans.entry(stored.sum.witness).or_default()
                } else {
                    sums.entry(stored.sum.quarter()).or_default()
                };
                of_sources.entry(self.context(stored.context)?.source).or_default().push(stored);
            }
            self.resolve_sums(session, sums, &mut moved)?;
            self.resolve_spans(session, spans, &snapshots)?;
        }
        Ok(())
    }

    /// Deletes what was derived for a session.
    pub(super) fn clear_imported(&mut self, session: SessionKey) -> Result<()> {
        let cohort = imported_of(session);
        let sums = self
            .sums_in_session(session, Role::Imported)?
            .into_iter()
            .map(|stored| (stored.context, stored.sum.bounds));
        let spans = self.spans_in_session(session)?.into_iter().filter(|span| span.cohort == cohort);
        for (context, bounds) in sums.chain(spans.map(|span| (span.context, span.bounds))) {
            bounds.into_iter().for_each(|bounds| self.pending.touch(session, context, bounds));
        }
        self.execute("DELETE FROM sums WHERE session = ? AND role = ?", (session, Role::Imported as i64))?;
        self.execute("DELETE FROM spans WHERE cohort = ?", [cohort]).map(drop)
    }

    /// In each quarter hour, a source's sums yield to its own calls, and to those of any other source that
    /// has one of their witnesses.
    fn resolve_sums(
        &mut self,
        session: SessionKey,
        stated: Stated<i64>,
        moved: &mut HashMap<SourceKey, Moved>,
    ) -> Result<()> {
        let mut own = BTreeMap::<i64, Vec<StoredSum>>::new();
        for stored in if stated.is_empty() { Vec::new() } else { self.own_sums(session)? } {
            own.entry(stored.sum.quarter()).or_default().push(stored);
        }
        for (quarter, of_sources) in stated {
            let own = own.remove(&quarter).unwrap_or_default();
            let mut admitted: Vec<(HashSet<Id>, Vec<StoredSum>)> = Vec::new();
            for (source, mut sums) in self.fullest_first(of_sources)? {
                let witnesses: HashSet<Id> = sums.iter().map(|stored| stored.sum.witness).collect();
                let mut covered = self.of_same_calls(&own, source, &witnesses)?;
                covered.extend(
                    admitted
                        .iter()
                        .filter(|(theirs, _)| !theirs.is_disjoint(&witnesses))
                        .flat_map(|(_, sums)| sums),
                );
                self.subtract(&mut sums, covered)?;
                let moved = match moved.entry(source) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(place) => place.insert(self.moved_calls(source)?),
                };
                if let Some(elsewhere) = moved.remove(&(session, quarter)) {
                    self.subtract(&mut sums, elsewhere)?;
                }
                for stored in &sums {
                    self.insert_sum(
                        Standing { role: Role::Imported, is_original: true, import: None },
                        stored,
                    )?;
                    stored
                        .sum
                        .bounds
                        .into_iter()
                        .for_each(|bounds| self.pending.touch(session, stored.context, bounds));
                }
                admitted.push((witnesses, sums));
            }
        }
        Ok(())
    }

    /// Those of the ledger's own sums that are of `source`, or of another that shows one of its witnesses.
    fn of_same_calls(
        &self,
        own: &[StoredSum],
        source: SourceKey,
        witnesses: &HashSet<Id>,
    ) -> Result<Vec<StoredSum>> {
        let mut contexts = Vec::new();
        for &witness in witnesses.iter().filter(|_| !own.is_empty()) {
            let known = contexts.len();
            contexts.extend(self.sightings_of(witness)?.iter().map(|seen| seen.context));
            contexts.extend(
                own.iter().filter(|stored| stored.sum.witness == witness).map(|stored| stored.context),
            );
            // An expired call does not say which sum it is in.
            if contexts.len() == known && self.has_expired(witness)? {
                return Ok(own.to_vec());
            }
        }
        let source_of = |context| self.context(context).map(|stored| stored.source);
        let sources =
            contexts.into_iter().map(source_of).chain([Ok(source)]).collect::<Result<HashSet<_>>>()?;
        let mut same = Vec::new();
        for stored in own {
            same.extend(sources.contains(&source_of(stored.context)?).then_some(*stored));
        }
        Ok(same)
    }

    /// A span yields to its snapshot, and counts once however many sources state it.
    fn resolve_spans(
        &mut self,
        session: SessionKey,
        stated: Stated<Id>,
        snapshots: &HashSet<Id>,
    ) -> Result<()> {
        for (origin, of_sources) in stated.into_iter().filter(|(origin, _)| !snapshots.contains(origin)) {
            for StoredSum { context, sum, .. } in self.fullest_first(of_sources)?.swap_remove(0).1 {
                let part = Part { calls: sum.calls, usage: sum.usage, ..Part::default() };
                self.insert_span(
                    imported_of(session),
                    (session, context),
                    &Span { origin, bounds: sum.bounds, part },
                )?;
            }
        }
        Ok(())
    }

    fn fullest_first(
        &self,
        of_sources: BTreeMap<SourceKey, Vec<StoredSum>>,
    ) -> Result<Vec<(SourceKey, Vec<StoredSum>)>> {
        let mut ranked = Vec::new();
        for (source, sums) in of_sources {
            let tokens: u128 = sums.iter().map(|stored| stored.sum.usage.tokens.known_tokens()).sum();
            ranked.push(((Reverse(tokens), self.precedence(source)?), (source, sums)));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        Ok(ranked.into_iter().map(|(_, stated)| stated).collect())
    }

    /// Takes `covered` out of `sums`: first from the sum with its witness, then from like sums, then from any.
    /// Returns what is left of it.
    pub(super) fn subtract(
        &self,
        sums: &mut Vec<StoredSum>,
        mut covered: Vec<StoredSum>,
    ) -> Result<Vec<StoredSum>> {
        for likeness in (0..4).rev() {
            for (stated, known) in (0..sums.len())
                .flat_map(|stated| (0..covered.len()).map(move |known| (stated, known)))
                .collect::<Vec<_>>()
            {
                let (stated, known) = (&mut sums[stated], &mut covered[known]);
                if self.likeness(stated, known)? >= likeness {
                    take(&mut stated.sum, &mut known.sum);
                }
            }
            sums.retain(|stored| !is_empty(&stored.sum));
            covered.retain(|stored| !is_empty(&stored.sum));
        }
        sums.iter_mut().for_each(|stored| make_consistent(&mut stored.sum.usage));
        Ok(covered)
    }

    fn likeness(&self, a: &StoredSum, b: &StoredSum) -> Result<u8> {
        let (ours, theirs) = (self.context(a.context)?, self.context(b.context)?);
        let has_alike_sizes = a.sum.inputs.0 <= b.sum.inputs.1 && b.sum.inputs.0 <= a.sum.inputs.1;
        let (ours, theirs) = (&ours.context, &theirs.context);
        Ok(match ours.model == theirs.model {
            _ if a.sum.witness == b.sum.witness => 3,
            true if has_alike_sizes && (ours.purpose, ours.outcome) == (theirs.purpose, theirs.outcome) => 2,
            is_same_model => is_same_model.into(),
        })
    }
}

/// The cohort of the spans that a session has from packages.
fn imported_of(session: SessionKey) -> i64 {
    Id::of("imported").number(session.0).0
}

/// Lowers both sums by as much of each measure as both have.
fn take(a: &mut Sum, b: &mut Sum) {
    let (mut ours, mut theirs) = (a.usage.to_array(), b.usage.to_array());
    for pair in ours.iter_mut().zip(&mut theirs).chain([(&mut a.calls, &mut b.calls)]) {
        if let (Some(ours), Some(theirs)) = pair {
            let taken = (*ours).min(*theirs);
            (*ours, *theirs) = (*ours - taken, *theirs - taken);
        }
    }
    (a.usage, b.usage) = (Usage::from_array(ours), Usage::from_array(theirs));
}

fn is_empty(sum: &Sum) -> bool {
    sum.usage.to_array().iter().chain([&sum.calls]).all(|count| count.unwrap_or(0) == 0)
}

/// After a correction, measures that were cut one by one need not agree.
fn make_consistent(Usage { tokens, .. }: &mut Usage) {
    let parts = [tokens.uncached_input, tokens.cache_read, tokens.cache_write];
    let split = parts.iter().flatten().fold(0, |sum: u64, part| sum.saturating_add(*part));
    let is_complete = parts.iter().all(Option::is_some);
    tokens.total_input = tokens.total_input.map(|total| if is_complete { split } else { total.max(split) });
    tokens.cache_write_long =
        tokens.cache_write_long.map(|long| long.min(tokens.cache_write.unwrap_or(long)));
    tokens.reasoning = tokens.reasoning.map(|reasoning| reasoning.min(tokens.output.unwrap_or(reasoning)));
}
