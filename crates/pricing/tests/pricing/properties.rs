use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokledger_core::Amount;
use tokledger_pricing::{Rate, Window};

use super::*;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(29), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn rollups_by_band_cost_what_their_calls_do(
        name in prop::sample::select(vec!["claude-sonnet-4-5", "qwen3-coder-plus", "gpt-6.3-astra", "deepseek-v4-pro"]),
        quarter in 0..40_000i64,
        calls in prop::collection::vec((prop::array::uniform4(0..150_000u64), 0..900_000i64), 1..20),
    ) {
        let tariff = PriceBook::bundled().resolve("agent", &model(name));
        let start = time("2026-01-01") + chrono::TimeDelta::minutes(15 * quarter);
        let amount = |at, input, counts| tariff.quote(Some(at), Some(input), &tokens(counts).into()).unwrap().cost.map_or(0, |cost| cost.amount.femtos());
        let mut bands = std::collections::BTreeMap::<u64, [u64; 4]>::new();
        let mut by_call = 0;
        for (counts, offset_ms) in calls {
            let input = counts[..3].iter().sum();
            by_call += amount(start + chrono::TimeDelta::milliseconds(offset_ms), input, counts);
            let band = bands.entry(tariff.thresholds().into_iter().rfind(|min| *min <= input).unwrap_or(0)).or_default();
            band.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        }
        prop_assert_eq!(bands.into_iter().map(|(min, sums)| amount(start, min, sums)).sum::<i128>(), by_call);
    }

    #[test]
    fn every_known_token_is_priced_or_unpriced(counts in prop::array::uniform7(prop::option::of(0..6u64))) {
        let tokens = Tokens::from_array(counts);
        let tariff = book_of("[[card]]\nmodel = 'm'\ninput = 1\ncache_write = 2").resolve("agent", &model("m"));
        let quote = quote(&tariff, "2026-01-01", tokens);
        prop_assert_eq!(quote.priced_tokens + quote.unpriced_tokens, tokens.known_tokens());
    }

    #[test]
    fn rates_survive_their_text(nanos in 0..10u64.pow(18)) {
        prop_assert_eq!(Amount::from_nanos(nanos).to_string().parse::<Rate>().map(Rate::nanos), Ok(nanos));
        prop_assert_eq!(format!("{nanos}e-9").parse::<Rate>().map(Rate::nanos), Ok(nanos));
    }

    #[test]
    fn windows_survive_their_text(text in "(mon |fri-tue |sat,sun )?([01][0-9]:(00|45)-[012][0-3]:(15|30) ){1,3}") {
        let window: Window = text.parse().unwrap();
        prop_assert_eq!(window.to_string().parse(), Ok(window));
    }

    #[test]
    fn any_name_resolves_without_a_panic(name in "(us\\.|/|-v1|:0|@|\\[1m\\]|-20260101|é|İ|\t|gpt-5|.){0,8}") {
        let book = PriceBook::bundled();
        let canonical = book.canonical_model(&name);
        prop_assert_eq!(book.cards(&canonical, None).is_empty(), book.cards(&name, None).is_empty());
    }
}
