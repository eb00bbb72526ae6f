//! Converts the public price data sets into a [`Catalog`].
//!
//! genai-prices is the base, as only it has history. LiteLLM fills its gaps, and a small overlay corrects both.

mod genai;
mod litellm;
mod merge;

use serde_json::Value;

use crate::{Catalog, Rate, RateError};

/// Why a feed cannot be used. One bad entry refuses the whole feed.
#[derive(Debug, thiserror::Error)]
pub enum FeedError {
    /// It is not JSON of the expected shape.
    #[error("the {feed} data is not in the expected form: {cause}")]
    Json {
        /// The data set.
        feed: &'static str,
        /// What the parser found.
        cause: serde_json::Error,
    },
    /// A model's entry is invalid.
    #[error("the {feed} data for {model:?} is invalid: {cause}")]
    Model {
        /// The data set.
        feed: &'static str,
        /// The model.
        model: String,
        /// What is wrong.
        cause: String,
    },
    /// It holds no usable price.
    #[error("the {0} data holds no prices")]
    Empty(&'static str),
}

/// Converts genai-prices' `data.json` (a list of providers, bare or wrapped) and LiteLLM's
/// `model_prices_and_context_window.json`. [`crate::PriceSnapshot::new`] validates the result.
pub fn convert(genai_prices_json: &str, litellm_json: &str) -> Result<Catalog, FeedError> {
    Ok(merge::merge(genai::convert(genai_prices_json)?, litellm::convert(litellm_json)?))
}

/// A JSON number times 10^`shift`.
fn rate(value: &Value, shift: i32) -> Result<Rate, RateError> {
    match value {
        Value::Number(number) => Rate::parse_rounded(&number.to_string(), shift),
        Value::String(text) => Rate::parse_rounded(text, shift),
        _ => Err(RateError::Syntax),
    }
}

type Invalid = Box<dyn std::error::Error>;
