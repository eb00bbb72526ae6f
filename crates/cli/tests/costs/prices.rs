use tokledger::pricing::{Card, Catalog, Item, PastPrices, PriceSnapshot, Rates, Unpriced};
use tokledger::{Error, PriceGap};

use super::*;

const NOW: &str = "2100-03-10T12:00:00Z";
const EARLIER: &str = "2100-03-01T12:00:00Z";

#[test]
fn a_price_file_prices_what_was_collected_before_it() {
    let home = Home::new();
    home.call(EARLIER, "house-model", 1_000);
    home.call("2100-03-01T12:01:00Z", "house-model", 3_000);
    assert_eq!(daily_costs(&home.ledger(NOW), CostKind::Reference, false), [""]);

    // The two calls share a rollup until the new tier divides it.
    home.write("prices.toml", "card = [{ model = 'house-model', input = 10 }, { model = 'house-model', min_input = 2000, input = 100 }]");
    assert_eq!(daily_costs(&home.ledger(NOW), CostKind::Reference, false), ["USD 0.31"]);
}

#[test]
fn a_channel_declared_for_a_source_gives_an_estimate_with_its_own_tiers() {
    let home = Home::new();
    home.call(EARLIER, "glm-5.1", 32_768);
    home.call("2100-03-01T12:01:00Z", "glm-5.1", 32_767);
    let source = home.ledger(NOW).sources().unwrap().remove(0).id.unwrap();
    assert_eq!(daily_costs(&home.ledger(NOW), CostKind::Estimate, false), [""]);

    home.write("prices.toml", &format!("[[billing]]\nsource = '{source}'\nchannel = 'bigmodel-cn'"));
    let ledger = home.ledger(NOW);
    assert_eq!(daily_costs(&ledger, CostKind::Estimate, false), ["CNY 0.458746"]);
    let totals = ledger.report(&Query::default()).unwrap().totals;
    assert!(totals.cost.iter().all(|cost| !cost.is_assumed));
    assert_eq!(totals.reference_cost().count(), 1);
}

#[test]
fn todays_prices_are_a_separate_view() {
    let home = Home::new();
    home.call(EARLIER, "m", 1_000_000);
    home.write("prices.toml", "card = [{ model = 'm', until = 2100-03-05, input = 1 }, { model = 'm', from = 2100-03-05, input = 2 }]");
    let ledger = home.ledger(NOW);
    assert_eq!(daily_costs(&ledger, CostKind::Reference, true), ["USD 2"]);
    assert_eq!(daily_costs(&ledger, CostKind::Reference, false), ["USD 1"]);
}

#[test]
fn unpriced_models_are_listed_first_with_their_reasons() {
    let home = Home::new();
    for (model, input) in [("claude-haiku-4-5", 900), ("kimi-for-coding", 50), ("output-only", 7)] {
        home.call(EARLIER, model, input);
    }
    home.write("prices.toml", "[[card]]\nmodel = 'output-only'\noutput = 1");
    let report = home.ledger(NOW).prices(&Query::default()).unwrap();
    let listed: Vec<_> = report
        .models
        .iter()
        .map(|used| (used.title(), used.unpriced_tokens, used.gaps.first().copied()))
        .collect();
    assert_eq!(
        listed,
        [
            ("kimi-for-coding".into(), 50, Some(PriceGap::NoCard(Unpriced::UnknownModel))),
            ("output-only".into(), 7, Some(PriceGap::NoRate(Item::Input))),
            ("claude-haiku-4-5".into(), 0, None),
        ]
    );

    let run = home.run(&["prices", "--unpriced", "--csv"]);
    assert_eq!((run.status, run.stdout.lines().count()), (0, 3));
    assert!(
        run.stdout.contains("\nkimi-for-coding,,50,50,no price is known for this model,"),
        "{}",
        run.stdout
    );

    home.write(
        "prices.toml",
        "[aliases]\nkimi-for-coding = 'claude-haiku-4-5'\noutput-only = 'claude-haiku-4-5'",
    );
    assert_eq!(daily_costs(&home.ledger(NOW), CostKind::Reference, false), ["USD 0.000957"]);
}

#[test]
fn prices_shows_a_models_rates_dates_and_source() {
    let home = Home::new();
    let run = home.run(&["prices", "us.anthropic.claude-opus-4-6-v1", "--csv"]);
    assert!(run.stdout.contains("\nclaude-opus-4-6,anthropic,,,2026-03-13,,200001,USD,10,1,12.5,20,37.5,10,,us=1.1,false,\"genai-prices"), "{}", run.stdout);
    for model in ["claude-opus-4-6", "deepseek-v4-flash", "gpt-5.6-sol"] {
        let table = home.run(&["prices", model]).stdout;
        assert!(table.lines().count() > 5 && table.lines().all(|line| line.chars().count() <= 80), "{table}");
    }
    let unknown = home.run(&["prices", "kimi-for-coding"]);
    assert!(unknown.status == 2 && unknown.stderr.contains("no price is known for \"kimi-for-coding\""));
}

#[test]
fn a_mistake_in_the_price_file_stops_reports_and_names_its_line() {
    let home = Home::new();
    for (text, place) in [
        ("[[card]]\nmodel = 'm'\ninput = -1", "prices.toml:3: a rate cannot be negative"),
        ("[[billing]]\nagent = 'cluade'\nchannel = 'aws'", "prices.toml:2: unknown agent \"cluade\""),
    ] {
        home.write("prices.toml", text);
        let run = home.run(&["daily", "--json"]);
        assert!(run.status == 2 && run.stdout.is_empty() && run.stderr.contains(place), "{}", run.stderr);
    }
}

#[test]
fn only_a_valid_price_file_is_saved() {
    let (home, valid) = (Home::new(), "# mine\n[aliases]\na = 'b'\n");
    let ledger = home.ledger(NOW);
    ledger.save_price_file(valid).unwrap();
    std::assert_matches!(ledger.save_price_file("\n[alias]"), Err(Error::Settings { line: 2, .. }));
    assert_eq!(ledger.price_file_text().unwrap(), valid);
}

#[test]
fn a10_a_snapshot_file_is_imported_once_and_its_id_cannot_change_meaning() {
    let home = Home::new();
    home.call(EARLIER, "claude-haiku-4-5", 1_000_000);
    home.call("2100-03-20T12:00:00Z", "claude-haiku-4-5", 1_000_000);
    let import = |input: &str| {
        let rates = Rates { input: input.parse().ok(), ..Rates::default() };
        let catalog = Catalog {
            cards: vec![Card::new(Some("anthropic"), "claude-haiku-4-5", rates, "test")],
            aliases: Vec::new(),
        };
        home.write(
            "other",
            PriceSnapshot::new(Some("march"), parse_rfc3339(EARLIER).unwrap(), &catalog).unwrap().text(),
        );
        home.ledger(NOW).import_prices(&home.own("other"), PastPrices::Keep)
    };
    let update = import("7").unwrap();
    assert_eq!(
        (update.changed, update.published.age_days),
        (vec!["anthropic/claude-haiku-4-5".to_owned()], 9)
    );
    let saved = std::fs::read(home.own("prices.snapshot")).unwrap();

    assert!(import("7").unwrap().changed.is_empty());
    assert!(import("8").unwrap_err().to_string().contains("a correction needs a new id"));
    assert!(std::fs::read(home.own("prices.snapshot")).unwrap() == saved);
    assert_eq!(daily_costs(&home.ledger(NOW), CostKind::Reference, false), ["USD 1", "USD 7"]);
}

#[test]
fn a_pinned_snapshot_is_private_and_damage_to_it_is_an_error() {
    let home = Home::new();
    assert!(!home.ledger(NOW).published_prices().is_pinned);
    assert!(home.ledger(NOW).pin_prices().unwrap().is_pinned);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&home.own("prices.snapshot").metadata().unwrap()) & 0o777,
        0o600
    );

    let text = std::fs::read_to_string(home.own("prices.snapshot")).unwrap();
    home.write("prices.snapshot", &text.replacen("USD\t3\t", "USD\t4\t", 1));
    assert!(home.open(NOW).err().unwrap().to_string().contains("checksum does not match"));
}
