//! What events, spans and metrics mean.

use proptest::prelude::*;
use serde_json::{Value, json};
use tokledger::adapters::otlp::{Encoding, Sender, Signal, decode};
use tokledger::{Grouping, Query, SourceStatus};

use crate::client::{Client, api_request, attributes, logs};
use crate::user::{User, at, totals};

const DELTA: u8 = 1;
const CUMULATIVE: u8 = 2;

/// A time in March 2026, such as `01T10:00`.
fn nanos(time: &str) -> String {
    at(&format!("2026-03-{time}:00Z")).timestamp_nanos_opt().unwrap().to_string()
}

/// One point of output tokens, with a histogram's count of 3.
fn metric(form: &str, temporality: u8, [start, end]: [&str; 2], tokens: u64) -> Value {
    let point = json!({"startTimeUnixNano": nanos(start), "timeUnixNano": nanos(end),
                       "asInt": tokens.to_string(), "sum": tokens, "count": "3",
                       "attributes": attributes(json!({"gen_ai.token.type": "output", "gen_ai.request.model": "m"}))});
    let metric = json!({"name": "gen_ai.client.token.usage", form: {"dataPoints": [point], "aggregationTemporality": temporality}});
    json!({"resourceMetrics": [{"scopeMetrics": [{"metrics": [metric]}]}]})
}

/// A span with 100 input and 20 output tokens.
fn span(id: u8, operation: &str, trace_state: &str) -> Value {
    let said = json!({"gen_ai.operation.name": operation, "gen_ai.request.model": "m",
                      "gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 20});
    json!({"traceId": "0af7651916cd43dd8448eb211c80319c", "spanId": format!("{id:016x}"), "traceState": trace_state,
           "endTimeUnixNano": nanos("01T10:00"), "timeUnixNano": nanos("01T10:00"), "attributes": attributes(said)})
}

fn traces(spans: Vec<Value>) -> Value {
    json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})
}

/// The output tokens after the metrics are sent twice, which must not depend on their order.
fn output_of(metrics: &[Value]) -> Option<u128> {
    let [forwards, backwards] = [metrics.to_vec(), metrics.iter().rev().cloned().collect()].map(|metrics| {
        let user = User::new();
        let client = Client::new(user.ledger(), "gen-ai");
        metrics
            .iter()
            .chain(&metrics)
            .for_each(|metric| assert_eq!(client.export("metrics", metric), json!({})));
        totals(&client.ledger).output
    });
    assert_eq!(forwards, backwards);
    forwards
}

/// A protobuf field that holds a message or a string of under 16 KiB.
fn field(number: u8, content: &[u8]) -> Vec<u8> {
    [&[number << 3 | 2, content.len() as u8 | 0x80, (content.len() >> 7) as u8], content].concat()
}

fn fixed(number: u8, bits: u64) -> Vec<u8> {
    [&[number << 3 | 1][..], &bits.to_le_bytes()].concat()
}

fn attribute(number: u8, key: &str, text: &str) -> Vec<u8> {
    field(number, &[field(1, key.as_bytes()), field(2, &field(1, text.as_bytes()))].concat())
}

#[test]
fn deltas_add_up_even_when_equal() {
    let intervals = [["01T10:00", "01T10:01"], ["01T10:01", "01T10:02"]];
    assert_eq!(output_of(&intervals.map(|interval| metric("sum", DELTA, interval, 100))), Some(200));
}

#[test]
fn a_cumulative_series_counts_its_last_value_before_each_reset() {
    let readings = [
        (["01T10:00", "01T10:01"], 100),
        (["01T10:00", "01T10:02"], 250),
        // It falls, without a new start.
        (["01T10:00", "01T10:03"], 30),
        (["01T10:00", "01T10:04"], 40),
        // It restarts, at more than it ever had.
        (["01T10:05", "01T10:06"], 500),
    ];
    let metrics = readings.map(|(interval, tokens)| metric("sum", CUMULATIVE, interval, tokens));
    assert_eq!(output_of(&metrics), Some(250 + 40 + 500));
}

#[test]
fn a_histogram_of_either_form_gives_its_sum_as_tokens_and_its_count_as_calls() {
    for (form, number, attributes) in [("histogram", 9, 9), ("exponentialHistogram", 10, 1)] {
        let user = User::new();
        let client = Client::new(user.ledger(), "gen-ai");
        client.export("metrics", &metric(form, DELTA, ["01T10:00", "01T10:01"], 700));
        let [start, end] = ["01T11:00", "01T11:01"].map(|time| nanos(time).parse().unwrap());
        let kind = attribute(attributes, "gen_ai.token.type", "output");
        let point = [kind, fixed(2, start), fixed(3, end), fixed(4, 2), fixed(5, 50f64.to_bits())].concat();
        let data = field(number, &[field(1, &point), vec![2 << 3, DELTA]].concat());
        let body = field(1, &field(2, &field(2, &[field(1, b"gen_ai.client.token.usage"), data].concat())));
        client.send(&client.request(
            "/v1/metrics",
            "Host: localhost\r\nContent-Type: application/x-protobuf\r\n",
            &body,
        ));
        let found = totals(&client.ledger);
        assert_eq!((found.output, found.calls, found.total_input), (Some(750), 5, None), "{form}");
    }
}

#[test]
fn an_interval_that_crosses_days_stays_a_span() {
    let user = User::new();
    let client = Client::new(user.ledger(), "gen-ai");
    client.export("metrics", &metric("sum", DELTA, ["01T23:00", "02T00:00"], 5));
    client.export("metrics", &metric("sum", DELTA, ["02T23:00", "03T01:00"], 70));
    let report = client.ledger.report(&Query::new(Grouping::Day)).unwrap();
    let rows: Vec<_> = report.rows.iter().map(|row| (row.period.as_deref(), row.figures.output)).collect();
    assert_eq!(rows, [(Some("2026-03-01"), Some(5))]);
    assert_eq!((report.spans[0].figures.output, report.totals.output), (Some(70), Some(75)));
}

#[test]
fn sampled_spans_are_a_lower_bound_that_metrics_complete() {
    let user = User::new();
    let client = Client::new(user.ledger(), "gen-ai");
    client.export("traces", &traces(vec![span(1, "chat", "x=y,ot=rv:1;th:c"), span(2, "chat", "ot=th:0")]));
    let found = totals(&client.ledger);
    assert_eq!((found.known_tokens, found.inexact_tokens), (240, 120));
    client.export("metrics", &metric("histogram", DELTA, ["01T10:00", "01T10:01"], 65));
    let found = totals(&client.ledger);
    assert_eq!((found.output, found.calls), (Some(65), 3));
}

#[test]
fn a_call_counts_once_across_its_span_in_both_encodings_its_event_and_its_parent() {
    let user = User::new();
    let client = Client::new(user.ledger(), "gen-ai");
    let counts = [("gen_ai.usage.input_tokens", "100"), ("gen_ai.usage.output_tokens", "20")];
    let ids =
        [field(1, &0x0af7651916cd43dd8448eb211c80319c_u128.to_be_bytes()), field(2, &1u64.to_be_bytes())];
    let end = fixed(8, nanos("01T10:00").parse().unwrap());
    let binary = [ids.concat(), end, counts.map(|(key, count)| attribute(9, key, count)).concat()].concat();
    let body = field(1, &field(2, &field(2, &binary)));
    client.send(&client.request(
        "/v1/traces",
        "Host: localhost\r\nContent-Type: application/x-protobuf\r\n",
        &body,
    ));
    assert_eq!(totals(&client.ledger).known_tokens, 120);
    client.export("traces", &traces(vec![span(1, "chat", ""), span(9, "invoke_agent", "")]));
    client.export("logs", &logs(vec![span(1, "chat", "")]));
    assert_eq!(totals(&client.ledger).known_tokens, 120);
}

#[test]
fn retransmitted_events_write_nothing() {
    let user = User::new();
    let client = Client::new(user.ledger(), "claude");
    let request = logs(vec![api_request("a", json!(5)), api_request("b", json!("5"))]);
    let revisions = [(); 2].map(|()| {
        client.export("logs", &request);
        client.ledger.read(|reader| Ok(reader.revision())).unwrap()
    });
    assert_eq!((revisions[1], totals(&client.ledger).calls), (revisions[0], 2));
}

#[test]
fn a_flawed_item_is_a_partial_success_that_its_source_shows() {
    let user = User::new();
    let client = Client::new(user.ledger(), "claude");
    let outputs = [json!(7.0), json!(-1), json!(1.5), json!("many")];
    let events = ["a", "b", "c", "d"].into_iter().zip(outputs).map(|(id, output)| api_request(id, output));
    assert_eq!(client.export("logs", &logs(events.collect()))["partialSuccess"]["rejectedLogRecords"], "3");
    assert_eq!(totals(&client.ledger).output, Some(7));
    for (days, status) in [(0, SourceStatus::Partial), (31, SourceStatus::Partial), (1, SourceStatus::Ok)] {
        user.advance(chrono::TimeDelta::days(days));
        client.export("logs", &logs(vec![api_request(&format!("after {days}"), json!(5))]));
        assert_eq!(client.ledger.sources().unwrap()[0].status, status);
    }
}

#[test]
fn usage_that_could_count_beside_an_agents_logs_is_rejected() {
    let user = User::new();
    let codex = Client::new(user.ledger(), "codex");
    let of_claude = codex.export("logs", &logs(vec![api_request("a", json!(5))]));
    assert_eq!(of_claude["partialSuccess"]["rejectedLogRecords"], "1");
    let without_session =
        Client::new(user.ledger(), "copilot").export("traces", &traces(vec![span(1, "chat", "")]));
    assert_eq!(without_session["partialSuccess"]["rejectedSpans"], "1");
    assert_eq!(totals(&codex.ledger).calls, 0);
}

#[test]
fn a_file_is_imported_whole_or_not_at_all() {
    let user = User::new();
    let ledger = user.ledger();
    let [first, second] = ["a", "b"].map(|id| logs(vec![api_request(id, json!(5))]));
    let import = |content: String| {
        user.write("export.jsonl", content);
        ledger.import_telemetry("claude", &user.path("export.jsonl"))
    };
    assert!(import(format!("{first}\n{{\"other\": 1}}\n")).unwrap_err().to_string().contains("value 2"));
    let endless = format!("{first}\n{{\"resourceLogs\": \"{}", "x".repeat(33 << 20));
    assert!(import(endless).unwrap_err().to_string().contains("larger than 32 MiB"));
    assert_eq!(totals(&ledger).calls, 0);
    assert!(import(format!("\u{FEFF}{first}\r\n\r\n{{\"resourceLogs\": [")).unwrap().is_unfinished);
    assert_eq!(import(format!("{first}\n{second:#}")).unwrap().requests, 2);
    assert_eq!(totals(&ledger).calls, 2);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_request_gives_an_error_or_counts_that_can_be_true(place: prop::sample::Index, byte: u8, is_json: bool) {
        let said = [("event.name", "api_request"), ("input_tokens", "10"), ("output_tokens", "20")];
        let record = [fixed(1, nanos("01T10:00").parse().unwrap()), said.map(|(key, text)| attribute(6, key, text)).concat()];
        let (encoding, mut body) = match is_json {
            true => (Encoding::Json, logs(vec![api_request("a", json!(20))]).to_string().into_bytes()),
            false => (Encoding::Protobuf, field(1, &field(2, &field(2, &record.concat())))),
        };
        let read = |body: &[u8]| decode(Sender { agent: "claude", has_logs: true }, Signal::Logs, encoding, body);
        prop_assert_eq!(read(&body).unwrap().records.len(), 1);
        let place = place.index(body.len());
        prop_assert!(place == 0 || read(&body[..place]).is_err());
        body[place] = byte;
        for record in read(&body).map_or(Vec::new(), |usage| usage.records) {
            let is_sound = matches!(record, tokledger::core::Record::Call(call) if call.usage.validate().is_ok());
            prop_assert!(is_sound);
        }
    }
}
