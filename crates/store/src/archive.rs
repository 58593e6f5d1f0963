//! The originals of what was set aside. Each is stored once, however many sessions hold it.

use crate::error::Cause;
use crate::sketch::{self, Probe};
use crate::{Store, StoreError, sessions};
use bursar_engine::archive::{Archive, ArchiveError, Original};
use rusqlite::{Connection, OptionalExtension, params, params_from_iter};

/// What one session has archived or inherited, and nothing else.
pub struct SessionArchive<'a> {
    store: &'a Store,
    session: &'a str,
}

/// An original, and a session that holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub session: String,
    pub original: Original,
}

impl Store {
    pub fn archive<'a>(&'a self, session: &'a str) -> SessionArchive<'a> {
        SessionArchive { store: self, session }
    }

    /// For the user, who may look into every session. The engine gets [`Store::archive`].
    pub fn original(&self, session: Option<&str>, handle: &str) -> Result<Option<Original>, StoreError> {
        let sql = "SELECT id FROM originals WHERE handle = ?2 AND EXISTS
                   (SELECT 1 FROM holdings WHERE original = originals.id AND (?1 IS NULL OR session = ?1))";
        self.snapshot(|connection| {
            let id = connection.prepare_cached(sql)?.query_row(params![session, handle], |row| row.get(0));
            id.optional()?.map(|id| read(connection, id)).transpose()
        })
    }

    /// As [`Archive::search`], in one session or in all.
    pub fn search(
        &self,
        session: Option<&str>,
        words: &[String],
        mut skip: usize,
        limit: usize,
    ) -> Result<Vec<Found>, StoreError> {
        let sql = match session {
            Some(_) => {
                "SELECT original, bits FROM holdings CROSS JOIN sketches USING (original)
                 WHERE session = ? ORDER BY id DESC"
            }
            None => "SELECT original, bits FROM sketches ORDER BY original DESC",
        };
        self.snapshot(|connection| {
            let (probe, mut found) = (Probe::new(words), Vec::new());
            let mut query = connection.prepare_cached(sql)?;
            let mut rows = query.query(params_from_iter(session))?;
            while found.len() < limit
                && let Some(row) = rows.next()?
            {
                if !probe.may_be_in(row.get_ref(1)?.as_blob().map_err(rusqlite::Error::from)?) {
                    continue;
                }
                let id = row.get(0)?;
                let original = read(connection, id)?;
                if !original.matches(words) {
                    continue;
                }
                if skip > 0 {
                    skip -= 1;
                    continue;
                }
                let session = session.map_or_else(|| first_holder(connection, id), |session| Ok(session.to_owned()))?;
                found.push(Found { session, original });
            }
            Ok(found)
        })
    }

    /// Reads that agree with each other, whatever is deleted meanwhile.
    fn snapshot<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Cause>) -> Result<T, StoreError> {
        self.run(|connection| work(&*connection.unchecked_transaction()?))
    }
}

impl Archive for SessionArchive<'_> {
    fn put(&mut self, originals: Vec<Original>) -> Result<(), ArchiveError> {
        // Other writes may be lost with the power; these must be on the disk before a request lacks their text.
        let sync = |level| self.store.run(|connection| Ok(connection.pragma_update(None, "synchronous", level)?));
        sync("FULL")?;
        let written = self.store.write(|connection| {
            sessions::ensure(connection, self.session)?;
            originals.iter().try_for_each(|original| hold(connection, self.session, original))
        });
        Ok(written.and(sync("NORMAL"))?)
    }

    fn has(&self, handle: &str) -> Result<bool, ArchiveError> {
        Ok(self.store.run(|connection| holds(connection, self.session, handle))?)
    }

    fn get(&self, handle: &str) -> Result<Option<Original>, ArchiveError> {
        Ok(self.store.original(Some(self.session), handle)?)
    }

    fn search(&self, words: &[String], skip: usize, limit: usize) -> Result<Vec<Original>, ArchiveError> {
        let found = self.store.search(Some(self.session), words, skip, limit)?;
        Ok(found.into_iter().map(|found| found.original).collect())
    }
}

impl From<StoreError> for ArchiveError {
    fn from(error: StoreError) -> ArchiveError {
        ArchiveError(error.to_string())
    }
}

fn holds(connection: &Connection, session: &str, handle: &str) -> Result<bool, Cause> {
    let sql = "SELECT 1 FROM holdings WHERE session = ? AND handle = ?";
    Ok(connection.prepare_cached(sql)?.exists([session, handle])?)
}

fn hold(connection: &Connection, session: &str, original: &Original) -> Result<(), Cause> {
    if holds(connection, session, &original.handle)? {
        return Ok(());
    }
    let fields = [&original.handle, &original.title, &original.text];
    let same = "SELECT id FROM originals WHERE handle = ? AND title = ? AND text = ?";
    let id = match connection.prepare_cached(same)?.query_row(fields, |row| row.get(0)).optional()? {
        Some(id) => id,
        None => {
            let id = connection.prepare_cached("INSERT INTO originals VALUES (NULL, ?, ?, ?)")?.insert(fields)?;
            connection.prepare_cached("INSERT INTO sketches VALUES (?, ?)")?.execute((id, sketch::of(original)))?;
            id
        }
    };
    let sql = "INSERT INTO holdings (session, handle, original) VALUES (?, ?, ?)";
    connection.prepare_cached(sql)?.execute((session, &original.handle, id))?;
    Ok(())
}

fn read(connection: &Connection, id: i64) -> Result<Original, Cause> {
    let mut query = connection.prepare_cached("SELECT handle, title, text FROM originals WHERE id = ?")?;
    let (handle, title, text) = query.query_row([id], |row| row.try_into())?;
    Ok(Original { handle, title, text })
}

fn first_holder(connection: &Connection, id: i64) -> Result<String, Cause> {
    let mut query = connection.prepare_cached("SELECT session FROM holdings WHERE original = ? ORDER BY id")?;
    Ok(query.query_row([id], |row| row.get(0))?)
}
