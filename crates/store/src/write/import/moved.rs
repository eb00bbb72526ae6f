//! Finds the calls that a source's sums state under another session than the ledger has them in.
//!
//! A fork can take a call over from its parent between a detail package and a later one with sums.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::sums::sum_columns;
use crate::{Result, SessionKey, SourceKey, StoredSum, Writer};

/// For a session and quarter hour, the part of its stated sums that the ledger has in other sessions.
pub type Moved = HashMap<(SessionKey, i64), Vec<StoredSum>>;

/// By quarter hour and session.
type Grouped = BTreeMap<i64, BTreeMap<SessionKey, Vec<StoredSum>>>;

impl Writer<'_> {
    /// Calls beyond what their own session's sums state are taken to be in the other sums of their quarter hour.
    pub(super) fn moved_calls(&self, source: SourceKey) -> Result<Moved> {
        // This machine's own calls may be later than its package, and so in none of the sums.
        let sql = "SELECT session FROM (
                       SELECT session FROM files JOIN runs ON files.id = file WHERE source = ?1
                       UNION SELECT session FROM sums JOIN contexts ON contexts.id = context WHERE source = ?1 AND role = 0)
                   WHERE (SELECT host FROM sources WHERE id = ?1) <> ?2";
        let holders: Vec<SessionKey> = self.column(sql, (source, self.host))?;
        let mut moved = Moved::default();
        if holders.is_empty() {
            return Ok(moved);
        }
        let mut stated = self.stated_sums(source)?;
        let mut strays = BTreeMap::<i64, Vec<StoredSum>>::new();
        for session in holders {
            let mut own = BTreeMap::<i64, Vec<StoredSum>>::new();
            for stored in self.own_sums(session)? {
                if self.context(stored.context)?.source == source {
                    own.entry(stored.sum.quarter()).or_default().push(stored);
                }
            }
            for (quarter, own) in own {
                if let Some(of_sessions) = stated.get_mut(&quarter) {
                    let left = self.subtract(of_sessions.entry(session).or_default(), own)?;
                    strays.entry(quarter).or_default().extend(left);
                }
            }
        }
        for (quarter, strays) in strays.into_iter().filter(|(_, strays)| !strays.is_empty()) {
            let mut unexplained = Vec::from_iter(stated[&quarter].values().flatten().copied());
            let mut explained = unexplained.clone();
            self.subtract(&mut unexplained, strays)?;
            self.subtract(&mut explained, unexplained)?;
            explained
                .into_iter()
                .for_each(|stored| moved.entry((stored.session, quarter)).or_default().push(stored));
        }
        Ok(moved)
    }

    /// Has all of a source's sums resolved again, since a change in one session can bear on those of another.
    pub(super) fn reconsider_sums(&mut self, source: SourceKey) -> Result<()> {
        let sql =
            "SELECT DISTINCT session FROM imported JOIN contexts ON contexts.id = context WHERE source = ?";
        self.pending.sessions.extend(self.view.column::<SessionKey>(sql, [source])?);
        Ok(())
    }

    fn stated_sums(&self, source: SourceKey) -> Result<Grouped> {
        let sql = concat!(
            "SELECT ",
            sum_columns!(),
            " FROM imported JOIN contexts ON contexts.id = context
              WHERE source = ? AND NOT is_span AND displaced_by IS NULL ORDER BY witness"
        );
        let mut stated = Grouped::new();
        for stored in self.all(sql, [source], StoredSum::read)? {
            stated.entry(stored.sum.quarter()).or_default().entry(stored.session).or_default().push(stored);
        }
        Ok(stated)
    }
}
