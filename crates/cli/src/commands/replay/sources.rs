//! Reads and plays sessions on all cores, in the order of their files.

use super::Played;
use crate::stored::Stored;
use crate::{history, output};
use bursar_config::Environment;
use bursar_history::ReadError;
use bursar_history::database::Database;
use bursar_history::input::Input;
use bursar_protocol::config::Job;
use bursar_protocol::transcript::Session;
use bursar_report::Totals;
use bursar_store::Filter;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

type Play<'a> = &'a (dyn Fn(Session) -> Played + Sync);

/// The first that cannot be read ends the command.
pub fn files(files: &[PathBuf], play: Play) -> anyhow::Result<Vec<Played>> {
    Ok(all(files, play).into_iter().collect::<Result<_, _>>()?)
}

/// The user did not name these, so one that cannot be read is left out with a warning.
pub fn history(play: Play) -> anyhow::Result<Vec<Played>> {
    let results = all(&history::files(&Environment::of_process()?), play);
    let mut played: Vec<Played> =
        results.into_iter().filter_map(|result| result.map_err(output::left_out).ok()).collect();
    played.retain(|one| !one.account.spends.is_empty());
    if let Some(store) = Stored::open()?.store {
        let mut compactions = store.decisions(&Filter { job: Some(Job::Compact), ..Filter::default() })?;
        compactions.retain(|entry| Totals::of([], [&entry.record]).counts.prunes > 0);
        let pruned: HashSet<String> = compactions.into_iter().map(|entry| entry.session).collect();
        let before = played.len();
        played.retain(|one| !pruned.contains(&one.account.id));
        if played.len() < before {
            let count = before - played.len();
            output::warn(format!("sessions left out because bursar has pruned them: {count}; see `bursar report`"));
        }
    }
    Ok(played)
}

fn all(files: &[PathBuf], play: Play) -> Vec<Result<Played, ReadError>> {
    // Drawn only on a terminal. Each file counts as one session until it has been opened.
    let style =
        ProgressStyle::with_template("Replaying {wide_bar} {pos}/{len}").unwrap_or(ProgressStyle::default_bar());
    let bar = ProgressBar::new(files.len() as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    let one = |file: &PathBuf| {
        let played = sessions_of(file, &bar, play).unwrap_or_else(|error| vec![Err(error)]);
        bar.dec_length(1);
        played
    };
    files.par_iter().with_max_len(1).flat_map_iter(one).collect()
}

fn sessions_of(file: &Path, bar: &ProgressBar, play: Play) -> Result<Vec<Result<Played, ReadError>>, ReadError> {
    let step = |session: Result<Session, ReadError>| {
        let played = session.map(play);
        bar.inc(1);
        played
    };
    if history::is_database(file) {
        let mut sessions = Database::open(file)?.sessions()?;
        // bursar does not act inside a child.
        sessions.retain(|session| session.parent.is_none());
        bar.inc_length(sessions.len() as u64);
        let read = |database: &mut Result<Database, ReadError>, session| {
            step(database.as_ref().map_err(Clone::clone).and_then(|database| database.read(session)))
        };
        return Ok(sessions.par_iter().map_init(|| Database::open(file), read).collect());
    }
    let mut input = Input::open(file)?;
    let records = bursar_history::records(&mut input)?;
    bar.suspend(|| input.warnings.iter().for_each(output::warn));
    bar.inc_length(records.len() as u64);
    Ok(records.into_par_iter().with_max_len(1).map(|record| step(record.parse())).collect())
}
