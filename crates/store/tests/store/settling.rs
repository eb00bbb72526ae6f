use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokledger_core::Start::{Continued, Reparsed, Replaced};
use tokledger_core::{Call, Id, Rank, Stage};

use crate::{Scratch, apply, call, no_bands};

fn ranked(call: Call, stage: Stage, edition: u64) -> Call {
    Call { rank: Rank { stage, edition, is_original: true }, ..call }
}

#[test]
fn two_requests_with_equal_usage_are_two_calls() {
    let ledger = Scratch::new();
    ledger.read("a", Replaced, &[call("one", 100), call("two", 100), call("one", 100)]);
    ledger.read("copy", Replaced, &[call("two", 100)]);
    assert_eq!(ledger.totals(), (2, 200));
    assert_eq!(ledger.store.view().unwrap().sightings_of(Id::of("two")).unwrap().len(), 2);
}

#[test]
fn a_correction_replaces_in_either_order() {
    let (first, corrected) = (call("r", 100), ranked(call("r", 80), Stage::Final, 1));
    for (file, order) in [
        ("a", [&first, &corrected]),
        ("a", [&corrected, &first]),
        ("b", [&first, &corrected]),
        ("b", [&corrected, &first]),
    ] {
        let ledger = Scratch::new();
        ledger.read("a", Continued, std::slice::from_ref(order[0]));
        ledger.read(file, Continued, std::slice::from_ref(order[1]));
        assert_eq!(ledger.totals(), (1, 80));
    }
}

#[test]
fn equal_rank_with_other_counts_is_a_visible_conflict_until_outranked() {
    for (file, outputs) in [("a", [70, 90]), ("a", [90, 70]), ("b", [70, 90]), ("b", [90, 70])] {
        let ledger = Scratch::new();
        let lost = || {
            ledger
                .store
                .view()
                .unwrap()
                .conflicts_of(Id::of("r"))
                .unwrap()
                .iter()
                .map(|lost| lost.usage.tokens.output)
                .collect::<Vec<_>>()
        };
        ledger.read("a", Continued, &[call("r", outputs[0])]);
        ledger.read(file, Continued, &[call("r", outputs[1])]);
        assert_eq!((ledger.totals(), lost()), ((1, 90), vec![Some(70)]));
        ledger.read("c", Continued, &[ranked(call("r", 75), Stage::Final, 1)]);
        assert_eq!((ledger.totals(), lost()), ((1, 75), vec![]));
    }
}

#[test]
fn a_rewritten_file_corrects_its_calls_and_keeps_those_it_lost() {
    let ledger = Scratch::new();
    ledger.read("a", Replaced, &[call("corrected", 100), call("dropped", 7), call("finished", 50)]);
    ledger.read("a", Replaced, &[call("corrected", 80), ranked(call("finished", 1), Stage::Partial, 0)]);
    assert_eq!(ledger.totals(), (3, 137));
}

#[test]
fn a_new_parse_replaces_the_old_but_not_what_had_left_the_file() {
    let ledger = Scratch::new();
    ledger.read("a", Replaced, &[call("rotated away", 7)]);
    ledger.read("a", Replaced, &[call("misread", 100), call("kept", 1)]);
    ledger.read("a", Reparsed, &[call("right", 60), call("kept", 1)]);
    assert_eq!(ledger.totals(), (3, 68));
}

#[test]
fn removing_a_file_restores_what_had_lost_to_it() {
    let ledger = Scratch::new();
    ledger.read("log", Replaced, &[call("r", 100)]);
    ledger.read("import", Replaced, &[ranked(call("r", 80), Stage::Final, 1), call("other", 5)]);
    let mut writer = ledger.store.writer(&no_bands).unwrap();
    let source = writer.source("agent", "/logs".as_ref(), None).unwrap();
    let file = writer.file(source, "import".as_ref()).unwrap();
    writer.remove_file(file).unwrap();
    writer.commit().unwrap();
    assert_eq!(ledger.totals(), (1, 100));
}

#[test]
fn huge_calls_cannot_overflow_a_rollup() {
    let ledger = Scratch::new();
    ledger.read("a", Replaced, &["a", "b", "c"].map(|id| call(id, 9_223_372_036_854_775_807)));
    assert_eq!(ledger.totals(), (3, 27_670_116_110_564_327_421));
}

#[test]
fn nothing_is_kept_without_a_commit() {
    let ledger = Scratch::new();
    apply(&mut ledger.store.writer(&no_bands).unwrap(), "a", Replaced, &[call("r", 1)]);
    let view = ledger.store.view().unwrap();
    assert_eq!((ledger.totals(), view.revision(), view.sources().unwrap().len()), ((0, 0), 0, 0));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_best_sighting_of_each_call_counts_in_any_order(
        sightings in prop::collection::vec((0u8..6, 0u8..3, any::<bool>(), 0u64..3, 1u64..5, any::<bool>()), 1..30),
    ) {
        let ledger = Scratch::new();
        let mut writer = ledger.store.writer(&no_bands).unwrap();
        let mut best = std::collections::BTreeMap::new();
        for (id, file, is_final, edition, output, commits) in sightings {
            let known = best.entry(id).or_insert((is_final, edition, output));
            *known = (*known).max((is_final, edition, output));
            let stage = if is_final { Stage::Final } else { Stage::Partial };
            apply(&mut writer, &file.to_string(), Continued, &[ranked(call(&id.to_string(), output), stage, edition)]);
            if commits {
                writer.commit().unwrap();
            }
        }
        writer.commit().unwrap();
        let expected = (best.len() as u64, best.values().map(|(.., output)| u128::from(*output)).sum());
        prop_assert_eq!(ledger.totals(), expected);
        writer.rebuild_rollups().unwrap();
        writer.commit().unwrap();
        prop_assert_eq!(ledger.totals(), expected);
    }
}

#[test]
fn known_calls_are_found_wherever_they_stand_among_many_new_ones() {
    let calls = |step| Vec::from_iter((0..300).step_by(step).map(|index| call(&index.to_string(), 10)));
    let ledger = Scratch::new();
    ledger.read("some", Replaced, &calls(7));
    ledger.read("all", Replaced, &[calls(1), calls(50)].concat());
    assert_eq!(ledger.totals(), (300, 3000));
    let view = ledger.store.view().unwrap();
    for index in 0..300 {
        assert_eq!(
            view.sightings_of(Id::of(&index.to_string())).unwrap().len(),
            if index % 7 == 0 { 2 } else { 1 }
        );
    }
}
