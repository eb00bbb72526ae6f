//! Turns single calls into sums.

use foldhash::{HashMap, HashSet};
use tokledger_core::coverage::process_window;
use tokledger_core::{Covers, Id, Usage};

use super::{Standing, scope_of};
use crate::sums::{Grouper, Role};
use crate::{FileKey, Result, SessionKey, Sighting, Writer};

/// What is looked up once for all the calls that expire.
struct Survey {
    /// Sorted times that no sum may reach across, since a snapshot covers the calls on one side only.
    cuts_ms: Vec<i64>,
    with_copies: HashSet<i64>,
    imports: HashMap<FileKey, i64>,
}

/// What keeps calls of one rollup apart: their standing, whether others show them, and the cuts.
type Kind = (Standing, bool, usize);

impl Writer<'_> {
    pub(super) fn expire_details(&mut self, horizon_ms: i64, is_cancelled: &dyn Fn() -> bool) -> Result<()> {
        let sql = "SELECT DISTINCT session FROM runs CROSS JOIN files ON files.id = file
                   CROSS JOIN sources ON sources.id = source CROSS JOIN hosts ON hosts.id = host
                   WHERE first_at < max(?1, coalesce(expired_before, ?1))";
        let sessions: Vec<SessionKey> = self.column(sql, [horizon_ms])?;
        if sessions.is_empty() {
            return Ok(());
        }
        let survey = Survey {
            cuts_ms: self.cuts()?,
            with_copies: self.column("SELECT call FROM copies", [])?.into_iter().collect(),
            imports: self.import_files()?,
        };
        let mut identities = Vec::new();
        for &session in sessions.iter().take_while(|_| !is_cancelled()) {
            self.expire_session(session, horizon_ms, &survey, &mut identities)?;
            if self.is_full() {
                self.note_all_expired(&mut identities)?;
            }
        }
        if is_cancelled() {
            return Ok(());
        }
        self.note_all_expired(&mut identities)?;
        let sql = "UPDATE runs SET first_at = earliest FROM (
                       SELECT runs.id AS run, min(at) AS earliest FROM json_each(?) CROSS JOIN runs ON session = value
                       CROSS JOIN sightings ON sightings.id BETWEEN first_sighting AND last_sighting GROUP BY 1)
                   WHERE id = run AND first_at < earliest";
        self.execute(sql, [serde_json::to_string(&sessions)?]).map(drop)
    }

    fn note_all_expired(&mut self, identities: &mut Vec<(Id, i64, Option<i64>)>) -> Result<()> {
        identities.sort_unstable();
        identities.drain(..).try_for_each(|(id, scope, import)| self.note_expired(id, scope, import))?;
        self.settle()
    }

    /// A call expires by the time of the sighting that counts, with all its other sightings and repeats.
    fn expire_session(
        &mut self,
        session: SessionKey,
        horizon_ms: i64,
        survey: &Survey,
        identities: &mut Vec<(Id, i64, Option<i64>)>,
    ) -> Result<()> {
        let mut calls: Vec<Vec<Sighting>> = Vec::new();
        self.sightings_in_session(session, |seen| {
            let floor_ms = self.gate.floor_ms(self.context(seen.context)?.host);
            if seen.is_counted && seen.at.timestamp_millis() < horizon_ms.max(floor_ms) {
                let has_copies = survey.with_copies.contains(&seen.id.0);
                calls.push(if has_copies { self.sightings_of(seen.id)? } else { vec![seen] });
            }
            Result::<()>::Ok(())
        })?;
        let (mut supplements, mut repeats) = (HashMap::default(), HashMap::<i64, Vec<Id>>::default());
        for shown_in in calls.iter().flatten().map(|seen| seen.session).collect::<HashSet<_>>() {
            supplements.extend(self.supplements(shown_in)?);
            let sql = "SELECT repeats, call FROM pairs WHERE session = ?";
            for (call, repeat) in self.all(sql, [shown_in], |row| Ok(row.try_into()?))? {
                repeats.entry(call).or_default().push(Id(repeat));
            }
        }
        let mut groups = Grouper::new();
        for mut sightings in calls {
            // A call that was collected here as well must outlast the undoing of an import.
            let import = sightings.iter().map(|seen| survey.imports.get(&seen.file).copied()).min().flatten();
            self.group_call(&sightings, import, survey, &supplements, &mut groups)?;
            for repeat in repeats.remove(&sightings[0].id.0).into_iter().flatten().collect::<HashSet<_>>() {
                sightings.extend(self.sightings_of(repeat)?);
            }
            for seen in &sightings {
                identities.push((seen.id, scope_of(self.session(seen.session)?.name.as_deref()), import));
                self.withdraw(seen)?;
            }
        }
        groups.finish().try_for_each(|((standing, ..), sum)| self.insert_sum(standing, &sum))
    }

    /// Adds a call once for each session and host that shows it. The sightings have the best first.
    fn group_call(
        &self,
        sightings: &[Sighting],
        import: Option<i64>,
        survey: &Survey,
        supplements: &HashMap<Id, Usage>,
        groups: &mut Grouper<Kind>,
    ) -> Result<()> {
        let holder = |seen: &Sighting| Ok((seen.session, self.context(seen.context)?.host));
        let holders = sightings.iter().map(holder).collect::<Result<Vec<_>>>()?;
        let is_shared = holders.iter().any(|holder| *holder != holders[0]);
        for (place, seen) in sightings.iter().enumerate() {
            if !holders[..place].contains(&holders[place]) {
                let role = if seen.is_counted { Role::Expired } else { Role::Copy };
                let standing = Standing { role, is_original: seen.rank.is_original, import };
                let segment = survey.cuts_ms.partition_point(|&cut| cut <= seen.at.timestamp_millis());
                groups.add(self, (standing, is_shared, segment), seen.to_sum(supplements))?;
            }
        }
        Ok(())
    }

    fn cuts(&self) -> Result<Vec<i64>> {
        let mut cuts_ms = Vec::new();
        self.snapshots(|stored| {
            let snapshot = &stored.snapshot;
            let (first, last) = match snapshot.covers {
                Covers::Nothing => return Ok(()),
                Covers::Session { until, .. } => (snapshot.from, until),
                Covers::Summary { since, until, .. } => (since, until),
                Covers::Process { duration_ms } => self
                    .session_bounds(stored.session)?
                    .map(|bounds| process_window(bounds, duration_ms))
                    .unzip(),
            };
            cuts_ms.extend(first.map(|at| at.timestamp_millis()));
            cuts_ms.extend(last.into_iter().chain(snapshot.to).map(|at| at.timestamp_millis() + 1));
            Result::<()>::Ok(())
        })?;
        cuts_ms.sort_unstable();
        Ok(cuts_ms)
    }
}
