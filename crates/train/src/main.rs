//! Trains the embedded judge's models, with the feature code that runs live.

mod corpus;
mod failure;
mod keep;
mod labelled;
mod logistic;
mod policy;
mod statistics;
mod task;

use anyhow::Context;
use clap::Parser;
use corpus::Corpus;
use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

/// Trains the embedded judge's models. The same corpus and options give the same files
#[derive(Parser)]
#[command(name = "bursar-train")]
struct Args {
    #[command(flatten)]
    job: Job,
    /// Train one model, not all of them
    #[command(subcommand)]
    model: Option<Model>,
}

#[derive(clap::Subcommand)]
enum Model {
    /// Which blocks of old tool output the agent will need again
    Keep,
    /// Whether a failure lies in the environment or in the agent's own work
    Failure,
    /// How hard a prompt is
    Task,
    /// Train nothing, but compare thinking schedules and trouble triggers on recorded runs
    Policy,
}

const ALL_MODELS: &[Model] = &[Model::Keep, Model::Failure, Model::Task];

/// What every model's training is told.
#[derive(clap::Args)]
pub struct Job {
    #[command(flatten)]
    pub corpus: Corpus,
    /// Where the model files go; `BURSAR_MODELS=DIR` makes bursar load them
    #[arg(long, global = true, value_name = "DIR", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../judges/models"))]
    out: PathBuf,
    /// Print figures with each source left out in turn, and leave the models as they are
    #[arg(long, global = true)]
    pub evaluate: bool,
}

impl Job {
    pub fn write_model(&self, name: &str, bytes: &[u8]) -> anyhow::Result<()> {
        let path = self.out.join(name);
        let written = fs::create_dir_all(&self.out).and_then(|()| fs::write(&path, bytes));
        written.with_context(|| format!("{} cannot be written", path.display()))?;
        say(format_args!("wrote {} ({} bytes)", path.display(), bytes.len()))
    }
}

/// Prints a line of progress or figures.
pub fn say(line: impl Display) -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{line}")?)
}

fn main() -> anyhow::Result<()> {
    let Args { job, model } = Args::parse();
    model.as_ref().map_or(ALL_MODELS, std::slice::from_ref).iter().try_for_each(|model| match model {
        Model::Keep => keep::run(&job),
        Model::Failure => failure::run(&job),
        Model::Task => task::run(&job),
        Model::Policy => policy::run(&job),
    })
}
