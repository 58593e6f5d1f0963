//! Prices a level change against the cache that it would break.

use crate::context::Context;
use crate::price::is_priced;
use bursar_protocol::level::Level;

/// Assumed reasoning tokens in one request, by level.
const REASONING_TOKENS: [f64; 4] = [150.0, 600.0, 2000.0, 4000.0];
/// Most of people's turns end within this many requests.
const USUAL_STEPS: u32 = 4;

pub struct Quote {
    pub worth_it: bool,
    /// The lost cache, where the model has a price.
    pub usd: Option<f64>,
}

/// A step up buys a better answer, so it only has a cap. A step down must repay the cache in saved reasoning.
pub fn quote(cx: &Context, from: Level, to: Level, steps_so_far: u32) -> Quote {
    let (model, meter, tokens) = (&cx.view.model, &cx.common.meter, cx.tokens());
    let rates = meter.rates(model, tokens);
    let free = model.in_band_effort || meter.level_keeps_cache || meter.is_lost(model, cx.world.now);
    let cost = if free { 0.0 } else { f64::from(tokens) * (rates.miss - rates.read) };
    let usd = is_priced(model).then_some(cost);
    // A task is expected to run as long again as it has.
    let steps_left = f64::from(steps_so_far.max(USUAL_STEPS));
    let saving = steps_left * (REASONING_TOKENS[from as usize] - REASONING_TOKENS[to as usize]) * rates.output;
    let worth_it =
        if to > from { usd.is_none_or(|usd| usd <= cx.config().think.max_raise_usd.0) } else { saving >= cost };
    Quote { worth_it, usd }
}
