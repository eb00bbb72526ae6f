//! Valid streams, damaged at random.

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use crate::streams::{check, lines, records, seeded, step, text};

/// The events of a valid attempt whose tests interleave in any way.
fn attempts() -> impl Strategy<Value = Vec<Value>> {
    let kinds = prop::sample::select(&["passed", "failed", "skipped", "setup-failed"][..]);
    prop::collection::vec((kinds, any::<u16>(), any::<u16>()), 1..8).prop_map(|tests| {
        let ids: Vec<String> = (0..tests.len()).map(|number| format!("t{number}")).collect();
        let mut timed = Vec::new();
        for (id, &(kind, one, other)) in ids.iter().zip(&tests) {
            let mut outcome = step(kind, id);
            match kind {
                "passed" | "failed" => timed.push((one.min(other), step("started", id))),
                "setup-failed" => outcome["message"] = json!("m"),
                _ => {}
            }
            timed.push((one.max(other), outcome));
        }
        timed.sort_by_key(|(time, _)| *time);

        let count = |kind| tests.iter().filter(|test| test.0 == kind).count();
        let counts = json!({"discovered": null, "selected": tests.len(), "passed": count("passed"),
            "failed": count("failed"), "executed": count("passed") + count("failed"),
            "skipped": count("skipped"), "setupErrors": count("setup-failed")});
        let begin =
            json!({"kind": "begin", "producerVersion": "p", "discoveredIds": null, "selectedIds": ids});
        let middle = timed.into_iter().map(|(_, event)| event);
        [begin].into_iter().chain(middle).chain([json!({"kind": "complete", "counts": counts})]).collect()
    })
}

fn is_rejected(file: impl AsRef<[u8]>) -> bool {
    let result = check(file);
    let has_placed_error =
        result.findings.iter().any(|fault| fault.is_error() && fault.location.line.is_some());
    assert_eq!(has_placed_error, result.attempt.is_none());
    has_placed_error
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn any_interleaving_is_valid(events in attempts()) {
        prop_assert!(!is_rejected(text(&events)));
    }

    #[test]
    fn a_lost_or_doubled_record_is_caught_even_when_renumbered(events in attempts(), at: Index) {
        let at = at.index(events.len());
        let (mut lost, mut doubled) = (events.clone(), events.clone());
        lost.remove(at);
        doubled.insert(at, events[at].clone());
        prop_assert!(is_rejected(text(&lost)) && is_rejected(text(&doubled)));
    }

    #[test]
    fn swapped_lines_are_caught(events in attempts(), at: Index) {
        let mut records = records(&events);
        let at = at.index(records.len() - 1);
        records.swap(at, at + 1);
        prop_assert!(is_rejected(lines(&records)));
    }

    #[test]
    fn a_missing_field_is_caught(events in attempts(), at: Index, field: Index) {
        let mut records = records(&events);
        let record = at.get_mut(&mut records).as_object_mut().unwrap();
        let key = record.keys().nth(field.index(record.len())).unwrap().clone();
        record.remove(&key);
        prop_assert!(is_rejected(lines(&records)));
    }

    #[test]
    fn a_file_cut_at_any_byte_is_caught(events in attempts(), at: Index) {
        let file = text(&events);
        prop_assert!(is_rejected(&file[..at.index(file.len())]));
    }

    #[test]
    fn a_changed_byte_never_changes_the_results_unnoticed(events in attempts(), at: Index, byte: u8) {
        let mut file = text(&events).into_bytes();
        let counts = check(&file).attempt.unwrap().counts;
        *at.get_mut(&mut file) = byte;
        prop_assert!(is_rejected(&file) || check(&file).attempt.unwrap().counts == counts);
    }
}
