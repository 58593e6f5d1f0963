//! Fills a budget with the blocks that are worth most for their size, markers included.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// One output's blocks as the budget sees them.
pub struct Offer {
    pub sizes: Vec<usize>,
    pub worth: Vec<f32>,
    /// Served before every output that is not.
    pub preferred: bool,
    pub whole_marker: usize,
    /// Upper bounds, so that the budget holds whatever the line numbers are.
    pub first_marker: usize,
    pub later_marker: usize,
}

struct Choice {
    kept: Vec<bool>,
    gaps: usize,
    untouched: bool,
}

impl Offer {
    fn markers(&self, gaps: usize) -> usize {
        if gaps == 0 { 0 } else { self.first_marker + (gaps - 1) * self.later_marker }
    }

    /// The gaps left, and the size added, if `block` were kept too.
    fn adding(&self, choice: &Choice, block: usize) -> (usize, isize) {
        let open = |at: Option<usize>| usize::from(at.and_then(|at| choice.kept.get(at)) == Some(&false));
        let gaps = choice.gaps + open(block.checked_sub(1)) + open(Some(block + 1)) - 1;
        let before = if choice.untouched { self.whole_marker } else { self.markers(choice.gaps) };
        (gaps, (self.sizes[block] + self.markers(gaps)) as isize - before as isize)
    }
}

/// Which blocks stay, given `spare` room beyond one whole-output marker for each offer.
pub fn select(offers: &[Offer], spare: usize) -> Vec<Vec<bool>> {
    let start = |offer: &Offer| Choice { kept: vec![false; offer.sizes.len()], gaps: 1, untouched: true };
    let mut choices: Vec<Choice> = offers.iter().map(start).collect();
    // Floats that are not negative order as their bits do. Ties go to the newest output and its earliest block.
    let rank = |choice: &Choice, at: usize, block: usize| {
        let offer = &offers[at];
        let density = offer.worth[block].max(0.0) / offer.adding(choice, block).1.max(1) as f32;
        (offer.preferred, density.to_bits(), at, Reverse(block))
    };
    let all =
        choices.iter().enumerate().flat_map(|(at, choice)| (0..choice.kept.len()).map(move |b| rank(choice, at, b)));
    let mut queue: BinaryHeap<_> = all.collect();
    let mut spare = isize::try_from(spare).unwrap_or(isize::MAX);
    while let Some((_, _, at, Reverse(block))) = queue.pop() {
        let choice = &mut choices[at];
        if choice.kept[block] {
            continue;
        }
        let (gaps, size) = offers[at].adding(choice, block);
        if size > spare {
            continue;
        }
        spare = spare.saturating_sub(size);
        (choice.kept[block], choice.gaps, choice.untouched) = (true, gaps, false);
        // A neighbour now needs no marker of its own, so it ranks higher than it did.
        for neighbour in [block.wrapping_sub(1), block + 1] {
            if choice.kept.get(neighbour) == Some(&false) {
                queue.push(rank(choice, at, neighbour));
            }
        }
    }
    choices.into_iter().map(|choice| choice.kept).collect()
}
