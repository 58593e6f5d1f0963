//! The parts of OpenCode V2's stored messages that bursar reads.

use crate::opencode_tokens::Tokens;
use bursar_protocol::Millis;
use serde::Deserialize;
use serde_json::Value;

/// One struct for every type of message, so that types which the host adds later are passed over.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StoredMessage {
    /// The database keeps `id` and `type` in columns of their own.
    pub id: String,
    pub r#type: String,
    pub time: Times,
    pub metadata: Value,
    pub text: String,
    pub files: Vec<Attachment>,
    pub skills: Vec<Attachment>,
    pub model: Option<ModelRef>,
    pub content: Vec<Part>,
    pub tokens: Option<Tokens>,
    pub cost: Option<f64>,
    pub error: Option<Failure>,
    pub status: String,
    pub summary: String,
    pub command: String,
    pub output: Option<ShellOutput>,
}

/// A file or a skill that came with a prompt.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Attachment {
    pub name: String,
    pub mime: String,
    /// A file's bytes, in Base64.
    pub data: String,
    /// A skill's instructions.
    pub text: String,
}

/// A message without its content.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Bill {
    pub time: Times,
    pub model: Option<ModelRef>,
    pub tokens: Option<Tokens>,
    pub cost: Option<f64>,
}

#[derive(Default, Deserialize)]
pub struct Times {
    pub created: Option<Millis>,
    pub completed: Option<Millis>,
}

#[derive(Deserialize)]
pub struct ModelRef {
    #[serde(rename = "providerID")]
    pub provider: String,
    pub id: String,
}

impl ModelRef {
    pub fn full_id(&self) -> String {
        format!("{}/{}", self.provider, self.id)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Part {
    pub r#type: String,
    pub text: String,
    pub id: String,
    pub name: String,
    pub time: Times,
    pub state: ToolState,
    /// What the provider needs to see again, such as the signature of thinking.
    pub native: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ToolState {
    pub status: String,
    pub input: Value,
    pub content: Vec<Content>,
    pub error: Option<Failure>,
    pub metadata: Value,
}

/// Text or a file in a tool's result.
#[derive(Deserialize)]
pub struct Content {
    pub text: Option<String>,
    #[serde(default)]
    pub mime: String,
}

#[derive(Deserialize)]
pub struct Failure {
    pub message: String,
}

#[derive(Deserialize)]
pub struct ShellOutput {
    pub output: String,
}
