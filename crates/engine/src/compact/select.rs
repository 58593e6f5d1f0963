//! Fills a budget with the blocks that are worth most for their size, markers included.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Preferred outputs stay whole within this share of the room: one large file must not crowd out everything else.
const WHOLE_SHARE: f64 = 0.5;
/// The same for those that are outdated.
const OUTDATED_WHOLE_SHARE: f64 = 0.15;
/// How much more the blocks of the other preferred outputs count.
const PREFERENCE: f32 = 1.5;
/// How much more a block counts for each gap that it does not open: long runs are easier to work from than scraps.
const COHESION: f32 = 1.25;

/// One output's blocks as the budget sees them.
pub struct Offer {
    pub sizes: Vec<usize>,
    pub worth: Vec<f32>,
    /// What each block needs in front of it when it follows a gap.
    pub leads: Vec<usize>,
    /// Stays whole if it can, and is the last to go altogether.
    pub preferred: bool,
    /// The size of the line that marks whatever is kept as outdated; 0 for current text.
    pub heading: usize,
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
        self.heading + if gaps == 0 { 0 } else { self.first_marker + (gaps - 1) * self.later_marker }
    }

    /// The gaps left, and the size added, if `block` were kept too.
    fn adding(&self, choice: &Choice, block: usize) -> (usize, isize) {
        let open = |at: Option<usize>| usize::from(at.and_then(|at| choice.kept.get(at)) == Some(&false));
        let gaps = choice.gaps + open(block.checked_sub(1)) + open(Some(block + 1)) - 1;
        let before = if choice.untouched { self.whole_marker } else { self.markers(choice.gaps) };
        let lead = open(block.checked_sub(1)) * self.leads[block];
        let spared_lead = if choice.kept.get(block + 1) == Some(&true) { self.leads[block + 1] } else { 0 };
        (gaps, (self.sizes[block] + lead + self.markers(gaps)) as isize - (before + spared_lead) as isize)
    }
}

/// Which blocks stay, given `spare` room beyond one whole-output marker for each offer.
pub fn select(offers: &[Offer], spare: usize, least_density: f32) -> Vec<Vec<bool>> {
    let start = |offer: &Offer| Choice { kept: vec![false; offer.sizes.len()], gaps: 1, untouched: true };
    let mut choices: Vec<Choice> = offers.iter().map(start).collect();
    let mut spare = isize::try_from(spare).unwrap_or(isize::MAX);
    let room = spare as f64;
    // The newest first, and the current before the outdated.
    let mut preferred: Vec<usize> = (0..offers.len()).rev().filter(|at| offers[*at].preferred).collect();
    preferred.sort_by_key(|at| offers[*at].heading);
    for at in preferred {
        let size = (offers[at].sizes.iter().sum::<usize>() + offers[at].heading) as isize;
        let left = spare.saturating_sub(size - offers[at].whole_marker as isize);
        let share = if offers[at].heading == 0 { WHOLE_SHARE } else { OUTDATED_WHOLE_SHARE };
        if left as f64 >= room * (1.0 - share) {
            spare = left;
            choices[at].kept.fill(true);
        }
    }

    // Floats that are not negative order as their bits do. Ties go to the newest output and its earliest block.
    let rank = |choice: &Choice, at: usize, block: usize| {
        let offer = &offers[at];
        let worth = offer.worth[block].max(0.0) * if offer.preferred { PREFERENCE } else { 1.0 };
        let joins = [block.wrapping_sub(1), block + 1].iter().filter(|at| choice.kept.get(**at) == Some(&true)).count();
        let cohesion = COHESION.powi(if offer.sizes.len() == 1 { 1 } else { joins as i32 });
        let density = worth * cohesion / offer.adding(choice, block).1.max(1) as f32;
        (offer.preferred && choice.untouched, density.to_bits(), at, Reverse(block))
    };
    let all =
        choices.iter().enumerate().flat_map(|(at, choice)| (0..choice.kept.len()).map(move |b| rank(choice, at, b)));
    let mut queue: BinaryHeap<_> = all.collect();
    while let Some(queued @ (is_last_of_preferred, density, at, Reverse(block))) = queue.pop() {
        let choice = &mut choices[at];
        // A block is queued again whenever its rank changes.
        if choice.kept[block] || rank(choice, at, block) < queued {
            continue;
        }
        let (gaps, size) = offers[at].adding(choice, block);
        if size > spare || density < least_density.to_bits() && !is_last_of_preferred {
            continue;
        }
        spare = spare.saturating_sub(size);
        // Once the output's long marker is paid for, all its blocks cost less; after that, only the neighbours do.
        let cheaper = if choice.untouched { 0..choice.kept.len() } else { block.saturating_sub(1)..block + 2 };
        (choice.kept[block], choice.gaps, choice.untouched) = (true, gaps, false);
        queue.extend(cheaper.filter(|other| choice.kept.get(*other) == Some(&false)).map(|b| rank(choice, at, b)));
    }
    choices.into_iter().map(|choice| choice.kept).collect()
}
