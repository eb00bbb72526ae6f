//! Two passes over the ledger in the time of the longer one.

use std::panic::resume_unwind;
use std::thread;

use crate::{Reader, Result};

impl Reader<'_> {
    /// Answers `here` on this thread and `beside` on another, both from this reader's revision.
    pub(super) fn both<A, B: Send>(
        &self,
        here: impl FnOnce() -> Result<A>,
        beside: impl Fn(&Reader<'_>) -> Result<B> + Sync,
    ) -> Result<(A, B)> {
        let (ledger, revision) = (self.ledger, self.revision());
        // A connection serves one thread, and a second one may already see a later commit.
        let with_own_reader = || {
            let reader = ledger.reader().ok().filter(|reader| reader.revision() == revision)?;
            let answer = beside(&reader);
            (!reader.has_stale_rollups.get()).then_some(answer)
        };
        thread::scope(|scope| {
            let other = scope.spawn(with_own_reader);
            let first = here()?;
            let second = other.join().unwrap_or_else(|panic| resume_unwind(panic));
            Ok((first, second.unwrap_or_else(|| beside(self))?))
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::{Environment, Ledger, Options, Query, Reader};

    #[test]
    fn a_commit_in_between_reaches_neither_answer() {
        let home = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/claude/resumed-copy/home");
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::open(Options::new(Environment::with_home(home)).folder(folder.path())).unwrap();
        let has_calls = |reader: &Reader<'_>| Ok(reader.tabulate(&Query::default())?.totals.calls > 0);

        let before = ledger.reader().unwrap();
        ledger.collect().unwrap();
        let after = ledger.reader().unwrap();
        assert_eq!(before.both(|| has_calls(&before), has_calls).unwrap(), (false, false));
        assert_eq!(after.both(|| has_calls(&after), has_calls).unwrap(), (true, true));
    }
}
