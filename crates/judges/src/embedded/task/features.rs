//! What the difficulty model sees of a prompt.

use super::clause::{Clause, HARD_SUBJECTS, Role};
use super::reading::Reading;
use crate::embedded::lexicon::{Group, Hit, Word, join, word};
use crate::embedded::linear::Features;

/// Past this many words a prompt touches subjects by chance, and each counts for less.
const FOCUSED_WORDS: f32 = 50.0;
const MAX_WORDS: usize = 200;

pub fn of(reading: &Reading) -> Features {
    let mut features = Features::default();
    let words = reading.word_count() as f32;
    let focus = (words / FOCUSED_WORDS).max(1.0).powf(-0.4);
    let is_trivial = reading.is_trivial();
    features.add(word("#trivial"), f32::from(is_trivial) * 2.0);
    features.add(word("#deep trouble"), f32::from(reading.reports_deep_trouble()) * 3.0);
    features.add(word("#asks"), f32::from(reading.prose.asks()));
    features.add(word("#long"), (words / FOCUSED_WORDS).ln_1p() / 2.0);
    features.add(word("#short"), 3.0 / (reading.words_of_substance() as f32 + 3.0));
    features.add(word("#list"), (reading.prose.list_items as f32).ln_1p() / 4.0);
    features.add(word("#pasted"), f32::from(reading.prose.pasted_lines > 0) / 2.0);

    for (group, role) in reading.concepts().filter(|(group, _)| !group.is(&["filler", "neutral"])) {
        let part = match role {
            Role::Live => word("#live"),
            Role::Trivial if !group.is(&HARD_SUBJECTS) => word("#in trivial"),
            Role::Quoted if !is_trivial && group.is(&["trouble"]) => word("#in quoted"),
            _ => continue,
        };
        features.add(join(part, word(group.name)), focus * 0.35);
        features.add(join(join(part, word("sort")), word(group.sort)), focus * 0.35);
    }
    add_weights(&mut features, reading, focus);
    for clause in reading.clauses.iter().filter(|clause| clause.role != Role::Aside) {
        if let Some(lead) = clause.lead() {
            features.add(join(word("#lead"), word(lead.group.name)), focus * 0.35);
        }
    }

    let mut budget = MAX_WORDS;
    let runs: Vec<&[Word]> = reading.clauses.iter().flat_map(telling_words).collect();
    let within_budget = runs.into_iter().map(|run| {
        let run = &run[..run.len().min(budget)];
        budget -= run.len();
        run
    });
    features.add_words(within_budget, 1.3);
    features
}

/// The lexicon's own weights, summed so that a second sign of difficulty adds less than the first.
fn add_weights(features: &mut Features, reading: &Reading, focus: f32) {
    let live = reading.concepts().filter(|(group, role)| *role == Role::Live && group.weight > 0.0);
    let mut groups: Vec<&Group> = live.map(|(group, _)| group).collect();
    groups.sort_by(|a, b| b.weight.total_cmp(&a.weight).then(a.name.cmp(b.name)));
    let subjects = groups.iter().filter(|group| group.is(&HARD_SUBJECTS)).count();
    groups.dedup_by_key(|group| group.name);
    let sum: f32 = groups.iter().zip([1.0, 0.8, 0.5, 0.3]).map(|(group, share)| group.weight * share).sum();
    features.add(word("#sum"), sum * focus / 2.0);
    // In a line or two, what is named is what is meant.
    features.add(word("#brief sum"), sum / 2.0 * (-(reading.word_count() as f32) / FOCUSED_WORDS).exp());
    features.add(word("#strongest"), groups.first().map_or(0.0, |group| group.weight - 2.0).max(0.0) * focus);
    features.add(word("#subjects"), subjects.min(4) as f32 * focus / 2.0);
}

/// A clause's words, without the hard subjects that it only mentions.
fn telling_words(clause: &Clause) -> Vec<&[Word]> {
    if clause.role == Role::Aside {
        return Vec::new();
    }
    let is_idle = |hit: &&Hit| clause.role == Role::Trivial && hit.is(&HARD_SUBJECTS);
    let mut gaps: Vec<_> =
        clause.hits.iter().filter(is_idle).chain(&clause.titles).map(|hit| (hit.at, hit.end())).collect();
    gaps.sort_unstable();
    gaps.push((clause.words.len(), 0));
    let mut start = 0;
    gaps.into_iter().map(|(from, to)| &clause.words[std::mem::replace(&mut start, to)..from]).collect()
}
