//! OpenCode V1's sessions. Its export, its database and the live adapter hold the same messages.

mod message;
mod stored;

pub use stored::{billed, read_stored};

use crate::input::Line;
use crate::live::{EntryError, EventIds, LiveDecoder, appended};
use crate::opencode_tokens::usage;
use crate::{ReadError, json};
use bursar_protocol::transcript::{Change, Event, Message, Origin, Reply, Session, ToolCall, Usage};
use bursar_protocol::wire::Format;
use message::{Failure, Info, Part, StoredMessage, ToolState};
use serde::Deserialize;

/// The adapter's agent for slash commands and their answers, which no model sees.
const COMMAND_AGENT: &str = "bursar";
/// What the host shows in place of an output that it has pruned itself.
const CLEARED: &str = "[Old tool result content cleared]";

/// A reply has its message's id, and a call has its part's.
#[derive(Default)]
pub struct Decoder {
    /// The latest request for a compaction. A summary that answers anything else takes the place of nothing.
    compaction: Option<String>,
    /// The first message that this compaction keeps.
    tail_start: Option<String>,
    ids: EventIds,
}

impl LiveDecoder for Decoder {
    fn read(&mut self, entry: &str, changes: &mut Vec<Change>) -> Result<(), EntryError> {
        json::parse(entry).map(|message| self.decode(message, changes))
    }

    fn event_at(&self, entry_id: String) -> String {
        self.ids.at(entry_id)
    }
}

impl Decoder {
    fn decode(&mut self, StoredMessage { info, parts }: StoredMessage, changes: &mut Vec<Change>) {
        self.ids.pass(info.id.clone());
        if info.agent == COMMAND_AGENT && parts.iter().all(|part| part.r#type != "compaction") {
            return;
        }
        match &*info.role {
            "assistant" if info.summary == true && info.parent == self.compaction => self.summary(info, parts, changes),
            "assistant" => self.step(info, parts, changes),
            _ => self.prompt(info, &parts, changes),
        }
    }

    fn prompt(&mut self, info: Info, parts: &[Part], changes: &mut Vec<Change>) {
        if let Some(request) = parts.iter().find(|part| part.r#type == "compaction") {
            self.compaction = Some(info.id.clone());
            self.tail_start.clone_from(&request.tail_start_id);
        }
        let time = info.time.created;
        if let Some(text) = text(parts, |part| !part.synthetic) {
            changes.push(self.ids.append(info.id.clone(), Event::User(Message { text, origin: None, time })));
        }
        if let Some(text) = text(parts, |part| part.synthetic) {
            changes.push(
                self.ids.append(info.id + "+", Event::User(Message { text, origin: Some(Origin::Harness), time })),
            );
        }
    }

    fn summary(&mut self, mut info: Info, parts: Vec<Part>, changes: &mut Vec<Change>) {
        let model = info.model_id();
        changes.extend(info.tokens.take().map(|tokens| Change::SideBill { model, usage: usage(tokens) }));
        if info.error.is_some() {
            return;
        }
        let text = text(&parts, |_| true).unwrap_or_default();
        let summary = Message { text, origin: Some(Origin::Compaction), time: info.time.created };
        changes.push(self.ids.append(info.id, Event::User(summary)));
        changes.extend(self.tail_start.take().map(|id| Change::KeepFrom { id: self.event_at(id) }));
        // With no tail, the row of a hand-over that follows stands on the summary.
        self.calls(parts, changes);
    }

    fn step(&mut self, info: Info, parts: Vec<Part>, changes: &mut Vec<Change>) {
        let dropped = parts.iter().any(|part| part.metadata["bursar"]["dropped"] == true).then(|| info.id.clone());
        // No model wrote a hand-over's message, nor an empty one that was aborted before any answer came.
        if info.error.is_some() || parts.iter().any(|part| part.state.metadata.bursar.report.is_none()) {
            changes.push(self.ids.append(info.id.clone(), Event::Assistant(reply(info, &parts))));
        }
        self.calls(parts, changes);
        changes.extend(dropped.map(|id| Change::DropThinking { id }));
    }

    fn calls(&mut self, parts: Vec<Part>, changes: &mut Vec<Change>) {
        for mut part in parts.into_iter().filter(|part| part.r#type == "tool") {
            let id = std::mem::take(&mut part.id);
            let shown = part.state.metadata.bursar.shown.take().or(part.state.time.compacted.map(|_| CLEARED.into()));
            let Some(event) = finished_call(part) else { continue };
            changes.push(self.ids.append(id.clone(), event));
            changes.extend(shown.map(|text| Change::Show { id, text: Some(text) }));
        }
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
    directory: Option<String>,
}

/// What `opencode export` prints.
pub fn read(line: &Line) -> Result<Session, ReadError> {
    line.parse().map(|Export { info, messages }| Session { project: info.directory, ..session(info.id, messages) })
}

fn session(id: String, messages: Vec<StoredMessage>) -> Session {
    let (mut decoder, mut changes) = (Decoder::default(), Vec::new());
    for message in messages {
        decoder.decode(message, &mut changes);
    }
    Session {
        id,
        model: None,
        shows_thinking: true,
        harness: Some(Format::OpencodeV1.name().into()),
        project: None,
        events: appended(changes),
    }
}

fn text(parts: &[Part], wanted: impl Fn(&Part) -> bool) -> Option<String> {
    let seen = parts.iter().filter(|part| part.r#type == "text" && !part.ignored && wanted(part));
    let pieces: Vec<&str> = seen.map(|part| &*part.text).collect();
    (!pieces.is_empty()).then(|| pieces.join("\n"))
}

fn reply(info: Info, parts: &[Part]) -> Reply {
    let signed = |part: &Part| ["anthropic", "bedrock"].iter().any(|wire| part.metadata[wire]["signature"].is_string());
    let describe = |error: Failure| error.data["message"].as_str().map_or(error.name, str::to_owned);
    Reply {
        text: text(parts, |part| !part.synthetic).unwrap_or_default(),
        model: info.model_id(),
        // The host stores zeros where no request was answered.
        usage: info.tokens.map(usage).filter(|usage| *usage != Usage::default()),
        time: info.time.created,
        error: info.error.filter(|error| error.name != "MessageAbortedError").map(describe),
        signed_thinking: parts.iter().any(signed),
        usd: info.cost,
    }
}

fn finished_call(Part { tool: name, call_id, state, .. }: Part) -> Option<Event> {
    let ToolState { input, output, error, metadata, time, attachments } = state;
    let time = time.end;
    if let Some(holds_report) = metadata.bursar.report {
        let text = output.or(error).filter(|_| holds_report)?;
        return Some(Event::User(Message { text, origin: Some(Origin::Harness), time }));
    }
    let exit_code = metadata.exit.as_i64();
    let is_error = error.is_some() || exit_code.is_some_and(|code| code != 0);
    let before_abort = metadata.output.as_str().filter(|_| metadata.interrupted == true);
    let output = output.or(before_abort.map(str::to_owned)).or(error)?;
    let images = attachments.iter().filter(|file| file.mime.starts_with("image/")).count() as u32;
    Some(Event::Tool(ToolCall { name, input, output, is_error, exit_code, call_id, time, images }))
}
