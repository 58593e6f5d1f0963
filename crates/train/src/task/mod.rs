//! Trains the model of a prompt's difficulty: on the work that followed people's prompts, and on labels.

mod evaluate;
mod examples;

use crate::Job;
use crate::logistic::{self, Example, Weights};
use crate::statistics::mean;
use bursar_judges::embedded::lexicon::Word;
use bursar_judges::embedded::linear::{BIAS, Linear};
use bursar_judges::embedded::models::ModelFile;
use bursar_judges::embedded::task::TaskModel;
use examples::{Prompt, Turn, Written};
use std::collections::BTreeMap;

/// How much of the log odds of a heavy turn goes into the log odds of `hard`, and comes off those of `easy`.
const HINDSIGHT_SHARE: f32 = 0.6;
const HINDSIGHT_STIFFNESS: f32 = 1.0;
const LABEL_STIFFNESS: f32 = 0.3;
/// Most pairs of words have weights below this, which change no verdict.
const NEGLIGIBLE_WEIGHT: f32 = 0.1;

pub fn run(job: &Job) -> anyhow::Result<()> {
    let written = Written::read(include_str!("../../data/prompts.txt"));
    let trainer = Trainer { hindsight_share: HINDSIGHT_SHARE, written: &written };
    let turns = examples::turns(job)?;
    if job.evaluate {
        return evaluate::run(job, &trainer, &turns);
    }
    let model = trainer.train(&written.prompts.iter().collect::<Vec<_>>(), &turns.iter().collect::<Vec<_>>());
    job.write_model(TaskModel::NAME, &model.0.to_bytes())
}

struct Trainer<'a> {
    hindsight_share: f32,
    written: &'a Written,
}

impl Trainer<'_> {
    fn train(&self, written: &[&Prompt], turns: &[&Turn]) -> TaskModel {
        let heavy = turns.iter().map(|turn| Example {
            features: &turn.prompt.features,
            is_positive: turn.is_heavy(),
            weight: 1.0,
        });
        let hindsight = logistic::fit(&heavy.collect::<Vec<_>>(), &Weights::default(), HINDSIGHT_STIFFNESS);

        let disguised = self.written.disguise(written);
        let plain = written.iter().copied().chain(turns.iter().map(|turn| &turn.prompt)).map(|prompt| (prompt, 1.0));
        let prompts: Vec<_> = plain.chain(disguised.iter().map(|prompt| (prompt, 0.5))).collect();

        let mut rows: BTreeMap<Word, [f32; 2]> = BTreeMap::new();
        for (column, (label, share)) in
            [("hard", self.hindsight_share), ("easy", -self.hindsight_share)].into_iter().enumerate()
        {
            let examples = prompts.iter().filter_map(|&(prompt, weight)| {
                Some(Example { features: &prompt.features, is_positive: prompt.label? == label, weight })
            });
            let mut weights = logistic::fit(&examples.collect::<Vec<_>>(), &Weights::default(), LABEL_STIFFNESS);
            for (&feature, weight) in &hindsight {
                *weights.entry(feature).or_default() += share * weight;
            }
            // Hindsight moves a prompt up or down from where a turn of the usual weight stands.
            let usual = mean(turns.iter().map(|turn| turn.is_heavy())) as f32;
            *weights.entry(BIAS).or_default() -= share * (usual / (1.0 - usual)).ln();
            for (feature, weight) in weights {
                rows.entry(feature).or_default()[column] = weight;
            }
        }
        rows.retain(|_, weights| weights.iter().any(|weight| weight.abs() > NEGLIGIBLE_WEIGHT));
        TaskModel(Linear::new(rows))
    }
}
