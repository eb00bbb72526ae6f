//! The settings, the price file and the price feeds.

use std::fs;

use serde_json::json;
use tokledger::check::{Check, check};
use tokledger::core::{Context, Tokens, codes, parse_rfc3339};
use tokledger::evidence::diagnostics::{Style, render};
use tokledger::pricing::{PriceBook, PriceSnapshot, feeds};
use tokledger::{Environment, Ledger, Options};

use crate::fuzz;
use crate::mutate::mutated;

const SETTINGS: &str = r#"timezone = "Europe/Berlin"
week_start = "sunday"
# waive T0203: a reason
month_start_day = 15
sources.disabled = ["codex"]
sources.roots = [{ agent = "claude", path = "logs", label = "work" }]
[[budgets]]
period = "month"
amount = 12.5
currency = "EUR"
alert_at = [50, 100]
[[budgets]]
period = "day"
tokens = 1000
[schedule]
every = "15m"
at = ["09:00"]
[schedule.sources.claude]
every = "1h"
"#;

const PRICES: &str = r#"[aliases]
short = "m"
[[billing]]
agent = "claude"
channel = "own"
[[card]]
model = "m"
input = 2.5
output = "12.5"
cache_read = 0.25
until = 2026-06-01
regions = { us = 1.1 }
[[card]]
model = "m"
channel = "own"
currency = "EUR"
from = "2026-01-01T08:00:00+08:00"
min_input = 200000
input = 5
web_search = 10
"#;

/// Prices usage of ordinary and of extreme size. An amount may be refused; nothing may panic.
fn use_prices(book: &PriceBook) {
    let context =
        Context { model: Some("m".to_owned()), region: Some("us".to_owned()), ..Context::default() };
    let (tariff, at) = (book.resolve("claude", &context), parse_rfc3339("2026-03-01T12:00:00Z").ok());
    for count in [1, 300_000, 1 << 60] {
        let tokens = Tokens::with_uncached_input(Some(count), Some(count), Some(count)).output(Some(count));
        let _ = tariff.quote(at, tokens.total_input, &tokens.into());
        let _ = tariff.estimate(at, tokens.total_input, &tokens.into());
    }
}

#[test]
fn check_finds_a_fault_in_every_file_that_cannot_be_loaded_and_fix_breaks_none() {
    let folder = tempfile::tempdir().unwrap();
    let options = Options::new(Environment::with_home(folder.path())).folder(folder.path());
    fuzz(60, |round, rng| {
        let (name, sample) = [("config.toml", SETTINGS), ("prices.toml", PRICES)][round as usize % 2];
        ["config.toml", "prices.toml"]
            .iter()
            .for_each(|name| fs::write(folder.path().join(name), "").unwrap());
        let (path, content) = (folder.path().join(name), mutated(sample.as_bytes(), rng));
        fs::write(&path, &content).unwrap();
        let shown = String::from_utf8_lossy(&content);

        let before = check(&options, Check { skip_collection: true, fix: false }).unwrap();
        before.findings.iter().for_each(|finding| drop(render(finding, &before.showable, Style::Plain)));
        match Ledger::open(options.clone()) {
            Ok(ledger) => {
                assert!(before.is_complete, "{shown}");
                use_prices(ledger.price_book());
            }
            Err(_) => assert!(!before.is_complete && !before.findings.is_empty(), "{shown}"),
        }
        let after = check(&options, Check { skip_collection: true, fix: true }).unwrap();
        let [was_toml, is_toml] = [before, after]
            .map(|checked| checked.findings.iter().all(|one| one.code != codes::SYNTAX_ERROR.code));
        assert!(is_toml || !was_toml, "{shown}");
    });
}

#[test]
fn a_mutated_price_feed_is_refused_or_gives_a_snapshot_that_opens() {
    let tiered = json!({"base": 10, "tiers": [{"start": 272_000, "price": 20}]});
    let hours = json!({"start_time": "00:30:00Z", "end_time": "16:30:00Z"});
    let model = json!({"id": "m", "match": {"or": [{"equals": "n"}]},
        "prices": [{"prices": {"input_mtok": tiered, "output_mtok": 5}},
                   {"constraint": hours, "prices": {"input_mtok": 2}},
                   {"constraint": {"start_date": "2026-06-01"}, "prices": {"input_mtok": 0.18}}],
        "price_variants": [{"when": {"processing": "batch"}, "prices": {"input_mtok": 1}}]});
    let other = json!({"o": {"litellm_provider": "openai", "mode": "chat", "input_cost_per_token": 2e-6,
                             "input_cost_per_token_flex": 1e-6, "input_cost_per_token_above_200k_tokens": 4e-6}});
    let samples = [json!([{"id": "openai", "models": [model]}]), other].map(|feed| format!("{feed:#}"));
    assert!(feeds::convert(&samples[0], &samples[1]).is_ok());
    fuzz(100, |round, rng| {
        let mut texts = samples.clone();
        let text = &mut texts[round as usize % 2];
        *text = String::from_utf8_lossy(&mutated(text.as_bytes(), rng)).into_owned();
        let as_of = parse_rfc3339("2026-01-01T00:00:00Z").unwrap();
        if let Ok(catalog) = feeds::convert(&texts[0], &texts[1])
            && let Ok(snapshot) = PriceSnapshot::new(None, as_of, &catalog)
        {
            let opened = PriceSnapshot::open(snapshot.text().to_owned())
                .unwrap_or_else(|error| panic!("{error}: {}", texts.concat()));
            use_prices(&PriceBook::default().with_snapshot(opened));
        }
    });
}
