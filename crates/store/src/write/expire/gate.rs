//! Turns away the records that have expired, and the projects that are not to be kept.

use foldhash::HashMap;
use tokledger_core::{Call, Instant, QUARTER_HOUR_MS, Record, Snapshot};

use super::{Standing, scope_of};
use crate::sums::{Grouper, Role};
use crate::write::intern::Origin;
use crate::{ContextKey, FileKey, HostKey, Result, StoredSum, Sum, View, Writer};

/// What a writer needs to know to tell whether a record has to be looked at.
#[derive(Default)]
pub struct Gate {
    /// No details have expired from this time on.
    details_before_ms: Option<i64>,
    /// For each machine, the time before which nothing is kept.
    pub(super) floors: HashMap<HostKey, i64>,
    pub(super) projects_forgotten_at: Option<Instant>,
    pub(super) omits_projects: bool,
}

impl Gate {
    pub fn of(view: &View) -> Result<Self> {
        let mut gate = Self::default();
        gate.reload(view).map(|()| gate)
    }

    pub(super) fn reload(&mut self, view: &View) -> Result<()> {
        self.details_before_ms = view.one("SELECT details_before FROM custody", [], |row| Ok(row.get(0)?))?;
        self.projects_forgotten_at = view.projects_forgotten_at()?;
        let sql = "SELECT id, expired_before FROM hosts WHERE expired_before IS NOT NULL";
        self.floors = view.all(sql, [], |row| Ok(row.try_into()?))?.into_iter().collect();
        Ok(())
    }

    pub fn floor_ms(&self, host: HostKey) -> i64 {
        self.floors.get(&host).copied().unwrap_or(i64::MIN)
    }

    /// Whether a record of this time, or an undated one, is stored without its project.
    pub fn hides_project(&self, at: Option<Instant>) -> bool {
        self.omits_projects || self.projects_forgotten_at.is_some_and(|forgotten| at <= Some(forgotten))
    }
}

impl Writer<'_> {
    /// The records as they may be stored.
    pub(in crate::write) fn screen(
        &mut self,
        file: FileKey,
        origin: Origin,
        mut records: Vec<Record>,
    ) -> Result<Vec<Record>> {
        if self.gate.omits_projects || self.gate.projects_forgotten_at.is_some() {
            self.hide_projects_in(file, &mut records)?;
        }
        let Some(horizon_ms) = self.gate.details_before_ms else { return Ok(records) };
        let sql = "SELECT superseded_from IS NOT NULL, host FROM files JOIN sources ON sources.id = source WHERE files.id = ?";
        let (is_reparse, host) = self.one(sql, [file], |row| Ok(row.try_into()?))?;
        let (mut admitted, mut late_copies) = (Vec::with_capacity(records.len()), Grouper::new());
        for record in records {
            let is_admitted = match &record {
                Record::Call(call) => {
                    let (scopes, scope) = (
                        self.column::<i64>("SELECT scope FROM expired WHERE id = ?", [call.id.0])?,
                        scope_of(call.context.session.as_deref()),
                    );
                    if !scopes.is_empty() && !scopes.contains(&scope) {
                        // A fork made since: its snapshots hold these calls too.
                        call.usage.validate()?;
                        let (session, context) = self.intern(origin, &call.context)?;
                        let sum = Sum::of(call.id, call.at, call.usage);
                        late_copies.add(self, (), StoredSum { session, context, sum })?;
                        self.note_expired(call.id, scope, None)?;
                        self.pending.sessions.insert(session);
                    }
                    scopes.is_empty()
                        && !(call.at.timestamp_millis() < horizon_ms
                            && self.is_in_a_sum(origin, call, is_reparse)?)
                }
                Record::Snapshot(snapshot) => !self.is_spent(snapshot, host)?,
                Record::Limit(reading) => reading.at.timestamp_millis() >= horizon_ms,
                Record::Retraction { .. } => true,
            };
            admitted.extend(is_admitted.then_some(record));
        }
        let standing = Standing { role: Role::Copy, is_original: false, import: None };
        late_copies.finish().try_for_each(|((), sum)| self.insert_sum(standing, &sum))?;
        Ok(admitted)
    }

    /// Whether a call may have expired under another identity: another channel's, or an earlier parser's.
    fn is_in_a_sum(&mut self, origin: Origin, call: &Call, is_reparse: bool) -> Result<bool> {
        let (session, _) = self.intern(origin, &call.context)?;
        let sql = "SELECT DISTINCT context FROM sums INDEXED BY sums_by_session
                   WHERE session = ?1 AND role IN (0, 3) AND ?2 BETWEEN first_at - ?3 AND last_at + ?3";
        for context in
            self.column::<ContextKey>(sql, [session.0, call.at.timestamp_millis(), QUARTER_HOUR_MS])?
        {
            let summed = self.context(context)?;
            if (is_reparse && summed.parser != origin.parser)
                || summed.context.channel != call.context.channel
            {
                return Ok(self.rows_of(call.id)?.is_empty());
            }
        }
        Ok(false)
    }

    fn is_spent(&self, snapshot: &Snapshot, host: HostKey) -> Result<bool> {
        let has_grown_since = snapshot.to.is_some_and(|to| to.timestamp_millis() >= self.gate.floor_ms(host));
        Ok(!has_grown_since && self.has_expired(snapshot.id())?)
    }
}
