//! Decides which sighting of each call counts.

use std::sync::LazyLock;

use rusqlite::params;
use tokledger_core::{Id, Usage};

use super::Writer;
use super::bulk::Insert;
use crate::columns::standing;
use crate::{Result, Sighting};

static CALLS: LazyLock<Insert<2>> = LazyLock::new(|| Insert::into("calls"));

/// Whether a call can have rows in the tables that few ledgers use.
#[derive(Clone, Copy)]
struct InUse {
    pairs: bool,
    conflicts: bool,
}

impl Writer<'_> {
    pub(super) fn settle_calls(&mut self) -> Result<()> {
        let mut contested = self.file_arrivals()?;
        contested.extend(std::mem::take(&mut self.pending.unsettled).into_iter().map(|call| (call, None)));
        contested.sort_unstable();
        let sql = "SELECT EXISTS (SELECT 1 FROM pairs), EXISTS (SELECT 1 FROM conflicts)";
        let mut in_use = self.one(sql, [], |row| Ok(InUse { pairs: row.get(0)?, conflicts: row.get(1)? }))?;
        for claims in contested.chunk_by(|a, b| a.0 == b.0) {
            self.settle_call(claims[0].0, claims.iter().filter_map(|(_, row)| *row), &mut in_use)?;
        }
        self.pending.unsettled.clear();
        for run in std::mem::take(&mut self.pending.thinned_runs) {
            let sql = "DELETE FROM runs WHERE id = ? AND NOT EXISTS (SELECT 1 FROM sightings WHERE id BETWEEN first_sighting AND last_sighting)";
            self.execute(sql, [run])?;
        }
        Ok(())
    }

    /// Enters the calls that are new, and returns the sightings of those that are not.
    fn file_arrivals(&mut self) -> Result<Vec<(Id, Option<i64>)>> {
        let mut arrivals = std::mem::take(&mut self.pending.arrivals);
        arrivals.sort_unstable();
        let mut contested = Vec::new();
        arrivals.dedup_by(|(call, row), (first, _)| {
            (call == first).then(|| contested.push((*call, Some(*row)))).is_some()
        });
        let refused = |&(call, row): &_| {
            contested.push((call, Some(row)));
            Ok(())
        };
        CALLS.run(&self.connection, &arrivals, |&(call, row)| [Some(call.0), Some(row)], refused)?;
        Ok(contested)
    }

    fn settle_call(
        &mut self,
        call: Id,
        new_rows: impl Iterator<Item = i64>,
        in_use: &mut InUse,
    ) -> Result<()> {
        let filed = self.rows_of(call)?;
        let mut ranked = Vec::new();
        for row in filed.iter().copied().chain(new_rows) {
            match self.sighting(row)? {
                Some(sighting) if self.pending.retractions.contains(&(call, sighting.file)) => {
                    self.withdraw(&sighting)?
                }
                Some(sighting) => ranked.push((self.merit(&sighting)?, sighting)),
                None => {}
            }
        }
        ranked.sort_by(|a, b| b.0.cmp(&a.0));
        let (kept, overwritten) =
            self.keep_one_a_file(ranked.into_iter().map(|(_, sighting)| sighting).collect())?;

        let is_paired = in_use.pairs && self.repeated_call(call)?.is_some();
        for (place, sighting) in kept.iter().enumerate() {
            self.set_counted(sighting, place == 0 && !is_paired)?;
        }
        self.refile(call, &filed, &kept.iter().map(|sighting| sighting.row).collect::<Vec<_>>())?;
        self.record_conflicts(call, &kept, &overwritten, in_use)
    }

    /// Keeps one sighting for each file and session, and returns those kept and those that lost to them.
    ///
    /// A later reading of a file replaces an earlier one, whatever the counts, unless it is less complete.
    fn keep_one_a_file(&mut self, best_first: Vec<Sighting>) -> Result<(Vec<Sighting>, Vec<Sighting>)> {
        let mut winners = foldhash::HashMap::<_, Sighting>::default();
        for sighting in &best_first {
            let winner = winners.entry((sighting.file, sighting.session)).or_insert(*sighting);
            if (sighting.rank.stage, sighting.generation) > (winner.rank.stage, winner.generation) {
                *winner = *sighting;
            }
        }
        let winner = |sighting: &Sighting| winners[&(sighting.file, sighting.session)];
        let (kept, mut lost): (Vec<_>, Vec<_>) =
            best_first.into_iter().partition(|sighting| winner(sighting).row == sighting.row);
        lost.iter().try_for_each(|sighting| self.delete(sighting))?;
        lost.retain(|sighting| sighting.generation == winner(sighting).generation);
        Ok((kept, lost))
    }

    /// Makes `calls` and `copies` list `rows` instead of `filed`; both have the best first.
    fn refile(&self, call: Id, filed: &[i64], rows: &[i64]) -> Result<()> {
        match rows.first() {
            best if best == filed.first() => 0,
            Some(best) => self.execute("INSERT OR REPLACE INTO calls VALUES (?, ?)", [call.0, *best])?,
            None => self.execute("DELETE FROM calls WHERE id = ?", [call.0])?,
        };
        if filed.len() > 1 {
            self.execute("DELETE FROM copies WHERE call = ?", [call.0])?;
        }
        rows.iter()
            .skip(1)
            .try_for_each(|row| self.execute("INSERT INTO copies VALUES (?, ?)", [call.0, *row]).map(drop))
    }

    fn record_conflicts(
        &self,
        call: Id,
        kept: &[Sighting],
        overwritten: &[Sighting],
        in_use: &mut InUse,
    ) -> Result<()> {
        let Some(best) = kept.first() else {
            return self.execute("DELETE FROM conflicts WHERE call = ?", [call.0]).map(drop);
        };
        let (standing, edition) = (standing(best.rank), best.rank.edition.cast_signed());
        if in_use.conflicts {
            // A conflict is over when a higher rank, or a later reading of its file, has settled it.
            let sql = "DELETE FROM conflicts WHERE call = ? AND ((standing, edition) <> (?, ?) OR usage = ?)";
            self.execute(sql, params![call.0, standing, edition, serde_json::to_string(&best.usage)?])?;
            for sighting in kept {
                let sql = "DELETE FROM conflicts WHERE call = ? AND file = ? AND generation < ?";
                self.execute(sql, params![call.0, sighting.file, sighting.generation])?;
            }
        }
        for loser in kept
            .iter()
            .chain(overwritten)
            .filter(|other| other.rank == best.rank && disagree(&other.usage, &best.usage))
        {
            let [line, offset_bytes] =
                [loser.position.line, loser.position.offset_bytes].map(u64::cast_signed);
            let usage = serde_json::to_string(&loser.usage)?;
            let values =
                params![call.0, loser.file, usage, line, offset_bytes, loser.generation, standing, edition];
            self.execute("INSERT OR IGNORE INTO conflicts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)?;
            in_use.conflicts = true;
        }
        Ok(())
    }

    fn set_counted(&mut self, sighting: &Sighting, is_counted: bool) -> Result<()> {
        if sighting.is_counted == is_counted {
            return Ok(());
        }
        self.execute("UPDATE sightings SET is_counted = ? WHERE id = ?", params![is_counted, sighting.row])?;
        self.pending.touch(sighting.session, sighting.context, (sighting.at, sighting.at));
        self.count(if is_counted { 1 } else { -1 }, sighting)
    }

    /// Deletes a sighting that no other takes the place of.
    pub(super) fn withdraw(&mut self, sighting: &Sighting) -> Result<()> {
        self.pending.unsettled.push(sighting.id);
        self.pending.shrunk_sessions.insert(sighting.session);
        self.delete(sighting)
    }

    fn delete(&mut self, sighting: &Sighting) -> Result<()> {
        self.execute("DELETE FROM sightings WHERE id = ?", [sighting.row])?;
        self.pending.thinned_runs.insert(sighting.run);
        self.pending.touch(sighting.session, sighting.context, (sighting.at, sighting.at));
        if sighting.is_counted { self.count(-1, sighting) } else { Ok(()) }
    }
}

/// Whether some token count is known to both and differs.
fn disagree(a: &Usage, b: &Usage) -> bool {
    a.tokens
        .to_array()
        .into_iter()
        .zip(b.tokens.to_array())
        .any(|(a, b)| a.zip(b).is_some_and(|(a, b)| a != b))
}
