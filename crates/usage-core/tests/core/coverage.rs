use std::collections::BTreeMap;
use std::sync::Arc;

use tokledger_core::coverage::{Tally, pool_summaries, resolve_process, resolve_series};
use tokledger_core::*;

use crate::{call, context, minute, tokens};

fn reading(session: &str, to_minute: i64, input: u64) -> Snapshot {
    let part = Part { model: Some("m".into()), usage: tokens(input, 0).into(), ..Part::default() };
    let snapshot = Snapshot::new(Id::of("series"), Arc::new(context(session, "m")), vec![part]);
    Snapshot { sequence: to_minute as u64, from: Some(minute(0)), to: Some(minute(to_minute)), ..snapshot }
}

fn covering(session: &str, to_minute: i64, input: u64) -> Snapshot {
    let covers = Covers::Session { until: Some(minute(to_minute)), with_subagents: false, purpose: None };
    Snapshot { covers, ..reading(session, to_minute, input) }
}

fn inputs(spans: &[Span]) -> Vec<u64> {
    spans.iter().map(|span| span.part.usage.tokens.known_input()).collect()
}

fn excess(readings: &[Snapshot], calls: &[Call]) -> Vec<u64> {
    let mut by_session: BTreeMap<_, Vec<Call>> = BTreeMap::new();
    calls
        .iter()
        .for_each(|call| by_session.entry(call.context.session.clone()).or_default().push(call.clone()));
    inputs(&resolve_series(readings, &by_session))
}

#[test]
fn a_counter_gives_its_increases_in_their_own_intervals() {
    let spans = resolve_series(
        &[reading("s", 30, 150), reading("s", 10, 100), reading("s", 20, 150)],
        &BTreeMap::new(),
    );
    assert_eq!(inputs(&spans), [100, 50]);
    assert_eq!(
        [spans[0].bounds, spans[1].bounds],
        [Some((minute(0), minute(10))), Some((minute(10), minute(20)))]
    );
    let new_process = Snapshot { series: Id::of("other"), ..reading("s", 40, 20) };
    assert_eq!(excess(&[new_process], &[]), [20]);
}

#[test]
fn only_the_excess_counts_and_never_less_than_nothing() {
    let state = [covering("s", 10, 100)];
    assert_eq!(excess(&state, &[call("a", "s", 1, 60)]), [40]);
    assert_eq!(
        excess(&state, &[call("a", "s", 1, 60), call("b", "s", 2, 30), call("later", "s", 11, 5)]),
        [10]
    );
    assert_eq!(excess(&state, &[call("a", "s", 1, 160)]), [0; 0]);
}

#[test]
fn a_fork_adds_only_its_own_excess() {
    let readings = [covering("parent", 10, 107), covering("fork", 20, 130), covering("parent", 15, 109)];
    let calls = [
        call("a", "parent", 1, 60),
        call("uncopied", "parent", 2, 40),
        call("c", "parent", 14, 2),
        call("a", "fork", 1, 60),
        call("b", "fork", 12, 20),
    ];
    assert_eq!(excess(&readings, &calls), [7, 3]);
}

#[test]
fn two_forks_of_an_unread_parent_share_its_excess() {
    let calls =
        [call("a", "one", 1, 60), call("b", "one", 5, 10), call("a", "two", 1, 60), call("c", "two", 6, 12)];
    assert_eq!(excess(&[covering("one", 10, 77), covering("two", 11, 79)], &calls), [7]);
}

#[test]
fn a_fork_of_an_unread_parent_repeats_nothing_that_its_sibling_copied() {
    let calls = [call("a", "copier", 1, 60), call("b", "copier", 5, 10), call("c", "compacted", 6, 12)];
    for copier_minute in [10, 12] {
        let readings = [
            covering("copier", copier_minute, 70),
            covering("compacted", 11, 72),
            covering("compacted", 20, 75),
        ];
        assert_eq!(excess(&readings, &calls), [3]);
    }
}

#[test]
fn a_model_spelt_otherwise_in_the_sum_is_not_counted_twice() {
    let renamed = Call { context: Arc::new(context("s", "us.vendor.m-v1")), ..call("a", "s", 1, 90) };
    assert_eq!(excess(&[covering("s", 10, 100)], &[renamed]), [10]);
}

#[test]
fn a_process_covers_the_other_sessions_that_fit() {
    let snapshot = Snapshot { covers: Covers::Process { duration_ms: 600_000 }, ..reading("last", 9, 100) };
    let others = [call("b", "cleared", 2, 50), call("c", "concurrent", 3, 500)];
    assert_eq!(inputs(&resolve_process(&snapshot, &[call("a", "last", 5, 30)], &others)), [20]);
    assert_eq!(resolve_process(&snapshot, &[], &[])[0].bounds, None);
}

#[test]
fn overlapping_summaries_yield_together() {
    let summary = |series: &str, since, until, input| {
        let covers =
            Covers::Summary { since: Some(minute(since)), until: Some(minute(until)), same_source: false };
        Snapshot { series: Id::of(series), covers, ..reading("s", until, input) }
    };
    let mut pools =
        pool_summaries(&[summary("a", 0, 10, 60), summary("b", 5, 15, 60), summary("c", 20, 30, 9)]);
    assert_eq!(inputs(&pools.pop().unwrap().resolve(&Tally::default())), [9]);
    assert_eq!(inputs(&pools.pop().unwrap().resolve(&Tally::of_calls([&call("x", "s", 7, 100)]))), [20]);
    assert!(pools.is_empty());
}
