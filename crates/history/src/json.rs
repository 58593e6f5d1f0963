//! JSON as JavaScript and Python programs write it.

use regex::{Captures, Regex};
use serde::de::DeserializeOwned;
use std::sync::LazyLock;

/// Parses `text`; an error names the field. Half an emoji, which those programs leave when they cut a string,
/// reads as U+FFFD.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, serde_path_to_error::Error<serde_json::Error>> {
    serde_json::from_str(text).or_else(|_| {
        let mended = mend_surrogates(text);
        let mut reader = serde_json::Deserializer::from_str(&mended);
        let value = serde_path_to_error::deserialize(&mut reader)?;
        reader
            .end()
            .map_err(|error| serde_path_to_error::Error::new(serde_path_to_error::Track::new().path(), error))?;
        Ok(value)
    })
}

fn mend_surrogates(text: &str) -> std::borrow::Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
            .expect("the pattern is valid")
    });
    ESCAPE.replace_all(text, |found: &Captures| if found.get(1).is_some() { r"\ufffd" } else { &found[0] }.to_owned())
}
