//! Deleting: what the user asks to, and what a host no longer keeps.

use crate::error::Cause;
use crate::{Store, StoreError, sessions};
use rusqlite::Connection;
use std::fs::{self, TryLockError};
use std::io::ErrorKind;
use std::path::Path;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Forgotten {
    pub sessions: usize,
    /// Those that no other session holds.
    pub originals: usize,
    pub records: usize,
}

impl Store {
    /// Deletes a session's archive, state and folder, as when its host has deleted it. Its ledger stays, since the
    /// money was spent.
    pub fn discard(&self, session: &str) -> Result<(), StoreError> {
        self.write(|connection| self.discard_in(connection, session))?;
        self.shrink()
    }

    /// Deletes all that is stored about these sessions, and leaves none of its bytes in the store's files.
    pub fn forget(&self, sessions: &[String]) -> Result<Forgotten, StoreError> {
        let mut forgotten = Forgotten::default();
        for session in sessions {
            self.write(|connection| {
                forgotten.originals += self.discard_in(connection, session)?;
                forgotten.records += connection.execute("DELETE FROM ledger WHERE session = ?", [session])?;
                forgotten.sessions += connection.execute("DELETE FROM sessions WHERE id = ?", [session])?;
                Ok(())
            })?;
        }
        self.run(|connection| {
            // Deleted rows are zeroed, but copies left by moving them between pages go only with a rewrite.
            connection.execute_batch("VACUUM")?;
            let busy: bool = connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
            if busy { Err(Cause::InUse) } else { Ok(forgotten) }
        })
    }

    /// Discards the sessions whose host file is gone and that no host has open, and says how many there were.
    pub fn sweep(&self) -> Result<usize, StoreError> {
        let files: Vec<(String, String, Option<i64>)> = self.run(|connection| {
            let mut query = connection.prepare("SELECT id, file, device FROM sessions WHERE file IS NOT NULL")?;
            Ok(query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?)
        })?;
        let mut swept = 0;
        for (id, file, device) in files.iter().filter(|(_, file, device)| is_deleted(Path::new(file), *device)) {
            // Opening a session takes the write lock too, so what is checked here stays true.
            swept += self.write(|connection| {
                let unchanged =
                    connection.prepare("SELECT 1 FROM sessions WHERE id = ? AND file = ?")?.exists([id, file])?;
                if !unchanged || self.is_live(id)? || !is_deleted(Path::new(file), *device) {
                    return Ok(0);
                }
                self.discard_in(connection, id).map(|_| 1)
            })?;
        }
        if swept > 0 {
            self.shrink()?;
        }
        Ok(swept)
    }

    /// Whether a host has the session open now.
    pub fn is_open(&self, session: &str) -> Result<bool, StoreError> {
        self.run(|_| self.is_live(session))
    }

    fn is_live(&self, session: &str) -> Result<bool, Cause> {
        match self.live_lock(session).map_err(TryLockError::Error).and_then(|lock| lock.try_lock()) {
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(false),
        }
    }

    /// Returns how many originals went.
    fn discard_in(&self, connection: &Connection, session: &str) -> Result<usize, Cause> {
        let unshared = "SELECT original FROM holdings mine WHERE session = ?1 AND NOT EXISTS
                        (SELECT 1 FROM holdings WHERE original = mine.original AND session != ?1)";
        connection.execute(&format!("DELETE FROM sketches WHERE original IN ({unshared})"), [session])?;
        let originals = connection.execute(&format!("DELETE FROM originals WHERE id IN ({unshared})"), [session])?;
        connection.execute("DELETE FROM holdings WHERE session = ?", [session])?;
        connection.execute("UPDATE sessions SET state = NULL, file = NULL WHERE id = ?", [session])?;
        match fs::remove_dir_all(self.session_folder(session)) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(originals),
        }
    }

    /// Gives freed pages back to the disk. The pragma frees one for each row that is read.
    fn shrink(&self) -> Result<(), StoreError> {
        self.run(|connection| Ok(connection.pragma_query(None, "incremental_vacuum", |_| Ok(()))?))
    }
}

/// A folder that is missing, or is empty and on another device than it was, may be a disk that is not mounted.
fn is_deleted(file: &Path, device: Option<i64>) -> bool {
    let Some(folder) = file.parent().filter(|_| file.is_absolute()) else { return false };
    file.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
        && folder.read_dir().is_ok_and(|mut files| files.next().is_some() || sessions::device(folder) == device)
}
