//! What an adapter and `bursar serve` say to each other: one JSON value to a line.

use crate::effect::Effect;
use crate::model::Model;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use ts_rs::TS;

/// Raised with every change that an older adapter or binary would misread.
pub const PROTOCOL_VERSION: u32 = 2;

/// A line from the binary. The first is always `hello`.
#[derive(Debug, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Output {
    Hello {
        protocol: u32,
        version: String,
    },
    Response {
        id: u32,
        effects: Vec<Effect>,
    },
    /// The request may take this much longer, since a judge is being asked.
    Waiting {
        id: u32,
        ms: u32,
    },
    /// The request needs something of the host. An `answer` with the same number gives it.
    Question {
        id: u32,
        number: u32,
        question: HostQuestion,
    },
    /// The session has left memory: `open` it, then ask again.
    NotOpen {
        id: u32,
    },
    /// The request could not be served and changed nothing.
    Failure {
        id: u32,
        problem: String,
    },
}

/// A line from the adapter. The requests of one session are answered in order.
#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Request {
    pub id: u32,
    /// The host's id for the parent session, also when a child is the cause.
    pub session: String,
    pub sync: Option<Sync>,
    pub host: Option<HostState>,
    /// The models that the user can reach; sent with `open` and when they change.
    pub catalogue: Option<Vec<Model>>,
    pub event: HostEvent,
    /// The sync goes on in the session's next request. Until its last part, it is only read, and the event is ignored.
    pub more: Option<bool>,
}

/// A line from the adapter about a request that is under way. It jumps the queue and gets no answer.
#[derive(Debug, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Aside {
    /// The user has cancelled the turn: neither this request nor an earlier one waits for a judge any longer.
    Cancel {
        session: String,
        request: u32,
    },
    Answer {
        session: String,
        number: u32,
        answer: HostAnswer,
    },
}

/// What the binary asks of the host while it works on a request.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum HostQuestion {
    /// The decision models that the host's own client can reach, as a list of `provider/model`.
    JevModels,
    /// A System One request whose `model` is one of those. The answer is a System One reply.
    Jev {
        #[ts(type = "unknown")]
        request: Value,
    },
}

#[derive(Clone, Debug, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum HostAnswer {
    Value {
        #[ts(type = "unknown")]
        value: Value,
    },
    Error {
        message: String,
    },
    /// The host has no Jev client.
    Unsupported,
}

/// What has happened to a conversation since the last request.
#[derive(Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Sync {
    /// The child run that the entries belong to; absent for the parent.
    pub run: Option<u32>,
    /// The entries start the conversation afresh, as after a rewind.
    pub reset: bool,
    /// Finished entries in the host's own form.
    #[ts(type = "unknown[]")]
    pub entries: Vec<Box<RawValue>>,
    /// Replacements that the adapter applies to each request, where the host's entries do not record them.
    pub shown: Option<Vec<Replacement>>,
    /// In the same way, the replies whose thinking it leaves out.
    pub dropped_thinking: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Replacement {
    /// The id of a tool call's event.
    pub id: String,
    pub text: String,
    /// What stands in for the call's arguments, if they do not stay.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional, type = "Record<string, unknown>")]
    pub input: Option<Value>,
}

/// What the parent's next request would use.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct HostState {
    /// `provider/model`.
    pub model: String,
    /// The host's name for the thinking level; absent for the model's default.
    pub level: Option<String>,
    /// The level that the host itself gave this model on a switch to it. Any other named one is the user's pick.
    pub preset_level: Option<String>,
    /// The context size at which the host compacts by itself; absent where it never does.
    pub compacts_at: Option<u32>,
    /// The parent may call `jev_recall`. Without it nothing is set aside.
    pub can_recall: bool,
    /// The adapter can take signed thinking out of later requests.
    pub can_drop_thinking: bool,
}

#[derive(Clone, Debug, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum HostEvent {
    /// First for each session, and again after the binary restarts.
    Open(Opening),
    /// The user's own words start a task. The prompt is not among the entries yet.
    Prompt {
        text: String,
    },
    /// The same, from a host that has no turn to cancel yet. If a remote judge would hold it up, only the parent's
    /// model is settled and the answer is `wait`: send `prompt` once the turn has begun.
    EarlyPrompt {
        text: String,
    },
    /// A parent request and its tools are done, and among the entries.
    StepEnd {
        /// Another request follows in this task.
        continues: bool,
    },
    /// A parent request failed, and the host will not get past it soon.
    ProviderError(ProviderError),
    TaskEnd {
        aborted: bool,
    },
    /// The host is about to summarise. Without a `checkpoint` in answer, it goes ahead.
    HostCompaction {
        /// The first entry that the host keeps as it is; absent where the checkpoint replaces everything.
        #[ts(optional)]
        keep_from: Option<String>,
        /// What the user asked the summary to attend to.
        #[ts(optional)]
        instructions: Option<String>,
    },
    /// The parent called one of bursar's tools, or a child called `jev_recall`.
    Tool {
        name: String,
        #[ts(type = "unknown")]
        input: Value,
    },
    /// A slash command, without the slash.
    Command {
        name: String,
        arguments: String,
    },
    /// A child's request and its tools are done, and among the entries.
    ChildStep {
        run: u32,
    },
    /// The host means to repeat a child's failed request. `stopChild` in answer says that this is no use.
    ChildRetry {
        run: u32,
        error: ProviderError,
    },
    ChildEnd {
        run: u32,
        end: ChildEnd,
    },
    /// The user changed the model, the level or the branch between tasks, and the status line should follow.
    Refresh,
    Close {
        /// The host has deleted the session, so its archive goes too.
        deleted: bool,
    },
}

#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Opening {
    pub format: Format,
    /// The project's folder.
    pub directory: String,
    /// The host keeps this session. If not, nothing of it is left on disk.
    pub saved: bool,
    /// The session's own file, where it has one. The archive lives as long as that does.
    pub file: Option<String>,
    /// The id or file of the session that this one is a fork of.
    pub forked_from: Option<String>,
    /// A flag or the user chose the model, so the session stays on it.
    pub model_chosen: bool,
    /// A flag or the user chose the thinking level, so it holds for the first task.
    pub level_chosen: bool,
}

/// Whose entries a session has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Pi,
    OpencodeV1,
    OpencodeV2,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ProviderError {
    /// All that the host says about it: its own type or reason, the message and the body.
    pub message: String,
    pub status: Option<u16>,
    pub retry_after_seconds: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ChildEnd {
    /// What `startChild.resume` must name to resume this child.
    pub child: Option<String>,
    pub outcome: ChildOutcome,
    pub error: Option<ProviderError>,
    /// Calls that were refused because nobody could be asked for permission.
    pub blocked: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ChildOutcome {
    #[default]
    Finished,
    Failed,
    /// The user aborted the parent.
    Aborted,
    /// It showed no activity for too long.
    TimedOut,
    /// It obeyed `stopChild`.
    Stopped,
    /// The child to resume no longer exists.
    Lost,
}

impl Format {
    pub fn name(self) -> &'static str {
        ["pi", "opencode-v1", "opencode-v2"][self as usize]
    }
}
