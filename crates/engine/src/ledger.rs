//! What the engine has to record: decisions, spend and quota marks.

use bursar_protocol::Millis;
use bursar_protocol::config::Job;
use bursar_protocol::transcript::Usage;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum Record {
    Decision(Decision),
    Spend(Spend),
    /// Replaces any mark of the same scope.
    Mark(Mark),
    Unmark {
        scope: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub time: Millis,
    pub job: Job,
    pub action: String,
    pub reason: String,
    /// The figures behind it. They hold none of the user's text unless `log.prompts` is set.
    #[serde(flatten)]
    pub detail: Map<String, Value>,
}

/// One model request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Spend {
    pub time: Millis,
    pub spender: Spender,
    pub model: String,
    pub usage: Usage,
    /// Absent where the model has no known price.
    pub usd: Option<f64>,
    /// Estimated tokens that the prompt lacked because they were set aside.
    pub set_aside_tokens: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Spender {
    Parent,
    Child,
    Judge,
}

/// A model, or a whole account, that is out of quota. All sessions share the marks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// `provider/model`, or `provider/*`.
    pub scope: String,
    pub until: Millis,
    pub reason: String,
}

impl Decision {
    /// Whether it sets a course, and does not only record what came of one.
    pub fn explains(&self) -> bool {
        !matches!(self.action.as_str(), "summary" | "report" | "recall" | "mark" | "ignored")
    }

    pub fn with(&mut self, key: &str, value: impl Serialize) -> &mut Decision {
        self.detail.insert(key.into(), serde_json::to_value(value).unwrap_or_default());
        self
    }
}
