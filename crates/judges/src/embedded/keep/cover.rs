//! From the terms' chances to the blocks' worth. A term is needed once, however many blocks hold it.

use std::collections::BTreeMap;
use std::ops::Range;

/// This share of the worth stays where a term is likeliest to be looked for, so that second copies are ranked too.
const IN_PLACE: f32 = 0.05;

/// How often one occurrence of a term is expected to be needed.
pub struct Chance {
    pub term: u32,
    /// Among its output's.
    pub block: u32,
    pub rate: f32,
}

pub struct Cover {
    blocks: Vec<Holder>,
    held: Vec<u32>,
    /// By term.
    rates: Vec<f32>,
    last_holder: Vec<u32>,
}

struct Holder {
    /// What keeping the block costs.
    cost: f32,
    /// Its stretch of the terms held.
    terms: Range<usize>,
    /// The rates of its own occurrences, summed.
    own: f32,
}

impl Cover {
    pub fn new(terms: usize) -> Cover {
        Cover { blocks: Vec::new(), held: Vec::new(), rates: vec![0.0; terms], last_holder: vec![u32::MAX; terms] }
    }

    /// Takes one output: the cost of each block, and its occurrences in order.
    pub fn add(&mut self, costs: &[f32], chances: &[Chance]) {
        let first_block = self.blocks.len() as u32;
        self.blocks.extend(costs.iter().map(|&cost| Holder { cost, terms: 0..0, own: 0.0 }));
        for &Chance { term, block, rate } in chances {
            let at = first_block + block;
            let block = &mut self.blocks[at as usize];
            self.rates[term as usize] += rate;
            block.own += rate;
            if std::mem::replace(&mut self.last_holder[term as usize], at) != at {
                let start = if block.terms.is_empty() { self.held.len() } else { block.terms.start };
                self.held.push(term);
                block.terms = start..self.held.len();
            }
        }
    }

    /// Takes blocks in order of what they add for their cost, and credits each with what it added.
    pub fn worth(self) -> Vec<f32> {
        let Cover { blocks, held, mut rates, .. } = self;
        let gain = |block: &Holder, rates: &[f32]| {
            let added: f32 = held[block.terms.clone()].iter().map(|term| rates[*term as usize]).sum();
            (1.0 - IN_PLACE) * added + IN_PLACE * block.own
        };
        let mut queue = Queue::default();
        blocks.iter().enumerate().for_each(|(at, block)| queue.push(gain(block, &rates) / block.cost, at));
        let mut worth = vec![0.0; blocks.len()];
        while let Some(band) = queue.take_best() {
            for (density, at) in band {
                worth[at] = gain(&blocks[at], &rates);
                // A small loss does not send a block back, which bounds how often each is looked at.
                if worth[at] / blocks[at].cost < 0.9 * density {
                    queue.push(worth[at] / blocks[at].cost, at);
                } else {
                    held[blocks[at].terms.clone()].iter().for_each(|term| rates[*term as usize] = 0.0);
                }
            }
        }
        worth
    }
}

/// Blocks by density, in bands so narrow that one which is sent back lands in a lower one. Each band is then sorted
/// once; a heap gets slow where many blocks share their terms.
#[derive(Default)]
struct Queue(BTreeMap<u32, Vec<(u32, u32)>>);

impl Queue {
    /// Floats that are not negative order as their bits do. Four bits of the fraction make a band a sixteenth wide.
    fn push(&mut self, density: f32, block: usize) {
        self.0.entry(density.to_bits() >> 19).or_default().push((density.to_bits(), block as u32));
    }

    fn take_best(&mut self) -> Option<impl Iterator<Item = (f32, usize)> + use<>> {
        let (_, mut band) = self.0.pop_last()?;
        band.sort_unstable();
        Some(band.into_iter().rev().map(|(density, block)| (f32::from_bits(density), block as usize)))
    }
}
