//! The parts of OpenCode V1's stored messages that bursar reads.

use crate::opencode_tokens::Tokens;
use bursar_protocol::Millis;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct StoredMessage {
    pub info: Info,
    pub parts: Vec<Part>,
}

#[derive(Deserialize)]
pub struct Info {
    /// The database keeps ids in columns of their own.
    #[serde(default)]
    pub id: String,
    pub role: String,
    /// The prompt that a reply answers.
    #[serde(rename = "parentID")]
    pub parent: Option<String>,
    #[serde(default)]
    pub agent: String,
    #[serde(default)]
    pub time: Times,
    #[serde(rename = "providerID")]
    pub provider: Option<String>,
    #[serde(rename = "modelID")]
    pub model: Option<String>,
    pub tokens: Option<Tokens>,
    pub cost: Option<f64>,
    pub error: Option<Failure>,
    /// `true` on a compaction's reply. On a user message it is something else: a list of diffs.
    #[serde(default)]
    pub summary: Value,
}

impl Info {
    pub fn model_id(&self) -> Option<String> {
        Some(format!("{}/{}", self.provider.as_ref()?, self.model.as_ref()?))
    }
}

#[derive(Default, Deserialize)]
pub struct Times {
    pub created: Option<Millis>,
    pub end: Option<Millis>,
    /// When the output was taken out of the context.
    pub compacted: Option<Millis>,
}

#[derive(Deserialize)]
pub struct Failure {
    pub name: String,
    #[serde(default)]
    pub data: Value,
}

/// One struct for every type of part, so that types which the host adds later are passed over.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Part {
    pub id: String,
    pub r#type: String,
    pub text: String,
    pub synthetic: bool,
    pub ignored: bool,
    pub metadata: Value,
    pub tool: String,
    #[serde(rename = "callID")]
    pub call_id: Option<String>,
    pub state: ToolState,
    /// On a compaction's request, the first message that stays as it is.
    pub tail_start_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ToolState {
    pub input: Value,
    pub output: Option<String>,
    pub error: Option<String>,
    pub metadata: ToolMetadata,
    pub time: Times,
    pub attachments: Vec<Attachment>,
}

/// Tools of other plugins may give these names other meanings, hence the loose types.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ToolMetadata {
    pub exit: Value,
    pub interrupted: Value,
    pub output: Value,
    pub bursar: Marks,
}

/// What the adapter records on a call.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Marks {
    /// What the model sees in place of the output.
    pub shown: Option<String>,
    /// Set on a hand-over's row, which no model sees as a call: whether it holds the report for the parent.
    pub report: Option<bool>,
}

#[derive(Deserialize)]
pub struct Attachment {
    pub mime: String,
}
