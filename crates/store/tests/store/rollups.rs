use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokledger_core::Start::Reparsed;
use tokledger_core::{Call, Instant, QUARTER_HOUR_MS};
use tokledger_store::{Error, Store, TimeRange};

use crate::{Scratch, call};

fn time(quarter: i64) -> Instant {
    Instant::from_timestamp_millis((2_000_000 + quarter) * QUARTER_HOUR_MS).unwrap()
}

/// The start and the output of each rollup in a range, as they are visited.
fn outputs(store: &Store, range: TimeRange) -> Vec<(Instant, u64)> {
    let mut found = Vec::new();
    let note = |rollup: tokledger_store::Rollup| {
        found.push((rollup.start, rollup.usage.tokens.output.unwrap()));
        Ok::<_, Error>(())
    };
    store.view().unwrap().rollups(range, note).unwrap();
    found
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    /// Each reading replaces an earlier one of its file, so pages are added, divided and emptied.
    #[test]
    fn any_range_of_many_rollups_is_the_sum_of_its_calls(
        readings in prop::collection::vec((0..3_u8, 0..300_i64, prop::collection::vec((0..200_i64, 1..1000_u64), 0..200)), 1..6),
        since in 0..400_i64,
        length in 0..200_i64,
    ) {
        let (ledger, mut files) = (Scratch::new(), BTreeMap::new());
        for (file, first, calls) in readings {
            let dated = |(index, (quarter, output))| Call { at: time(first + quarter), ..call(&format!("{file}/{index}"), output) };
            let calls: Vec<_> = calls.into_iter().enumerate().map(dated).collect();
            ledger.read(&format!("{file}"), Reparsed, &calls);
            files.insert(file, calls);
        }
        for range in [TimeRange::ALL, TimeRange { since: Some(time(since)), until: Some(time(since + length)) }] {
            let mut expected = BTreeMap::new();
            for call in files.values().flatten().filter(|call| range.contains(call.at)) {
                *expected.entry(call.at).or_insert(0) += call.usage.tokens.output.unwrap();
            }
            prop_assert_eq!(outputs(&ledger.store, range), Vec::from_iter(expected));
        }
    }
}

#[test]
fn the_rollups_of_format_1_are_put_into_pages() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ledger.db");
    let old = rusqlite::Connection::open(&path).unwrap();
    old.execute_batch(include_str!("../../src/migrations/0001_ledger.sql")).unwrap();
    old.execute_batch(
        "PRAGMA application_id = 0x746f6b6c; PRAGMA user_version = 1;
         INSERT INTO hosts (name) VALUES ('host'); INSERT INTO ledger VALUES (1, 1, 1); INSERT INTO custody DEFAULT VALUES;
         WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 199)
         INSERT INTO rollups (quarter, session, context, min_input, shape, calls, output)
         SELECT 2000000 + i, 200 - i, 1, 0, 16, 1, (1 << 62) + i FROM n",
    )
    .unwrap();
    drop(old);
    let store = Store::open(&path, "host").unwrap();
    let expected =
        |quarters: std::ops::Range<i64>| Vec::from_iter(quarters.map(|i| (time(i), (1 << 62) + i as u64)));
    assert_eq!(outputs(&store, TimeRange::ALL), expected(0..200));
    assert_eq!(
        outputs(&store, TimeRange { since: Some(time(70)), until: Some(time(129)) }),
        expected(70..129)
    );
}
