use std::sync::Arc;

use tokledger_core::pairing::pair;
use tokledger_core::*;

use crate::{call, context, tokens};

fn telemetry(id: &str, model: &str, usage: Tokens) -> Call {
    let context = Arc::new(Context { channel: Channel::Telemetry, ..context("s", model) });
    Call { context, usage: usage.into(), ..call(id, "s", 1, 0) }
}

fn pairs(calls: &[Call]) -> Vec<(usize, usize)> {
    pair(calls).iter().map(|pair| (pair.primary, pair.secondary)).collect()
}

#[test]
fn equal_counts_pair_one_to_one_and_only_across_channels() {
    assert_eq!(pairs(&[call("a", "s", 1, 5), call("b", "s", 1, 5)]), []);
    let calls =
        [call("a", "s", 1, 5), telemetry("t1", "m", tokens(5, 0)), telemetry("t2", "m", tokens(5, 0))];
    assert_eq!(pairs(&calls).len(), 1);
    assert_eq!(pairs(&[call("a", "s", 1, 5), telemetry("t", "other", tokens(5, 0))]), []);
}

#[test]
fn links_decide_where_both_have_one() {
    let linked = |call: Call, link| Call { link: Some(Id::of(link)), ..call };
    let log = linked(call("a", "s", 1, 5), "r1");
    assert_eq!(pairs(&[log.clone(), linked(telemetry("t", "m", tokens(9, 9)), "r1")]), [(0, 1)]);
    assert_eq!(pairs(&[log, linked(telemetry("t", "m", tokens(5, 0)), "r2")]), []);
}

#[test]
fn a_side_record_supplies_the_reasoning_that_its_pair_lacks() {
    let log = Call { usage: tokens(5, 10).into(), ..call("a", "s", 1, 0) };
    let supplement = pair(&[log, telemetry("t", "m", tokens(5, 14).reasoning(Some(4)))])[0].supplement;
    assert_eq!(supplement, Some(tokens(0, 4).reasoning(Some(4))));
}
