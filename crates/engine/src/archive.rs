//! Where the originals of one session wait to be recalled.

use crate::compact::marker;

#[derive(Clone, Debug, PartialEq)]
pub struct Original {
    pub handle: String,
    /// The tool and its target. Empty for bursar's own records, which no search finds.
    pub title: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct ArchiveError(pub String);

pub trait Archive {
    /// All or nothing, and safe from a crash once it returns. A handle that is there already is left as it is.
    fn put(&mut self, originals: Vec<Original>) -> Result<(), ArchiveError>;

    fn has(&self, handle: &str) -> Result<bool, ArchiveError>;

    fn get(&self, handle: &str) -> Result<Option<Original>, ArchiveError>;

    /// Up to `limit` originals for which [`Original::matches`] holds, newest first, after the first `skip`.
    fn search(&self, words: &[String], skip: usize, limit: usize) -> Result<Vec<Original>, ArchiveError>;
}

impl Original {
    pub fn new(title: String, text: &str) -> Original {
        Original { handle: marker::handle(text), title, text: text.to_owned() }
    }

    /// Whether the title or the text holds each of the lower-case `words`.
    pub fn matches(&self, words: &[String]) -> bool {
        let (title, text) = (self.title.to_lowercase(), self.text.to_lowercase());
        !title.is_empty() && words.iter().all(|word| title.contains(word) || text.contains(word))
    }
}

/// For replay, and for sessions that the host does not save.
#[derive(Default)]
pub struct MemoryArchive(indexmap::IndexMap<String, Original>);

impl Archive for MemoryArchive {
    fn put(&mut self, originals: Vec<Original>) -> Result<(), ArchiveError> {
        for original in originals {
            self.0.entry(original.handle.clone()).or_insert(original);
        }
        Ok(())
    }

    fn has(&self, handle: &str) -> Result<bool, ArchiveError> {
        Ok(self.0.contains_key(handle))
    }

    fn get(&self, handle: &str) -> Result<Option<Original>, ArchiveError> {
        Ok(self.0.get(handle).cloned())
    }

    fn search(&self, words: &[String], skip: usize, limit: usize) -> Result<Vec<Original>, ArchiveError> {
        Ok(self.0.values().rev().filter(|original| original.matches(words)).skip(skip).take(limit).cloned().collect())
    }
}
