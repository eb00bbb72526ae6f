//! Reading the rollups.

use tokledger_core::{Instant, QUARTER_HOUR_MS, Usage};

use crate::columns::instant;
use crate::page::{Paged, read_page};
use crate::{ContextKey, Error, Result, SessionKey, TimeRange, View};

/// The counted calls of one quarter hour, session, context and size band, which all know the same measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rollup {
    /// The start of the quarter hour.
    pub start: Instant,
    /// Their session.
    pub session: SessionKey,
    /// The rest of their context.
    pub context: ContextKey,
    /// The lower bound of the band that each call's input lies in.
    pub min_input: u64,
    /// How many they are.
    pub calls: u64,
    /// Their sum.
    pub usage: Usage,
}

impl Rollup {
    /// The `min_input` of calls without details whose inputs lie in several bands.
    pub const MIXED_INPUTS: u64 = u64::MAX;
}

impl View {
    /// Visits the rollups whose quarter hours start in a range, in order of time.
    pub(crate) fn rollups_of_calls<E: From<Error>>(
        &self,
        range: TimeRange,
        mut visit: impl FnMut(Rollup) -> Result<(), E>,
    ) -> Result<(), E> {
        let (since_ms, until_ms) = range.millis();
        let [since, until] =
            [since_ms, until_ms].map(|millis| (millis + QUARTER_HOUR_MS - 1).div_euclid(QUARTER_HOUR_MS));
        // The range may begin inside the last page that starts before it.
        let sql = "SELECT * FROM rollups
                   WHERE quarter >= coalesce((SELECT max(quarter) FROM rollups WHERE quarter < ?1), ?1) AND quarter < ?2
                   ORDER BY quarter, session, context, min_input, shape";
        self.each(sql, [since, until], |row| {
            for Paged([quarter, session, context, min_input, _], calls, measures) in read_page(row)? {
                if (since..until).contains(&quarter) {
                    visit(Rollup {
                        start: instant(quarter * QUARTER_HOUR_MS)?,
                        session: SessionKey(session),
                        context: ContextKey(context),
                        min_input: min_input.cast_unsigned(),
                        calls,
                        usage: Usage::from_array(measures),
                    })?;
                }
            }
            Ok(())
        })
    }
}
