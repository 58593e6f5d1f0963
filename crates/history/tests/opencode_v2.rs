//! One conversation in OpenCode V2's three forms: exported, stored and live.

use bursar_history::database::Database;
use bursar_history::input::Input;
use bursar_protocol::transcript::{Change, Event};
use bursar_protocol::wire::Format;
use rusqlite::{Connection, params};
use serde_json::{Value, json};
use std::io::Cursor;

fn messages() -> Vec<Value> {
    let text = |text: &str| json!({ "type": "text", "text": text });
    let tool = |id: &str, state: Value| json!({ "type": "tool", "id": id, "name": "shell", "state": state });
    let content = [
        json!({ "type": "reasoning", "text": "Hm.", "native": { "signature": "c2ln" } }),
        text("Running it."),
        tool(
            "c0",
            json!({ "status": "completed", "input": { "command": "make" }, "metadata": { "exit": 3 },
                "content": [text("no rule"), text("Exited with code 3")] }),
        ),
        tool("c1", json!({ "status": "error", "input": {}, "error": { "type": "aborted", "message": "Stopped" } })),
        tool("c2", json!({ "status": "streaming", "input": "{\"comm" })),
    ];
    vec![
        json!({ "id": "m1", "type": "synthetic", "text": "-", "metadata": { "source": "bursar" } }),
        json!({ "id": "m2", "type": "user", "text": "Build it" }),
        json!({ "id": "m3", "type": "assistant", "model": { "providerID": "p", "id": "m" }, "content": content,
            "tokens": { "input": 200, "output": 30, "reasoning": 20, "cache": { "read": 800, "write": 5 } } }),
        json!({ "id": "m4", "type": "idle", "outcome": "succeeded" }),
        json!({ "id": "m5", "type": "compaction", "status": "failed", "error": { "message": "Nothing to compact" } }),
        json!({ "id": "m6", "type": "compaction", "status": "completed", "summary": "It failed." }),
        json!({ "id": "m7", "type": "shell", "command": "ls", "status": "exited", "output": { "output": "a" } }),
    ]
}

fn exported() -> Vec<Event> {
    let export = json!({ "info": { "id": "s1", "location": { "directory": "/p" } }, "messages": messages() });
    let mut input = Input::new("export", Cursor::new(format!("{export:#}")));
    let record = bursar_history::records(&mut input).expect("a known format").remove(0);
    record.parse().expect("a session").events
}

#[test]
fn an_export_gives_what_the_model_saw() {
    let expected = json!([
        { "type": "user", "text": "Build it" },
        { "type": "assistant", "text": "Running it.", "model": "p/m",
            "usage": { "input": 200, "output": 50, "cache_read": 800, "cache_write": 5 } },
        { "type": "tool", "name": "shell", "input": { "command": "make" }, "output": "no rule\nExited with code 3",
            "is_error": true, "exit_code": 3, "call_id": "c0" },
        { "type": "tool", "name": "shell", "input": {}, "output": "Stopped", "is_error": true, "call_id": "c1" },
        { "type": "user", "text": "It failed.", "origin": "compaction" },
        { "type": "user", "text": "Ran `ls`\na", "origin": "harness" },
    ]);
    let events = exported();
    assert_eq!(json!(events), expected);
    assert!(events[1].as_reply().is_some_and(|reply| reply.signed_thinking));
}

#[test]
fn live_entries_give_the_same_events_with_ids() {
    let mut decoder = bursar_history::live::decoder(Format::OpencodeV2);
    let mut changes = Vec::new();
    for message in messages() {
        decoder.read(&message.to_string(), &mut changes).expect("an entry");
    }
    let ids = ["m2", "m3", "m3/c0", "m3/c1", "m6", "m7"];
    let expected = ids.into_iter().zip(exported()).map(|(id, event)| Change::Append { id: id.into(), event });
    assert_eq!(changes, expected.collect::<Vec<_>>());
}

#[test]
fn the_database_gives_the_same_events_while_the_host_writes() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("opencode.db");
    let host = Connection::open(&path)?;
    host.execute_batch(
        "PRAGMA journal_mode = WAL;
        CREATE TABLE session_v2 (id, parent_id, directory, time_created, time_updated);
        CREATE TABLE session_message (id, session_id, type, seq, data);
        CREATE TABLE session_part (message_id, ordinal, data);
        INSERT INTO session_v2 VALUES ('child', 's1', '/p', 2, 2), ('s1', NULL, '/p', 1, 3);
        INSERT INTO session_message VALUES ('broken', 'child', 'user', 1, '{\"text\": 5}');",
    )?;
    for (seq, mut message) in (0..100).zip(messages()).collect::<Vec<_>>().into_iter().rev() {
        let fields = message.as_object_mut().ok_or("an object")?;
        let (id, kind) = (fields.remove("id").ok_or("an id")?, fields.remove("type").ok_or("a type")?);
        let parts = fields.get_mut("content").and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default();
        for (ordinal, part) in (0..100).zip(parts).collect::<Vec<_>>().into_iter().rev() {
            host.execute("INSERT INTO session_part VALUES (?, ?, ?)", params![id.as_str(), ordinal, part.to_string()])?;
        }
        let row = params![id.as_str(), kind.as_str(), seq, message.to_string()];
        host.execute("INSERT INTO session_message VALUES (?, 's1', ?, ?, ?)", row)?;
    }
    host.execute_batch("BEGIN IMMEDIATE; DELETE FROM session_message;")?;

    let database = Database::open(&path)?;
    let sessions = database.sessions()?;

    let family: Vec<_> = sessions.iter().map(|session| (&*session.id, session.parent.as_deref())).collect();
    assert_eq!(family, [("s1", None), ("child", Some("s1"))]);
    assert_eq!(database.read(&sessions[0])?.events, exported());
    let error = database.read(&sessions[1]).expect_err("a broken row").to_string();
    assert!(error.contains("opencode.db: broken: text: invalid type"), "{error}");
    Ok(())
}
