//! What `opencode export` prints in OpenCode V1.

use crate::ReadError;
use crate::input::Line;
use bursar_protocol::Millis;
use bursar_protocol::transcript::{Event, Message, Origin, Reply, Session, ToolCall, Usage};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct Export {
    info: SessionInfo,
    messages: Vec<StoredMessage>,
}

#[derive(Deserialize)]
struct SessionInfo {
    id: String,
}

#[derive(Deserialize)]
struct StoredMessage {
    info: MessageInfo,
    parts: Vec<Part>,
}

#[derive(Deserialize)]
struct MessageInfo {
    role: String,
    #[serde(default)]
    time: Times,
    #[serde(rename = "providerID")]
    provider: Option<String>,
    #[serde(rename = "modelID")]
    model: Option<String>,
    tokens: Option<Tokens>,
    /// `true` on a compaction's reply. On a user message it is something else: a list of diffs.
    #[serde(default)]
    summary: Value,
}

#[derive(Default, Deserialize)]
struct Times {
    created: Option<Millis>,
    end: Option<Millis>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    total: Option<u32>,
    input: u32,
    output: u32,
    reasoning: u32,
    cache: CacheTokens,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CacheTokens {
    read: u32,
    write: u32,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Part {
    Text {
        text: String,
        #[serde(default)]
        synthetic: bool,
        #[serde(default)]
        ignored: bool,
    },
    Tool {
        tool: String,
        #[serde(rename = "callID")]
        call_id: Option<String>,
        state: Box<ToolState>,
    },
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolState {
    input: Value,
    output: Option<String>,
    error: Option<String>,
    metadata: Value,
    time: Times,
}

pub fn read(line: &Line) -> Result<Session, ReadError> {
    let export: Export = line.parse()?;
    let events = export.messages.into_iter().flat_map(events).collect();
    Ok(Session { id: export.info.id, model: None, events })
}

fn events(StoredMessage { info, parts }: StoredMessage) -> Vec<Event> {
    let (mut own, mut injected, mut calls) = (Vec::new(), Vec::new(), Vec::new());
    for part in parts {
        match part {
            Part::Text { ignored: true, .. } | Part::Other => {}
            Part::Text { text, synthetic: true, .. } => injected.push(text),
            Part::Text { text, .. } => own.push(text),
            Part::Tool { tool, call_id, state } => calls.extend(finished_call(tool, call_id, *state)),
        }
    }
    let time = info.time.created;
    let user = |texts: Vec<String>, origin| {
        (!texts.is_empty()).then(|| Event::User(Message { text: texts.join("\n"), origin, time }))
    };
    if info.role != "assistant" {
        return user(own, None).into_iter().chain(user(injected, Some(Origin::Harness))).collect();
    }
    if info.summary == true {
        return user(own, Some(Origin::Compaction)).into_iter().collect();
    }
    let model = info.provider.zip(info.model).map(|(provider, model)| format!("{provider}/{model}"));
    let reply = Reply { text: own.join("\n"), usage: info.tokens.map(usage), model, time, ..Reply::default() };
    std::iter::once(Event::Assistant(reply)).chain(calls).collect()
}

fn finished_call(name: String, call_id: Option<String>, state: ToolState) -> Option<Event> {
    let exit_code = state.metadata["exit"].as_i64();
    let is_error = state.error.is_some() || exit_code.is_some_and(|code| code != 0);
    let output = state.output.or(state.error)?;
    let (input, time) = (state.input, state.time.end);
    Some(Event::Tool(ToolCall { name, input, output, is_error, exit_code, call_id, time, images: 0 }))
}

fn usage(tokens: Tokens) -> Usage {
    let Tokens { total, input, output, reasoning, cache } = tokens;
    let usage = Usage { input, output, cache_read: cache.read, cache_write: cache.write };
    // Older versions count reasoning inside `output`; the total shows which kind this is.
    let counted = total == Some(usage.context().saturating_add(output));
    Usage { output: if counted { output } else { output.saturating_add(reasoning) }, ..usage }
}
