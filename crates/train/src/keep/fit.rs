//! Fits the network by gradient descent (AdamW), one cut to a step.
//!
//! The loss asks which terms a cut's needs fall on, a cut with many needs counting little more than others.

use super::examples::Example;
use bursar_judges::embedded::keep::network::{
    Hidden, LAST, LAST_BIAS, LINE, Network, OUTPUT, SECOND, SECOND_BIAS, SECOND_WIDTH, Second, WEIGHTS, WIDTH,
    term_layer,
};
use fastrand::Rng;
use std::ops::Range;

const STEPS: usize = 11_000;
const RATE: f32 = 0.003;
const DECAY: f32 = 0.15;
const NOISE: f32 = 0.7;

/// Each slice holds one source's examples.
pub fn fit(sources: &[&[Example]]) -> Network {
    let mut random = Rng::with_seed(1);
    let mut network = Network { weights: (0..WEIGHTS).map(|_| (random.f32() - 0.5) * 0.3).collect() };
    // The last bias is set apart from the descent: about right now, and fitted to the number of needs at the end.
    network.weights[LAST_BIAS] = -7.0;
    // A large source counts for more than a small one, but not in proportion.
    let shares = sources.iter().map(|examples| (examples.len() as f32).sqrt() as usize);
    let urn: Vec<&[Example]> = sources.iter().zip(shares).flat_map(|(source, share)| vec![*source; share]).collect();
    let (mut gradient, mut moments) = (vec![0.0; WEIGHTS], vec![(0.0f32, 0.0f32); WEIGHTS]);
    for step in 0..STEPS {
        let source = urn[random.usize(..urn.len())];
        add_gradient(&network, &source[random.usize(..source.len())], &mut gradient, &mut random);
        let rate = RATE * (1.0 - step as f32 / STEPS as f32).min((step + 1) as f32 / 500.0);
        for ((weight, slope), (mean, square)) in
            network.weights[..LAST_BIAS].iter_mut().zip(&gradient).zip(&mut moments)
        {
            *mean = 0.9 * *mean + 0.1 * slope + 1e-20;
            *square = 0.998 * *square + 0.002 * slope * slope + 1e-20;
            *weight -= rate * (*mean / (square.sqrt() + 1e-6) + DECAY * *weight);
        }
        gradient.fill(0.0);
    }
    let examples = || sources.iter().flat_map(|source| source.iter().step_by(3));
    let needs: usize = examples().map(|example| example.needs.len()).sum();
    let expected: f32 = examples().map(|example| total(example, &forward(&network, example, &example.outputs))).sum();
    network.weights[LAST_BIAS] += (needs as f32 / expected).ln();
    network
}

struct Pass {
    first: Hidden,
    second: Second,
    rate: f32,
}

fn forward(network: &Network, example: &Example, outputs: &[impl AsRef<[f32]>]) -> Vec<Pass> {
    let outputs: Vec<Hidden> =
        outputs.iter().map(|output| network.add([0.0; WIDTH], OUTPUT, output.as_ref())).collect();
    let passes =
        example.rows.iter().map(|row| network.finish(network.add(outputs[row.output], LINE, &row.line), &row.term));
    passes.map(|(first, second, log_rate)| Pass { first, second, rate: log_rate.exp() }).collect()
}

fn total(example: &Example, passes: &[Pass]) -> f32 {
    example.rows.iter().zip(passes).map(|(row, pass)| row.weight * pass.rate).sum()
}

fn add_gradient(network: &Network, example: &Example, gradient: &mut [f32], random: &mut Rng) {
    // There are few sessions and many facts about each output: noise keeps the network from learning them by heart.
    let outputs: Vec<_> =
        example.outputs.iter().map(|output| output.map(|value| value + NOISE * 2.0 * (random.f32() - 0.5))).collect();
    let passes = forward(network, example, &outputs);
    let (total, count) = (total(example, &passes), example.needs.len() as f32);
    let groups = [(&example.needs, 1.0), (&example.shown_again, 0.5), (&example.later, 0.4)];
    let groups = groups.into_iter().filter(|(group, _)| !group.is_empty());
    // The loss's slope for each row's log rate. A weak second term pulls the total towards the number of needs.
    let pull =
        0.02 * (total - count.min(40.0)).clamp(-40.0, 40.0) + groups.clone().map(|(_, weight)| weight).sum::<f32>();
    let mut slopes: Vec<f32> =
        example.rows.iter().zip(&passes).map(|(row, pass)| pull * row.weight * pass.rate / total).collect();
    for (rows, share) in
        groups.flat_map(|(group, weight)| group.iter().map(move |rows| (rows, weight / group.len() as f32)))
    {
        let rate: f32 = rows.iter().map(|row| passes[*row].rate).sum();
        rows.iter().for_each(|row| slopes[*row] -= passes[*row].rate / rate * share);
    }

    let mut by_output = vec![[0.0; WIDTH]; outputs.len()];
    let transposed = (0..SECOND.len()).map(|at| network.weights[SECOND][at % WIDTH * SECOND_WIDTH + at / WIDTH]);
    let backwards = Network { weights: transposed.collect() };
    let emphasis = count.max(1.0).powf(0.25);
    for ((row, pass), slope) in example.rows.iter().zip(&passes).zip(slopes) {
        let slope = slope * emphasis;
        let second = through(pass.second, std::array::from_fn(|at| slope * network.weights[LAST][at]));
        let first = through(pass.first, backwards.add([0.0; WIDTH], 0..SECOND.len(), &second));
        accumulate(gradient, LAST, &pass.second, [slope]);
        accumulate(gradient, SECOND_BIAS, &[1.0], second);
        accumulate(gradient, SECOND, &pass.first, second);
        accumulate(gradient, term_layer(&row.term), &row.term, first);
        accumulate(gradient, LINE, &row.line, first);
        by_output[row.output].iter_mut().zip(first).for_each(|(sum, slope)| *sum += slope);
    }
    outputs.iter().zip(by_output).for_each(|(output, slopes)| accumulate(gradient, OUTPUT, output, slopes));
}

/// Only active units pass a slope back.
fn through<const N: usize>(activations: [f32; N], mut slopes: [f32; N]) -> [f32; N] {
    for at in 0..N {
        slopes[at] = if activations[at] > 0.0 { slopes[at] } else { 0.0 };
    }
    slopes
}

fn accumulate<const N: usize>(gradient: &mut [f32], layer: Range<usize>, inputs: &[f32], slopes: [f32; N]) {
    for (sums, input) in gradient[layer].as_chunks_mut::<N>().0.iter_mut().zip(inputs) {
        for at in 0..N {
            sums[at] += slopes[at] * input;
        }
    }
}
