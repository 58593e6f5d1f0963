//! Training examples: for one cut, every occurrence that was needed and a sample of the others.

use super::cuts::{Cut, HORIZON, PIN, steps};
use bursar_engine::compact::blocks;
use bursar_engine::compact::plan::untouchable;
use bursar_engine::hindsight::needs;
use bursar_engine::item::Item;
use bursar_engine::judge::{Candidate, KeepQuestion};
use bursar_judges::embedded::keep::features::{
    self, LINE_FEATURES, OUTPUT_FEATURES, Occurrence, QUOTE_FEATURES, Reader,
};
use fastrand::Rng;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A cut gives about as many rows as this much output holds.
const SAMPLED_BYTES: f32 = 12_000.0;

#[derive(Default)]
pub struct Example {
    pub outputs: Vec<[f32; OUTPUT_FEATURES]>,
    pub rows: Vec<Row>,
    /// For each need, the rows that would have met it.
    pub needs: Vec<Vec<usize>>,
    pub shown_again: Vec<Vec<usize>>,
    pub later: Vec<Vec<usize>>,
}

pub struct Row {
    pub output: usize,
    pub line: [f32; LINE_FEATURES],
    pub term: Box<[f32]>,
    /// How many occurrences it stands for.
    pub weight: f32,
}

/// Examples from up to `most` cuts, spread evenly over a stretch.
pub fn of(items: &[Item], most: usize, random: &mut Rng) -> Vec<Example> {
    let (needs, steps) = (needs(items), steps(items));
    let mut examples = Vec::new();
    for nearby in steps.chunks(steps.len().div_ceil(most).max(1)) {
        // Live, the pinned tail is a setting.
        let pin = [PIN, PIN, 1, 6][random.usize(..4)];
        let cut = Cut::before(nearby[random.usize(..nearby.len())], items, &needs, pin, HORIZON);
        examples.extend(cut.map(|cut| example(&cut, random)).filter(|example| !example.rows.is_empty()));
    }
    examples
}

fn example(cut: &Cut, random: &mut Rng) -> Example {
    let movable = cut.old.iter().filter(|at| untouchable(&cut.items[**at]).is_none());
    let candidates: Vec<_> =
        movable.map(|&item| Candidate { item, blocks: blocks::split(cut.items[item].output()) }).collect();
    let mut wanted: FxHashMap<usize, Vec<Wanted>> = FxHashMap::default();
    let uses = [&cut.needs[..], &cut.shown_again, &cut.later].concat();
    for (at, need) in uses.iter().enumerate() {
        for (item, bytes) in &need.sources {
            wanted.entry(*item).or_default().push(Wanted { need: at, bytes: bytes.clone(), is_name: need.is_name });
        }
    }
    let mut sampler = Sampler {
        wanted: candidates.iter().map(|candidate| wanted.remove(&candidate.item).unwrap_or_default()).collect(),
        chance: if uses.is_empty() { 0.2 } else { 1.0 } * (SAMPLED_BYTES / cut.old_bytes as f32).min(1.0),
        random,
        line: [0.0; LINE_FEATURES],
        example: Example { needs: vec![Vec::new(); uses.len()], ..Example::default() },
    };
    features::describe(&KeepQuestion { items: cut.items, candidates: &candidates, goal: "" }, &mut sampler);
    let mut example = sampler.example;
    example.shown_again = example.needs.split_off(cut.needs.len());
    example.later = example.shown_again.split_off(cut.shown_again.len());
    for group in [&mut example.needs, &mut example.shown_again, &mut example.later] {
        group.retain(|rows| !rows.is_empty());
    }
    example.rows.shrink_to_fit();
    example
}

struct Wanted {
    need: usize,
    bytes: Range<usize>,
    is_name: bool,
}

struct Sampler<'a> {
    /// By candidate.
    wanted: Vec<Vec<Wanted>>,
    chance: f32,
    random: &'a mut Rng,
    line: [f32; LINE_FEATURES],
    example: Example,
}

impl Reader for Sampler<'_> {
    fn output(&mut self, _candidate: usize, features: &[f32; OUTPUT_FEATURES], _outdated: bool) {
        self.example.outputs.push(*features);
    }

    fn line(&mut self, features: &[f32; LINE_FEATURES]) {
        self.line = *features;
    }

    fn occurrence(&mut self, Occurrence { bytes, features, .. }: Occurrence) {
        let Example { outputs, rows, needs, .. } = &mut self.example;
        let (output, is_name, mut needed) = (outputs.len() - 1, features.len() != QUOTE_FEATURES, false);
        for wanted in self.wanted[output].iter().filter(|w| w.is_name == is_name && bytes.contains(&w.bytes.start)) {
            needs[wanted.need].push(rows.len());
            needed = true;
        }
        if needed || self.random.f32() < self.chance {
            let weight = if needed { 1.0 } else { 1.0 / self.chance };
            rows.push(Row { output, line: self.line, term: features.into(), weight });
        }
    }
}
