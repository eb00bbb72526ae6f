//! The pages that rollups are stored in: compact JSON, so that SQL can look into them too.

use rusqlite::Row;
use serde::Serialize;
use tokledger_core::Usage;

use crate::{Error, Result};

/// Quarter, session, context, least input and shape.
pub type Key = [i64; 5];

/// A rollup as a page holds it, or a change to one: its key, calls and measures.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Paged<N>(pub Key, pub N, pub [Option<N>; Usage::MEASURES]);

/// Reads a page from the columns of its table.
pub fn read_page<N: TryFrom<i64> + Copy>(row: &Row<'_>) -> Result<Vec<Paged<N>>> {
    let key: Key = [row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?, row.get(4)?];
    let page = Text(row.get_ref(5)?.as_bytes().unwrap_or_default()).page();
    page.filter(|page| page[0].0 == key)
        .ok_or_else(|| Error::Damaged("a page of rollups cannot be read".to_owned()))
}

/// What is left of a page. Its layout is fixed, and through serde_json it would take a third of a report's time.
struct Text<'a>(&'a [u8]);

impl Text<'_> {
    fn page<N: TryFrom<i64> + Copy>(mut self) -> Option<Vec<Paged<N>>> {
        let mut rollups = Vec::with_capacity(self.0.len() / 64);
        self.take(b"[")?;
        loop {
            let (mut key, mut measures) = (Key::default(), [None; Usage::MEASURES]);
            self.take(b"[")?;
            for (place, part) in key.iter_mut().enumerate() {
                self.take(if place == 0 { b"[" } else { b"," })?;
                *part = self.integer()?;
            }
            self.take(b"],")?;
            let calls = self.integer()?.try_into().ok()?;
            self.take(b",")?;
            for (place, measure) in measures.iter_mut().enumerate() {
                self.take(if place == 0 { b"[" } else { b"," })?;
                if self.take(b"null").is_none() {
                    *measure = Some(self.integer()?.try_into().ok()?);
                }
            }
            self.take(b"]]")?;
            rollups.push(Paged(key, calls, measures));
            if self.take(b",").is_none() {
                return (self.0 == b"]").then_some(rollups);
            }
        }
    }

    fn take<const LENGTH: usize>(&mut self, mark: &[u8; LENGTH]) -> Option<()> {
        self.0 = self.0.strip_prefix(mark)?;
        Some(())
    }

    #[inline(always)]
    fn integer(&mut self) -> Option<i64> {
        let is_negative = self.take(b"-").is_some();
        let (mut magnitude, mut length) = (0_u64, 0);
        while let Some(digit @ 0..=9) = self.0.get(length).map(|byte| byte.wrapping_sub(b'0')) {
            magnitude = magnitude.wrapping_mul(10).wrapping_add(digit.into());
            length += 1;
        }
        self.0 = self.0.get(length..).filter(|_| (1..=19).contains(&length))?;
        if is_negative { 0_i64.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_read_as_it_was_written_and_not_at_all_if_cut() {
        let mut measures = [None; Usage::MEASURES];
        measures[1..4].copy_from_slice(&[Some(0), Some(i64::MAX), Some(-7)]);
        let page =
            vec![Paged([1, 20, 300, 0, i64::MIN], 5, measures), Paged([2; 5], 1, [Some(9); Usage::MEASURES])];
        let text = serde_json::to_vec(&page).unwrap();
        assert_eq!(Text(&text).page(), Some(page));
        assert!((0..text.len()).all(|length| Text(&text[..length]).page::<i64>().is_none()));
        assert_eq!(Text(&text).page::<u64>(), None);
    }

    #[test]
    fn only_integers_that_fit_are_read() {
        for wrong in ["", "-", "x", "9223372036854775808", "-9223372036854775809", "18446744073709551617"] {
            assert_eq!(Text(wrong.as_bytes()).integer(), None, "{wrong}");
        }
    }
}
