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
    /// The cache that is lost now or, for a refused change, all that would have been; where the model has a price.
    pub usd: Option<f64>,
}

/// A step up buys a better answer, so it only has a cap. A step down must repay the cache in saved reasoning. One below
/// `users_own` level must also repay the way back, which is then never refused.
pub fn quote(cx: &Context, from: Level, to: Level, users_own: Level, clean_steps: u32) -> Quote {
    let (model, meter, tokens) = (&cx.view.model, &cx.common.meter, cx.tokens());
    let rates = meter.rates(model, tokens);
    let keeps_cache = model.in_band_effort || meter.level_keeps_cache;
    let rewrite = |tokens: u32| if keeps_cache { 0.0 } else { f64::from(tokens) * (rates.miss - rates.read) };
    let cost = if meter.is_lost(model, cx.world.now) { 0.0 } else { rewrite(tokens) };
    let usd = is_priced(model).then_some(cost);
    if to > from {
        return Quote {
            worth_it: to <= users_own || usd.is_none_or(|usd| usd <= cx.config().think.max_raise_usd.0),
            usd,
        };
    }
    // The next failure ends the saving. A clean stretch is expected to last as long again as it has.
    let steps_left = f64::from(clean_steps.max(USUAL_STEPS));
    let saving = steps_left * (REASONING_TOKENS[from as usize] - REASONING_TOKENS[to as usize]) * rates.output;
    // It may not come to that, so only what every provider loses is counted: the messages.
    let way_back = if to < users_own { rewrite(meter.scaled(cx.view.transcript.tokens())) } else { 0.0 };
    let worth_it = saving >= cost + way_back;
    Quote { worth_it, usd: usd.map(|usd| if worth_it { usd } else { usd + way_back }) }
}
