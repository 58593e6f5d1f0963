//! A small neural network: from an occurrence's features to the rate at which agents need it.
//!
//! The first layer is a sum over output, line and term, so what many occurrences share is computed once.

use super::features::{LINE_FEATURES, NAME_FEATURES, OUTPUT_FEATURES, QUOTE_FEATURES, each};
use crate::embedded::models::ModelFile;
use std::ops::Range;

pub const WIDTH: usize = 32;
pub const SECOND_WIDTH: usize = 16;
pub type Hidden = [f32; WIDTH];
pub type Second = [f32; SECOND_WIDTH];

const fn after(previous: Range<usize>, count: usize) -> Range<usize> {
    previous.end..previous.end + count
}

// Where each layer's weights lie.
pub const OUTPUT: Range<usize> = 0..OUTPUT_FEATURES * WIDTH;
pub const LINE: Range<usize> = after(OUTPUT, LINE_FEATURES * WIDTH);
pub const QUOTE: Range<usize> = after(LINE, QUOTE_FEATURES * WIDTH);
pub const NAME: Range<usize> = after(QUOTE, NAME_FEATURES * WIDTH);
pub const SECOND: Range<usize> = after(NAME, WIDTH * SECOND_WIDTH);
pub const SECOND_BIAS: Range<usize> = after(SECOND, SECOND_WIDTH);
pub const LAST: Range<usize> = after(SECOND_BIAS, SECOND_WIDTH);
pub const LAST_BIAS: usize = LAST.end;
pub const WEIGHTS: usize = LAST_BIAS + 1;

const MAGIC: &[u8] = b"bursar keep 1\n";

#[derive(Clone)]
pub struct Network {
    pub weights: Vec<f32>,
}

/// The layer that reads an occurrence's own features.
pub fn term_layer(features: &[f32]) -> Range<usize> {
    if features.len() == QUOTE_FEATURES { QUOTE } else { NAME }
}

impl Network {
    /// `sum` plus what one layer makes of `inputs`.
    #[inline(always)]
    pub fn add<const N: usize>(&self, mut sum: [f32; N], layer: Range<usize>, inputs: &[f32]) -> [f32; N] {
        for (weights, input) in self.weights[layer].as_chunks::<N>().0.iter().zip(inputs) {
            for at in 0..N {
                sum[at] += weights[at] * input;
            }
        }
        sum
    }

    /// Both layers' activations and the logarithm of the rate, given the first layer's sum for the line.
    #[inline(always)]
    pub fn finish(&self, line: Hidden, features: &[f32]) -> (Hidden, Second, f32) {
        let first = each(self.add(line, term_layer(features), features), |sum| sum.max(0.0));
        let bias = self.add([0.0; SECOND_WIDTH], SECOND_BIAS, &[1.0]);
        let second = each(self.add(bias, SECOND, &first), |sum| sum.max(0.0));
        let [log_rate] = self.add([self.weights[LAST_BIAS]], LAST, &second);
        (first, second, log_rate.clamp(-30.0, 3.0))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        MAGIC.iter().copied().chain(self.weights.iter().flat_map(|weight| weight.to_le_bytes())).collect()
    }
}

impl ModelFile for Network {
    const NAME: &'static str = "keep.bin";
    const BUILT_IN: &'static [u8] = include_bytes!("../../../models/keep.bin");

    fn parse(bytes: &[u8]) -> Result<Network, String> {
        let bytes = bytes.strip_prefix(MAGIC).ok_or("it is not a keep model of this version")?;
        if bytes.len() != 4 * WEIGHTS {
            return Err(format!("it has {} bytes of weights, not {}", bytes.len(), 4 * WEIGHTS));
        }
        let weights: Vec<f32> = bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect();
        match weights.iter().all(|weight| weight.abs() < 1e3) {
            true => Ok(Network { weights }),
            false => Err("a weight is out of range".into()),
        }
    }
}
