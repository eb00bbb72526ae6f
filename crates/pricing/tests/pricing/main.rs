//! Every expected amount here is worked out from the rates, apart from the code under test.

mod bundled;
mod feeds;
mod fixed_cases;
mod price_file;
mod properties;
mod snapshots;
mod unknowns;

use tokledger_core::{Context, Instant, Tokens, Usage, parse_rfc3339};
use tokledger_pricing::{PriceBook, Quote, Tariff};

fn time(text: &str) -> Instant {
    let full = if text.contains('T') { format!("{text}:00Z") } else { format!("{text}T00:00:00Z") };
    parse_rfc3339(&full).unwrap()
}

fn model(name: &str) -> Context {
    Context { model: Some(name.to_owned()), ..Context::default() }
}

fn on_tier(name: &str, service_tier: &str) -> Context {
    Context { service_tier: Some(service_tier.to_owned()), ..model(name) }
}

/// Uncached, read, written for the default lifetime, and output.
fn tokens([uncached, read, write, output]: [u64; 4]) -> Tokens {
    Tokens::with_uncached_input(Some(uncached), Some(read), Some(write))
        .cache_write_long(Some(0))
        .output(Some(output))
}

fn book_of(price_file: &str) -> PriceBook {
    PriceBook::default().with_price_text(price_file).unwrap()
}

/// The reference price of one call.
fn quote(tariff: &Tariff, at: &str, usage: impl Into<Usage>) -> Quote {
    let usage = usage.into();
    tariff.quote(Some(time(at)), Some(usage.tokens.known_input()), &usage).unwrap()
}

fn cost(quote: Quote) -> String {
    quote.cost.map_or("none".to_owned(), |cost| format!("{} {}", cost.currency, cost.amount))
}

fn cost_of(book: &PriceBook, context: &Context, at: &str, counts: [u64; 4]) -> String {
    cost(quote(&book.resolve("agent", context), at, tokens(counts)))
}
