//! Which blocks of old output the agent will need again.

mod calls;
mod cover;
pub mod features;
mod focus;
mod index;
pub mod network;
mod shape;

use bursar_engine::item::Item;
use bursar_engine::judge::{Candidate, KeepQuestion};
use cover::Holder;
use features::{LINE_FEATURES, OUTPUT_FEATURES, Occurrence, Reader};
use network::{Hidden, Network, WIDTH};

/// Agents act on how a command ended without quoting it, so hindsight cannot teach its worth. The last block of a
/// recent one gets that of this many average blocks on top.
const VERDICT: f32 = 2.5;

/// Nor does it count a name that the prompt holds, though the agent must see what the name stands for. The lines that
/// show such names get at most this share of all worth on top.
const ASKED: f32 = 0.08;

/// For each block, how many needs are expected to be lost with it, given that the better blocks stay.
pub fn judge(network: &Network, question: &KeepQuestion) -> Vec<Vec<f32>> {
    let mut rater = Rater {
        network,
        candidates: question.candidates,
        output: [0.0; WIDTH],
        line: [0.0; WIDTH],
        first_block: 0,
        blocks: Vec::new(),
        held: Vec::new(),
        rates: Vec::new(),
        asked: Vec::new(),
        last_holder: Vec::new(),
    };
    features::describe(question, &mut rater);
    let worth = cover::worth(&rater.blocks, &rater.held, rater.rates);
    // Outputs may hold no term at all, and the bonuses must still rank them.
    let total = worth.iter().sum::<f32>().max(0.01);
    let (mean, for_asked) = (total / worth.len() as f32, ASKED * total / rater.asked.iter().sum::<f32>().max(2.0));
    let mut worth = worth.iter().zip(&rater.asked).map(|(worth, asked)| worth + asked * for_asked);
    let of_output = |(at, candidate): (usize, &Candidate)| {
        let mut blocks: Vec<f32> = worth.by_ref().take(candidate.blocks.len()).collect();
        if let Some(last) = blocks.last_mut().filter(|_| ends_in_a_verdict(&question.items[candidate.item])) {
            *last += VERDICT * mean * 10.0 / (10 + question.candidates.len() - at) as f32;
        }
        blocks
    };
    question.candidates.iter().enumerate().map(of_output).collect()
}

fn ends_in_a_verdict(item: &Item) -> bool {
    let runs = item.facts.command.is_some() && item.facts.printed.is_empty() && !item.facts.searches;
    runs || item.call().is_some_and(|call| call.is_error)
}

/// Runs the network on each occurrence, and sums the rates by term and by block.
struct Rater<'a> {
    network: &'a Network,
    candidates: &'a [Candidate],
    /// The first layer's sums for the output and the line in hand.
    output: Hidden,
    line: Hidden,
    first_block: usize,
    blocks: Vec<Holder>,
    /// By block.
    asked: Vec<f32>,
    held: Vec<u32>,
    /// By term.
    rates: Vec<f32>,
    last_holder: Vec<usize>,
}

impl Reader for Rater<'_> {
    fn output(&mut self, candidate: usize, features: &[f32; OUTPUT_FEATURES], outdated: bool) {
        self.output = self.network.add([0.0; WIDTH], network::OUTPUT, features);
        self.first_block = self.blocks.len();
        // Of two copies of a line, the current one is the better to keep.
        let price = if outdated { 1.3 } else { 1.0 };
        let costs = self.candidates[candidate].blocks.iter().map(|block| price * block.bytes.len() as f32);
        self.blocks.extend(costs.map(|cost| Holder { cost, terms: 0..0, own: 0.0 }));
        self.asked.resize(self.blocks.len(), 0.0);
    }

    fn line(&mut self, features: &[f32; LINE_FEATURES]) {
        self.line = self.network.add(self.output, network::LINE, features);
    }

    fn asked_about(&mut self, block: usize, weight: f32) {
        self.asked[self.first_block + block] += weight;
    }

    fn occurrence(&mut self, occurrence: Occurrence) {
        let rate = self.network.finish(self.line, occurrence.features).2.exp();
        let (term, at) = (occurrence.term as usize, self.first_block + occurrence.block);
        if term >= self.rates.len() {
            self.rates.resize(term + 1, 0.0);
            self.last_holder.resize(term + 1, usize::MAX);
        }
        let block = &mut self.blocks[at];
        self.rates[term] += rate;
        block.own += rate;
        if std::mem::replace(&mut self.last_holder[term], at) != at {
            let start = if block.terms.is_empty() { self.held.len() } else { block.terms.start };
            self.held.push(occurrence.term);
            block.terms = start..self.held.len();
        }
    }
}
