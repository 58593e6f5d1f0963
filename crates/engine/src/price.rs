//! What tokens cost.

use bursar_protocol::Millis;
use bursar_protocol::model::{Model, Price};
use bursar_protocol::transcript::Usage;

/// Stands in where a model shows no price, so that moves can still be compared. Never shown as dollars.
pub const RELATIVE: Price = Price { input: 1.0, output: 4.0, cache_read: 0.1, cache_write: 1.0 };

/// Where a cache hits only at marked points, no more is taken to lie before the first message and outlast an edit.
pub const MAX_SYSTEM_TOKENS: u32 = 25_000;

/// USD for one token.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    /// A prompt token that is not in the cache.
    pub miss: f64,
    pub read: f64,
    pub output: f64,
}

pub fn is_priced(model: &Model) -> bool {
    model.price != Price::default()
}

/// A model without a price is taken to run on the user's machine, unless its provider sells subscriptions, for which
/// hosts show no price either.
pub fn is_local(model: &Model) -> bool {
    const SUBSCRIPTIONS: [&str; 6] =
        ["anthropic", "github-copilot", "openai", "openai-codex", "opencode", "opencode-go"];
    let provider = model.provider();
    !is_priced(model)
        && !SUBSCRIPTIONS.contains(&provider)
        && !provider.contains("-coding")
        && !provider.contains("-plan")
}

/// The model at the prices of this hour. OpenCode Go lists DeepSeek's off-peak ones.
pub fn in_force(mut model: Model, now: Millis) -> Model {
    if model.provider() == "opencode-go" && model.name().contains("deepseek") && is_deepseek_peak(now) {
        for price in model.long_prompt_prices.iter_mut().map(|tier| &mut tier.price).chain([&mut model.price]) {
            let Price { input, output, cache_read, cache_write } = price;
            [input, output, cache_read, cache_write].into_iter().for_each(|usd| *usd *= 2.0);
        }
    }
    model
}

/// A long prompt reprices the whole request.
pub fn price_at(model: &Model, prompt_tokens: u32) -> Price {
    let reached = model.long_prompt_prices.iter().filter(|tier| prompt_tokens > tier.above);
    reached.max_by_key(|tier| tier.above).map_or(model.price, |tier| tier.price)
}

pub fn rates(model: &Model, prompt_tokens: u32) -> Rates {
    let price = if is_priced(model) { price_at(model, prompt_tokens) } else { RELATIVE };
    Rates { miss: price.input.max(price.cache_write) / 1e6, read: price.cache_read / 1e6, output: price.output / 1e6 }
}

/// The bill for one request, if the model has a price.
pub fn usd(model: &Model, usage: &Usage) -> Option<f64> {
    let rates = rates(model, usage.context());
    let fresh = price_at(model, usage.context()).input / 1e6;
    let bill = f64::from(usage.input) * fresh
        + f64::from(usage.cache_write) * rates.miss
        + f64::from(usage.cache_read) * rates.read
        + f64::from(usage.output) * rates.output;
    is_priced(model).then_some(bill)
}

/// `usage` with more or fewer tokens read from the cache, and more or fewer that missed it.
pub fn resized(usage: Usage, read: i64, missed: i64) -> Usage {
    let moved = |tokens: u32, by: i64| (i64::from(tokens) + by).clamp(0, u32::MAX.into()) as u32;
    // Fewer come off the written tokens first; more are written, which is what a miss costs.
    let beyond_written = (i64::from(usage.cache_write) + missed).min(0);
    Usage {
        input: moved(usage.input, beyond_written),
        cache_read: moved(usage.cache_read, read),
        cache_write: moved(usage.cache_write, missed),
        ..usage
    }
}

/// Whether most of the request before was sent again uncached. A shared system prompt may still hit.
pub fn looks_cold(usage: &Usage, before: &Usage) -> bool {
    usage.cache_read < before.context().min(usage.context()) / 2
}

/// How long an unused cache entry lives. Where providers promise nothing this errs long, since taking a warm cache
/// for cold is the costly mistake.
pub fn cache_lifetime(model: &Model) -> Millis {
    let seconds = model.cache_seconds.unwrap_or(match model.name() {
        name if name.contains("deepseek") => 86_400,
        name if name.contains("claude") => 300,
        _ => 3600,
    });
    Millis::from(seconds) * 1000
}

/// DeepSeek charges double on weekdays from 01:00 to 04:00 and from 06:00 to 10:00 UTC.
pub fn is_deepseek_peak(now: Millis) -> bool {
    let hours = now.div_euclid(3_600_000);
    // The epoch began on a Thursday.
    let weekday = (hours.div_euclid(24) + 3).rem_euclid(7) < 5;
    weekday && matches!(hours.rem_euclid(24), 1..4 | 6..10)
}
