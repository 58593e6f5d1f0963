//! The real size of the context and the state of the cache, learned from the usage that the provider reports.

use crate::price::{self, Rates};
use bursar_protocol::Millis;
use bursar_protocol::model::Model;
use bursar_protocol::transcript::Usage;
use serde::{Deserialize, Serialize};

/// Tokens of evidence that the belief "estimates are right" is worth.
const PRIOR_TOKENS: f64 = 4000.0;
/// Providers cache nothing shorter.
const CACHEABLE_TOKENS: u32 = 4096;
const MISSES_WITHOUT_CACHE: u32 = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Meter {
    last: Option<Reading>,
    pub requests: u32,
    /// Growth between requests, as the provider counted it and as it was estimated.
    real_growth: f64,
    estimated_growth: f64,
    misses_in_a_row: u32,
    /// The least that a request has held beyond the estimate for its messages.
    before_messages: Option<u32>,
    /// Requests since bursar last changed the start of the prompt.
    unbroken: u32,
    /// The longest pause that this model's cache was seen to outlast.
    outlasted: Millis,
    /// bursar has changed the start of the prompt since the last request.
    broken: bool,
    level_changed: bool,
    /// On this model a level change was seen to keep the cache.
    pub level_keeps_cache: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub reply: String,
    pub model: String,
    pub time: Millis,
    pub usage: Usage,
    /// The estimate for the messages of that request.
    pub estimate: u32,
    /// Real tokens that the request lacked, and that it carried because they were fetched again.
    #[serde(default)]
    pub set_aside: u32,
    #[serde(default)]
    pub read_back: u32,
}

impl Meter {
    pub fn observe(&mut self, reading: Reading) {
        let context = reading.usage.context();
        match self.last.take() {
            Some(last) if last.reply == reading.reply => return self.last = Some(last),
            Some(last) if last.model == reading.model => {
                let before = last.usage.context();
                // Reasoning grows the context unseen, so only steps that are mostly tool output tell the scale.
                let estimated = reading.estimate.saturating_sub(last.estimate);
                if !self.broken && context > before && estimated >= last.usage.output.saturating_mul(4).max(300) {
                    self.real_growth += f64::from(context - before);
                    self.estimated_growth += f64::from(estimated);
                }
                if before >= CACHEABLE_TOKENS && f64::from(reading.usage.cache_read) >= 0.95 * f64::from(before) {
                    self.outlasted = self.outlasted.max(reading.time - last.time);
                }
                if self.level_changed && !self.broken && before >= CACHEABLE_TOKENS {
                    self.level_keeps_cache = f64::from(reading.usage.cache_read) >= 0.95 * f64::from(before);
                }
                if reading.usage.cache_read > 0 {
                    self.misses_in_a_row = 0;
                } else if !self.broken && !self.level_changed && before >= CACHEABLE_TOKENS {
                    self.misses_in_a_row += 1;
                }
            }
            _ => (self.misses_in_a_row, self.outlasted, self.level_keeps_cache) = (0, 0, false),
        }
        let beyond = context.saturating_sub(self.scaled(reading.estimate));
        self.before_messages = Some(self.before_messages.map_or(beyond, |least| least.min(beyond)));
        (self.requests, self.unbroken) = (self.requests + 1, self.unbroken + 1);
        (self.last, self.broken, self.level_changed) = (Some(reading), false, false);
    }

    pub fn last(&self) -> Option<&Reading> {
        self.last.as_ref()
    }

    /// Real tokens for an estimate.
    pub fn scaled(&self, estimate: u32) -> u32 {
        (f64::from(estimate) * self.scale()) as u32
    }

    /// The estimate for real tokens.
    pub fn unscaled(&self, real: u32) -> u32 {
        (f64::from(real) / self.scale()) as u32
    }

    /// The size of the next request, given the estimate for its messages.
    pub fn context(&self, estimate: u32) -> u32 {
        let (real, then) = self.last.as_ref().map_or((0, 0), |last| (last.usage.context(), last.estimate));
        let moved = real.saturating_add(self.scaled(estimate)).saturating_sub(self.scaled(then));
        // Usage that the messages alone contradict is not to be believed.
        moved.max(estimate / 2)
    }

    /// Whether the next request would miss the cache whatever bursar did.
    pub fn is_cold(&self, model: &Model, now: Millis) -> bool {
        let stated = price::cache_lifetime(model);
        // A cache that has clearly outlasted its stated life is of a longer kind: the next one up lasts an hour.
        let lifetime = if self.outlasted > stated * 3 / 2 { (self.outlasted * 2).max(3_600_000) } else { stated };
        let warm = |last: &Reading| last.model == model.id && now - last.time <= lifetime;
        !self.last.as_ref().is_some_and(warm)
    }

    /// Whether the cached messages are lost already, by age or by a change that bursar has made.
    pub fn is_lost(&self, model: &Model, now: Millis) -> bool {
        self.broken || self.level_changed && !self.level_keeps_cache || self.is_cold(model, now)
    }

    /// The model's rates; where nothing is ever cached, a read costs what a miss does.
    pub fn rates(&self, model: &Model, context: u32) -> Rates {
        let rates = price::rates(model, context);
        if self.caches() { rates } else { Rates { read: rates.miss, ..rates } }
    }

    pub fn caches(&self) -> bool {
        self.misses_in_a_row < MISSES_WITHOUT_CACHE
    }

    /// The system prompt and the tools.
    pub fn before_messages(&self) -> u32 {
        self.before_messages.unwrap_or(0)
    }

    pub fn requests_unbroken(&self) -> u32 {
        self.unbroken
    }

    pub fn prefix_changed(&self) -> bool {
        self.broken
    }

    pub fn note_prefix_change(&mut self) {
        (self.broken, self.unbroken) = (true, 0);
    }

    pub fn note_level_change(&mut self) {
        self.level_changed = true;
    }

    pub fn scale(&self) -> f64 {
        ((self.real_growth + PRIOR_TOKENS) / (self.estimated_growth + PRIOR_TOKENS)).clamp(0.5, 2.0)
    }
}
