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
    /// Estimated tokens that the prompt lacked because they were set aside, less those that only bursar made it carry.
    pub set_aside_tokens: i64,
    #[serde(default)]
    pub saving: Saving,
}

/// What setting text aside did to a bill, by estimate, in USD.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Saving {
    /// What the absent text would have cost, at the cached rate wherever it would have been cached.
    pub avoided: f64,
    /// The price of the cache that prunes lost.
    pub rewrites: f64,
    /// Requests made only to get text back, and that text in later requests.
    pub recalls: f64,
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

impl Spend {
    /// A request that lacked nothing.
    pub fn new(time: Millis, spender: Spender, model: String, usage: Usage, usd: Option<f64>) -> Spend {
        Spend { time, spender, model, usage, usd, set_aside_tokens: 0, saving: Saving::default() }
    }
}

impl Saving {
    /// From the bills of one request as each effect is added: as without bursar, with the text absent, with the
    /// cache lost too, and as it really is.
    pub fn of_bills([without, lighter, rewritten, with]: [f64; 4]) -> Saving {
        Saving { avoided: without - lighter, rewrites: rewritten - lighter, recalls: with - rewritten }
    }

    pub fn net(&self) -> f64 {
        self.avoided - self.rewrites - self.recalls
    }
}

impl Decision {
    /// Whether it sets a course, and does not only record what came of one.
    pub fn explains(&self) -> bool {
        !matches!(self.action.as_str(), "summary" | "report" | "recall" | "reread" | "mark" | "ignored")
    }

    pub fn with(&mut self, key: &str, value: impl Serialize) -> &mut Decision {
        self.detail.insert(key.into(), serde_json::to_value(value).unwrap_or_default());
        self
    }
}
