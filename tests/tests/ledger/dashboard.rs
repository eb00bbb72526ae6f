//! Sonnet 4.6 costs $3 for a million tokens of input, and $15 for a million of output.

use std::num::NonZeroU16;

use tokledger::core::PeriodKind;
use tokledger::dashboard::{Chart, ChartQuery, ExploreQuery, Measure, Quantity, SortKey, TableFormat};
use tokledger::{CostKind, Currency, Dimension, Grouping, Ledger, Query};
use tokledger_tests::{ClaudeCall, User};

use crate::user_with;

const COST: Measure = Measure::Cost { kind: CostKind::Reference, currency: Currency::USD };
/// A Tuesday.
const NOW: &str = "2026-03-31T15:00:00Z";

fn call(day: &str, model: &str, input: u64) -> String {
    let (id, at) = (format!("{day}{model}{input}"), format!("2026-{day}T12:00:00Z"));
    ClaudeCall::new(&id, &at, input, 0).with("message.model", model).line()
}

fn ledger_of(calls: &[(&str, &str, u64)]) -> (User, Ledger) {
    let user =
        user_with(calls.iter().map(|&(day, model, input)| call(day, model, input)).collect::<String>());
    let ledger = user.collected_at(NOW);
    (user, ledger)
}

fn selection(query: Query, measure: Measure) -> ExploreQuery {
    ExploreQuery {
        query,
        last_days: None,
        chart: ChartQuery { measure, stack: Dimension::Model, interval: None },
        lists_calls: false,
        sort: SortKey::Time,
        is_descending: false,
        page: 0,
        page_size: NonZeroU16::new(2).unwrap(),
    }
}

fn chart(ledger: &Ledger, since: &str, until: &str, measure: Measure) -> Chart {
    let query = Query { since: since.parse().ok(), until: until.parse().ok(), ..Query::default() };
    ledger.explore(&selection(query, measure)).unwrap().chart
}

/// `?` is unknown, and `+` marks a lower bound.
fn shown(quantity: &Quantity) -> String {
    quantity
        .exact
        .as_ref()
        .map_or("?".to_owned(), |exact| exact.clone() + if quantity.is_partial { "+" } else { "" })
}

#[test]
fn bars_tell_no_usage_from_unpriced_and_partly_priced_usage() {
    let sonnet = "claude-sonnet-4-6";
    let (_user, ledger) = ledger_of(&[
        ("03-01", sonnet, 100_000),
        ("03-03", "own", 7),
        ("03-04", "own", 7),
        ("03-04", sonnet, 1),
    ]);
    let chart = chart(&ledger, "2026-03-01", "2026-03-04", COST);
    assert_eq!(
        chart.bars.iter().map(|bar| shown(&bar.total)).collect::<Vec<_>>(),
        ["0.3", "0", "?", "0.000003+"]
    );
    assert_eq!(
        chart.series.iter().map(|series| shown(&series.share.total)).collect::<Vec<_>>(),
        ["0.300003", "?"]
    );
    assert_eq!(shown(&chart.total), "0.300003+");
}

#[test]
fn values_beyond_the_seventh_share_one_series() {
    let models: Vec<_> = (1..=10).map(|size| (format!("model-{size}"), size)).collect();
    let (_user, ledger) =
        ledger_of(&models.iter().map(|(model, size)| ("03-01", &**model, *size)).collect::<Vec<_>>());
    let chart = chart(&ledger, "2026-03-01", "2026-03-05", Measure::Tokens);
    let tops: Vec<_> = chart.series.iter().map(|series| series.tops[0]).collect();
    assert_eq!(tops, [10.0, 19.0, 27.0, 34.0, 40.0, 45.0, 49.0, 55.0]);
    let other = &chart.series[7].share;
    assert_eq!((&other.keys, shown(&other.total).as_str()), (&None, "6"));
}

#[test]
fn the_interval_fits_the_range() {
    let (_user, ledger) = ledger_of(&[("03-02", "a", 1), ("03-09", "a", 2)]);
    for (since, until, interval, bars) in [
        ("2026-03-02", "2026-03-02", PeriodKind::Hour, 24),
        ("2026-03-01", "2026-03-31", PeriodKind::Day, 31),
        ("2026-01-01", "2026-12-31", PeriodKind::Week, 53),
        ("2020-01-01", "2026-12-31", PeriodKind::Month, 84),
        ("1000-01-01", "9999-12-31", PeriodKind::Month, 1),
        ("", "", PeriodKind::Day, 8),
    ] {
        let chart = chart(&ledger, since, until, Measure::Tokens);
        assert_eq!((chart.interval, chart.bars.len()), (interval, bars), "{since}");
    }
}

#[test]
fn days_that_were_asked_for_become_weeks_beyond_two_hundred() {
    for (first, interval, bars) in [("06-15", PeriodKind::Day, 200), ("06-14", PeriodKind::Week, 30)] {
        let (_user, ledger) = ledger_of(&[(first, "a", 1), ("12-31", "a", 2)]);
        let mut asked = selection(Query::default(), Measure::Tokens);
        asked.chart.interval = Some(PeriodKind::Day);
        let chart = ledger.explore(&asked).unwrap().chart;
        assert_eq!((chart.interval, chart.bars.len(), shown(&chart.total)), (interval, bars, "3".to_owned()));
    }
}

#[test]
fn spans_and_bars_add_up_to_the_total_of_real_logs() {
    let user = User::with_fixtures(&[
        "claude/2.1.358-interactive",
        "claude/2.0.77-interactive",
        "codex/counter-reset",
    ]);
    let (ledger, units) =
        (user.collected(), |quantity: &Quantity| quantity.exact.as_ref().unwrap().parse::<u128>().unwrap());
    for stack in Dimension::ALL {
        let how = ChartQuery { measure: Measure::Tokens, stack, interval: None };
        let chart = ledger.read(|reader| reader.chart(&Query::default(), how)).unwrap();
        let bars: u128 = chart.bars.iter().map(|bar| &bar.total).chain(&chart.unplaced).map(units).sum();
        let series: u128 = chart.series.iter().map(|series| units(&series.share.total)).sum();
        assert_eq!([bars, series], [user.totals().known_tokens; 2], "{stack:?}");
    }
}

#[test]
fn a_period_is_compared_with_as_many_days_of_the_one_before() {
    let days = [("02-28", 400), ("03-01", 1), ("03-23", 10), ("03-25", 99), ("03-30", 40), ("03-31", 50)];
    let (_user, ledger) = ledger_of(&days.map(|(day, input)| (day, "a", input)));
    for (period, current, previous, change) in [
        (PeriodKind::Day, "50", "40", 0.25),
        (PeriodKind::Week, "90", "10", 8.0),
        (PeriodKind::Month, "200", "400", -0.5),
    ] {
        let found = ledger.read(|reader| reader.comparison(period, Measure::Tokens)).unwrap();
        assert_eq!(
            (&*shown(&found.current), &*shown(&found.previous), found.change),
            (current, previous, Some(change))
        );
    }
    assert_eq!(ledger.read(|reader| reader.comparison(PeriodKind::Day, COST)).unwrap().change, None);
}

#[test]
fn the_heatmap_shades_days_by_quartile() {
    let days = [("03-26", 1), ("03-28", 1_000_000), ("03-29", 3), ("03-30", 2)];
    let (_user, ledger) = ledger_of(&days.map(|(day, input)| (day, "a", input)));
    let heatmap = ledger.read(|reader| reader.heatmap(Measure::Tokens)).unwrap();
    assert_eq!((heatmap.days[0].date.to_string().as_str(), heatmap.days.len()), ("2025-03-31", 366));
    assert_eq!(heatmap.days[360..].iter().map(|day| day.level).collect::<Vec<_>>(), [1, 0, 4, 3, 2, 0]);
    assert_eq!((heatmap.active_days, heatmap.longest_streak_days), (4, 3));
}

#[test]
fn unpriced_rows_sort_last_and_a_page_past_the_end_is_the_last() {
    let (_user, ledger) = ledger_of(&[
        ("03-01", "claude-sonnet-4-6", 9),
        ("03-02", "own", 5),
        ("03-03", "claude-sonnet-4-6", 1),
    ]);
    let tokens = |is_descending, page| {
        let asked =
            ExploreQuery { sort: SortKey::Cost, is_descending, page, ..selection(Query::default(), COST) };
        ledger.explore(&asked).unwrap().rows.iter().map(|row| row.figures.known_tokens).collect::<Vec<_>>()
    };
    assert_eq!([tokens(true, 0), tokens(false, 0)], [[9, 1], [1, 9]]);
    assert_eq!([tokens(true, 1), tokens(false, 7)], [[5], [5]]);
}

#[test]
fn an_export_has_every_page_and_no_formula() {
    let (user, ledger) = ledger_of(&[("03-01", "=1+1", 9), ("03-02", "a,b", 5), ("03-03", "c", 1)]);
    let path = user.home().join("table.csv");
    let rows = selection(Query { by: vec![Dimension::Model], ..Query::new(Grouping::Total) }, COST);
    for asked in [ExploreQuery { lists_calls: true, ..rows.clone() }, rows] {
        ledger.export_table(&asked, TableFormat::Csv, &path).unwrap();
        let csv = std::fs::read_to_string(&path).unwrap();
        assert!(csv.lines().count() == 4 && csv.contains(",'=1+1,") && csv.contains(",\"a,b\","), "{csv}");
    }
}
