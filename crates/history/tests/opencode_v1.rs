//! One conversation in OpenCode V1's three forms: exported, stored and live.

use bursar_history::database::Database;
use bursar_history::input::Input;
use bursar_protocol::transcript::{Change, Event};
use bursar_protocol::wire::Format;
use rusqlite::{Connection, params};
use serde_json::{Value, json};
use std::io::Cursor;

fn messages() -> Vec<Value> {
    let text = |text: &str| json!({ "type": "text", "text": text });
    let tool = |state: Value| json!({ "type": "tool", "tool": "bash", "callID": "c0", "state": state });
    let tokens = json!({ "total": 1055, "input": 200, "output": 30, "reasoning": 20,
        "cache": { "read": 800, "write": 5 } });
    let messages = [
        (json!({ "role": "user", "agent": "bursar" }), vec![text("/jev-status")]),
        (json!({ "role": "assistant", "agent": "bursar" }), vec![text("All is well")]),
        (
            json!({ "role": "user", "summary": { "diffs": [] } }),
            vec![text("Build it"), json!({ "type": "text", "text": "Makefile", "synthetic": true })],
        ),
        (
            json!({ "role": "assistant", "tokens": { "input": 0 } }),
            vec![
                tool(json!({ "error": "The child's report", "metadata": { "bursar": { "report": true } } })),
                tool(json!({ "error": "It gave way", "metadata": { "bursar": { "report": false } } })),
            ],
        ),
        (
            json!({ "role": "assistant", "providerID": "p", "modelID": "m", "tokens": tokens }),
            vec![
                json!({ "type": "reasoning", "text": "Hm.", "metadata": { "anthropic": { "signature": "c2ln" } } }),
                text("Running it."),
                tool(json!({ "input": { "command": "make" }, "output": "no rule", "time": { "compacted": 9 },
                    "metadata": { "exit": 2, "bursar": { "shown": "[set aside]" } } })),
                tool(json!({ "input": {}, "error": "Aborted", "metadata": { "interrupted": true, "output": "half" } })),
                tool(json!({ "input": {}, "output": "old", "time": { "compacted": 9 } })),
                tool(json!({ "status": "pending", "input": {} })),
            ],
        ),
        (json!({ "role": "user" }), vec![json!({ "type": "compaction" })]),
        (json!({ "role": "assistant", "parentID": "m5", "summary": true, "error": { "name": "APIError" } }), vec![]),
        (json!({ "role": "user", "agent": "bursar" }), vec![json!({ "type": "compaction", "tail_start_id": "m3" })]),
        (json!({ "role": "assistant", "parentID": "m7", "summary": true }), vec![text("It failed.")]),
        (json!({ "role": "assistant", "parentID": "m2", "summary": true }), vec![text("A stray summary")]),
    ];
    let with_ids = |(at, (mut info, mut parts)): (usize, (Value, Vec<Value>))| {
        info["id"] = json!(format!("m{at}"));
        for (index, part) in parts.iter_mut().enumerate() {
            part["id"] = json!(format!("p{at}{index}"));
        }
        json!({ "info": info, "parts": parts })
    };
    messages.into_iter().enumerate().map(with_ids).collect()
}

fn exported() -> Vec<Event> {
    let export = json!({ "info": { "id": "s1", "directory": "/p" }, "messages": messages() });
    let mut input = Input::new("export", Cursor::new(format!("{export:#}")));
    let record = bursar_history::records(&mut input).expect("a known format").remove(0);
    record.parse().expect("a session").events
}

#[test]
fn an_export_gives_every_output_as_it_arrived() {
    let expected = json!([
        { "type": "user", "text": "Build it" },
        { "type": "user", "text": "Makefile", "origin": "harness" },
        { "type": "user", "text": "The child's report", "origin": "harness" },
        { "type": "assistant", "text": "Running it.", "model": "p/m",
            "usage": { "input": 200, "output": 50, "cache_read": 800, "cache_write": 5 } },
        { "type": "tool", "name": "bash", "input": { "command": "make" }, "output": "no rule", "is_error": true,
            "exit_code": 2, "call_id": "c0" },
        { "type": "tool", "name": "bash", "input": {}, "output": "half", "is_error": true, "call_id": "c0" },
        { "type": "tool", "name": "bash", "input": {}, "output": "old", "is_error": false, "call_id": "c0" },
        { "type": "user", "text": "It failed.", "origin": "compaction" },
        { "type": "assistant", "text": "A stray summary" },
    ]);
    let events = exported();
    assert_eq!(json!(events), expected);
    assert!(events[3].as_reply().is_some_and(|reply| reply.signed_thinking));
}

#[test]
fn live_entries_also_give_what_the_model_sees_now() {
    let mut decoder = bursar_history::live::decoder(Format::OpencodeV1);
    let mut changes = Vec::new();
    for message in messages() {
        decoder.read(&message.to_string(), &mut changes).expect("an entry");
    }
    let ids = ["m2", "m2+", "p30", "m4", "p42", "p43", "p44", "m8", "m9"];
    let mut expected: Vec<_> =
        ids.into_iter().zip(exported()).map(|(id, event)| Change::Append { id: id.into(), event }).collect();
    expected.insert(5, Change::Show { id: "p42".into(), text: Some("[set aside]".into()) });
    expected.insert(8, Change::Show { id: "p44".into(), text: Some("[Old tool result content cleared]".into()) });
    expected.insert(10, Change::KeepFrom { id: "p30".into() });
    assert_eq!(changes, expected);
    assert_eq!(decoder.event_at("m0".into()), "m2");
}

#[test]
fn the_database_gives_the_same_events_while_the_host_writes() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("opencode.db");
    let host = Connection::open(&path)?;
    host.execute_batch(
        "PRAGMA journal_mode = WAL;
        CREATE TABLE session (id, parent_id, directory, time_created, time_updated);
        CREATE TABLE message (id, session_id, time_created, data);
        CREATE TABLE part (id, message_id, data);
        INSERT INTO session VALUES ('child', 's1', '/p', 2, 2), ('s1', NULL, '/p', 1, 3);
        INSERT INTO message VALUES ('broken', 'child', 1, '{\"role\": 5}');",
    )?;
    let take_id = |record: &mut Value| record.as_object_mut()?.remove("id")?.as_str().map(str::to_owned);
    for mut message in messages().into_iter().rev() {
        let id = take_id(&mut message["info"]);
        host.execute("INSERT INTO message VALUES (?, 's1', 1, ?)", params![id, message["info"].to_string()])?;
        for part in message["parts"].as_array_mut().ok_or("a list")?.iter_mut().rev() {
            host.execute("INSERT INTO part VALUES (?, ?, ?)", params![take_id(part), id, part.to_string()])?;
        }
    }
    host.execute_batch("BEGIN IMMEDIATE; DELETE FROM message;")?;

    let database = Database::open(&path)?;
    let sessions = database.sessions()?;

    let family: Vec<_> = sessions.iter().map(|session| (&*session.id, session.parent.as_deref())).collect();
    assert_eq!(family, [("s1", None), ("child", Some("s1"))]);
    assert_eq!(database.read(&sessions[0])?.events, exported());
    let error = database.read(&sessions[1]).expect_err("a broken row").to_string();
    assert!(error.contains("opencode.db: broken: role: invalid type"), "{error}");
    Ok(())
}
