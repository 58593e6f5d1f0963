//! What the difficulty models see of a prompt.

use super::reading::{Reading, Role};
use crate::embedded::lexicon::Group;

/// What the concepts' own weights say, as log odds that the task is hard.
pub fn rule_score(reading: &Reading) -> f32 {
    let mut live: Vec<&Group> =
        reading.concepts().filter(|(_, role)| *role == Role::Live).map(|(group, _)| group).collect();
    live.sort_by(|a, b| b.weight.total_cmp(&a.weight).then(a.name.cmp(b.name)));
    live.dedup_by_key(|group| group.name);
    // A long text touches many subjects by chance.
    let dilution = (reading.word_count() as f32 / 60.0).max(1.0).powf(-0.3);
    let sum: f32 = live.iter().zip([1.0, 0.8, 0.5, 0.3]).map(|(group, share)| group.weight * share).sum();
    sum * dilution - if reading.is_trivial() { 5.0 } else { 3.0 }
}
