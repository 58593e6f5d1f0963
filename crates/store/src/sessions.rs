//! Which sessions there are, their saved state and their private folders.

use crate::error::Cause;
use crate::{Store, StoreError, private};
use bursar_protocol::Millis;
use bursar_protocol::wire::Format;
use rusqlite::{Connection, OptionalExtension, params};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_128;

#[derive(Debug, Default, PartialEq)]
pub struct Opened {
    /// As last committed.
    pub state: Option<String>,
    /// For a fork that has no state of its own yet.
    pub parent_state: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SessionInfo {
    pub id: String,
    pub format: Option<Format>,
    pub directory: Option<String>,
    /// When a host last opened it.
    pub opened: Option<Millis>,
}

impl Store {
    /// The session counts as live until this store is dropped. `forked_from` is a session's id or file; a new fork
    /// can recall all that that session has archived so far.
    pub fn open_session(
        &mut self,
        id: &str,
        format: Format,
        directory: &str,
        file: Option<&str>,
        forked_from: Option<&str>,
        now: Millis,
    ) -> Result<Opened, StoreError> {
        let (opened, lock) = self.write(|connection| {
            private::folder(&self.session_folder(id))?;
            let lock = self.live_lock(id)?;
            lock.lock_shared()?;
            let device = file.and_then(|file| device(Path::new(file).parent()?));
            let state: Option<String> = connection.query_row(
                "INSERT INTO sessions (id, format, directory, file, device, opened) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                 ON CONFLICT DO UPDATE SET format = ?2, directory = ?3, file = ?4, device = ?5, opened = ?6
                 RETURNING state",
                params![id, serde_json::to_string(&format)?, directory, file, device, now],
                |row| row.get(0),
            )?;
            let parent_state = match forked_from {
                Some(parent) if state.is_none() => inherit(connection, id, parent)?,
                _ => None,
            };
            Ok((Opened { state, parent_state }, lock))
        })?;
        self.live.push(lock);
        Ok(opened)
    }

    /// A private folder for the session's children and adapter state. [`Store::open_session`] creates it.
    pub fn session_folder(&self, id: &str) -> PathBuf {
        self.directory.join("sessions").join(format!("{:032x}", xxh3_128(id.as_bytes())))
    }

    /// The most recently opened first.
    pub fn sessions(&self) -> Result<Vec<SessionInfo>, StoreError> {
        self.run(|connection| {
            let mut query = connection.prepare("SELECT id, format, directory, opened FROM sessions ORDER BY 4 DESC")?;
            let rows = query.query_and_then([], |row| {
                let (id, format, directory, opened): (_, Option<String>, _, _) = row.try_into()?;
                let format = format.as_deref().map(serde_json::from_str).transpose()?;
                Ok(SessionInfo { id, format, directory, opened })
            })?;
            rows.collect()
        })
    }

    pub(crate) fn live_lock(&self, id: &str) -> io::Result<File> {
        private::file(&self.session_folder(id).join("live.lock"))
    }
}

/// A live session may write again after it was forgotten.
pub(crate) fn ensure(connection: &Connection, id: &str) -> Result<(), Cause> {
    connection.prepare_cached("INSERT OR IGNORE INTO sessions (id) VALUES (?)")?.execute([id])?;
    Ok(())
}

#[cfg(unix)]
pub(crate) fn device(folder: &Path) -> Option<i64> {
    folder.metadata().ok().map(|folder| std::os::unix::fs::MetadataExt::dev(&folder).cast_signed())
}

#[cfg(not(unix))]
pub(crate) fn device(_: &Path) -> Option<i64> {
    None
}

fn inherit(connection: &Connection, id: &str, parent: &str) -> Result<Option<String>, Cause> {
    let sql = "SELECT id, state FROM sessions WHERE (id = ?1 OR file = ?1) AND id != ?2 ORDER BY opened DESC";
    let found: Option<(String, _)> = connection.query_row(sql, [parent, id], |row| row.try_into()).optional()?;
    let Some((parent, state)) = found else { return Ok(None) };
    connection.execute(
        "INSERT OR IGNORE INTO holdings (session, handle, original)
         SELECT ?1, handle, original FROM holdings WHERE session = ?2 ORDER BY id",
        [id, &parent],
    )?;
    Ok(state)
}
