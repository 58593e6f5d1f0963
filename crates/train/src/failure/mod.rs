//! Trains the model that tells the environment's failures from the agent's own.

mod evaluate;

use crate::logistic::{self, Example, Weights};
use crate::{Job, labelled};
use anyhow::Context;
use bursar_engine::judge::{FailureClass, FailureQuestion};
use bursar_judges::embedded::failure::{self, FailureModel};
use bursar_judges::embedded::linear::Linear;
use bursar_judges::embedded::models::ModelFile;
use serde::Deserialize;

/// The rules are the starting point, and four sources are too few to move far from it.
const STIFFNESS: f32 = 3.0;
/// Each source weighs as much as this many examples, half of them in each class.
const SOURCE_WEIGHT: f32 = 120.0;

#[derive(Deserialize)]
struct Failure {
    output: String,
    command: Option<String>,
    exit_code: Option<i64>,
    label: FailureClass,
}

impl Failure {
    /// As `bursar judge failure` asks it.
    fn question(&self) -> FailureQuestion<'_> {
        FailureQuestion {
            output: &self.output,
            command: self.command.as_deref(),
            exit_code: self.exit_code,
            is_error: None,
        }
    }
}

struct Source {
    name: String,
    failures: Vec<Failure>,
}

pub fn run(job: &Job) -> anyhow::Result<()> {
    let mut sources = vec![written("written", include_str!("../../data/failures.txt"))?];
    for source in job.corpus.sources("failures")? {
        sources.push(Source { failures: source.records()?, name: source.name });
    }
    if job.evaluate {
        return evaluate::run(job, &sources);
    }
    job.write_model(FailureModel::NAME, &train(&sources).0.to_bytes())
}

fn written(name: &str, file: &'static str) -> anyhow::Result<Source> {
    let failure = |(label, line): (&str, String)| {
        let [command, code, output] = line.split(" ¦ ").collect::<Vec<_>>()[..] else {
            anyhow::bail!("`{line}` needs three fields")
        };
        let label = serde_json::from_value(label.into()).with_context(|| format!("`{label}` is no failure class"))?;
        Ok(Failure { output: output.into(), command: Some(command.into()), exit_code: code.parse().ok(), label })
    };
    Ok(Source {
        name: name.into(),
        failures: labelled::lines(file).into_iter().map(failure).collect::<Result<_, _>>()?,
    })
}

/// With no sources, the result is the rules alone.
fn train<'a>(sources: impl IntoIterator<Item = &'a Source>) -> FailureModel {
    let mut rows = Vec::new();
    for Source { failures, .. } in sources {
        for failure in failures {
            let weight =
                SOURCE_WEIGHT / 2.0 / failures.iter().filter(|other| other.label == failure.label).count() as f32;
            rows.push((failure::features(&failure.question()), failure.label == FailureClass::Environment, weight));
        }
    }
    let examples: Vec<_> =
        rows.iter().map(|&(ref features, is_positive, weight)| Example { features, is_positive, weight }).collect();
    let weights = logistic::fit(&examples, &Weights::from_iter([(failure::RULES, 1.0)]), STIFFNESS);
    FailureModel(Linear::new(weights.into_iter().map(|(feature, weight)| (feature, [weight]))))
}
