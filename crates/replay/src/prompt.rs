//! The recorded prompt beside the one that bursar would have sent: what it lacks, and how much of it is cached.

use bursar_engine::item::Item;
use bursar_engine::ledger::Saving;
use bursar_engine::price::{self, resized};
use bursar_protocol::model::Model;
use bursar_protocol::transcript::Usage;
use std::collections::BTreeMap;

/// A tool output. All figures are real tokens.
#[derive(Clone, Copy)]
struct Output {
    /// Its place in the recorded prompt.
    start: f64,
    size: f64,
    /// The share of it that is set aside.
    absent: f64,
    /// It is a recall's, so the recorded prompt lacks it.
    recalled: bool,
}

/// For one stretch between the host's compactions.
#[derive(Default)]
pub struct Prompt {
    /// By the number of the event, for the calls that a request has carried.
    outputs: BTreeMap<usize, Output>,
    /// The recorded size of the latest request.
    context: u32,
    system: u32,
    /// The place of the first output that has changed since the latest request.
    changed_from: Option<f64>,
    /// How far a recall's request has cached the recorded prompt, and recalled text that came after it.
    recall: Option<(u32, f64)>,
}

pub struct Billed {
    pub usage: Usage,
    pub set_aside: i64,
    pub saving: Saving,
}

impl Prompt {
    /// Takes in the next recorded request, which adds the items of `step`; the first has the number `first`.
    pub fn grow(&mut self, usage: &Usage, first: usize, step: &[Item], scale: f64) {
        let (before, context) = (f64::from(self.context), f64::from(usage.context()));
        let said: u32 = step.iter().map(|item| item.tokens() - item.output_tokens()).sum();
        let estimate = f64::from(step.iter().map(Item::output_tokens).sum::<u32>()) * scale;
        if self.context == 0 {
            self.system = usage.context().saturating_sub(said + estimate as u32).min(price::MAX_SYSTEM_TOKENS);
        } else if context < before {
            self.shrink(before, context);
        }
        // Outputs are never taken to be larger than the growth that the provider counted.
        let size = estimate.min(context - before).max(0.0);
        let mut start = context - size;
        for (at, item) in step.iter().enumerate().filter(|(_, item)| item.output_tokens() > 0) {
            let size = size * f64::from(item.output_tokens()) * scale / estimate;
            self.outputs.insert(first + at, Output { start, size, absent: 0.0, recalled: false });
            start += size;
        }
        self.context = usage.context();
    }

    /// Adds a recall and its result to the end of the prompt.
    pub fn add_recall(&mut self, number: usize, size: f64) {
        self.outputs.insert(number, Output { start: f64::from(self.context), size, absent: 0.0, recalled: true });
        if let Some((_, unsent)) = &mut self.recall {
            *unsent += size;
        }
    }

    pub fn set_aside(&mut self, number: usize, share: f64) {
        if let Some(output) = self.outputs.get_mut(&number) {
            output.absent = share;
            self.changed_from = Some(self.changed_from.map_or(output.start, |from| from.min(output.start)));
        }
    }

    /// The request that was recorded with `usage`, as bursar would have sent it. If it only asks for a recall,
    /// the next one is the same recorded request again.
    pub fn send(&mut self, model: &Model, usage: Usage, is_recall: bool, caches: bool) -> Billed {
        let earlier_recall = self.recall.take().filter(|_| caches);
        self.recall = is_recall.then_some((usage.context(), 0.0));
        let recorded = f64::from(usage.cache_read);
        let warmed = earlier_recall.map_or(recorded, |(context, _)| f64::from(context));
        let hit = match self.changed_from.take() {
            Some(_) if model.breakpoint_cache => f64::from(self.system),
            Some(from) => from,
            None => f64::MAX,
        };
        // `usage` less what is absent, if the first `cached` tokens of the recorded prompt hit the cache.
        let lighter = |cached: f64| {
            let (inside, all) = self.sum(false, cached, |output| output.size * output.absent);
            resized(usage, (cached - recorded - inside) as i64, (recorded - cached - (all - inside)) as i64)
        };
        let cached = warmed.min(hit);
        let (inside, all) = self.sum(true, cached, |output| output.size * (1.0 - output.absent));
        let inside = (inside - earlier_recall.map_or(0.0, |(_, unsent)| unsent)).max(0.0);
        let with = resized(lighter(cached), inside as i64, (all - inside) as i64);

        // Where a recall's request went first, it lost the cache, and this one is not charged for that again.
        let bills = [usage, lighter(recorded), lighter(if earlier_recall.is_some() { recorded } else { cached }), with];
        let saving = Saving::of_bills(bills.map(|usage| price::usd(model, &usage).unwrap_or(0.0)));
        Billed { usage: with, set_aside: i64::from(usage.context()) - i64::from(with.context()), saving }
    }

    pub fn system(&self) -> u32 {
        self.system
    }

    /// The `tokens` of the recalled or the recorded outputs: inside the first `cached` tokens, and in all.
    fn sum(&self, recalled: bool, cached: f64, tokens: impl Fn(&Output) -> f64) -> (f64, f64) {
        let outputs = self.outputs.values().filter(|output| output.recalled == recalled);
        outputs.fold((0.0, 0.0), |(inside, all), output| {
            let share = match recalled {
                // Providers cache in chunks, so a hit may end a little short of the request before.
                true => f64::from(cached > 0.0 && cached + 256.0 >= output.start),
                false => ((cached - output.start) / output.size.max(1.0)).clamp(0.0, 1.0),
            };
            (inside + share * tokens(output), all + tokens(output))
        })
    }

    /// The host dropped something without a record. A large drop is taken from the oldest outputs, so that bursar
    /// gets no credit for text that had gone anyway; a small one is old reasoning.
    fn shrink(&mut self, before: f64, after: f64) {
        let mut dropped = if after < 0.9 * before { before - after } else { 0.0 };
        for output in self.outputs.values_mut() {
            let taken = if output.recalled { 0.0 } else { output.size.min(dropped) };
            (output.size, dropped) = (output.size - taken, dropped - taken);
            output.start *= after / before;
        }
    }
}
