//! The parts of Pi's session entries that bursar reads.

use bursar_protocol::Millis;
use bursar_protocol::transcript::{self, time};
use serde::de::value::SeqAccessDeserializer;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use std::fmt;

/// One struct for every kind of entry, so that kinds which Pi adds later are passed over.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub r#type: String,
    /// Absent in Pi's first format, which is a list and not a tree.
    pub id: Option<String>,
    pub parent_id: Option<String>,
    #[serde(default, deserialize_with = "time")]
    pub timestamp: Option<Millis>,
    /// On the header.
    pub cwd: Option<String>,
    pub message: Option<Message>,
    pub content: Option<Content>,
    pub summary: Option<String>,
    pub usage: Option<Usage>,
    /// What an entry of type `usage` paid for.
    pub kind: Option<String>,
    pub first_kept_entry_id: Option<String>,
    pub target_id: Option<String>,
    pub replacement: Option<Replacement>,
}

#[derive(Deserialize)]
pub struct Replacement {
    pub content: Content,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Message {
    pub role: String,
    pub content: Option<Content>,
    pub api: String,
    pub provider: String,
    pub model: String,
    pub usage: Option<Usage>,
    pub stop_reason: String,
    pub error_message: Option<String>,
    pub tool_call_id: String,
    pub tool_name: String,
    pub is_error: bool,
    pub command: String,
    pub output: String,
    pub exclude_from_context: bool,
}

pub enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Part {
    pub r#type: String,
    pub text: String,
    pub thinking_signature: Option<String>,
    pub id: String,
    pub arguments: Value,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Usage {
    pub input: u32,
    pub output: u32,
    pub cache_read: u32,
    pub cache_write: u32,
    /// USD for each kind of token.
    pub cost: Option<bursar_protocol::model::Price>,
}

impl Usage {
    pub fn usd(&self) -> Option<f64> {
        self.cost.map(|cost| cost.input + cost.output + cost.cache_read + cost.cache_write)
    }

    pub fn tokens(&self) -> transcript::Usage {
        let Usage { input, output, cache_read, cache_write, .. } = *self;
        transcript::Usage { input, output, cache_read, cache_write }
    }
}

/// As `#[serde(untagged)]`, which would buffer and then copy every output and picture.
impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Content, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Content;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("text or a list of parts")
            }

            fn visit_str<E>(self, text: &str) -> Result<Content, E> {
                Ok(Content::Text(text.into()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, parts: A) -> Result<Content, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(parts)).map(Content::Parts)
            }
        }
        deserializer.deserialize_any(Either)
    }
}

impl Content {
    pub fn into_parts(self) -> Vec<Part> {
        match self {
            Content::Text(text) => vec![Part { r#type: "text".into(), text, ..Part::default() }],
            Content::Parts(parts) => parts,
        }
    }
}
