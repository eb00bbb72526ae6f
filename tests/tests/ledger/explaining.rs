use tokledger::{Amount, CallOrder, Explanation, Merge, Page, Query};
use tokledger_tests::{ClaudeCall, User};

use crate::{LOG, NOON, counts, line, user_with};

fn explain(user: &User, name: &str) -> Explanation {
    user.collected().read(|reader| reader.explain_named(name, &Query::default(), Page::default())).unwrap()
}

#[test]
fn a_call_shows_its_place_its_duplicates_and_its_rates() {
    let first = line("other", 1, 0);
    let user = user_with(first.clone() + &line("a", 1000, 100));
    let elsewhere = |name: &str, call: ClaudeCall| {
        user.write(&format!(".claude/projects/app/{name}.jsonl"), call.with("sessionId", name).line())
    };
    elsewhere("t-copy", ClaudeCall::new("a", NOON, 1000, 100));
    elsewhere("t-partial", ClaudeCall::new("a", NOON, 1000, 1));
    elsewhere("t-conflict", ClaudeCall::new("a", NOON, 999, 100));
    let day = explain(&user, "2026-03-01");
    assert_eq!((day.calls.call_count, day.calls.duplicates_merged, day.calls.conflicts), (2, 3, 1));
    let id = &day.calls.calls.iter().find(|call| call.known_tokens == 1100).unwrap().id;

    let one = explain(&user, id);
    let call = &one.calls.calls[0];
    assert_eq!(
        (counts(&one.totals), call.place.position.line, call.place.position.offset_bytes),
        ((1, 1100), 2, first.len() as u64)
    );
    assert_eq!(std::path::Path::new(&call.place.file), user.home().join(LOG));
    assert_eq!(
        call.duplicates.iter().map(|other| other.reason).collect::<Vec<_>>(),
        [Merge::Copy, Merge::Outranked, Merge::Conflict]
    );
    let charges = call
        .price
        .charges
        .iter()
        .map(|charge| format!("{} {} {}", charge.count, charge.rate.unwrap(), charge.amount.unwrap()));
    assert_eq!(charges.collect::<Vec<_>>(), ["1000 3 0.003", "100 15 0.0015"]);
}

#[test]
fn a_session_shows_what_its_sum_covers_and_its_rates_add_up() {
    let explanation = explain(&User::with_fixtures(&["claude/2.1.358-interactive"]), "e4ef9ccb");
    let span = &explanation.spans[0];
    // The cost-state says 1,487, and the one logged call has 676.
    assert_eq!(
        [span.stated, span.covered, Some(span.excess)].map(|tokens| tokens.unwrap().output),
        [Some(1487), Some(676), Some(811)]
    );
    let amounts = explanation.rates.iter().flat_map(|used| &used.charges).filter_map(|charge| charge.amount);
    assert_eq!(
        amounts.fold(Amount::ZERO, |sum, amount| sum.checked_add(amount).unwrap()),
        explanation.totals.cost[0].amount
    );
    // Claude Code's own figure for the session.
    assert_eq!(explanation.totals.cost[0].amount.to_string(), "0.089481");
}

#[test]
fn calls_come_in_sorted_pages() {
    let user =
        user_with((0..50).map(|index| line(&index.to_string(), index * 37 % 50 + 1, 0)).collect::<String>());
    let page = Page { order: CallOrder::Cost, descending: true, offset: 2, limit: 3 };
    let page = user.collected().read(|reader| reader.calls(&Query::default(), page)).unwrap();
    assert_eq!(
        (page.call_count, page.calls.iter().map(|call| call.known_tokens).collect::<Vec<_>>()),
        (50, vec![48, 47, 46])
    );
}

#[test]
fn an_unknown_subject_is_named_in_the_error() {
    let error = user_with(line("a", 1, 1))
        .collected()
        .read(|reader| reader.explain_named("nope", &Query::default(), Page::default()));
    assert!(error.unwrap_err().to_string().contains("\"nope\""));
}
