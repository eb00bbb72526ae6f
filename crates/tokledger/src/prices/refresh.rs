//! Downloads the public price feeds. This is the only request that tokledger ever sends.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use tokledger_pricing::{PastPrices, PriceSnapshot, feeds};
use ureq::http::Uri;
use ureq::tls::TlsConfig;

use super::{MAX_DATA_BYTES, PriceUpdate};
use crate::{Ledger, Result, private_file};

/// Where prices are downloaded from. An address must be HTTPS, unless it is on this machine.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PriceFeeds {
    /// genai-prices' `data.json`.
    pub genai_prices_url: String,
    /// LiteLLM's `model_prices_and_context_window.json`.
    pub litellm_url: String,
    /// How long each download may take.
    pub timeout: Duration,
}

impl Default for PriceFeeds {
    fn default() -> Self {
        const HOST: &str = "https://raw.githubusercontent.com";
        Self {
            genai_prices_url: format!("{HOST}/pydantic/genai-prices/main/prices/new_data/v2/data.json"),
            litellm_url: format!("{HOST}/BerriAI/litellm/main/model_prices_and_context_window.json"),
            timeout: Duration::from_secs(60),
        }
    }
}

impl Ledger {
    /// Downloads both feeds, with requests that say nothing about the user, and merges them into the saved
    /// snapshot. [`Ledger::reopen`] brings the result into force.
    ///
    /// Fails, and changes nothing, if a download fails or any price in it is invalid.
    pub fn refresh_prices(&self, feeds: &PriceFeeds, past: PastPrices) -> Result<PriceUpdate> {
        let fetch = |url: &str| {
            download(url, feeds.timeout)
                .map_err(|cause| self.not_updated(format!("cannot download {url}: {cause}")))
        };
        let catalog = feeds::convert(&fetch(&feeds.genai_prices_url)?, &fetch(&feeds.litellm_url)?)
            .map_err(|cause| self.not_updated(cause))?;
        self.update_prices(past, |current| {
            PriceSnapshot::new(None, self.now().max(current.as_of()), &catalog)
        })
    }
}

fn download(url: &str, timeout: Duration) -> Result<String, Box<dyn std::error::Error>> {
    let uri: Uri = url.parse()?;
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    // Public price lists have no use for post-quantum secrecy, and ring builds with a plain C compiler.
    #[allow(deprecated)]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let config = ureq::Agent::config_builder()
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(crypto).build())
        .timeout_global(Some(timeout))
        .user_agent("tokledger");
    let config = if is_local { config.proxy(None).max_redirects(0) } else { config.https_only(true) };
    let response = config.build().new_agent().get(uri).call()?;
    if !response.status().is_success() {
        return Err(ureq::Error::StatusCode(response.status().as_u16()).into());
    }
    Ok(private_file::read_text(response.into_body().into_reader(), MAX_DATA_BYTES)?)
}
