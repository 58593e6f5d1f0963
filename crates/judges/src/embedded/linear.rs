//! Linear models over hashed features.

use super::lexicon::{Word, join};
use std::cmp::Ordering;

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

/// The feature that every question has.
pub const BIAS: Word = 0;
const MAGIC: &[u8] = b"bursar linear 1\n";
/// Weights are stored as whole multiples of this.
const STEP: f32 = 1.0 / 1024.0;

/// `N` weights for each feature. It is searched in the form of its file, so loading it is one copy.
pub struct Linear<const N: usize> {
    /// Sorted by feature: its hash, then its weights, little-endian.
    rows: Vec<u8>,
}

impl<const N: usize> Linear<N> {
    const ROW_BYTES: usize = 4 + 2 * N;

    pub fn new(weights: impl IntoIterator<Item = (Word, [f32; N])>) -> Linear<N> {
        let rounded = weights
            .into_iter()
            .map(|(feature, weights)| (feature, weights.map(|weight| (weight / STEP).round() as i16)));
        let mut rows: Vec<_> = rounded.filter(|(_, weights)| *weights != [0; N]).collect();
        rows.sort_unstable();
        let bytes = |(feature, weights): (Word, [i16; N])| {
            feature.to_le_bytes().into_iter().chain(weights.into_iter().flat_map(i16::to_le_bytes))
        };
        Linear { rows: rows.into_iter().flat_map(bytes).collect() }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        [MAGIC, &(self.rows.len() as u64).to_le_bytes(), &self.rows].concat()
    }

    pub fn parse(bytes: &[u8]) -> Result<Linear<N>, String> {
        let body = bytes
            .strip_prefix(MAGIC)
            .and_then(<[u8]>::split_first_chunk)
            .ok_or("it is not a linear model of this version")?;
        match body {
            (length, rows)
                if u64::from_le_bytes(*length) == rows.len() as u64 && rows.len().is_multiple_of(Self::ROW_BYTES) =>
            {
                Ok(Linear { rows: rows.to_vec() })
            }
            _ => Err("it has the wrong length".into()),
        }
    }

    pub fn score(&self, features: &Features) -> [f32; N] {
        let mut scores = [0.0; N];
        for &(feature, value) in features.0.iter().chain(&[(BIAS, 1.0)]) {
            for (score, weight) in scores.iter_mut().zip(self.weights(feature).as_chunks().0) {
                *score += value * STEP * f32::from(i16::from_le_bytes(*weight));
            }
        }
        scores
    }

    /// Empty for a feature that the model lacks.
    fn weights(&self, feature: Word) -> &[u8] {
        let (mut low, mut high) = (0, self.rows.len() / Self::ROW_BYTES);
        while low < high {
            let middle = low.midpoint(high);
            let Some((key, rest)) = self.rows[middle * Self::ROW_BYTES..].split_first_chunk() else { break };
            match Word::from_le_bytes(*key).cmp(&feature) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => return &rest[..2 * N],
            }
        }
        &[]
    }
}
