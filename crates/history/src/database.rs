//! OpenCode's database, opened for reading while the host may be writing. It holds credentials too, so only the
//! session tables are ever queried.

use crate::spending::Spending;
use crate::{ReadError, opencode_v1, opencode_v2};
use bursar_protocol::Millis;
use bursar_protocol::transcript::Session;
use bursar_protocol::wire::Format;
use rusqlite::{Connection, OpenFlags};
use serde::de::DeserializeOwned;
use std::fmt::Display;
use std::path::Path;

pub struct Database {
    name: String,
    pub(crate) connection: Connection,
}

/// A session as the database lists it.
#[derive(Clone, Debug, PartialEq)]
pub struct Listed {
    pub id: String,
    pub format: Format,
    /// For a child, the session that started it.
    pub parent: Option<String>,
    /// The project's folder.
    pub directory: String,
    /// A fork's events from before this time are copies, and were paid for in its origin.
    pub created: Millis,
    pub updated: Millis,
}

impl Database {
    pub fn open(path: &Path) -> Result<Database, ReadError> {
        let name = path.display().to_string();
        match Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX) {
            Ok(connection) => Ok(Database { name, connection }),
            Err(error) => Err(unreadable(name, error)),
        }
    }

    /// Every session, oldest first.
    pub fn sessions(&self) -> Result<Vec<Listed>, ReadError> {
        let list = |table, format| self.list(table, format).map_err(|error| self.unreadable(error));
        let mut sessions = list("session_v2", Format::OpencodeV2)?;
        sessions.extend(list("session", Format::OpencodeV1)?);
        sessions.sort_by(|a, b| (a.created, &a.id).cmp(&(b.created, &b.id)));
        // Both versions use this file, and a session that both list counts once.
        sessions.dedup_by(|a, b| a.id == b.id);
        Ok(sessions)
    }

    /// The whole conversation, with every output as it first arrived.
    pub fn read(&self, session: &Listed) -> Result<Session, ReadError> {
        let read = match session.format {
            Format::OpencodeV1 => opencode_v1::read_stored(self, &session.id),
            _ => opencode_v2::read_stored(self, &session.id),
        };
        Ok(Session { project: Some(session.directory.clone()), ..read? })
    }

    pub fn spending(
        &self,
        Listed { id, format, parent, directory, created, .. }: Listed,
    ) -> Result<Spending, ReadError> {
        let requests = match format {
            Format::OpencodeV1 => opencode_v1::billed(self, &id)?,
            _ => opencode_v2::billed(self, &id)?,
        };
        Ok(Spending { id, format, directory, parent, created, is_fork: false, requests })
    }

    /// Parses each row of a query for a session's ids and JSON.
    pub(crate) fn rows<T: DeserializeOwned>(&self, query: &str, session: &str) -> Result<Vec<T>, ReadError> {
        let mut query = self.connection.prepare_cached(query).map_err(|error| self.unreadable(error))?;
        let rows = query.query_map([session], |row| row.try_into()).map_err(|error| self.unreadable(error))?;
        let parse = |(id, data): (String, String)| self.parse(&id, &data);
        rows.map(|row| parse(row.map_err(|error| self.unreadable(error))?)).collect()
    }

    fn list(&self, table: &str, format: Format) -> rusqlite::Result<Vec<Listed>> {
        if !self.connection.table_exists(None, table)? {
            return Ok(Vec::new());
        }
        let query = format!("SELECT id, parent_id, directory, time_created, time_updated FROM {table}");
        let listed = |row: &rusqlite::Row| {
            let (id, parent, directory, created, updated) = row.try_into()?;
            Ok(Listed { id, format, parent, directory, created, updated })
        };
        self.connection.prepare(&query)?.query_map([], listed)?.collect()
    }

    /// Parses the JSON of the row `id`.
    pub(crate) fn parse<T: DeserializeOwned>(&self, id: &str, data: &str) -> Result<T, ReadError> {
        crate::json::parse(data).map_err(|error| ReadError {
            place: format!("{}: {id}", self.name),
            problem: error.to_string(),
            remedy: "a newer OpenCode may have written this; update bursar",
        })
    }

    pub(crate) fn unreadable(&self, error: impl Display) -> ReadError {
        unreadable(self.name.clone(), error)
    }
}

fn unreadable(place: String, error: impl Display) -> ReadError {
    let remedy = "check that the path names OpenCode's database, `opencode.db`";
    ReadError { place, problem: format!("cannot be read: {error}"), remedy }
}
