//! Discards the archives of sessions that their hosts deleted while bursar was not looking.

use crate::history;
use bursar_config::Environment;
use bursar_history::database::Database;
use bursar_protocol::Millis;
use bursar_protocol::wire::Format;
use bursar_store::Store;
use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

/// In a session's folder: the path of the OpenCode database that it was last seen in. Another OpenCode may use a
/// database that this process does not know of, so being in none proves nothing.
const SEEN_IN: &str = "seen-in";

struct Listing {
    file: PathBuf,
    created: Option<Millis>,
    sessions: HashSet<String>,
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
        let seen_in = fs::read(&note).unwrap_or_default();
        let was_in = |listing: &Listing| listing.file.as_os_str().as_encoded_bytes() == seen_in;
        // A database younger than the session has replaced one that was moved aside, and that may come back.
        let has_lost =
            |listing: &Listing| was_in(listing) && listing.created.is_some() && listing.created <= session.opened;
        match listings.iter().find(|listing| listing.sessions.contains(&session.id)) {
            Some(listing) if !was_in(listing) => fs::write(note, listing.file.as_os_str().as_encoded_bytes())?,
            None if listings.iter().any(has_lost) && !store.is_open(&session.id)? => store.discard(&session.id)?,
            _ => {}
        }
    }
    Ok(())
}

fn list(file: PathBuf) -> Option<Listing> {
    let listed = Database::open(&file).ok()?.sessions().ok()?;
    // A later OpenCode may keep its sessions in other tables, so listing none proves nothing either.
    let sessions = (!listed.is_empty()).then(|| listed.into_iter().map(|session| session.id).collect())?;
    let created = file.metadata().and_then(|file| file.created()).ok();
    let created = created.and_then(|time| jiff::Timestamp::try_from(time).ok()).map(|time| time.as_millisecond());
    Some(Listing { file, created, sessions })
}
