use tokledger_core::*;

use crate::at;

fn sum(records: &[Tokens]) -> TokenSums {
    let mut sums = TokenSums::default();
    records.iter().for_each(|tokens| sums.add(tokens));
    sums
}

#[test]
fn disjoint_input_parts_add_up() {
    let sums = sum(&[Tokens::with_uncached_input(Some(100), Some(800), Some(100)).output(Some(100))]);
    assert_eq!(
        (sums.total_input, sums.total_tokens(), sums.cache_ratio()),
        (Some(1000), Some(1100), Some(0.8))
    );
}

#[test]
fn included_cache_and_reasoning_are_not_added_again() {
    let tokens =
        |write| Tokens::with_total_input(Some(1000), Some(800), write).output(Some(100)).reasoning(Some(40));
    assert_eq!(sum(&[tokens(None)]).total_tokens(), Some(1100));
    assert_eq!(tokens(None).uncached_input, None);
    assert_eq!(tokens(Some(0)).uncached_input, Some(200));
    assert_eq!(Tokens::default().output_plus_reasoning(Some(60), Some(40)).output, Some(100));
}

#[test]
fn ratios_are_weighted_by_tokens() {
    let [a, b] = [100, 900].map(|input| Tokens::with_total_input(Some(input), Some(90), None));
    assert_eq!(
        [sum(&[a]), sum(&[b]), sum(&[a, b])].map(|sums| sums.cache_ratio()),
        [Some(0.9), Some(0.1), Some(0.18)]
    );
    assert_eq!(sum(&[a, Tokens::with_total_input(Some(5000), None, None)]).cache_ratio(), Some(0.9));
}

#[test]
fn an_unknown_count_is_not_zero() {
    let input_only = Tokens::with_total_input(Some(100), None, None);
    let sums = sum(&[input_only]);
    assert_eq!(
        (sums.total_input, sums.output, sums.known_tokens, sums.total_tokens()),
        (Some(100), None, 100, None)
    );
    let sums = sum(&[input_only, input_only.output(Some(5))]);
    assert_eq!((sums.output, sums.known_tokens, sums.total_tokens()), (Some(5), 205, None));
    assert_eq!(sum(&[input_only.output(Some(0))]).total_tokens(), Some(100));
}

#[test]
fn contradictions_are_refused_and_not_clamped() {
    for (tokens, field) in [
        (Tokens::with_total_input(Some(1000), Some(800), Some(300)), "total_input"),
        (Tokens::with_total_input(Some(10), Some(11), None), "total_input"),
        (Tokens::with_uncached_input(None, None, Some(5)).cache_write_long(Some(6)), "cache_write"),
        (Tokens::default().output(Some(5)).reasoning(Some(6)), "output"),
    ] {
        assert_eq!(tokens.validate(), Err(TokenError::Contradiction(field)));
    }
}

#[test]
fn counts_near_the_64_bit_limit_stay_exact() {
    let largest = Tokens::with_uncached_input(Some(9_223_372_036_854_775_807), Some(0), Some(0))
        .output(Some(9_007_199_254_740_993));
    assert_eq!(largest.validate(), Ok(()));
    assert_eq!(sum(&[largest; 3]).total_tokens(), Some(27_697_137_708_328_550_400));
    let beyond = Tokens::with_uncached_input(Some(9_223_372_036_854_775_807), Some(1), Some(0));
    assert_eq!(beyond.validate(), Err(TokenError::Overflow("total_input")));
    assert!(Tokens::with_uncached_input(Some(u64::MAX), Some(u64::MAX), None).validate().is_err());
}

#[test]
fn seconds_and_milliseconds_are_not_confused() {
    assert_eq!(from_epoch_millis(1_772_323_200_000), Ok(at("2026-03-01T00:00:00Z")));
    assert_eq!(from_epoch_seconds(1_772_323_200.25), Ok(at("2026-03-01T00:00:00.250Z")));
    assert_eq!(from_epoch_millis(1_772_323_200), Err(TimeError::Implausible));
    assert_eq!(from_epoch_seconds(1_772_323_200_000.0), Err(TimeError::Implausible));
    assert_eq!(parse_rfc3339("2026-03-01T01:00:00+01:00"), Ok(at("2026-03-01T00:00:00Z")));
    assert_eq!(parse_rfc3339("2026-03-01T01:00:00"), Err(TimeError::Syntax));
}

#[test]
fn percentiles_come_from_the_values() {
    let mut values: Vec<u64> = (1..=200).rev().collect();
    assert_eq!(
        Percentiles::of(&mut values),
        Some(Percentiles { sample_size: 200, p50: 100, p95: 190, p99: 198, max: 200 })
    );
    assert_eq!(Percentiles::of(&mut [7]).map(|sizes| sizes.p95), Some(7));
    assert_eq!(Percentiles::of(&mut []), None);
}

#[test]
fn amounts_are_exact_and_round_half_up_once() {
    let amount = |text: &str| text.parse::<Amount>().unwrap();
    assert_eq!(amount("0.1").checked_add(amount("0.2")).unwrap().to_string(), "0.3");
    assert_eq!(
        ["2.395", "2.394999", "100", "-0.005", "-0.004"].map(|text| amount(text).rounded(2)),
        ["2.40", "2.39", "100.00", "-0.01", "0.00"]
    );
    assert_eq!([amount("100").to_string(), Amount::ZERO.to_string()], ["100", "0"]);
    for bad in ["", "1,5", "1e3", ".5", "0.0000000000000001", "9999999999999999999999999"] {
        assert!(bad.parse::<Amount>().is_err(), "{bad}");
    }
}

#[test]
fn rank_puts_final_then_corrections_then_originals_first() {
    let partial = Rank { stage: Stage::Partial, edition: 900, ..Rank::FINAL };
    assert!(
        partial < Rank::COPY && Rank::COPY < Rank::FINAL && Rank::FINAL < Rank { edition: 1, ..Rank::COPY }
    );
}

/// Ledgers hold these hashes. The first is XXH3's published value for empty input.
#[test]
fn identities_never_change() {
    assert_eq!(Id::of("").to_string(), "2d06800538d394c2");
    assert_eq!("2d06800538d394c2".parse(), Ok(Id::of("")));
}
