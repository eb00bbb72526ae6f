//! Judges a request by its head, before a byte of its body is read.

use tokledger_adapters::otlp::{Encoding, Signal};

use super::Token;
use super::http::{Framing, Head};
use super::reply::{
    BAD_REQUEST, FORBIDDEN, NOT_FOUND, Refusal, UNAUTHORIZED, UNAVAILABLE, UNSUPPORTED, WRONG_METHOD,
};
use crate::{Ledger, private_file};

const LOOPBACK_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];
const BROWSER_HEADERS: [&str; 2] = ["origin", "sec-fetch-site"];
const PROXY_HEADERS: [&str; 3] = ["forwarded", "via", "x-real-ip"];
/// Two of one of these could be read in two ways.
const SINGLE_HEADERS: [&str; 6] =
    ["host", "authorization", "content-length", "transfer-encoding", "content-encoding", "content-type"];

/// A request whose body may be read.
pub(super) struct Admitted {
    pub agent: String,
    pub signal: Signal,
    pub encoding: Encoding,
    pub framing: Framing,
    pub is_gzip: bool,
}

pub(super) fn admit(ledger: &Ledger, head: &Head) -> Result<Admitted, Refusal> {
    if SINGLE_HEADERS.iter().any(|name| head.headers.iter().filter(|header| header.0 == *name).count() > 1) {
        return Err(Refusal::new(BAD_REQUEST, "a header is repeated"));
    }
    check_origin(head)?;
    let agent = authenticate(ledger, head)?;
    let path = head.target.split('?').next().unwrap_or_default();
    let signal = Signal::ALL.into_iter().find(|signal| path.strip_prefix("/v1/") == Some(signal.name()));
    let signal =
        signal.ok_or(Refusal::new(NOT_FOUND, "the paths are /v1/logs, /v1/metrics and /v1/traces"))?;
    if head.method != "POST" {
        return Err(Refusal::new(WRONG_METHOD, "only POST is accepted"));
    }
    let encoding = encoding(head).ok_or(Refusal::new(
        UNSUPPORTED,
        "the content type is neither application/x-protobuf nor application/json",
    ))?;
    let is_gzip = head.says("content-encoding", "gzip");
    if !is_gzip && head.header("content-encoding").is_some() && !head.says("content-encoding", "identity") {
        return Err(Refusal::new(UNSUPPORTED, "the only compression is gzip"));
    }
    Ok(Admitted { agent, signal, encoding, framing: framing(head)?, is_gzip })
}

pub(super) fn encoding(head: &Head) -> Option<Encoding> {
    match head.header("content-type")?.split(';').next()?.trim().to_ascii_lowercase().as_str() {
        "application/x-protobuf" | "application/protobuf" => Some(Encoding::Protobuf),
        "application/json" => Some(Encoding::Json),
        _ => None,
    }
}

/// A connection from loopback may still come from a web page, a rebound name or a tunnel to another machine.
fn check_origin(head: &Head) -> Result<(), Refusal> {
    let names = || head.headers.iter().map(|header| header.0.as_str());
    if names().any(|name| BROWSER_HEADERS.contains(&name)) {
        return Err(Refusal::new(FORBIDDEN, "requests from a browser are not accepted"));
    }
    if names().any(|name| PROXY_HEADERS.contains(&name) || name.starts_with("x-forwarded-")) {
        return Err(Refusal::new(FORBIDDEN, "forwarded requests are not accepted"));
    }
    let host = head.header("host").ok_or(Refusal::new(BAD_REQUEST, "the Host header is missing"))?;
    let name =
        host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |parts| parts.0);
    if !LOOPBACK_NAMES.iter().any(|known| known.eq_ignore_ascii_case(name)) {
        return Err(Refusal::new(FORBIDDEN, "the Host header does not name this machine's loopback"));
    }
    Ok(())
}

fn authenticate(ledger: &Ledger, head: &Head) -> Result<String, Refusal> {
    let credentials = head.header("authorization").and_then(|value| value.split_once(' '));
    let (_, secret) = credentials
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .ok_or(Refusal::new(UNAUTHORIZED, "the bearer token is missing"))?;
    let token = private_file::read_json::<Token>(&ledger.token_file(secret.trim()))
        .map_err(|_| Refusal::new(UNAVAILABLE, "the tokens cannot be read"))?
        .ok_or(Refusal::new(UNAUTHORIZED, "the bearer token is wrong or revoked"))?;
    if ledger.settings.sources.disabled.iter().any(|entry| entry.eq_ignore_ascii_case(&token.agent)) {
        return Err(Refusal::new(FORBIDDEN, "the token's agent is disabled in the settings"));
    }
    Ok(token.agent)
}

fn framing(head: &Head) -> Result<Framing, Refusal> {
    let framing = match (head.header("content-length"), head.header("transfer-encoding")) {
        (None, None) => Some(Framing::Length(0)),
        (Some(length), None) if !length.starts_with('+') => length.parse().ok().map(Framing::Length),
        (None, Some(coding)) if coding.eq_ignore_ascii_case("chunked") => Some(Framing::Chunked),
        _ => None,
    };
    framing.ok_or(Refusal::new(BAD_REQUEST, "the length of the body is unclear"))
}
