//! Which blocks of old output the agent will need again.

use bursar_engine::judge::KeepQuestion;
use bursar_engine::text::names;
use rustc_hash::FxHashSet;

/// Recent blocks that bring names which no newer block holds are worth most.
pub fn judge(question: &KeepQuestion) -> Vec<Vec<f32>> {
    let mut seen = FxHashSet::default();
    let newest_first = question.candidates.iter().rev().enumerate().map(|(age, candidate)| {
        let output = question.items[candidate.item].output();
        let weight = 1.0 / ((age + 4) as f32 * (candidate.blocks.len() + 2) as f32).sqrt();
        let fresh = |text| names(text).filter(|name| seen.insert(*name)).count() as f32;
        candidate
            .blocks
            .iter()
            .map(|block| &output[block.bytes.clone()])
            .map(fresh)
            .map(|n| (n + 0.5) * weight)
            .collect()
    });
    let mut worth: Vec<Vec<f32>> = newest_first.collect();
    worth.reverse();
    worth
}
