use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::thread::JoinHandle;
use std::time::Duration;

use tokledger::PriceFeeds;
use tokledger::pricing::PastPrices;

use super::*;

const NOW: &str = "2100-03-10T12:00:00Z";
const LITELLM: &str =
    r#"{"new-model": {"litellm_provider": "openai", "mode": "chat", "input_cost_per_token": 4e-6}}"#;

fn ok(body: &str) -> String {
    format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}", body.len())
}

fn haiku_at(prices: &str) -> String {
    ok(&format!(r#"[{{"id": "anthropic", "models": [{{"id": "claude-haiku-4-5", "prices": {prices}}}]}}]"#))
}

fn feeds_on(listener: &TcpListener) -> PriceFeeds {
    let address = listener.local_addr().unwrap();
    PriceFeeds {
        genai_prices_url: format!("http://{address}/genai.json"),
        litellm_url: format!("http://{address}/litellm.json"),
        timeout: Duration::from_secs(30),
    }
}

/// A loopback server that gives one response to each connection, and returns the lines of the requests.
fn serve(responses: Vec<String>) -> (PriceFeeds, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let feeds = feeds_on(&listener);
    let answer = move |response: String| {
        let (mut stream, _) = listener.accept().unwrap();
        let request: Vec<_> =
            BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        // The client may hang up on a response that is too large.
        let _ = stream.write_all(response.as_bytes());
        request
    };
    (feeds, std::thread::spawn(move || responses.into_iter().flat_map(answer).collect()))
}

fn home_with_calls() -> Home {
    let home = Home::new();
    home.call("2100-03-01T12:00:00Z", "claude-haiku-4-5", 1_000_000);
    home.call("2100-03-02T12:00:00Z", "new-model", 1_000_000);
    home.call("2100-03-20T12:00:00Z", "claude-haiku-4-5", 1_000_000);
    home
}

fn costs(home: &Home) -> Vec<String> {
    daily_costs(&home.ledger(NOW), CostKind::Reference, false)
}

#[test]
fn a_refresh_prices_the_future_and_the_unpriced_and_leaves_the_past_unless_asked() {
    let home = home_with_calls();
    assert_eq!(costs(&home), ["USD 1", "", "USD 1"]);
    let refresh = |past| {
        let (feeds, _) = serve(vec![haiku_at(r#"{"input_mtok": 2}"#), ok(LITELLM)]);
        home.ledger(NOW).refresh_prices(&feeds, past).unwrap()
    };
    let update = refresh(PastPrices::Keep);
    assert_eq!(update.added, ["openai/new-model"]);
    assert!(update.differ_in_past.contains(&"anthropic/claude-haiku-4-5".to_owned()));
    assert_eq!(update.published.age_days, 0);
    assert_eq!(costs(&home), ["USD 1", "USD 4", "USD 2"]);

    refresh(PastPrices::Replace);
    assert_eq!(costs(&home), ["USD 2", "USD 4", "USD 2"]);
}

#[test]
fn the_command_sends_nothing_about_the_user() {
    let home = home_with_calls();
    let (feeds, server) = serve(vec![haiku_at(r#"{"input_mtok": 2}"#), ok(LITELLM)]);
    let run = home.run(&[
        "prices",
        "refresh",
        "--csv",
        "--genai-prices-url",
        &feeds.genai_prices_url,
        "--litellm-url",
        &feeds.litellm_url,
    ]);
    assert!(run.status == 0 && run.stdout.contains("added,openai/new-model"), "{}", run.stderr);
    assert!(run.stderr.contains("Past amounts are unchanged"));

    let mut lines = server.join().unwrap();
    lines.retain(|line| !line.starts_with("host: 127.0.0.1:"));
    lines.sort();
    lines.dedup();
    assert_eq!(
        lines,
        [
            "GET /genai.json HTTP/1.1",
            "GET /litellm.json HTTP/1.1",
            "accept-encoding: gzip",
            "accept: */*",
            "user-agent: tokledger"
        ]
    );
}

#[test]
fn a9_a_failed_refresh_leaves_the_last_good_prices_and_tells_their_age() {
    let home = home_with_calls();
    let good = || haiku_at(r#"{"input_mtok": 2}"#);
    home.ledger(NOW).refresh_prices(&serve(vec![good(), ok(LITELLM)]).0, PastPrices::Keep).unwrap();
    let saved = std::fs::read(home.own("prices.snapshot")).unwrap();

    let window = r#"{"constraint": {"start_time": "01:00:00Z", "end_time": "02:00:00Z"}, "prices": {"input_mtok": 3}}"#;
    let status = |line: &str| format!("HTTP/1.1 {line}\r\nContent-Length: 0\r\n\r\n");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for (feeds, cause) in [
        (PriceFeeds { timeout: Duration::from_millis(50), ..feeds_on(&silent) }, "timeout"),
        (serve(vec![String::new()]).0, "cannot download"),
        (serve(vec![good(), status("503 Unavailable")]).0, "503"),
        (serve(vec![status("304 Not Modified")]).0, "304"),
        (serve(vec![good().replace("}]}]", "")]).0, "cannot download"),
        (serve(vec![ok(&" ".repeat((64 << 20) + 1))]).0, "larger than 64 MiB"),
        (serve(vec![ok("<html>"), ok(LITELLM)]).0, "not in the expected form"),
        (serve(vec![good(), ok("{}")]).0, "holds no prices"),
        (serve(vec![haiku_at(r#"{"input_mtok": -2}"#), ok(LITELLM)]).0, "negative"),
        (serve(vec![haiku_at(&format!("[{window}, {window}]")), ok(LITELLM)]).0, "same calls"),
    ] {
        let error = home
            .ledger("2100-03-13T12:00:00Z")
            .refresh_prices(&feeds, PastPrices::Replace)
            .unwrap_err()
            .to_string();
        assert!(
            error.contains(cause) && error.ends_with("still using the prices of 2100-03-10 (3 days old)"),
            "{error}"
        );
        assert!(std::fs::read(home.own("prices.snapshot")).unwrap() == saved, "{cause}");
    }
    assert_eq!(costs(&home), ["USD 1", "USD 4", "USD 2"]);
}

#[test]
fn a9_a_first_refresh_that_fails_is_an_error_and_saves_nothing() {
    let home = home_with_calls();
    let (feeds, _) = serve(vec![ok("["), ok(LITELLM)]);
    let run = home.run(&[
        "prices",
        "refresh",
        "--genai-prices-url",
        &feeds.genai_prices_url,
        "--litellm-url",
        &feeds.litellm_url,
    ]);
    assert!(run.status == 2 && run.stderr.contains("still using the prices of"), "{}", run.stderr);
    assert!(!home.own("prices.snapshot").exists());
    assert_eq!(costs(&home), ["USD 1", "", "USD 1"]);
}

#[test]
fn an_https_address_is_spoken_to_in_tls() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = feeds_on(&listener).genai_prices_url.replace("http:", "https:");
    let feeds = PriceFeeds { genai_prices_url: url, ..feeds_on(&listener) };
    let server = std::thread::spawn(move || {
        BufReader::new(listener.accept().unwrap().0).fill_buf().unwrap()[..2].to_vec()
    });
    assert!(Home::new().ledger(NOW).refresh_prices(&feeds, PastPrices::Keep).is_err());
    assert_eq!(server.join().unwrap(), [0x16, 0x03], "a TLS handshake");
}
