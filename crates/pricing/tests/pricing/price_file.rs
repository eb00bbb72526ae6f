use tokledger_pricing::PriceFile;

use super::*;

const DAY: &str = "2026-11-02";
const MILLION: [u64; 4] = [1_000_000, 0, 0, 0];

fn over_bundled(text: &str) -> PriceBook {
    PriceBook::bundled().with_price_text(text).unwrap()
}

#[test]
fn a_card_overrides_every_spelling_and_size_but_only_its_dates_and_service_tier() {
    let book = over_bundled("[[card]]\nmodel = 'claude-sonnet-4-5'\nfrom = 2026-11-01\ninput = 1.5");
    let logged = "anthropic/claude-sonnet-4.5-20250929";
    assert_eq!(cost_of(&book, &model(logged), DAY, MILLION), "USD 1.5");
    assert_eq!(cost_of(&book, &model(logged), "2026-10-31", MILLION), "USD 6");
    assert_eq!(cost_of(&book, &on_tier(logged, "batch"), DAY, MILLION), "USD 3");
}

#[test]
fn an_alias_gives_a_name_another_models_price() {
    let book = over_bundled("[aliases]\nkimi-for-coding = 'kimi-k3'");
    assert_eq!(cost_of(&book, &model("moonshot/Kimi-For-Coding"), DAY, MILLION), "USD 3");
}

#[test]
fn a_declared_channel_gives_an_estimate_and_leaves_the_reference_alone() {
    let book = over_bundled(
        r#"billing = [{ source = "s1", channel = "Team" }, { agent = "claude", provider = "zhipu", channel = "bigmodel-cn" }]
           card = [{ model = "glm-5.3", channel = "team", currency = "eur", input = 0.5 }]"#,
    );
    let estimate = |agent, source, provider: &str| {
        let tariff = book.resolve_in_source(
            agent,
            source,
            &Context { provider: Some(provider.into()), ..model("glm-5.3") },
        );
        assert_eq!(
            cost(quote(&tariff, DAY, tokens(MILLION))),
            cost_of(&PriceBook::bundled(), &model("glm-5.3"), DAY, MILLION)
        );
        tariff.estimate(Some(time(DAY)), Some(0), &tokens(MILLION).into()).unwrap().map(cost)
    };
    assert_eq!(estimate("claude", Some("s1"), "zhipu").unwrap(), "EUR 0.5");
    assert_eq!(estimate("claude", Some("s2"), "Zhipu").unwrap(), "CNY 8");
    assert_eq!(estimate("claude", None, "other"), None);
    assert_eq!(estimate("codex", None, "zhipu"), None);
}

#[test]
fn rates_are_read_from_their_digits() {
    for (written, expected) in [
        ("123456789.123456789", "123456789.123456789"),
        ("'0.1'", "0.1"),
        ("1_000", "1000"),
        ("2.5e-3", "0.0025"),
        ("0", "0"),
    ] {
        let book = book_of(&format!("[[card]]\nmodel = 'm'\ninput = {written}"));
        assert_eq!(cost_of(&book, &model("m"), DAY, MILLION), format!("USD {expected}"));
    }
}

#[test]
fn a_file_means_the_same_however_it_is_saved() {
    let plain = "[[card]]\nmodel = 'm'\nfrom = 2026-11-02\nwindow = 'mon-fri 22:00-02:00'\ninput = 1.5\n";
    let cards = |text: &str| PriceFile::parse(text).unwrap().cards().cloned().collect::<Vec<_>>();
    for variant in [
        format!("\u{feff}{plain}"),
        plain.replace('\n', "\r\n\r\n"),
        plain.replace("2026-11-02", "'2026-11-02'"),
        plain.replace("2026-11-02", "2026-11-02T08:00:00+08:00"),
        plain.replace("2026-11-02", "'2026-11-02 00:00Z'"),
        plain.replace("mon-fri 22:00-02:00", "Monday-Friday, 0:00-2:00, 22:00-24:00"),
    ] {
        assert_eq!(cards(&variant), cards(plain), "{variant:?}");
    }
}

#[test]
fn each_mistake_is_an_error_at_its_line_and_bytes() {
    for (mistake, at_fault, cause) in [
        ("output = -1", "-1", "negative"),
        ("output = 0.0000000001", "0.0000000001", "nine decimals"),
        ("output = '3,75'", "'3,75'", "decimal number"),
        ("output = nan", "nan", "decimal number"),
        ("output = 0x10", "0x10", "decimal number"),
        ("output = 1e9", "1e9", "one billion"),
        ("ouput = 1", "ouput", "unknown field"),
        ("currency = 'dollars'", "'dollars'", "not a currency"),
        ("min_input = -5", "-5", "invalid value"),
        ("from = 2026-11-02T08:00:00", "2026-11-02T08:00:00", "with its zone"),
        ("from = '02-11-26'", "'02-11-26'", "UTC date"),
        ("from = 2026-11-02T08:05:00Z", "2026-11-02T08:05:00Z", "quarter hour"),
        ("window = '01:10-04:00'", "'01:10-04:00'", "quarter hours"),
        ("[[card]]\nmodel = 'M'\nfrom = 2026-01-01\ninput = 2", "[[card]]", "same calls"),
        ("[[card]]\nmodel = 'n'\nfrom = 2026-02-01\nuntil = 2026-02-01\ninput = 2", "[[card]]", "later than"),
        ("[[card]]\nmodel = 'n'", "[[card]]", "needs a rate"),
        ("[[card]]\nmodel = \"a\\u001b\"\ninput = 1", "[[card]]", "control characters"),
    ] {
        let text = format!("\u{feff}[[card]]\nmodel = 'm'\ninput = 1\n{mistake}\n");
        let error = PriceFile::parse(&text).unwrap_err();
        assert!(error.line == 4 && error.message.contains(cause), "{mistake}: {error}");
        assert!(text[error.span.clone()].starts_with(at_fault), "{mistake}: {error:?}");
    }
}

#[test]
fn a_misspelt_channel_or_a_repeated_alias_is_an_error() {
    let error = PriceBook::bundled()
        .with_price_text("[[billing]]\nagent = 'claude'\nchannel = 'openruter'")
        .unwrap_err();
    assert_eq!((error.line, error.span), (3, 39..50));
    assert!(
        PriceFile::parse("[aliases]\n'a.b' = 'x'\nA-B = 'y'")
            .unwrap_err()
            .message
            .contains("another spelling")
    );
}

#[test]
fn an_oversized_file_is_refused() {
    assert!(PriceFile::parse(&"\n".repeat(PriceFile::MAX_BYTES + 1)).unwrap_err().message.contains("4 MiB"));
}
