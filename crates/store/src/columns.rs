//! How the record model's values are laid out in columns.

use std::path::Path;

use rusqlite::{Row, Statement};
use tokledger_core::{Instant, Position, Rank, Stage, Usage};

use crate::{Error, Result};

/// The columns of a [`Usage`], in the order of [`Usage::to_array`].
macro_rules! measures {
    () => {
        "total_input, uncached_input, cache_read, cache_write, cache_write_long, output, reasoning, \
         web_searches, file_searches, reported_nanos"
    };
}
pub(crate) use measures;

pub fn read_usage(row: &Row<'_>, first: usize) -> Result<Usage> {
    let mut measures = [None; Usage::MEASURES];
    for (index, measure) in measures.iter_mut().enumerate() {
        *measure = read_count(row, first + index)?;
    }
    Ok(Usage::from_array(measures))
}

pub fn read_count(row: &Row<'_>, index: usize) -> Result<Option<u64>> {
    let count = row.get::<_, Option<i64>>(index)?.map(u64::try_from).transpose();
    count.map_err(|_| Error::Damaged("a count is negative".to_owned()))
}

/// The counts as SQLite holds them; [`Usage::validate`] has shown that they fit.
pub fn signed(usage: &Usage) -> [Option<i64>; Usage::MEASURES] {
    usage.to_array().map(|measure| measure.map(u64::cast_signed))
}

/// Binds values from the 1-based parameter `first` on.
pub fn bind_all(statement: &mut Statement<'_>, first: usize, values: &[Option<i64>]) -> Result<()> {
    for (index, value) in values.iter().enumerate() {
        statement.raw_bind_parameter(first + index, value)?;
    }
    Ok(())
}

pub fn instant(millis: i64) -> Result<Instant> {
    Instant::from_timestamp_millis(millis).ok_or_else(|| Error::Damaged("a time is out of range".to_owned()))
}

pub fn read_instant(row: &Row<'_>, index: usize) -> Result<Option<Instant>> {
    row.get::<_, Option<i64>>(index)?.map(instant).transpose()
}

pub fn read_position(row: &Row<'_>, first: usize) -> Result<Position> {
    let read = |index| row.get(index).map(i64::cast_unsigned);
    Ok(Position { line: read(first)?, offset_bytes: read(first + 1)? })
}

/// A final original is 0, which takes no space in a row.
pub fn standing(rank: Rank) -> i64 {
    i64::from(!rank.is_original) | i64::from(rank.stage == Stage::Partial) << 1
}

pub fn read_rank(row: &Row<'_>, first: usize) -> Result<Rank> {
    let standing: i64 = row.get(first)?;
    let stage = if standing & 2 == 0 { Stage::Final } else { Stage::Partial };
    Ok(Rank { stage, edition: row.get::<_, i64>(first + 1)?.cast_unsigned(), is_original: standing & 1 == 0 })
}

/// Paths are kept as bytes, since they need not be UTF-8.
pub fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

pub fn read_path(row: &Row<'_>, index: usize) -> Result<String> {
    Ok(String::from_utf8_lossy_owned(row.get(index)?))
}
