//! OpenCode V2's sessions. Its export, its database and the live adapter hold the same messages.

mod message;

use crate::database::Database;
use crate::input::Line;
use crate::live::{EntryError, LiveDecoder};
use crate::opencode_tokens::usage;
use crate::spending::Billed;
use crate::{ReadError, json};
use base64::prelude::{BASE64_STANDARD, Engine};
use bursar_protocol::transcript::{Change, Event, Message, Origin, Reply, Session, ToolCall};
use bursar_protocol::wire::Format;
use message::{Attachment, Bill, Content, ModelRef, Part, StoredMessage};
use serde::Deserialize;

/// The adapter's `metadata.source` on the lines that only the user sees.
const NOTICE_SOURCE: &str = "bursar";

pub struct Decoder;

impl LiveDecoder for Decoder {
    fn read(&mut self, entry: &str, changes: &mut Vec<Change>) -> Result<(), EntryError> {
        let mut message: StoredMessage = json::parse(entry)?;
        if let Some(tokens) = message.tokens.take_if(|_| message.r#type == "compaction") {
            let model = message.model.as_ref().map(ModelRef::full_id);
            changes.push(Change::SideBill { model, usage: usage(tokens) });
        }
        changes.extend(events(message).into_iter().map(|(id, event)| Change::Append { id, event }));
        Ok(())
    }

    fn event_at(&self, entry_id: String) -> String {
        entry_id
    }
}

#[derive(Deserialize)]
struct Export {
    info: SessionInfo,
    messages: Vec<StoredMessage>,
}

#[derive(Deserialize)]
struct SessionInfo {
    id: String,
    #[serde(default)]
    location: serde_json::Value,
}

/// What `opencode session export` prints.
pub fn read(line: &Line) -> Result<Session, ReadError> {
    line.parse().map(|Export { info, messages }| Session {
        project: info.location["directory"].as_str().map(String::from),
        ..session(info.id, messages)
    })
}

pub fn read_stored(database: &Database, session_id: &str) -> Result<Session, ReadError> {
    // While a reply is being written its parts are rows of their own. One statement sees one moment of both tables.
    const QUERY: &str = "SELECT id, type, data,
        (SELECT '[' || group_concat(data, ',' ORDER BY ordinal) || ']' FROM session_part WHERE message_id = message.id)
        FROM session_message AS message WHERE session_id = ? ORDER BY seq";
    let rows = database
        .connection
        .prepare_cached(QUERY)
        .and_then(|mut query| query.query_map([session_id], |row| row.try_into())?.collect::<Result<Vec<_>, _>>());
    let mut messages = Vec::new();
    for row in rows.map_err(|error| database.unreadable(error))? {
        let (id, r#type, data, parts): (String, String, String, Option<String>) = row;
        let mut message = StoredMessage { r#type, ..database.parse(&id, &data)? };
        if let Some(parts) = parts {
            message.content = database.parse(&id, &parts)?;
        }
        messages.push(message);
    }
    Ok(session(session_id.to_owned(), messages))
}

pub fn billed(database: &Database, session_id: &str) -> Result<Vec<Billed>, ReadError> {
    let query = "SELECT id, data FROM session_message
        WHERE session_id = ? AND type IN ('assistant', 'compaction') ORDER BY seq";
    let request = |Bill { time, model, tokens, cost }| {
        Billed::of(time.created, model.as_ref().map(ModelRef::full_id), usage(tokens?), cost)
    };
    Ok(database.rows(query, session_id)?.into_iter().filter_map(request).collect())
}

fn session(id: String, messages: Vec<StoredMessage>) -> Session {
    Session {
        id,
        model: None,
        shows_thinking: true,
        harness: Some(Format::OpencodeV2.name().into()),
        project: None,
        events: messages.into_iter().flat_map(events).map(|(_, event)| event).collect(),
    }
}

/// A message's events, each with its id.
fn events(message: StoredMessage) -> Vec<(String, Event)> {
    let (text, origin) = match message.r#type.as_str() {
        "assistant" => return step(message),
        "user" => return prompt(message),
        "synthetic" | "skill" | "system" if message.metadata["source"] != NOTICE_SOURCE => {
            (message.text, Some(Origin::Harness))
        }
        "shell" if message.metadata["background"] != true => {
            let output = message.output.map(|output| output.output).unwrap_or_default();
            (format!("Ran `{}`\n{output}", message.command), Some(Origin::Harness))
        }
        "compaction" if message.status == "completed" => match message.metadata["recent"].as_str() {
            Some(recent) if !recent.is_empty() => (message.summary + "\n\n" + recent, Some(Origin::Compaction)),
            _ => (message.summary, Some(Origin::Compaction)),
        },
        _ => return Vec::new(),
    };
    vec![(message.id, Event::User(Message { text, origin, time: message.time.created }))]
}

/// What is attached follows as the host's own message, since the model reads it but the user did not write it.
fn prompt(StoredMessage { id, time, text, files, skills, .. }: StoredMessage) -> Vec<(String, Event)> {
    let file = |Attachment { name, mime, data, .. }| match mime.as_str() {
        "text/plain" | "application/x-directory" => {
            let content = BASE64_STANDARD.decode(data).unwrap_or_default();
            format!("Attached file: {name}\n\n{}", String::from_utf8_lossy(&content))
        }
        _ => format!("Attached file: {name} [{mime}]"),
    };
    let attached = skills.into_iter().map(|skill| skill.text).chain(files.into_iter().map(file));
    let attached = attached.reduce(|text, piece| text + "\n\n" + &piece);
    let message = |text, origin| Event::User(Message { text, origin, time: time.created });
    let attached = attached.map(|text| (format!("{id}/attached"), message(text, Some(Origin::Harness))));
    std::iter::once((id, message(text, None))).chain(attached).collect()
}

fn step(StoredMessage { id, time, model, content, tokens, cost, error, .. }: StoredMessage) -> Vec<(String, Event)> {
    let texts: Vec<&str> = content.iter().filter(|part| part.r#type == "text").map(|part| &*part.text).collect();
    let reply = Reply {
        text: texts.join("\n"),
        usage: tokens.map(usage),
        model: model.as_ref().map(ModelRef::full_id),
        time: time.created,
        error: error.map(|error| error.message),
        signed_thinking: content.iter().any(|part| part.r#type == "reasoning" && part.native["signature"].is_string()),
        usd: cost,
    };
    let finished = content.into_iter().filter(|part| matches!(&*part.state.status, "completed" | "error"));
    // Some providers number their calls from zero in every reply, so a call's own id is not enough.
    let calls = finished.map(|part| (format!("{id}/{}", part.id), Event::Tool(call(part))));
    std::iter::once((id.clone(), Event::Assistant(reply))).chain(calls).collect()
}

fn call(Part { id, name, time, state, .. }: Part) -> ToolCall {
    let exit_code = state.metadata["exit"].as_i64();
    let images = state.content.iter().filter(|content| content.mime.starts_with("image/")).count() as u32;
    let shown = |content: Content| content.text.unwrap_or_else(|| format!("[{}]", content.mime));
    let pieces = state.error.map(|error| error.message).into_iter().chain(state.content.into_iter().map(shown));
    ToolCall {
        name,
        input: state.input,
        output: pieces.reduce(|text, piece| text + "\n" + &piece).unwrap_or_default(),
        // A shell command that fails is still `completed`.
        is_error: state.status == "error" || exit_code.is_some_and(|code| code != 0),
        exit_code,
        call_id: Some(id),
        time: time.completed,
        images,
    }
}
