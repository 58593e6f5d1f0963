//! Logistic regression over sparse features.

use bursar_judges::embedded::lexicon::Word;
use bursar_judges::embedded::linear::{BIAS, Features, sigmoid};
use rustc_hash::FxHashMap;

pub type Weights = FxHashMap<Word, f32>;

const ROUNDS: usize = 250;

pub struct Example<'a> {
    pub features: &'a Features,
    pub is_positive: bool,
    pub weight: f32,
}

/// The weights that fit the examples best, where straying from `prior` costs `stiffness` times half the squared distance.
pub fn fit(examples: &[Example], prior: &Weights, stiffness: f32) -> Weights {
    let mut columns = FxHashMap::from_iter([(BIAS, 0)]);
    let mut column = |feature: Word| {
        let next = columns.len();
        *columns.entry(feature).or_insert(next)
    };
    let mut row = |example: &Example| {
        example.features.0.iter().map(|&(feature, value)| (column(feature), value)).chain([(0, 1.0)]).collect()
    };
    let rows: Vec<Vec<(usize, f32)>> = examples.iter().map(&mut row).collect();
    let mut start = vec![0.0; columns.len()];
    for (feature, &column) in &columns {
        start[column] = prior.get(feature).copied().unwrap_or(0.0);
    }

    // Adam on the whole batch, with a step that shrinks to nothing.
    let mut weights = start.clone();
    let mut moments = vec![(0.0f32, 0.0f32); weights.len()];
    for round in 0..ROUNDS {
        let mut gradient: Vec<f32> =
            weights.iter().zip(&start).map(|(weight, start)| stiffness * (weight - start)).collect();
        for (row, example) in rows.iter().zip(examples) {
            let chance = sigmoid(row.iter().map(|&(column, value)| weights[column] * value).sum());
            let error = example.weight * (chance - f32::from(example.is_positive));
            row.iter().for_each(|&(column, value)| gradient[column] += error * value);
        }
        let step = 0.06 * (1.0 - round as f32 / ROUNDS as f32);
        for ((weight, (mean, square)), gradient) in weights.iter_mut().zip(&mut moments).zip(gradient) {
            *mean = 0.9 * *mean + 0.1 * gradient;
            *square = 0.98 * *square + 0.02 * gradient * gradient;
            *weight -= step * *mean / (square.sqrt() + 1e-4);
        }
    }
    let mut fitted = prior.clone();
    fitted.extend(columns.into_iter().map(|(feature, column)| (feature, weights[column])));
    fitted
}
