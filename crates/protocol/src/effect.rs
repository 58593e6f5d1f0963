//! What the engine asks a host to do, in the order given.

use crate::wire::Replacement;
use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Effect {
    /// Answers `open`.
    Ready {
        /// The tools to offer; they stay fixed for the session.
        tools: Vec<String>,
        /// How long an answer may take before the binary counts as hung.
        deadline_ms: u32,
        /// A private folder for this session's children and adapter state. It goes when the archive goes.
        folder: Option<String>,
    },
    /// For the user, never for the model.
    Notice {
        text: String,
        warning: bool,
    },
    Status {
        text: String,
    },
    /// The answer to a command; for the user, never for the model.
    Reply {
        text: String,
    },
    /// For this session only: the host's saved settings stay as they are.
    SetModel {
        model: String,
    },
    /// `null` is the model's default.
    SetLevel {
        level: Option<String>,
    },
    /// What to put back if the binary fails while these differ from the user's own choices.
    OnFailure {
        effects: Vec<Effect>,
    },
    /// Show these texts in place of the tool outputs from the next request on.
    Replace {
        outputs: Vec<Replacement>,
    },
    /// Leave the signed thinking of these replies out from the next request on.
    DropThinking {
        ids: Vec<String>,
    },
    /// Stands for the host's summary.
    Checkpoint {
        text: String,
    },
    /// Send the failed request again.
    Retry,
    /// No model can take the failed request: end the turn, and do not wait for the quota.
    GiveUp,
    StartChild(ChildStart),
    StopChild {
        run: u32,
    },
    /// Ask again later: after `tool`, when a child of this session has ended.
    Wait,
    /// Append this for the parent to read before its next request.
    Message {
        text: String,
    },
    ToolResult {
        text: String,
        is_error: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ChildStart {
    pub run: u32,
    /// The child to prompt again; `null` for a new one.
    pub resume: Option<String>,
    pub model: String,
    pub level: Option<String>,
    /// A few words for the host to show; none of them the user's.
    pub label: String,
    /// The hand-over and the task. It is data: the host must expand nothing in it.
    pub prompt: String,
    pub idle_seconds: u32,
}
