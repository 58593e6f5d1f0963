//! From the terms' chances to the blocks' worth. A term is needed once, however many blocks hold it.

use std::collections::BinaryHeap;
use std::ops::Range;

/// This share of the worth stays where a term is likeliest to be looked for, so that second copies are ranked too.
const IN_PLACE: f32 = 0.05;

pub struct Holder {
    /// What keeping the block costs.
    pub cost: f32,
    /// Its stretch of the terms held.
    pub terms: Range<usize>,
    /// The rates of its own occurrences, summed.
    pub own: f32,
}

/// Takes blocks in order of what they add for their cost, and credits each with what it added.
pub fn worth(blocks: &[Holder], held: &[u32], mut chances: Vec<f32>) -> Vec<f32> {
    let gain = |block: &Holder, chances: &[f32]| {
        let added: f32 = held[block.terms.clone()].iter().map(|term| chances[*term as usize]).sum();
        (1.0 - IN_PLACE) * added + IN_PLACE * block.own
    };
    // Floats that are not negative order as their bits do.
    let rank = |gain: f32, at: usize| ((gain / blocks[at].cost).to_bits(), at);
    let mut queue: BinaryHeap<_> =
        blocks.iter().enumerate().map(|(at, block)| rank(gain(block, &chances), at)).collect();
    let mut worth = vec![0.0; blocks.len()];
    while let Some((queued, at)) = queue.pop() {
        worth[at] = gain(&blocks[at], &chances);
        // A small loss does not send a block back, which bounds how often each is looked at.
        if worth[at] / blocks[at].cost < 0.9 * f32::from_bits(queued) {
            queue.push(rank(worth[at], at));
        } else {
            held[blocks[at].terms.clone()].iter().for_each(|term| chances[*term as usize] = 0.0);
        }
    }
    worth
}
