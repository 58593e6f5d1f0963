//! What a host's catalogue says about a model.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct Model {
    /// `provider/model`.
    pub id: String,
    /// Context window in tokens.
    pub window: u32,
    pub price: Price,
    /// Prices for the whole request once its prompt passes a size.
    pub long_prompt_prices: Vec<LongPromptPrice>,
    /// The host's names for the thinking levels that the model has, lowest first.
    pub levels: Vec<String>,
    /// A level change travels inside the conversation, so the cache survives it.
    pub in_band_effort: bool,
    /// The host asks the provider to drop signed thinking whose prefix has changed.
    pub drops_stale_thinking: bool,
    /// The cache hits only at marked points, so an edit loses every cached message.
    pub breakpoint_cache: bool,
    /// How long an unused cache entry lives, where the host knows.
    pub cache_seconds: Option<u32>,
}

impl Model {
    pub fn provider(&self) -> &str {
        self.id.split_once('/').map_or("", |(provider, _)| provider)
    }

    pub fn name(&self) -> &str {
        self.id.split_once('/').map_or(&self.id, |(_, name)| name)
    }
}

/// USD per million tokens. All zero means that the model has no known price.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct LongPromptPrice {
    /// Prompt tokens above which `price` applies.
    pub above: u32,
    pub price: Price,
}
