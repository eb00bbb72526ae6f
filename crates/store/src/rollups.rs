//! Reading the rollups, which are stored in pages.

use rusqlite::Row;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokledger_core::{Instant, QUARTER_HOUR_MS, Usage};

use crate::columns::instant;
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

/// Quarter, session, context, least input and shape.
pub(crate) type Key = [i64; 5];

/// A rollup as a page holds it, or a change to one: its key, calls and measures.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Paged<N>(pub Key, pub N, pub [Option<N>; Usage::MEASURES]);

/// Reads a page from the columns of its table.
pub(crate) fn read_page<N: DeserializeOwned>(row: &Row<'_>) -> Result<Vec<Paged<N>>> {
    let key: Key = [row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?, row.get(4)?];
    let page = serde_json::from_slice::<Vec<Paged<N>>>(row.get_ref(5)?.as_bytes().unwrap_or_default()).ok();
    page.filter(|page| page.first().is_some_and(|first| first.0 == key))
        .ok_or_else(|| Error::Damaged("a page of rollups cannot be read".to_owned()))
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
