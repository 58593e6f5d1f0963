//! Reads a running session's entries as an adapter sends them.

use crate::{opencode_v1, opencode_v2, pi};
use bursar_protocol::transcript::{Change, Event};
use bursar_protocol::wire::Format;
use std::collections::HashMap;

pub type EntryError = serde_path_to_error::Error<serde_json::Error>;

/// Turns the entries of one conversation, in order, into changes.
pub trait LiveDecoder: Send {
    fn read(&mut self, entry: &str, changes: &mut Vec<Change>) -> Result<(), EntryError>;

    /// The id of the first event at or after the host's entry.
    fn event_at(&self, entry_id: String) -> String;
}

/// Finds the event for an entry that has none under its own id, as a host may keep a tail from any entry.
#[derive(Default)]
pub(crate) struct EventIds {
    next_event: HashMap<String, String>,
    since_last_event: Vec<String>,
}

impl EventIds {
    /// An entry starts here, and may have no event.
    pub fn pass(&mut self, entry_id: String) {
        self.since_last_event.push(entry_id);
    }

    pub fn append(&mut self, id: String, event: Event) -> Change {
        let skipped = self.since_last_event.drain(..).filter(|skipped| *skipped != id);
        self.next_event.extend(skipped.map(|skipped| (skipped, id.clone())));
        Change::Append { id, event }
    }

    pub fn at(&self, entry_id: String) -> String {
        self.next_event.get(&entry_id).cloned().unwrap_or(entry_id)
    }
}

/// With every output as it first arrived.
pub(crate) fn appended(changes: Vec<Change>) -> Vec<Event> {
    let event = |change| if let Change::Append { event, .. } = change { Some(event) } else { None };
    changes.into_iter().filter_map(event).collect()
}

pub fn decoder(format: Format) -> Box<dyn LiveDecoder> {
    match format {
        Format::Pi => Box::new(pi::Decoder::default()),
        Format::OpencodeV1 => Box::new(opencode_v1::Decoder::default()),
        Format::OpencodeV2 => Box::new(opencode_v2::Decoder),
    }
}
