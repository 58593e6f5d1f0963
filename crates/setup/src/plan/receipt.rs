//! What `install` changed in files that are not its own, so that `uninstall` can put exactly that back.

use crate::registered::Entry;
use crate::site::Site;
use bursar_config::document::Document;
use bursar_config::{ConfigError, Environment};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::ops::Range;
use std::path::PathBuf;
use xxhash_rust::xxh3::xxh3_64;

pub(super) struct Receipt {
    /// Oldest first.
    pub undos: Vec<Undo>,
    saved_count: usize,
    document: Document,
}

/// It holds only the part of the file that changed: the rest may have the user's keys in it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Undo {
    /// The entry that left a host's list. Absent for bursar's own settings, which all hosts share.
    pub unlisted: Option<(Site, Entry)>,
    pub file: PathBuf,
    pub existed: bool,
    hash_after: u64,
    written: Range<usize>,
    replaced: String,
}

impl Receipt {
    pub fn read(environment: &Environment) -> Result<Receipt, ConfigError> {
        let document = Document::read(&environment.paths().data_dir.join("install.json"))?;
        let undos: Vec<Undo> = serde_json::from_str(if document.exists { &document.text } else { "[]" })
            .map_err(|error| ConfigError::new(document.path.display(), format!("is damaged: {error}"), "delete it"))?;
        Ok(Receipt { saved_count: undos.len(), undos, document })
    }

    pub fn save_if_longer(&self) -> Result<(), ConfigError> {
        if self.undos.len() > self.saved_count { self.write() } else { Ok(()) }
    }

    pub fn save_if_shorter(&self) -> Result<(), ConfigError> {
        match self.undos.len() {
            count if count >= self.saved_count => Ok(()),
            0 => super::delete(&self.document.path),
            _ => self.write(),
        }
    }

    fn write(&self) -> Result<(), ConfigError> {
        self.document.save(&format!("{:#}\n", json!(self.undos)))
    }
}

impl Undo {
    pub fn new(unlisted: Option<(Site, Entry)>, document: &Document, after: &str) -> Undo {
        let before = &document.text;
        let start = shared_bytes(before.chars(), after.chars());
        let end = shared_bytes(before[start..].chars().rev(), after[start..].chars().rev());
        Undo {
            unlisted,
            file: document.path.clone(),
            existed: document.exists,
            hash_after: xxh3_64(after.as_bytes()),
            written: start..after.len() - end,
            replaced: before[start..before.len() - end].into(),
        }
    }

    /// The file's earlier text, if `text` is still what `install` wrote.
    pub fn text_before(&self, text: &str) -> Option<String> {
        let parts = [text.get(..self.written.start)?, &self.replaced, text.get(self.written.end..)?];
        (xxh3_64(text.as_bytes()) == self.hash_after).then(|| parts.concat())
    }
}

fn shared_bytes(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    one.zip(other).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
}
