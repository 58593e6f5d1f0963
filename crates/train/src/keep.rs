//! Trains the ranker of old tool output.

use crate::{Job, say};
use bursar_protocol::transcript::Session;

pub fn run(job: &Job) -> anyhow::Result<()> {
    for source in job.corpus.sources("transcripts")? {
        say(format_args!("{} ({}): {} sessions", source.name, source.fold(), source.records::<Session>()?.len()))?;
    }
    Ok(())
}
