//! Requests that must be refused, and store nothing.

use std::io::Write;
use std::time::Duration;

use serde_json::json;
use tokledger::receiver::{Limits, Receiver};

use crate::client::{Client, JSON, api_request, exchange, gzip, logs};
use crate::user::{User, totals};

fn one_call() -> Vec<u8> {
    logs(vec![api_request("a", json!(5))]).to_string().into_bytes()
}

fn limited(user: &User, limits: Limits) -> Client {
    Client::with_limits(user.ledger(), "claude", limits)
}

#[test]
fn each_bad_request_gets_its_status_and_stores_nothing() {
    let user = User::new();
    let client = Client::new(user.ledger(), "claude");
    let good = String::from_utf8(client.request("/v1/logs", JSON, &one_call())).unwrap();
    let with = |header: &str| ("Host:", format!("{header}\r\nHost:"));
    let instead = |old, new: &str| (old, new.to_owned());
    let cases = [
        (instead("Authorization", "X-Other"), 401),
        (instead("Bearer tkl_", "Bearer tkl_0"), 401),
        (instead("Bearer", "Basic"), 401),
        (with("Origin: http://localhost"), 403),
        (with("Sec-Fetch-Site: same-origin"), 403),
        (with("X-Forwarded-For: 127.0.0.1"), 403),
        (with("Forwarded: for=192.0.2.1"), 403),
        (instead("127.0.0.1", "example.invalid:4318"), 403),
        (instead("127.0.0.1", "127.0.0.1.example.invalid"), 403),
        (instead("Host: 127.0.0.1\r\n", ""), 400),
        (with("Host: localhost"), 400),
        (with("Transfer-Encoding: chunked"), 400),
        (with("Content-Encoding: gzip"), 400),
        (instead("application/json", "application/x-protobuf"), 400),
        (instead("\"scopeLogs\":[", "\"scopeLogs\":{"), 400),
        (instead("HTTP/1.1", "HTTP/2.0"), 400),
        (instead("/v1/logs", "/v1/other"), 404),
        (instead("POST", "GET"), 405),
        (instead("Content-Length: ", "Content-Length: 999999"), 413),
        (instead("application/json", "text/plain"), 415),
        (with("Content-Encoding: br"), 415),
        (with(&format!("X-Long: {}", "x".repeat(20_000))), 431),
    ];
    for ((old, new), status) in cases {
        assert_eq!(client.send(good.replacen(old, &new, 1).as_bytes()).status, status, "{new:.60}");
    }
    assert_eq!(client.ledger.sources().unwrap(), []);
    assert_eq!((client.send(good.as_bytes()).status, totals(&client.ledger).calls), (200, 1));
    assert!(client.receiver.address().ip().is_loopback());
}

#[test]
fn size_limits_hold_for_chunks_compression_and_content() {
    let user = User::new();
    let client = limited(&user, Limits { body_bytes: 100_000, ..Limits::default() });
    let padded = |length| {
        let mut body = one_call();
        body.resize(length, b' ');
        body
    };
    let status = |header: &str, body: &[u8]| {
        client.send(&client.request("/v1/logs", &format!("{JSON}{header}"), body)).status
    };
    assert_eq!(status("Transfer-Encoding: chunked\r\n", &padded(100_001)), 413);
    assert_eq!(status("Content-Encoding: gzip\r\n", &gzip(&padded(5 << 20))), 413);
    let crowded = logs(vec![json!({"attributes": vec![json!({"key": "k", "value": {}}); 1025]})]);
    assert_eq!(status("", crowded.to_string().as_bytes()), 413);
    assert_eq!(status("", &b"[".repeat(90_000)), 400);
    assert_eq!(totals(&client.ledger).calls, 0);
    assert_eq!(
        status("Transfer-Encoding: chunked\r\nContent-Encoding: gzip\r\n", &gzip(&padded(100_000))),
        200
    );
}

#[test]
fn a_small_request_cannot_unfold_into_countless_items() {
    let user = User::new();
    let client = Client::new(user.ledger(), "claude");
    let body = gzip(logs(vec![json!({}); 50_001]).to_string().as_bytes());
    let request = client.request("/v1/logs", &format!("{JSON}Content-Encoding: gzip\r\n"), &body);
    assert_eq!(client.send(&request).status, 413);
}

#[test]
fn memory_that_a_refused_request_took_is_given_back() {
    let user = User::new();
    let client = limited(&user, Limits { buffered_bytes: 1000, ..Limits::default() });
    assert_eq!(client.send(&client.request("/v1/logs", JSON, &[b' '; 1001])).status, 503);
    assert_eq!(client.send(&client.request("/v1/logs", JSON, &one_call())).status, 200);
}

#[test]
fn a_client_that_stalls_or_trickles_is_timed_out() {
    let user = User::new();
    let time = Duration::from_millis(200);
    let client = limited(&user, Limits { head_time: time, body_time: time, ..Limits::default() });
    let request = client.request("/v1/logs", JSON, &one_call());
    for sent in [0, 20, request.len() - 1] {
        assert_eq!(client.send(&request[..sent]).status, 408);
    }
    let mut stream = client.connect();
    for piece in request.chunks(request.len() / 10) {
        stream.write_all(piece).unwrap();
        std::thread::sleep(time / 3);
    }
    assert_eq!((exchange(&stream, b"").status, totals(&client.ledger).calls), (408, 0));
}

#[test]
fn a_flood_of_requests_or_connections_is_told_to_wait() {
    let user = User::new();
    let client = limited(&user, Limits { requests_per_second: 1, ..Limits::default() });
    let request = client.request("/v1/logs", JSON, b"{}");
    let refused = (0..100).map(|_| client.send(&request)).find(|answer| answer.status != 200).unwrap();
    assert!(refused.status == 429 && refused.head.contains("Retry-After"), "{refused:?}");

    let client = limited(&user, Limits { connections: 2, ..Limits::default() });
    let request = client.request("/v1/logs", JSON, b"{}");
    let open = [client.connect(), client.connect()];
    assert_eq!(client.send(&request).status, 503);
    assert_eq!(exchange(&open[0], &request).status, 200);
    drop(open);
    user.until(|| client.send(&request).status == 200);
}

#[test]
fn a_revoked_token_is_refused_at_once_and_others_stay() {
    let user = User::new();
    let mut client = Client::new(user.ledger(), "claude");
    let second = client.ledger.issue_token(" Claude").unwrap();
    assert!(client.ledger.issue_token("claud").is_err());
    client.ledger.revoke_tokens(&client.secret).unwrap();
    assert_eq!(client.send(&client.request("/v1/logs", JSON, b"{}")).status, 401);
    assert_eq!(client.ledger.tokens().unwrap(), [second.token]);
    client.secret = second.secret;
    assert_eq!(client.send(&client.request("/v1/logs", JSON, b"{}")).status, 200);
    assert_eq!(client.ledger.revoke_tokens("claude").unwrap().len(), 1);
    assert!(client.ledger.revoke_tokens("claude").is_err());
}

#[test]
fn a_disabled_agent_is_not_received() {
    let user = User::new();
    user.write("own/config.toml", "sources.disabled = ['claude']");
    let client = Client::new(user.ledger(), "claude");
    assert_eq!(client.send(&client.request("/v1/logs", JSON, &one_call())).status, 403);
}

#[test]
fn a_request_that_cannot_be_committed_is_not_acknowledged() {
    let user = User::new();
    let client = Client::new(user.ledger(), "claude");
    let request = client.request("/v1/logs", JSON, &one_call());
    std::fs::rename(user.path("own/ledger.db"), user.path("away")).unwrap();
    assert_eq!(client.send(&request).status, 503);
    std::fs::rename(user.path("away"), user.path("own/ledger.db")).unwrap();
    assert_eq!((client.send(&request).status, totals(&client.ledger).calls), (200, 1));
}

#[test]
fn concurrent_senders_lose_nothing() {
    let user = User::new();
    let client = Client::new(user.ledger(), "claude");
    std::thread::scope(|scope| {
        for sender in 0..8 {
            let (client, event) = (&client, move |call| api_request(&format!("{sender}-{call}"), json!(1)));
            scope.spawn(move || {
                (0..10).for_each(|call| drop(client.export("logs", &logs(vec![event(call)]))))
            });
        }
    });
    assert_eq!((totals(&client.ledger).calls, client.receiver.traffic().records), (80, 80));
}

#[test]
fn a_taken_port_is_an_error_and_open_connections_do_not_keep_a_receiver_alive() {
    let user = User::new();
    let client = Client::new(user.ledger(), "claude");
    assert!(Receiver::start(user.ledger(), client.receiver.address().port()).is_err());
    let mut idle = client.connect();
    exchange(&idle, &client.request("/v1/logs", JSON, b"{}"));
    drop(client);
    assert_eq!(std::io::Read::read(&mut idle, &mut [0]).unwrap_or(0), 0);
}
