//! A session's rows in the host's database.

use super::message::{Info, Part, StoredMessage};
use crate::ReadError;
use crate::database::Database;
use crate::spending::Billed;
use bursar_protocol::transcript::Session;

/// One statement, so that it sees one state of a session that the host is still writing.
const ROWS: &str = "SELECT message.id, message.data, part.id, part.data
    FROM message LEFT JOIN part ON part.message_id = message.id
    WHERE message.session_id = ?1 ORDER BY message.time_created, message.id, part.id";

pub fn read_stored(database: &Database, id: &str) -> Result<Session, ReadError> {
    let unreadable = |error| database.unreadable(error);
    let mut statement = database.connection.prepare_cached(ROWS).map_err(unreadable)?;
    let mut messages: Vec<StoredMessage> = Vec::new();
    for row in statement.query_map([id], |row| row.try_into()).map_err(unreadable)? {
        let (message_id, info, part_id, part): (String, String, Option<String>, Option<String>) =
            row.map_err(unreadable)?;
        if messages.last().is_none_or(|last| last.info.id != message_id) {
            let info = database.parse(&message_id, &info)?;
            messages.push(StoredMessage { info: Info { id: message_id, ..info }, parts: Vec::new() });
        }
        if let (Some(message), Some((id, data))) = (messages.last_mut(), part_id.zip(part)) {
            let part = database.parse(&id, &data)?;
            message.parts.push(Part { id, ..part });
        }
    }
    Ok(super::session(id.to_owned(), messages))
}

pub fn billed(database: &Database, id: &str) -> Result<Vec<Billed>, ReadError> {
    // A user's message can hold whole diffs, which are not worth parsing.
    let query =
        r#"SELECT id, data FROM message WHERE session_id = ? AND instr(data, '"tokens"') ORDER BY time_created"#;
    let request = |info: Info| {
        let reply = super::reply(info, &[]);
        Billed::of(reply.time, reply.model, reply.usage?, reply.usd)
    };
    Ok(database.rows(query, id)?.into_iter().filter_map(request).collect())
}
