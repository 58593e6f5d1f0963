//! Trains the ranker of old tool output on what agents went on to use.

mod cuts;
mod evaluate;
mod examples;
mod fit;

use crate::corpus::Source;
use crate::{Job, say};
use bursar_engine::item::Item;
use bursar_judges::Embedded;
use bursar_judges::embedded::keep::network::Network;
use bursar_judges::embedded::models::ModelFile;
use examples::Example;
use fastrand::Rng;

/// Small sources are cut more often, so that each gives about this many examples.
const CUTS_OF_A_SOURCE: usize = 800;
/// A source with fewer cuts than this has no figure.
const FEWEST_CUTS: usize = 8;

struct Studied {
    source: Source,
    /// Each session's stretches.
    sessions: Vec<Vec<Vec<Item>>>,
    examples: Vec<Example>,
}

pub fn run(job: &Job) -> anyhow::Result<()> {
    let sources = job.corpus.sources("transcripts")?.into_iter().map(study).collect::<anyhow::Result<Vec<_>>>()?;
    match job.evaluate {
        true => evaluate_left_out(&sources),
        false => job.write_model(Network::NAME, &train(sources.iter())?.to_bytes()),
    }
}

fn study(source: Source) -> anyhow::Result<Studied> {
    let sessions: Vec<_> = source.records()?.into_iter().map(cuts::stretches).collect();
    // Seeded anew, so that a source's examples do not depend on which others are left out.
    let mut random = Rng::with_seed(1);
    let most = (CUTS_OF_A_SOURCE / sessions.len().max(1)).clamp(6, 100);
    let examples = sessions.iter().flatten().flat_map(|items| examples::of(items, most, &mut random)).collect();
    Ok(Studied { source, sessions, examples })
}

fn train<'a>(sources: impl Iterator<Item = &'a Studied>) -> anyhow::Result<Network> {
    let examples: Vec<&[Example]> = sources.map(|studied| &studied.examples[..]).collect();
    let has_needs = examples.iter().copied().flatten().any(|example| !example.needs.is_empty());
    anyhow::ensure!(has_needs, "no session in the transcripts is long enough to learn from");
    Ok(fit::fit(&examples))
}

fn evaluate_left_out(sources: &[Studied]) -> anyhow::Result<()> {
    let mut folds: Vec<&str> = sources.iter().map(|studied| studied.source.fold()).collect();
    folds.sort_unstable();
    folds.dedup();
    let show = |name: &str, row: [f64; 3]| say(format_args!("{name:32}{:8.3}{:8.3}{:8.3}", row[0], row[1], row[2]));
    show("needs that survive, keeping", evaluate::SHARES)?;
    let mut means = Vec::new();
    for fold in folds {
        let network = train(sources.iter().filter(|studied| studied.source.fold() != fold))?;
        let judge = Embedded::default().with_keep(network);
        for studied in sources.iter().filter(|studied| studied.source.fold() == fold) {
            let cuts = evaluate::survival(&studied.sessions, &judge)?;
            if cuts.len() >= FEWEST_CUTS {
                means.push(mean(&cuts));
                show(&format!("{} ({})", studied.source.name, cuts.len()), mean(&cuts))?;
            }
        }
    }
    show("mean", mean(&means))
}

fn mean(rows: &[[f64; 3]]) -> [f64; 3] {
    std::array::from_fn(|at| rows.iter().map(|row| row[at]).sum::<f64>() / rows.len() as f64)
}
