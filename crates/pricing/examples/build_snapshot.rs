//! Prints a price snapshot made from the two feeds. `scripts/prices.py` runs this to renew the bundled one.

use std::fs::read_to_string;

use tokledger_core::parse_rfc3339;
use tokledger_pricing::{PriceSnapshot, feeds};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [genai_prices, litellm, as_of] = &arguments[..] else {
        return Err("usage: build_snapshot GENAI_PRICES.json LITELLM.json 2027-01-02T00:00:00Z".into());
    };
    let catalog = feeds::convert(&read_to_string(genai_prices)?, &read_to_string(litellm)?)?;
    print!("{}", PriceSnapshot::new(None, parse_rfc3339(as_of)?, &catalog)?.text());
    Ok(())
}
