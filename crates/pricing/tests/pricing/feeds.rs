use serde_json::{Value, json};
use tokledger_pricing::{PriceSnapshot, feeds};

use super::*;

const MILLION: [u64; 4] = [1_000_000, 0, 0, 0];

fn genai(model: Value) -> Value {
    json!([{"id": "openai", "models": [model]}])
}

fn litellm(name: &str, mut entry: Value) -> Value {
    (entry["litellm_provider"], entry["mode"]) = (json!("openai"), json!("chat"));
    json!({name: entry})
}

fn other_model() -> Value {
    litellm("other", json!({"input_cost_per_token": 1e-6}))
}

fn convert(genai: &Value, litellm: &Value) -> Result<PriceBook, Box<dyn std::error::Error>> {
    let catalog = feeds::convert(&genai.to_string(), &litellm.to_string())?;
    Ok(PriceBook::default().with_snapshot(PriceSnapshot::new(None, time("2027-01-01"), &catalog)?))
}

fn converted(prices: Value, variants: Value) -> PriceBook {
    convert(&genai(json!({"id": "m", "prices": prices, "price_variants": variants})), &other_model()).unwrap()
}

#[test]
fn x1_a_tier_starts_one_token_above_the_feeds_start() {
    let tiered = |base: u32, price: u32| json!({"base": base, "tiers": [{"start": 272_000, "price": price}]});
    let book = converted(json!({"input_mtok": tiered(10, 20), "output_mtok": tiered(50, 75)}), Value::Null);
    assert_eq!(cost_of(&book, &model("m"), "2026-10-01", [272_000, 0, 0, 8_000]), "USD 3.12");
    assert_eq!(cost_of(&book, &model("m"), "2026-10-01", [272_001, 0, 0, 8_000]), "USD 6.04002");
}

#[test]
fn the_last_price_whose_constraint_holds_wins() {
    let book = converted(
        json!([
            {"prices": {"input_mtok": 1}},
            {"constraint": {"start_time": "00:30:00Z", "end_time": "16:30:00Z"}, "prices": {"input_mtok": 2}},
            {"constraint": {"start_date": "2026-06-01"}, "prices": {"input_mtok": 0.18000000000000002}},
        ]),
        Value::Null,
    );
    let costs = ["2001-01-01T00:00", "2026-05-31T00:30", "2026-05-31T16:30", "2026-06-01T12:00"]
        .map(|at| cost_of(&book, &model("m"), at, MILLION));
    assert_eq!(costs, ["USD 1", "USD 2", "USD 1", "USD 0.18"]);
}

#[test]
fn the_first_variant_overrides_single_rates_from_its_date() {
    let batch = |date: &str, input: f64| json!({"when": {"processing": "batch"}, "constraint": {"start_date": date}, "prices": {"input_mtok": input}});
    let book = converted(
        json!({"input_mtok": 4, "cache_read_mtok": 1}),
        json!([batch("2026-09-01", 1.5), batch("2026-06-01", 2.0)]),
    );
    let costs = ["2026-05-31", "2026-06-01", "2026-09-01"]
        .map(|at| cost_of(&book, &on_tier("m", "batch"), at, [1_000_000, 1_000_000, 0, 0]));
    assert_eq!(costs, ["none", "USD 3", "USD 2.5"]);
}

#[test]
fn the_feeds_fallbacks_are_not_copied() {
    let feed = json!({"units": {}, "providers": [{"id": "openai", "models": [
        {"id": "m", "match": {"or": [{"equals": "listed"}, {"starts_with": "m-x"}]}, "prices": {"input_mtok": 1}},
        {"id": "empty", "prices": {}},
    ]}]});
    let mut extra = other_model();
    extra["zero"] = litellm("zero", json!({"input_cost_per_token": 0}))["zero"].take();
    let book = convert(&feed, &extra).unwrap();
    let costs = ["listed", "m-x", "m-xl", "empty", "zero"]
        .map(|name| cost_of(&book, &model(name), "2026-10-01", MILLION));
    assert_eq!(costs, ["USD 1", "USD 1", "none", "none", "none"]);
    assert_eq!(cost_of(&book, &model("m"), "2026-10-01", [0, 5, 0, 0]), "none");
}

#[test]
fn litellm_fills_gaps_only_where_the_standard_rates_agree() {
    let history = json!([{"prices": {"input_mtok": 4}}, {"constraint": {"start_date": "2026-06-01"}, "prices": {"input_mtok": 2}}]);
    let extra = litellm("m", json!({"input_cost_per_token": 2e-6, "input_cost_per_token_flex": 1e-6}));
    let book = convert(&genai(json!({"id": "m", "prices": history})), &extra).unwrap();
    assert_eq!(cost_of(&book, &model("m"), "2026-05-01", MILLION), "USD 4");
    assert_eq!(cost_of(&book, &on_tier("m", "flex"), "2026-05-01", MILLION), "none");
    assert_eq!(cost_of(&book, &on_tier("m", "flex"), "2026-06-01", MILLION), "USD 1");
    let sources: Vec<_> = book.cards("m", None).into_iter().map(|card| card.source).collect();
    assert_eq!(sources, ["genai-prices", "genai-prices", "litellm"]);
}

#[test]
fn the_overlay_yields_to_a_price_change_after_its_review() {
    let prices = json!([{"prices": {"input_mtok": 9}}, {"constraint": {"start_date": "2030-01-01"}, "prices": {"input_mtok": 7}}]);
    let feed = json!([{"id": "deepseek", "models": [{"id": "deepseek-flash", "prices": prices}]}]);
    let book = convert(&feed, &other_model()).unwrap();
    let costs = ["2029-12-31", "2030-01-01"].map(|at| cost_of(&book, &model("deepseek-flash"), at, MILLION));
    assert_eq!(costs, ["USD 0.15", "USD 7"]);
}

#[test]
fn a9_an_invalid_feed_is_refused_whole() {
    let priced = |prices: Value| json!({"id": "m", "prices": prices});
    let hours = |start: &str| json!({"constraint": {"start_time": start, "end_time": "09:00:00Z"}, "prices": {"input_mtok": 2}});
    for (feed, cause) in [
        (json!({"message": "rate limited"}), "not in the expected form"),
        (json!([]), "holds no prices"),
        (genai(priced(json!({"input_mtok": -1}))), "negative"),
        (genai(priced(json!([hours("01:00:00Z"), hours("02:00:00Z")]))), "same calls"),
        (genai(priced(json!([hours("01:10:00Z")]))), "quarter hours"),
        (
            json!([{"id": "openai", "models": [priced(json!({"input_mtok": 1})), priced(json!({"input_mtok": 2}))]}]),
            "same calls",
        ),
        (genai(json!({"id": "m\tx", "prices": {"input_mtok": 1}})), "control characters"),
    ] {
        let error = convert(&feed, &other_model()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let negative = litellm("n", json!({"input_cost_per_token": -1e-6}));
    assert!(
        convert(&genai(priced(json!({"input_mtok": 1}))), &negative)
            .unwrap_err()
            .to_string()
            .contains("negative")
    );
}
