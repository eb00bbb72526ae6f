//! Compares a package's items with what the ledger has of the same source.

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rusqlite::params;
use tokledger_core::{Call, Context, Id, Instant, Record, Snapshot};

use crate::columns::bind_all;
use crate::sums::sum_columns;
use crate::write::intern::Origin;
use crate::{Claim, FileKey, Item, Result, Sighting, SourceKey, StoredSnapshot, StoredSum, Sum, Writer};

const BATCH_RECORDS: usize = 4096;
/// The time of what has none: it always belongs to the latest claim.
const UNDATED_MS: i64 = i64::MAX - 1;

/// The times for which a claim prevails. It adds what it has before the end of a range, and withdraws what
/// it lacks inside the range.
pub struct Authority {
    calls: Range<i64>,
    /// For sums, spans and snapshots.
    totals: Range<i64>,
    /// Whether its calls replace those that the ledger has with other counts.
    corrects_calls: bool,
}

impl Authority {
    pub const ADDS_ONLY: Self =
        Self { calls: i64::MAX..i64::MAX, totals: i64::MAX..i64::MAX, corrects_calls: false };

    /// `None` if the other claims leave it nothing to say.
    pub fn of(claim: &Claim, others: &[Claim]) -> Option<Self> {
        let later = || others.iter().filter(|other| other.rank() >= claim.rank());
        let calls_until = later().map(|other| other.calls_since_ms).min().unwrap_or(i64::MAX);
        let totals = claim.since_ms..later().map(|other| other.since_ms).min().unwrap_or(i64::MAX);
        let has_calls_to_add = claim.calls_since_ms < i64::MAX && claim.since_ms < calls_until;
        let is_new = others.iter().all(|other| other.rank() != claim.rank());
        (is_new && (has_calls_to_add || !totals.is_empty())).then_some(Self {
            calls: claim.calls_since_ms..calls_until,
            totals,
            corrects_calls: calls_until == i64::MAX,
        })
    }
}

/// The merging of one source. What the ledger had is struck off as the package confirms it.
pub struct Merge {
    import: i64,
    source: SourceKey,
    file: FileKey,
    authority: Authority,
    batch: Vec<Record>,
    parser: u32,
    old_runs: Vec<i64>,
    confirmed_rows: Vec<i64>,
    corrected_rows: HashSet<i64>,
    old_snapshots: HashMap<Id, Vec<StoredSnapshot>>,
    /// The rows of `imported` with their times, by digest.
    old_sums: HashMap<i64, (i64, i64)>,
}

impl Merge {
    pub fn new(
        writer: &Writer<'_>,
        import: i64,
        source: SourceKey,
        file: FileKey,
        authority: Authority,
    ) -> Result<Self> {
        let mut old_snapshots = HashMap::<_, Vec<_>>::default();
        let sql = "SELECT file, session, context, body FROM files JOIN snapshots ON files.id = file WHERE source = ?";
        for stored in writer.all(sql, [source], |row| writer.read_snapshot(row))? {
            old_snapshots.entry(stored.snapshot.id()).or_default().push(stored);
        }
        let sql = "SELECT digest, imported.id, coalesce(last_at, ?) FROM imported CROSS JOIN contexts ON contexts.id = context
                   WHERE source = ? AND displaced_by IS NULL";
        let old_sums =
            writer.all(sql, (UNDATED_MS, source), |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?))))?;
        Ok(Self {
            import,
            source,
            file,
            authority,
            batch: Vec::new(),
            parser: 0,
            old_runs: writer.runs_of(source)?,
            confirmed_rows: Vec::new(),
            corrected_rows: HashSet::default(),
            old_snapshots,
            old_sums: old_sums.into_iter().collect(),
        })
    }

    /// Whether the item was new.
    pub fn add(&mut self, writer: &mut Writer<'_>, parser: u32, item: Item) -> Result<bool> {
        let record = match item {
            Item::Sum(context, sum) => return self.add_sum(writer, parser, &context, sum, false),
            Item::Span(context, sum) => return self.add_sum(writer, parser, &context, sum, true),
            Item::Record(record) => record,
        };
        let is_new = match &record {
            Record::Call(call) => self.is_new_call(writer, call)?,
            Record::Snapshot(snapshot) => self.is_new_snapshot(writer, snapshot),
            Record::Limit(reading) => {
                let sql = "SELECT 1 FROM limit_readings WHERE source = ? AND name = ? AND at = ?";
                writer
                    .column::<i64>(sql, params![self.source, reading.name, reading.at.timestamp_millis()])?
                    .is_empty()
            }
            Record::Retraction { .. } => false,
        };
        if is_new {
            if parser != self.parser || self.batch.len() >= BATCH_RECORDS {
                self.flush(writer)?;
            }
            self.parser = parser;
            self.batch.push(record);
        }
        Ok(is_new)
    }

    fn flush(&mut self, writer: &mut Writer<'_>) -> Result<()> {
        writer.add(self.file, self.parser, std::mem::take(&mut self.batch))?;
        if writer.is_full() { writer.settle() } else { Ok(()) }
    }

    fn is_new_call(&mut self, writer: &Writer<'_>, call: &Call) -> Result<bool> {
        let mut is_new = call.at.timestamp_millis() < self.authority.calls.end;
        if self.old_runs.is_empty() {
            return Ok(is_new);
        }
        for seen in writer.sightings_of(call.id)? {
            let known = writer.call(&seen)?;
            if writer.context(seen.context)?.source != self.source
                || known.context.session != call.context.session
            {
                continue;
            }
            let is_same = (known.at, known.link, known.usage, known.rank)
                == (call.at, call.link, call.usage, call.rank)
                && tells_nothing_new(writer, Some(call.at), &call.context, &known.context);
            if is_same || !self.authority.corrects_calls {
                self.confirmed_rows.push(seen.row);
                is_new = false;
            } else {
                self.corrected_rows.insert(seen.row);
            }
        }
        Ok(is_new)
    }

    fn is_new_snapshot(&mut self, writer: &Writer<'_>, snapshot: &Snapshot) -> bool {
        let adds_only = self.authority.totals.start == i64::MAX;
        let stands_for_it = |known: &StoredSnapshot| {
            let Snapshot { context, position, edition, .. } = &known.snapshot;
            let alike = Snapshot { context: Arc::clone(context), position: *position, ..snapshot.clone() };
            (adds_only && *edition > snapshot.edition)
                || (alike == known.snapshot
                    && tells_nothing_new(writer, snapshot.to, &snapshot.context, context))
        };
        let is_known =
            self.old_snapshots.get(&snapshot.id()).is_some_and(|known| known.iter().any(stands_for_it));
        if is_known {
            self.old_snapshots.remove(&snapshot.id());
        }
        !is_known && millis(snapshot.to) < self.authority.totals.end
    }

    fn add_sum(
        &mut self,
        writer: &mut Writer<'_>,
        parser: u32,
        context: &Arc<Context>,
        sum: Sum,
        is_span: bool,
    ) -> Result<bool> {
        let last = sum.bounds.map(|(_, last)| last);
        if millis(last) >= self.authority.totals.end {
            return Ok(false);
        }
        let context = match writer.gate.hides_project(last) {
            true => &Arc::new(Context { project: None, branch: None, ..Context::clone(context) }),
            false => context,
        };
        let (session, context) = writer.intern(Origin { source: self.source, parser }, context)?;
        let values = StoredSum { session, context, sum }.values();
        let digest =
            values.iter().fold(Id(is_span.into()), |digest, value| digest.number(value.unwrap_or(-1))).0;
        if self.old_sums.remove(&digest).is_some() {
            return Ok(false);
        }
        let mut insert = writer.view.connection.prepare_cached(concat!(
            "INSERT INTO imported (import, digest, is_span, ",
            sum_columns!(),
            ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        ))?;
        bind_all(&mut insert, 1, &[self.import, digest, is_span.into()].map(Some))?;
        bind_all(&mut insert, 4, &values)?;
        insert.raw_execute()?;
        writer.pending.sessions.insert(session);
        Ok(true)
    }

    /// Sets aside what the package has not confirmed, and says how many items that is.
    pub fn finish(mut self, writer: &mut Writer<'_>) -> Result<u64> {
        self.flush(writer)?;
        let mut replaced = 0;
        self.confirmed_rows.sort_unstable();
        let may_withdraw = !self.authority.calls.is_empty() || !self.corrected_rows.is_empty();
        for &run in self.old_runs.iter().filter(|_| may_withdraw) {
            for seen in writer.sightings_in_run(run)?.iter().filter(|seen| self.withdraws(seen)) {
                self.set_aside(
                    writer,
                    seen.file,
                    seen.context,
                    Some(seen.at),
                    &Record::Call(writer.call(seen)?),
                )?;
                writer.withdraw(seen)?;
                replaced += 1;
            }
        }
        for StoredSnapshot { snapshot, file, session, context } in
            std::mem::take(&mut self.old_snapshots).into_values().flatten()
        {
            if self.authority.totals.contains(&millis(snapshot.to)) {
                let sql = "DELETE FROM snapshots WHERE file = ? AND id = ? RETURNING cohort";
                let cohorts: Vec<i64> = writer.column(sql, (file, snapshot.id().0))?;
                writer.pending.cohorts.extend(cohorts);
                writer.pending.sessions.insert(session);
                writer.pending.shrunk_sessions.insert(session);
                self.set_aside(writer, file, context, snapshot.to, &Record::Snapshot(Box::new(snapshot)))?;
                replaced += 1;
            }
        }
        for (row, _) in self.old_sums.values().filter(|(_, at_ms)| self.authority.totals.contains(at_ms)) {
            let sessions = writer.column(
                "UPDATE imported SET displaced_by = ? WHERE id = ? RETURNING session",
                [self.import, *row],
            )?;
            writer.pending.sessions.extend::<Vec<crate::SessionKey>>(sessions);
            replaced += 1;
        }
        writer.reconsider_sums(self.source)?;
        Ok(replaced)
    }

    fn withdraws(&self, seen: &Sighting) -> bool {
        self.corrected_rows.contains(&seen.row)
            || (self.authority.calls.contains(&seen.at.timestamp_millis())
                && self.confirmed_rows.binary_search(&seen.row).is_err())
    }

    fn set_aside(
        &self,
        writer: &Writer<'_>,
        file: FileKey,
        context: crate::ContextKey,
        at: Option<Instant>,
        record: &Record,
    ) -> Result<()> {
        let sql = "INSERT INTO displaced SELECT ?, source, path, ?, ?, ? FROM files WHERE id = ?";
        let parser = writer.context(context)?.parser;
        writer
            .execute(sql, params![self.import, parser, millis(at), serde_json::to_string(record)?, file])
            .map(drop)
    }
}

fn millis(at: Option<Instant>) -> i64 {
    at.map_or(UNDATED_MS, |at| at.timestamp_millis())
}

/// A package without projects does not take away those that the ledger has.
fn tells_nothing_new(writer: &Writer<'_>, at: Option<Instant>, given: &Context, known: &Context) -> bool {
    if given == known {
        return true;
    }
    let lacks_project = writer.gate.hides_project(at) || (given.project.is_none() && given.branch.is_none());
    let place = if lacks_project { known } else { given };
    let parent_session = given.parent_session.clone().or_else(|| known.parent_session.clone());
    Context { project: place.project.clone(), branch: place.branch.clone(), parent_session, ..given.clone() }
        == *known
}
