//! Pi's sessions. Saved files and the live adapter carry the same entries, so one decoder reads both.

mod entry;
mod spending;

pub use spending::spending;

use crate::input::Line;
use crate::live::{EntryError, EventIds, LiveDecoder, appended};
use crate::{ReadError, json};
use bursar_protocol::Millis;
use bursar_protocol::transcript::{Change, Event, Message, Origin, Reply, Session, ToolCall};
use bursar_protocol::wire::Format;
use entry::{Content, Entry, Part};
use rayon::prelude::*;
use serde_json::Value;
use std::path::{Path, PathBuf};

/// Turns the entries of one branch, in order, into changes.
#[derive(Default)]
pub struct Decoder {
    /// Arguments of the calls whose results are still to come, in order: with some providers all ids are the same.
    pending: Vec<(String, Value)>,
    ids: EventIds,
}

impl LiveDecoder for Decoder {
    fn read(&mut self, entry: &str, changes: &mut Vec<Change>) -> Result<(), EntryError> {
        json::parse(entry).map(|entry| self.decode(entry, changes))
    }

    fn event_at(&self, entry_id: String) -> String {
        self.ids.at(entry_id)
    }
}

impl Decoder {
    fn decode(&mut self, entry: Entry, changes: &mut Vec<Change>) {
        let (id, time) = (entry.id.unwrap_or_default(), entry.timestamp);
        // Other usage is that of other extensions, or repeats what a child's own entries report.
        let bill = entry.usage.filter(|_| entry.summary.is_some() || entry.kind.as_deref() == Some("cache_warm"));
        changes.extend(bill.map(|usage| Change::SideBill { model: None, usage: usage.tokens() }));
        let event = match entry.r#type.as_str() {
            "message" => entry.message.and_then(|message| self.message(message, time)),
            "custom_message" => Some(user(text(parts(entry.content)), Some(Origin::Harness), time)),
            "branch_summary" => entry.summary.map(|summary| user(summary, Some(Origin::Harness), time)),
            "compaction" => entry.summary.map(|summary| user(summary, Some(Origin::Compaction), time)),
            "context_edit" => {
                if let Some(id) = entry.target_id {
                    let left = entry.replacement.map(|replacement| replacement.content.into_parts());
                    let lacks_thinking = left.iter().flatten().all(|part| part.r#type != "thinking");
                    changes.push(Change::Show { id: id.clone(), text: left.map(text) });
                    changes.extend(lacks_thinking.then_some(Change::DropThinking { id }));
                }
                None
            }
            _ => None,
        };
        let Some(event) = event else { return self.ids.pass(id) };
        changes.push(self.ids.append(id, event));
        changes.extend(entry.first_kept_entry_id.map(|id| Change::KeepFrom { id: self.event_at(id) }));
    }

    fn message(&mut self, mut message: entry::Message, time: Option<Millis>) -> Option<Event> {
        let parts = parts(message.content.take());
        match message.role.as_str() {
            "user" => Some(user(text(parts), None, time)),
            "custom" | "hookMessage" => Some(user(text(parts), Some(Origin::Harness), time)),
            "bashExecution" if !message.exclude_from_context => {
                Some(user(format!("Ran `{}`\n{}", message.command, message.output), Some(Origin::Harness), time))
            }
            "assistant" => Some(Event::Assistant(self.reply(message, parts, time))),
            "toolResult" => {
                let images = parts.iter().filter(|part| part.r#type == "image").count() as u32;
                let output = text(parts);
                let call = self.pending.iter().position(|(id, _)| *id == message.tool_call_id);
                Some(Event::Tool(ToolCall {
                    name: message.tool_name,
                    input: call.map_or_else(|| serde_json::json!({}), |at| self.pending.remove(at).1),
                    exit_code: exit_code(&output).filter(|_| message.is_error),
                    output,
                    is_error: message.is_error,
                    call_id: Some(message.tool_call_id),
                    time,
                    images,
                }))
            }
            _ => None,
        }
    }

    fn reply(&mut self, message: entry::Message, mut parts: Vec<Part>, time: Option<Millis>) -> Reply {
        let calls = parts.iter_mut().filter(|part| part.r#type == "toolCall");
        self.pending = calls.map(|call| (std::mem::take(&mut call.id), call.arguments.take())).collect();
        // Other wires use the signature field for data that is not bound to the conversation.
        let signs = ["anthropic", "bedrock"].iter().any(|wire| message.api.starts_with(wire));
        let signed = |part: &Part| part.thinking_signature.as_ref().is_some_and(|signature| !signature.is_empty());
        Reply {
            signed_thinking: signs && parts.iter().any(signed),
            text: text(parts),
            usd: message.usage.as_ref().and_then(entry::Usage::usd),
            usage: message.usage.as_ref().map(entry::Usage::tokens),
            model: Some(format!("{}/{}", message.provider, message.model)),
            time,
            error: (message.stop_reason == "error").then(|| message.error_message.unwrap_or_default()),
        }
    }
}

/// The live branch of a session file, with every output as it first arrived.
pub fn read(lines: Vec<Line>) -> Result<Session, ReadError> {
    // Collected twice, so that the error is the file's first.
    let parsed: Vec<_> = lines.into_par_iter().map(|line| line.parse()).collect();
    let mut entries = parsed.into_iter().collect::<Result<Vec<Entry>, _>>()?;
    let header = entries.remove(0);
    let (mut decoder, mut changes) = (Decoder::default(), Vec::new());
    for entry in live_branch(entries) {
        decoder.decode(entry, &mut changes);
    }
    Ok(Session {
        id: header.id.unwrap_or_default(),
        model: None,
        shows_thinking: true,
        harness: Some(Format::Pi.name().into()),
        project: header.cwd,
        events: appended(changes),
    })
}

/// Every session file under a folder, in path order.
pub fn session_files(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.map(walkdir::DirEntry::into_path).filter(|path| path.extension().is_some_and(|e| e == "jsonl")).collect()
}

/// The path from the root to the last entry. A parent always stands before its children.
fn live_branch(entries: Vec<Entry>) -> Vec<Entry> {
    let Some(mut wanted) = entries.last().filter(|last| last.id.is_some()).map(|last| last.id.clone()) else {
        return entries;
    };
    let mut branch = Vec::new();
    for entry in entries.into_iter().rev() {
        if wanted.is_some() && entry.id == wanted {
            wanted.clone_from(&entry.parent_id);
            branch.push(entry);
        }
    }
    branch.reverse();
    branch
}

fn user(text: String, origin: Option<Origin>, time: Option<Millis>) -> Event {
    Event::User(Message { text, origin, time })
}

fn parts(content: Option<Content>) -> Vec<Part> {
    content.map(Content::into_parts).unwrap_or_default()
}

fn text(parts: Vec<Part>) -> String {
    let pieces = parts.into_iter().filter_map(|part| match part.r#type.as_str() {
        "text" => Some(part.text),
        "image" => Some("[image]".into()),
        _ => None,
    });
    pieces.reduce(|text, piece| text + "\n" + &piece).unwrap_or_default()
}

/// Pi saves a shell's exit code only as the last line of a failed result.
fn exit_code(output: &str) -> Option<i64> {
    output.trim_end().rsplit('\n').next()?.strip_prefix("Command exited with code ")?.parse().ok()
}
