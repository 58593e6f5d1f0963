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
use cover::{Chance, Cover};
use features::{LINE_FEATURES, OUTPUT_FEATURES, Occurrence, Reader, Survey};
use network::{Hidden, Network, WIDTH};
use rayon::prelude::*;

/// Agents act on how a command ended without quoting it, so hindsight cannot teach its worth. The last block of a
/// recent one gets that of this many average blocks on top.
const VERDICT: f32 = 2.5;

/// Nor does it count a name that the prompt holds, though the agent must see what the name stands for. The lines that
/// show such names get at most this share of all worth on top.
const ASKED: f32 = 0.08;

/// For each block, how many needs are expected to be lost with it, given that the better blocks stay.
pub fn judge(network: &Network, question: &KeepQuestion) -> Vec<Vec<f32>> {
    let survey = Survey::of(question);
    let rate = |(at, candidate)| {
        let mut rater = Rater::new(network, candidate);
        survey.describe(at, &mut rater);
        rater.rated
    };
    let rated: Vec<Rated> = question.candidates.par_iter().enumerate().map(rate).collect();
    // Summed in order, so that the result does not depend on the threads.
    let mut cover = Cover::new(survey.term_count());
    rated.iter().for_each(|output| cover.add(&output.costs, &output.chances));
    let (worth, asked) = (cover.worth(), || rated.iter().flat_map(|output| &output.asked));
    // Outputs may hold no term at all, and the bonuses must still rank them.
    let total = worth.iter().sum::<f32>().max(0.01);
    let (mean, for_asked) = (total / worth.len() as f32, ASKED * total / asked().sum::<f32>().max(2.0));
    let mut worth = worth.iter().zip(asked()).map(|(worth, asked)| worth + asked * for_asked);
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

/// One output.
#[derive(Default)]
struct Rated {
    /// By block.
    costs: Vec<f32>,
    asked: Vec<f32>,
    /// By occurrence.
    chances: Vec<Chance>,
}

/// Runs the network on each occurrence in one output.
struct Rater<'a> {
    network: &'a Network,
    candidate: &'a Candidate,
    /// The first layer's sums for the output and the line in hand.
    output: Hidden,
    line: Hidden,
    rated: Rated,
}

impl<'a> Rater<'a> {
    fn new(network: &'a Network, candidate: &'a Candidate) -> Rater<'a> {
        Rater { network, candidate, output: [0.0; WIDTH], line: [0.0; WIDTH], rated: Rated::default() }
    }
}

impl Reader for Rater<'_> {
    fn output(&mut self, _candidate: usize, features: &[f32; OUTPUT_FEATURES], outdated: bool) {
        self.output = self.network.add([0.0; WIDTH], network::OUTPUT, features);
        // Of two copies of a line, the current one is the better to keep.
        let price = if outdated { 1.3 } else { 1.0 };
        self.rated.costs = self.candidate.blocks.iter().map(|block| price * block.bytes.len() as f32).collect();
        self.rated.asked = vec![0.0; self.candidate.blocks.len()];
    }

    fn line(&mut self, features: &[f32; LINE_FEATURES]) {
        self.line = self.network.add(self.output, network::LINE, features);
    }

    fn asked_about(&mut self, block: usize, weight: f32) {
        self.rated.asked[block] += weight;
    }

    fn occurrence(&mut self, Occurrence { term, block, features, .. }: Occurrence) {
        let rate = self.network.finish(self.line, features).2.exp();
        self.rated.chances.push(Chance { term, block: block as u32, rate });
    }
}
