//! Checks the sums of expired calls. Nothing can compute them again, but each must agree with itself.

use tokledger_core::QUARTER_HOUR_MS;

use crate::sums::{Role, sum_columns};
use crate::{Error, Result, StoredSum, Sum, View};

impl View {
    /// How many calls the sums stand for. Fails with [`Error::Damaged`] if they cannot be true.
    pub(super) fn audit_archive(&self) -> Result<u64> {
        let mut calls = 0u64;
        self.each(
            concat!("SELECT ", sum_columns!(), " FROM sums WHERE role = ?"),
            [Role::Expired as i64],
            |row| {
                let sum = StoredSum::read(row)?.sum;
                calls = calls.saturating_add(sum.calls.unwrap_or(0));
                fault(&sum)
                    .map_or(Ok(()), |fault| Err(Error::Damaged(format!("in an archived sum, {fault}"))))
            },
        )?;
        let identities: i64 = self.one("SELECT count(*) FROM expired", [], |row| Ok(row.get(0)?))?;
        if calls > identities.cast_unsigned() {
            return Err(Error::Damaged("the archived sums hold more calls than have expired".to_owned()));
        }
        Ok(calls)
    }
}

fn fault(sum: &Sum) -> Option<String> {
    let is_in_one_quarter = sum.bounds.is_some_and(|(first, last)| {
        first <= last && last.timestamp_millis().div_euclid(QUARTER_HOUR_MS) == sum.quarter()
    });
    // One call has the least input and one the most; the others lie between.
    let [least, most, input] = [sum.inputs.0, sum.inputs.1, sum.usage.tokens.known_input()].map(u128::from);
    let others = sum.calls.and_then(|calls| calls.checked_sub(1)).map(u128::from);
    let is_possible =
        others.is_some_and(|others| (most + others * least..=least + others * most).contains(&input));
    match sum.usage.validate() {
        Err(fault) => Some(fault.to_string()),
        Ok(()) if !is_in_one_quarter => Some("the times are not in one quarter hour".to_owned()),
        Ok(()) if !is_possible => Some("the input does not fit the number and sizes of the calls".to_owned()),
        Ok(()) => None,
    }
}
