//! Discards the archives of sessions that their hosts deleted while bursar was not looking.

use crate::history;
use bursar_config::Environment;
use bursar_history::database::Database;
use bursar_protocol::wire::Format;
use bursar_store::Store;
use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

/// In a session's folder: the OpenCode database that it was last seen in. Another OpenCode may use a database that
/// this process does not know of, so being in none proves nothing.
const SEEN_IN: &str = "seen-in";

struct Listing {
    /// Its path and its time of birth, since a backup may be moved into its place for a while.
    identity: String,
    sessions: HashMap<String, Format>,
}

pub fn run(environment: &Environment) -> anyhow::Result<()> {
    let Some(store) = Store::open_existing(&environment.paths().data_dir)? else { return Ok(()) };
    store.sweep()?;
    let mut sessions = store.sessions()?;
    sessions.retain(|session| session.format != Some(Format::Pi) && store.session_folder(&session.id).exists());
    if sessions.is_empty() {
        return Ok(());
    }
    let listings: Vec<Listing> = history::opencode_databases(environment).into_iter().filter_map(list).collect();
    for session in sessions {
        let note = store.session_folder(&session.id).join(SEEN_IN);
        let seen_in = fs::read_to_string(&note).unwrap_or_default();
        // A later OpenCode may keep its sessions in other tables, so listing none of this kind proves nothing either.
        let has_lost = |listing: &Listing| {
            listing.identity == seen_in && listing.sessions.values().any(|format| Some(*format) == session.format)
        };
        match listings.iter().find(|listing| listing.sessions.contains_key(&session.id)) {
            Some(listing) if listing.identity != seen_in => fs::write(note, &listing.identity)?,
            None if listings.iter().any(has_lost) && !store.is_open(&session.id)? => store.discard(&session.id)?,
            _ => {}
        }
    }
    Ok(())
}

fn list(file: PathBuf) -> Option<Listing> {
    let listed = Database::open(&file).ok()?.sessions().ok()?;
    let born = file.metadata().ok()?.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(Listing {
        identity: format!("{} {}", born.as_nanos(), file.display()),
        sessions: listed.into_iter().map(|session| (session.id, session.format)).collect(),
    })
}
