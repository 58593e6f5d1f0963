//! The recorded prompt beside the one that bursar would have sent: what it lacks, and how much of it is cached.

use bursar_engine::compact::thinking;
use bursar_engine::item::Item;
use bursar_engine::ledger::Saving;
use bursar_engine::price::{self, resized};
use bursar_protocol::model::Model;
use bursar_protocol::transcript::Usage;
use std::collections::BTreeMap;

/// What can be set aside of an event.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Thinking,
    Arguments,
    Output,
}

/// One such part. All figures are real tokens.
#[derive(Clone, Copy)]
struct Piece {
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
    /// By the number of the event, for those that a request has carried.
    pieces: BTreeMap<(usize, Part), Piece>,
    /// The recorded size of the latest request.
    context: u32,
    system: Option<u32>,
    /// The place of the first piece that has changed since the latest request.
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
    /// The tools and instructions outlast the host's compaction.
    pub fn after_compaction(&self) -> Prompt {
        Prompt { system: self.system, ..Prompt::default() }
    }

    /// Takes in the next recorded request, which adds the items of `step`; the first has the number `first`.
    pub fn grow(&mut self, usage: &Usage, first: usize, step: &[Item], scale: f64) {
        let (before, context) = (f64::from(self.context), f64::from(usage.context()));
        let estimate = |tokens: fn(&Item) -> u32| f64::from(step.iter().map(tokens).sum::<u32>()) * scale;
        let generated = step.first().and_then(|item| item.event.as_reply()?.usage).map_or(0, |usage| usage.output);
        if self.context == 0 {
            let beyond = (context - estimate(Item::tokens)) as u32;
            self.system = Some(beyond.min(self.system.unwrap_or(price::MAX_SYSTEM_TOKENS)));
        } else if context < before + f64::from(generated) {
            self.shrink(before, context, generated.into());
        }
        // Together, the pieces are never taken to be larger than the growth that the provider counted.
        let growth = (context - before).max(0.0);
        let outputs = estimate(Item::output_tokens).min(growth);
        let arguments = estimate(Item::spent_tokens).min(growth - outputs);
        self.spread(first, step, (Part::Output, Item::output_tokens), context - outputs, outputs);
        self.spread(first, step, (Part::Arguments, Item::spent_tokens), before.min(context), arguments);
        if self.context > 0 && generated > 0 {
            let unseen = (growth - estimate(Item::tokens)).max(0.0);
            let size = f64::from(thinking::tokens(step, scale)).min(unseen);
            let piece = Piece { start: before.min(context), size, absent: 0.0, recalled: false };
            self.pieces.insert((first, Part::Thinking), piece);
        }
        self.context = usage.context();
    }

    /// Shares `total` tokens from `start` on among the items, by their estimates.
    fn spread(&mut self, first: usize, step: &[Item], part: (Part, fn(&Item) -> u32), mut start: f64, total: f64) {
        let (part, tokens) = part;
        let all: u32 = step.iter().map(tokens).sum();
        for (at, item) in step.iter().enumerate().filter(|(_, item)| tokens(item) > 0) {
            let size = total * f64::from(tokens(item)) / f64::from(all);
            self.pieces.insert((first + at, part), Piece { start, size, absent: 0.0, recalled: false });
            start += size;
        }
    }

    /// Adds a recall and its result to the end of the prompt.
    pub fn add_recall(&mut self, number: usize, size: f64) {
        let piece = Piece { start: f64::from(self.context), size, absent: 0.0, recalled: true };
        self.pieces.insert((number, Part::Output), piece);
        if let Some((_, unsent)) = &mut self.recall {
            *unsent += size;
        }
    }

    pub fn set_aside(&mut self, number: usize, part: Part, share: f64) {
        if let Some(piece) = self.pieces.get_mut(&(number, part)) {
            piece.absent = share;
            self.changed_from = Some(self.changed_from.map_or(piece.start, |from| from.min(piece.start)));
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
            Some(_) if model.breakpoint_cache => f64::from(self.system()),
            Some(from) => from,
            None => f64::MAX,
        };
        // `usage` less what is absent, if the first `cached` tokens of the recorded prompt hit the cache.
        let lighter = |cached: f64| {
            let (inside, all) = self.sum(false, cached, |piece| piece.size * piece.absent);
            resized(usage, (cached - recorded - inside) as i64, (recorded - cached - (all - inside)) as i64)
        };
        let cached = warmed.min(hit);
        let (inside, all) = self.sum(true, cached, |piece| piece.size * (1.0 - piece.absent));
        let inside = (inside - earlier_recall.map_or(0.0, |(_, unsent)| unsent)).max(0.0);
        let with = resized(lighter(cached), inside as i64, (all - inside) as i64);

        // Where a recall's request went first, it lost the cache, and this one is not charged for that again.
        let bills = [usage, lighter(recorded), lighter(if earlier_recall.is_some() { recorded } else { cached }), with];
        let saving = Saving::of_bills(bills.map(|usage| price::usd(model, &usage).unwrap_or(0.0)));
        Billed { usage: with, set_aside: i64::from(usage.context()) - i64::from(with.context()), saving }
    }

    pub fn system(&self) -> u32 {
        self.system.unwrap_or(0)
    }

    /// The `tokens` of the recalled or the recorded pieces: inside the first `cached` tokens, and in all.
    fn sum(&self, recalled: bool, cached: f64, tokens: impl Fn(&Piece) -> f64) -> (f64, f64) {
        let pieces = self.pieces.values().filter(|piece| piece.recalled == recalled);
        pieces.fold((0.0, 0.0), |(inside, all), piece| {
            let share = match recalled {
                // Providers cache in chunks, so a hit may end a little short of the request before.
                true => f64::from(cached > 0.0 && cached + 256.0 >= piece.start),
                false => ((cached - piece.start) / piece.size.max(1.0)).clamp(0.0, 1.0),
            };
            (inside + share * tokens(piece), all + tokens(piece))
        })
    }

    /// The prompt grew by less than the model `generated`, so something was dropped without a record. That is taken
    /// from old thinking and, if it is large, from the oldest text: bursar gets no credit for what had gone anyway.
    fn shrink(&mut self, before: f64, after: f64, generated: f64) {
        let mut take = |mut tokens: f64, is_thinking: bool| {
            let alike = self.pieces.iter_mut().filter(|((_, part), _)| (*part == Part::Thinking) == is_thinking);
            for (_, piece) in alike.filter(|(_, piece)| !piece.recalled) {
                let taken = piece.size.min(tokens);
                (piece.size, tokens) = (piece.size - taken, tokens - taken);
            }
            tokens
        };
        let unexplained = take(before + generated - after, true);
        if after < 0.9 * before {
            take(unexplained.min(before - after), false);
        }
        self.pieces.values_mut().for_each(|piece| piece.start *= (after / before).min(1.0));
    }
}
