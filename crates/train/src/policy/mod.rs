//! Compares thinking schedules and trouble triggers on recorded runs.

mod schedules;
mod triggers;

use crate::Job;
use anyhow::Context;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;

/// One task and how each model or setting fared on it.
#[derive(Deserialize)]
struct Outcomes {
    task: String,
    text: String,
    runs: BTreeMap<String, Outcome>,
}

#[derive(Clone, Copy, Deserialize)]
struct Outcome {
    resolved: bool,
    cost: Option<f64>,
}

/// Resolve rate and mean cost.
#[derive(Clone, Copy)]
struct Score {
    percent: f64,
    usd: f64,
}

impl Score {
    fn of(outcomes: impl Iterator<Item = Outcome> + Clone) -> Score {
        let percent = 100.0 * crate::statistics::mean(outcomes.clone().map(|outcome| outcome.resolved));
        Score { percent, usd: crate::statistics::mean(outcomes.filter_map(|outcome| outcome.cost)) }
    }

    /// Points above giving a random share of tasks to `dear` and the rest to `cheap`, at the same mean cost.
    fn gain_over_mix(self, cheap: Score, dear: Score) -> f64 {
        let share = ((self.usd - cheap.usd) / (dear.usd - cheap.usd)).clamp(0.0, 1.0);
        self.percent - (cheap.percent + share * (dear.percent - cheap.percent))
    }
}

pub fn run(job: &Job) -> anyhow::Result<()> {
    let mut tasks: Vec<Outcomes> = records(job, "outcomes-gpt5-efforts")?;
    let verified: Vec<Outcomes> = records(job, "outcomes-swebench-verified")?;
    for task in &mut tasks {
        task.runs.extend(verified.iter().filter(|other| other.task == task.task).flat_map(|other| other.runs.clone()));
    }
    schedules::compare(&tasks)?;
    triggers::compare(job, &tasks)
}

fn records<T: DeserializeOwned>(job: &Job, name: &str) -> anyhow::Result<Vec<T>> {
    let sources = job.corpus.sources("routing")?;
    sources
        .iter()
        .find(|source| source.name == name)
        .with_context(|| format!("the corpus has no routing/{name}"))?
        .records()
}
