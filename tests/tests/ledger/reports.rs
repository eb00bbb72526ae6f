use std::sync::LazyLock;

use proptest::prelude::*;
use tokledger::{Amount, Dimension, Figures, Filter, Grouping, Ledger, Query, Report};
use tokledger_tests::{ClaudeCall, User, seeded};

use crate::{NOON, cost, counts, line, user_with};

fn by(dimension: Dimension) -> Query {
    Query { by: vec![dimension], ..Query::new(Grouping::Total) }
}

fn shares(report: &Report, dimension: Dimension) -> Vec<(Option<&str>, u128)> {
    report.rows.iter().map(|row| (row.keys[&dimension].as_deref(), row.figures.known_tokens)).collect()
}

#[test]
fn a_session_on_two_days_is_one_session_with_two_active_days() {
    let on = |id, at| ClaudeCall::new(id, at, 1, 1).line();
    let user = user_with(on("a", "2026-03-02T12:00:00Z") + &on("b", "2026-03-03T12:00:00Z"));
    for grouping in [Grouping::Week, Grouping::Month] {
        let rows = user.report(&Query::new(grouping)).rows;
        assert_eq!((rows.len(), rows[0].figures.sessions, rows[0].figures.active_days), (1, 1, 2));
    }
}

#[test]
fn percentiles_are_over_the_calls_and_not_over_the_days() {
    let call = |index: u64| {
        ClaudeCall::new(
            &index.to_string(),
            if index <= 19 { NOON } else { "2026-03-02T12:00:00Z" },
            index * 10,
            0,
        )
        .line()
    };
    let report = user_with((1..=20).map(call).collect::<String>())
        .report(&Query { percentiles: true, ..Query::default() });
    let sizes =
        |figures: &Figures| figures.tokens_per_call.map(|sizes| (sizes.sample_size, sizes.p50, sizes.p95));
    assert_eq!(
        [&report.rows[0].figures, &report.rows[1].figures, &report.totals].map(sizes),
        [Some((19, 100, 190)), Some((1, 200, 200)), Some((20, 100, 190))]
    );
}

#[test]
fn a_period_is_partial_while_it_runs_or_when_the_range_cuts_it() {
    let user = user_with(line("a", 1, 1));
    let is_partial = |now, until: Option<&str>| {
        let query = Query { until: until.map(|day| day.parse().unwrap()), ..Query::new(Grouping::Month) };
        user.collected_at(now).report(&query).unwrap().rows[0].is_partial
    };
    assert!(
        is_partial("2026-03-31T23:59:59Z", None) && is_partial("2026-05-01T00:00:00Z", Some("2026-03-30"))
    );
    assert!(!is_partial("2026-04-01T00:00:00Z", Some("2026-03-31")));
}

#[test]
fn the_repeated_hour_of_a_clock_change_is_two_rows() {
    let on = |id, at| ClaudeCall::new(id, at, 1, 1).line();
    let user = user_with(on("a", "2026-11-01T05:30:00Z") + &on("b", "2026-11-01T06:30:00Z"));
    let rows =
        user.report(&Query { timezone: Some("America/New_York".into()), ..Query::new(Grouping::Hour) }).rows;
    assert_eq!(
        rows.iter().map(|row| row.period.as_deref().unwrap()).collect::<Vec<_>>(),
        ["2026-11-01T01:00-04:00", "2026-11-01T01:00-05:00"]
    );
}

#[test]
fn one_name_at_two_providers_stays_two_models_and_unknown_ones_count() {
    let bedrock = ClaudeCall::new("b", NOON, 20, 0).with("message.id", "msg_bdrk_000000000000000001");
    let unknown = ClaudeCall::new("c", NOON, 3, 0).with("message.model", "house-model");
    let report =
        user_with(line("a", 100, 0) + &bedrock.line() + &unknown.line()).report(&by(Dimension::Model));
    assert_eq!(
        shares(&report, Dimension::Provider),
        [(Some("anthropic"), 100), (Some("bedrock"), 20), (Some("anthropic"), 3)]
    );
    assert_eq!(
        (report.totals.unpriced_tokens, report.totals.cost[0].is_partial, report.rows[2].figures.cost.len()),
        (3, true, 0)
    );
}

#[test]
fn the_long_context_tier_is_chosen_for_each_request() {
    let call =
        |id, input| ClaudeCall::new(id, NOON, input, 0).with("message.model", "claude-sonnet-4-5").line();
    // 350,000 at $3 a million, and 200,001 at $6.
    assert_eq!(
        cost(&user_with(call("a", 150_000) + &call("b", 200_000) + &call("c", 200_001)).totals()),
        "2.250006"
    );
}

#[test]
fn caching_saves_the_reads_less_the_premium_on_writes() {
    let call = ClaudeCall::new("a", NOON, 0, 0)
        .with("message.usage.cache_read_input_tokens", 90_000)
        .with("message.usage.cache_creation_input_tokens", 10_000);
    let totals = user_with(call.line()).totals();
    // 90,000 × ($3 − $0.30) less 10,000 × ($3.75 − $3), a million.
    assert_eq!(
        (totals.cache_savings[0].amount.to_string(), totals.cache_ratio, totals.cost[0].is_assumed),
        ("0.2355".to_owned(), Some(0.9), true)
    );
}

#[test]
fn worktrees_and_subfolders_fold_into_their_repository_for_good() {
    let user = User::default();
    let repository = user.write("repo/.git/HEAD", "").ancestors().nth(2).unwrap().to_owned();
    let linked = user
        .write("linked/.git", format!("gitdir: {}\n", repository.join(".git/worktrees/linked").display()));
    let folders = [
        user.write("repo/src/lib.rs", "").with_file_name(""),
        linked.with_file_name(""),
        repository.join(".claude/worktrees/deleted"),
    ];
    for (index, folder) in folders.iter().enumerate() {
        user.append(
            crate::LOG,
            ClaudeCall::new(&index.to_string(), NOON, 1, 0).with("cwd", folder.to_str().unwrap()).line(),
        );
    }
    user.collected();
    std::fs::remove_file(linked).unwrap();
    assert_eq!(shares(&user.report(&by(Dimension::Project)), Dimension::Project), [(repository.to_str(), 3)]);
}

#[test]
fn filters_choose_by_any_name() {
    let other = ClaudeCall::new("b", NOON, 20, 0)
        .with("cwd", "/home/dev/webapp")
        .with("sessionId", "s10")
        .with("gitBranch", "fix");
    let user = user_with(line("a", 1, 0) + &other.with("message.model", "claude-opus-4-5-20251101").line());
    let one = |value: &str| vec![value.to_owned()];
    for (filter, tokens) in [
        (Filter { projects: one("App"), ..Filter::default() }, 1),
        (Filter { projects: one("/home/dev/webapp/"), ..Filter::default() }, 20),
        (Filter { models: one("*opus*"), ..Filter::default() }, 20),
        (Filter { models: one("claude-opus-4-5"), ..Filter::default() }, 20),
        (Filter { sessions: one("s1"), ..Filter::default() }, 1),
        (Filter { sessions: one("s"), ..Filter::default() }, 21),
        (Filter { branches: one("fix"), agents: one("claude"), ..Filter::default() }, 20),
        (Filter { agents: one("codex"), ..Filter::default() }, 0),
    ] {
        assert_eq!(
            user.report(&Query { filter: filter.clone(), ..Query::default() }).totals.known_tokens,
            tokens,
            "{filter:?}"
        );
    }
}

#[test]
fn failed_and_cancelled_attempts_have_their_own_rows() {
    let came = |id: &str, is_aborted, is_answered, input| {
        let came = serde_json::json!({"requestId": id, "isAborted": is_aborted, "isAnswered": is_answered, "usage": {"input_tokens": input}});
        format!("{}\n", serde_json::json!({"uuid": id, "timestamp": NOON, "attachment": {"came": came}}))
    };
    let user = user_with(line("a", 100, 0));
    user.write(
        ".claude/projects/app/s1/subagents/model-calls/calls.jsonl.record",
        came("b", true, false, 20) + &came("c", false, false, 3),
    );
    let report = user.report(&by(Dimension::Outcome));
    assert_eq!(
        shares(&report, Dimension::Outcome),
        [(Some("completed"), 100), (Some("cancelled"), 20), (Some("failed"), 3)]
    );
    assert_eq!(
        (counts(&report.totals), report.totals.total_tokens, report.rows[1].figures.output),
        ((3, 123), None, None)
    );
}

#[test]
fn answers_of_one_reader_share_a_revision() {
    let user = user_with(line("a", 10, 1));
    let ledger = user.collected();
    let totals = ledger.read(|reader| {
        let daily = reader.report(&Query::default())?;
        user.append(crate::LOG, line("b", 200, 2));
        assert!(ledger.collect()?.revision > reader.revision());
        Ok([daily, reader.report(&Query::new(Grouping::Month))?].map(|report| report.totals.known_tokens))
    });
    assert_eq!(totals.unwrap(), [11, 11]);
}

static MIXED: LazyLock<(User, Ledger)> = LazyLock::new(|| {
    let cases = [
        "claude/2.1.358-interactive",
        "claude/local-midnight",
        "claude/subagent-files",
        "codex/0.177.4-subagents",
        "codex/counter-reset",
    ];
    let user = User::with_fixtures(&cases);
    let ledger = user.collected();
    (user, ledger)
});

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn rows_and_spans_of_any_breakdown_sum_to_the_same_total(
        grouping in prop::sample::select(vec![Grouping::Hour, Grouping::Day, Grouping::Week, Grouping::Month, Grouping::Session, Grouping::Total]),
        by in prop::sample::subsequence(Dimension::ALL.to_vec(), 0..4),
        zone in prop::sample::select(vec!["UTC", "Pacific/Chatham", "Asia/Kathmandu", "America/New_York"]),
        fold_subagents in any::<bool>(),
    ) {
        let report = MIXED.1.report(&Query { grouping, by, timezone: Some(zone.into()), fold_subagents, ..Query::default() }).unwrap();
        let measures = |figures: &Figures| {
            let cost = figures.reference_cost().fold(Amount::ZERO, |sum, cost| sum.checked_add(cost.amount).unwrap());
            [figures.known_tokens, figures.calls, figures.cache_read.unwrap_or(0), figures.unpriced_tokens, cost.femtos() as u128]
        };
        let parts = report.rows.iter().chain(&report.spans).map(|row| measures(&row.figures));
        let sum = parts.fold([0; 5], |sum, part| std::array::from_fn(|index| sum[index] + part[index]));
        prop_assert_eq!(sum, measures(&report.totals));
        // The five cases' expected totals: 312,081 + 43,815 + 53,707 + 222,079 + 283,500.
        prop_assert_eq!(sum[0], 915_182);
    }
}
