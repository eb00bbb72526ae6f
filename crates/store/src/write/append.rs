//! Stores records as they arrive.

use std::sync::{Arc, LazyLock};

use rusqlite::params;
use tokledger_core::{Call, Channel, Context, Covers, Id, LimitReading, Record, Snapshot, Usage};

use super::Writer;
use super::bulk::Insert;
use super::intern::Origin;
use crate::columns::{signed, standing};
use crate::spans::SnapshotBody;
use crate::{ContextKey, Error, FileKey, Result, SessionKey, SourceKey};

const SIGHTING_COLUMNS: usize = 11 + Usage::MEASURES;
static SIGHTINGS: LazyLock<Insert<SIGHTING_COLUMNS>> = LazyLock::new(|| Insert::into("sightings"));

/// The file that records are being added to.
#[derive(Clone, Copy)]
struct Target {
    file: FileKey,
    generation: i64,
    origin: Origin,
}

struct Keyed<'a> {
    session: SessionKey,
    context: ContextKey,
    call: &'a Call,
}

impl Keyed<'_> {
    fn run(&self) -> (SessionKey, Channel) {
        (self.session, self.call.context.channel)
    }
}

impl Writer<'_> {
    /// Adds records to a file. Any that the ledger already has add nothing. Fails on counts that cannot be true.
    pub fn add(&mut self, file: FileKey, parser: u32, records: Vec<Record>) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        let (source, generation) =
            self.one("SELECT source, generation FROM files WHERE id = ?", [file], |row| Ok(row.try_into()?))?;
        let target = Target { file, generation, origin: Origin { source, parser } };
        let records = self.screen(file, target.origin, records)?;
        let mut calls = Vec::with_capacity(records.len());
        let mut last: Option<(&Arc<Context>, _)> = None;
        for record in &records {
            match record {
                Record::Call(call) => {
                    call.usage.validate()?;
                    let (session, context) = match last
                        .filter(|(context, _)| Arc::ptr_eq(context, &call.context))
                    {
                        Some((_, keys)) => keys,
                        None => last.insert((&call.context, self.intern(target.origin, &call.context)?)).1,
                    };
                    calls.push(Keyed { session, context, call });
                }
                Record::Snapshot(snapshot) => self.add_snapshot(target, snapshot)?,
                Record::Limit(reading) => self.add_limit(source, reading)?,
                Record::Retraction { id, .. } => {
                    self.pending.retractions.insert((*id, file));
                    self.pending.unsettled.push(*id);
                }
            }
        }
        calls.sort_by_key(Keyed::run);
        calls.chunk_by(|a, b| a.run() == b.run()).try_for_each(|run| self.add_run(target, run))
    }

    fn add_run(&mut self, Target { file, generation, .. }: Target, calls: &[Keyed<'_>]) -> Result<()> {
        let times = || calls.iter().map(|keyed| keyed.call.at.timestamp_millis());
        let (first_row, (session, channel)) = (self.next_sighting, calls[0].run());
        self.next_sighting += calls.len() as i64;
        self.execute(
            "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                file,
                generation,
                session,
                channel as i64,
                calls[0].context,
                first_row,
                self.next_sighting - 1,
                times().min(),
                times().max()
            ],
        )?;
        let run = self.connection.last_insert_rowid();
        self.insert_sightings(run, first_row, calls)?;

        let mut row = first_row;
        for alike in calls.chunk_by(|a, b| a.context == b.context) {
            let context = alike[0].context;
            let stored = self.context(context)?;
            let mut bounds = (alike[0].call.at, alike[0].call.at);
            for Keyed { call, .. } in alike {
                self.pending.arrivals.push((call.id, row));
                self.deltas.count(1, (session, context), &stored.bands, row, call.at, &call.usage);
                bounds = (bounds.0.min(call.at), bounds.1.max(call.at));
                row += 1;
            }
            self.pending.touch(session, context, bounds);
        }
        self.flush_rollups_if_full()
    }

    fn insert_sightings(&self, run: i64, first_row: i64, calls: &[Keyed<'_>]) -> Result<()> {
        let row = |keyed: &Keyed<'_>| {
            let Keyed { context, call, .. } = keyed;
            // The rows after the first get the next numbers, without a search for their place.
            let number = std::ptr::eq(keyed, &calls[0]).then_some(first_row);
            let [line, offset_bytes, edition] =
                [call.position.line, call.position.offset_bytes, call.rank.edition].map(u64::cast_signed);
            let facts =
                [call.at.timestamp_millis(), context.0, line, offset_bytes, standing(call.rank), edition];
            let mut row = [None; SIGHTING_COLUMNS];
            row[..5].copy_from_slice(&[
                number,
                Some(1),
                Some(run),
                Some(call.id.0),
                call.link.map(|link| link.0),
            ]);
            row[5..11].copy_from_slice(&facts.map(Some));
            row[11..].copy_from_slice(&signed(&call.usage));
            row
        };
        let taken = |_: &_| Err(Error::Damaged("a sighting's row is taken".to_owned()));
        SIGHTINGS.run(&self.connection, calls, row, taken)
    }

    fn add_snapshot(
        &mut self,
        Target { file, generation, origin }: Target,
        snapshot: &Snapshot,
    ) -> Result<()> {
        snapshot.parts.iter().try_for_each(|part| part.usage.validate())?;
        let (session, context) = self.intern(origin, &snapshot.context)?;
        let (reach, cohort) = self.cohort_of(snapshot, session, context)?;
        let (id, body) = (snapshot.id().0, SnapshotBody::from(snapshot.clone()));
        let text = serde_json::to_string(&body)?;
        let sql = "SELECT generation, cohort, context, body FROM snapshots WHERE file = ? AND id = ?";
        let known: Option<(i64, i64, ContextKey, String)> =
            self.first(sql, (file, id), |row| Ok(row.try_into()?))?;
        if let Some((known_generation, known_cohort, known_context, known_text)) = known {
            if known_generation == generation && serde_json::from_str::<SnapshotBody>(&known_text)? >= body {
                return Ok(());
            }
            // A document that is rewritten often repeats all its sums each time.
            if (known_context, &known_text) == (context, &text) {
                let sql = "UPDATE snapshots SET generation = ? WHERE file = ? AND id = ?";
                return self.execute(sql, (generation, file, id)).map(drop);
            }
            self.pending.cohorts.insert(known_cohort);
        }
        let values = params![id, file, generation, cohort, reach, session, context, text];
        self.execute("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)?;
        self.pending.cohorts.insert(cohort);
        self.pending.sessions.insert(session);
        Ok(())
    }

    /// A series is resolved alone; summaries together with all others of their scope and channel.
    fn cohort_of(
        &self,
        snapshot: &Snapshot,
        session: SessionKey,
        context: ContextKey,
    ) -> Result<(&'static str, i64)> {
        let same_source = match snapshot.covers {
            Covers::Nothing => return Ok(("nothing", snapshot.series.0)),
            Covers::Session { .. } => return Ok(("session", snapshot.series.0)),
            Covers::Process { .. } => return Ok(("process", snapshot.series.0)),
            Covers::Summary { same_source, .. } => same_source,
        };
        let stored = self.context(context)?;
        let owner = if same_source {
            Id::of("source").number(stored.source.0)
        } else {
            Id::of("host").number(stored.host.0)
        };
        let reach = if snapshot.context.session.is_some() { "session summary" } else { "agent summary" };
        Ok((reach, owner.number(session.0).text(snapshot.context.channel.label()).0))
    }

    /// Adds a reading of a rate limit that comes from no file.
    pub fn add_limit(&mut self, source: SourceKey, reading: &LimitReading) -> Result<()> {
        let LimitReading { name, at, used_percent, window_minutes, resets_at } = reading;
        let sql = "INSERT INTO limit_readings VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
                   SET used_percent = excluded.used_percent, resets_at = excluded.resets_at WHERE excluded.used_percent > used_percent";
        let resets_at = resets_at.map(|at| at.timestamp_millis());
        self.execute(
            sql,
            params![source, name, at.timestamp_millis(), used_percent, window_minutes, resets_at],
        )
        .map(drop)
    }
}
