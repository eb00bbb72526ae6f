use std::path::Path;

use tokledger::{BudgetDoubt, BudgetState, BudgetStatus, Error, Money, Settings};

use super::*;

/// A third of April is over.
const NOW: &str = "2026-04-11T00:00:00Z";
const EARLIER: &str = "2026-04-05T12:00:00Z";
const MONTHLY: &str = "[[budgets]]\nperiod = 'month'\n";

/// A million tokens of the model `m` cost one dollar, and of `yuan` one yuan.
fn home_with(settings: &str) -> Home {
    let home = Home::new();
    home.write(
        "prices.toml",
        "card = [{ model = 'm', input = 1 }, { model = 'yuan', currency = 'CNY', input = 1 }]",
    );
    home.write("config.toml", &format!("timezone = 'UTC'\n{settings}"));
    home
}

fn statuses(home: &Home, now: &str) -> Vec<BudgetStatus> {
    home.ledger(now).budgets().unwrap().budgets
}

fn used(status: &BudgetStatus) -> String {
    status.used.map_or("unknown".to_owned(), |used| used.to_string())
}

fn alerts(home: &Home, now: &str) -> Vec<u16> {
    home.ledger(now).take_budget_alerts().unwrap().iter().map(|alert| alert.percent).collect()
}

#[test]
fn budgets_are_off_by_default() {
    let home = home_with("");
    home.call(EARLIER, "m", 1_000_000_000);
    assert!(statuses(&home, NOW).is_empty() && alerts(&home, NOW).is_empty() && !home.own("alerts").exists());
    let run = home.run(&["budget"]);
    assert!(run.status == 0 && run.stderr.contains("No budget is set"));
}

#[test]
fn the_limit_itself_is_within_and_one_token_more_is_over() {
    let home = home_with(&format!("{MONTHLY}amount = 0.3\n{MONTHLY}tokens = 300_000"));
    let states = || {
        statuses(&home, NOW).iter().map(|status| (status.state, status.reached.clone())).collect::<Vec<_>>()
    };
    // As floats, 0.1 + 0.2 is above 0.3.
    home.call(EARLIER, "m", 100_000);
    home.call("2026-04-06T12:00:00Z", "m", 199_999);
    assert_eq!(states(), vec![(BudgetState::Within, vec![80]); 2]);
    home.call("2026-04-06T12:01:00Z", "m", 1);
    assert_eq!(states(), vec![(BudgetState::Within, vec![80, 100]); 2]);
    home.call("2026-04-06T12:02:00Z", "m", 1);
    assert_eq!(states(), vec![(BudgetState::Over, vec![80, 100]); 2]);
}

#[test]
fn periods_follow_the_users_zone_week_and_billing_day() {
    let home = Home::new();
    let budgets = ["day", "week", "month"]
        .map(|period| format!("[[budgets]]\nperiod = '{period}'\ntokens = 1\n"))
        .concat();
    home.write(
        "config.toml",
        &format!("timezone = 'Asia/Tokyo'\nweek_start = 'sunday'\nmonth_start_day = 15\n{budgets}"),
    );
    // Tokyo's midnights before 15 March, Sunday 5 April and 11 April, and the second before each.
    for (day, input) in [("03-14", 10), ("04-04", 1_000), ("04-10", 100_000)] {
        home.call(&format!("2026-{day}T14:59:59Z"), "m", input / 10);
        home.call(&format!("2026-{day}T15:00:00Z"), "m", input);
    }
    assert_eq!(statuses(&home, NOW).iter().map(used).collect::<Vec<_>>(), ["100000", "111000", "111110"]);
}

#[test]
fn a_budget_counts_only_its_agent_and_project() {
    let budgets = ["agent = 'Claude'", "agent = 'codex'", "project = 'app'", "project = 'ap'"];
    let home = home_with(&budgets.map(|filter| format!("{MONTHLY}amount = 5\n{filter}\n")).concat());
    home.call(EARLIER, "m", 2_000_000);
    let all = statuses(&home, NOW);
    assert_eq!(all.iter().map(used).collect::<Vec<_>>(), ["2", "0", "2", "0"]);
    assert_eq!((all[1].state, &all[3].doubts[..]), (BudgetState::Within, &[BudgetDoubt::UnknownProject][..]));
    assert_eq!(statuses(&home, "2026-05-11T00:00:00Z")[2].state, BudgetState::Within);
}

#[test]
fn unpriced_usage_and_other_currencies_are_never_counted_as_nothing() {
    let home = home_with(&format!("{MONTHLY}amount = 5\n{MONTHLY}amount = 5\ncost = 'reported'"));
    home.call(EARLIER, "mystery", 700);
    let [reference, reported] = &statuses(&home, NOW)[..] else { panic!() };
    assert_eq!((reference.used, reference.forecast, reference.state), (None, None, BudgetState::Uncertain));
    assert_eq!((reported.used, &reported.doubts[..]), (None, &[BudgetDoubt::NoCost][..]));

    home.call(EARLIER, "m", 1_000_000);
    home.call(EARLIER, "yuan", 9_000_000);
    let status = statuses(&home, NOW).remove(0);
    let cost = Money { currency: "CNY".parse().unwrap(), amount: "9".parse().unwrap() };
    assert_eq!((used(&status).as_str(), status.state), ("1", BudgetState::Uncertain));
    assert_eq!(status.doubts, [BudgetDoubt::Unpriced { tokens: 700 }, BudgetDoubt::OtherCurrency { cost }]);

    home.call(EARLIER, "m", 4_000_001);
    assert_eq!(statuses(&home, NOW)[0].state, BudgetState::Over);
}

#[test]
fn a_source_that_is_read_in_part_makes_its_budgets_uncertain() {
    let home = home_with(&format!("{MONTHLY}amount = 5\n{MONTHLY}amount = 5\nagent = 'codex'"));
    home.call(EARLIER, "m", 1);
    home.log(r#"{"type":"assistant","message":{"usage":{"input_tokens":"#);
    let doubts: Vec<_> = statuses(&home, NOW).into_iter().map(|status| status.doubts).collect();
    assert_eq!(doubts, [vec![BudgetDoubt::UnreadSource], vec![]]);
}

#[test]
fn the_forecast_extends_the_pace_so_far() {
    let home = home_with(&format!("{MONTHLY}amount = 20\n{MONTHLY}amount = 31"));
    home.call("2026-04-01T01:00:00Z", "m", 10_000_000);
    let [tight, loose] = &statuses(&home, NOW)[..] else { panic!() };
    assert_eq!((tight.forecast, tight.state), ("30".parse().ok(), BudgetState::Within));
    assert_eq!(
        (tight.reaches_limit_at, loose.reaches_limit_at),
        (parse_rfc3339("2026-04-21T00:00:00Z").ok(), None)
    );
    assert_eq!(statuses(&home, "2026-04-01T00:00:00Z")[0].forecast, None);
    assert_eq!(statuses(&home, "2026-04-03T23:59:59Z")[0].forecast, None);
}

#[test]
fn an_alert_fires_once_for_a_period_and_threshold_across_restarts() {
    let home = home_with(&format!("{MONTHLY}amount = 10\nalert_at = [50, 80, 100]"));
    home.call(EARLIER, "m", 4_999_999);
    assert_eq!(alerts(&home, NOW), [0; 0]);
    home.call(EARLIER, "m", 4_000_001);
    let fired = home.ledger(NOW).take_budget_alerts().unwrap();
    assert_eq!(
        fired.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["Budget \"monthly\" reached 80% in 2026-04: 9.00 of 10.00 USD"]
    );
    assert_eq!(alerts(&home, NOW), [0; 0]);
    home.call(EARLIER, "m", 1_000_000);
    assert_eq!(alerts(&home, NOW), [100]);

    home.call("2026-05-01T00:00:00Z", "m", 5_000_000);
    assert_eq!(alerts(&home, "2026-05-02T00:00:00Z"), [50]);
    assert_eq!(alerts(&home, NOW), [0; 0], "the clock was set back");
}

#[test]
fn a_new_name_or_zone_repeats_no_alert_but_a_new_limit_does() {
    let home = home_with(&format!("{MONTHLY}amount = 1"));
    home.call(EARLIER, "m", 2_000_000);
    assert_eq!(alerts(&home, NOW), [100]);
    home.write(
        "config.toml",
        &format!("timezone = 'Asia/Tokyo'\n{MONTHLY}name = 'Mine'\namount = '1.00'\nalert_at = [90, 100]"),
    );
    assert_eq!(alerts(&home, NOW), [0; 0]);
    home.write("config.toml", &format!("timezone = 'UTC'\n{MONTHLY}amount = 2.5"));
    assert_eq!(alerts(&home, NOW), [80]);
}

#[test]
fn of_many_callers_at_once_one_gets_the_alert_and_another_ledger_gets_its_own() {
    for home in [(); 2].map(|()| home_with(&format!("{MONTHLY}amount = 1"))) {
        home.call(EARLIER, "m", 2_000_000);
        let ledger = home.ledger(NOW);
        let fired: usize = std::thread::scope(|scope| {
            let callers = [(); 8].map(|()| scope.spawn(|| ledger.take_budget_alerts().unwrap().len()));
            callers.into_iter().map(|caller| caller.join().unwrap()).sum()
        });
        assert_eq!(fired, 1);
    }
}

#[test]
fn the_command_tells_scripts_the_verdict() {
    let home = home_with(&format!("{MONTHLY}amount = 1"));
    let now = chrono::Utc::now().to_rfc3339();
    let exits = || [home.run(&["budget"]).status, home.run(&["budget", "--strict", "--json"]).status];
    home.call(&now, "m", 500_000);
    assert_eq!(exits(), [0, 0]);
    home.call(&now, "mystery", 1);
    assert_eq!(exits(), [0, 4]);
    home.call(&now, "m", 500_001);
    assert_eq!(exits(), [3, 3]);

    assert!(home.run(&["budget", "--csv"]).stdout.contains(",USD,1.000001,1,"));
    assert!(home.run(&["budget", "--alerts"]).stdout.contains("reached 100%"));
    assert_eq!(home.run(&["budget", "--alerts"]).stdout, "");
}

#[test]
fn a_wrong_budget_is_an_error_at_its_line() {
    for (mistake, at_line, cause) in [
        ("amount = -5", 7, "above 0"),
        ("amount = '1,000'", 7, "not an amount"),
        ("amount = inf", 7, "not an amount"),
        ("amount = 1234567890.123456789", 7, "in quotes"),
        ("amount = true", 7, "expected a number"),
        ("tokens = 1.5", 7, "whole number"),
        ("tokens = '5M'", 7, "whole number"),
        ("amout = 5", 7, "unknown field"),
        ("amount = 5\ncurrency = '$'", 8, "not a currency"),
        ("amount = 5\ncost = 'real'", 8, "reference, estimate or reported"),
        ("amount = 5\nalert_at = [0.8]", 8, "whole percentages"),
        ("amount = 5\nagent = 'cluade'", 8, "unknown agent"),
        ("amount = 5\ntokens = 5", 5, "either"),
        ("tokens = 5\ncurrency = 'EUR'", 5, "no `currency`"),
        ("", 5, "either"),
    ] {
        let Err(Error::Settings { line, message, .. }) =
            home_with(&format!("{MONTHLY}amount = 1\n{MONTHLY}{mistake}")).open(NOW)
        else {
            panic!("{mistake} was accepted")
        };
        assert!(line == at_line && message.contains(cause), "{mistake}: line {line}: {message}");
    }
}

#[test]
fn budgets_survive_serialization() {
    let text = format!(
        "[[budgets]]\nperiod = 'Weekly'\namount = 12.10\ncurrency = 'eur'\ncost = 'Estimate'\n{MONTHLY}tokens = 5e6\nalert_at = []"
    );
    let budgets = Settings::parse(&text, Path::new("config.toml")).unwrap().budgets;
    let written = json!([
        {"period": "week", "amount": "12.1", "currency": "EUR", "cost": "estimate", "alert_at": [80, 100]},
        {"period": "month", "tokens": 5_000_000, "alert_at": []},
    ]);
    assert_eq!(json!(budgets), written);
    assert_eq!(serde_json::from_value::<Vec<tokledger::Budget>>(written).unwrap(), budgets);
}
