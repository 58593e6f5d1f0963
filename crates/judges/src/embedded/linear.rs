//! Linear models over hashed features.

use super::lexicon::{Word, join};

/// What a model sees of one question.
#[derive(Clone, Debug, Default)]
pub struct Features(pub Vec<(Word, f32)>);

impl Features {
    /// A feature that is added twice keeps the greater value.
    pub fn add(&mut self, feature: Word, value: f32) {
        match self.0.iter_mut().find(|(known, _)| *known == feature) {
            Some((_, known)) => *known = known.max(value),
            None => self.0.push((feature, value)),
        }
    }

    /// Adds the words and pairs of words of some runs of text, scaled so that their vector is `length` long.
    pub fn add_words<'a>(&mut self, runs: impl Iterator<Item = &'a [Word]>, length: f32) {
        let pairs = |run: &'a [Word]| run.windows(2).map(|pair| join(pair[0], pair[1]));
        let mut all: Vec<Word> = runs.flat_map(|run| run.iter().copied().chain(pairs(run))).collect();
        all.sort_unstable();
        all.dedup();
        let value = length / (all.len().max(8) as f32).sqrt();
        self.0.extend(all.into_iter().map(|feature| (feature, value)));
    }
}

pub fn sigmoid(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}
