use crate::output;
use crate::stored::Stored;
use anyhow::ensure;
use std::path::{Path, PathBuf};

/// Delete all that bursar has stored about sessions: archive, state, children's files, decisions and spend. The
/// hosts' own history is not touched
#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Args {
    /// A session's id, or the start of it
    #[arg(value_name = "SESSION")]
    sessions: Vec<String>,
    /// Every session in this folder or below it
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Every session
    #[arg(long)]
    all: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let stored = Stored::open()?;
    let mut ids = args.sessions.iter().map(|id| stored.session(id)).collect::<anyhow::Result<Vec<_>>>()?;
    if let Some(project) = &args.project {
        // The folder itself may be gone by now.
        let real = |folder: &Path| folder.canonicalize().or_else(|_| std::path::absolute(folder));
        let folder = real(project)?;
        let inside = |directory: &String| real(directory.as_ref()).is_ok_and(|path| path.starts_with(&folder));
        ids.extend(stored.sessions()?.into_iter().filter(|s| s.directory.as_ref().is_some_and(inside)).map(|s| s.id));
        ensure!(!ids.is_empty(), "nothing is stored about a session in `{}`", folder.display());
    } else if args.all {
        ids.extend(stored.sessions()?.into_iter().map(|session| session.id));
    }
    let Some(store) = stored.store else { return Ok(output::print_lines(["Nothing is stored."])?) };
    for id in &ids {
        // An agent at work would lose what it may recall, and its next step would store the session again.
        ensure!(!store.is_open(id)?, "session `{id}` is open in a host, so nothing was deleted; close it first");
    }
    let gone = store.forget(&ids)?;
    let (sessions, originals, records) = (gone.sessions, gone.originals, gone.records);
    Ok(output::print_lines([format!(
        "Deleted sessions: {sessions}, originals: {originals}, ledger records: {records}"
    )])?)
}
