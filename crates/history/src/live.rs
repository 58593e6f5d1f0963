//! Reads a running session's entries as an adapter sends them.

use crate::{opencode_v1, opencode_v2, pi};
use bursar_protocol::transcript::Change;
use bursar_protocol::wire::Format;

pub type EntryError = serde_path_to_error::Error<serde_json::Error>;

/// Turns the entries of one conversation, in order, into changes.
pub trait LiveDecoder: Send {
    fn read(&mut self, entry: &str, changes: &mut Vec<Change>) -> Result<(), EntryError>;

    /// The id of the first event at or after the host's entry.
    fn event_at(&self, entry_id: String) -> String;
}

pub fn decoder(format: Format) -> Box<dyn LiveDecoder> {
    match format {
        Format::Pi => Box::new(pi::Decoder::default()),
        Format::OpencodeV1 => Box::new(opencode_v1::Decoder::default()),
        Format::OpencodeV2 => Box::new(opencode_v2::Decoder),
    }
}
