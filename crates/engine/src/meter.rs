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
                if !self.broken && context > before && reading.estimate > last.estimate {
                    self.real_growth += f64::from(context - before);
                    self.estimated_growth += f64::from(reading.estimate - last.estimate);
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
            _ => (self.misses_in_a_row, self.level_keeps_cache) = (0, false),
        }
        self.requests += 1;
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
        let warm = |last: &Reading| last.model == model.id && now - last.time <= price::cache_lifetime(model);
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

    pub fn prefix_changed(&self) -> bool {
        self.broken
    }

    pub fn note_prefix_change(&mut self) {
        self.broken = true;
    }

    pub fn note_level_change(&mut self) {
        self.level_changed = true;
    }

    fn scale(&self) -> f64 {
        ((self.real_growth + PRIOR_TOKENS) / (self.estimated_growth + PRIOR_TOKENS)).clamp(0.5, 2.0)
    }
}
