//! The neutral form of a conversation, which every host's sessions are read into.

use crate::Millis;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Event {
    User(Message),
    Assistant(Reply),
    Tool(ToolCall),
}

/// Text in the user's role.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    #[serde(default, deserialize_with = "null_as_default")]
    pub text: String,
    /// Absent for a person's own prompt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    #[serde(default, deserialize_with = "time", skip_serializing_if = "Option::is_none")]
    pub time: Option<Millis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// The summary or checkpoint that stands for everything before it.
    Compaction,
    /// Injected by the host or an extension.
    #[serde(other)]
    Harness,
}

/// One model request's answer. The calls that it made follow it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    #[serde(default, deserialize_with = "null_as_default")]
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(default, deserialize_with = "time", skip_serializing_if = "Option::is_none")]
    pub time: Option<Millis>,
    /// The provider's error, if the request failed.
    #[serde(skip)]
    pub error: Option<String>,
    /// The reply holds thinking that its provider signed.
    #[serde(skip)]
    pub signed_thinking: bool,
    /// What the host reckoned that the request cost, where it recorded that: zero if it knew no price.
    #[serde(skip)]
    pub usd: Option<f64>,
}

/// A finished tool call with its result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    #[serde(default, deserialize_with = "null_as_default")]
    pub name: String,
    #[serde(default)]
    pub input: Value,
    #[serde(default, deserialize_with = "null_as_default")]
    pub output: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub is_error: bool,
    #[serde(default, deserialize_with = "whole", skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call_id: Option<String>,
    #[serde(default, deserialize_with = "time", skip_serializing_if = "Option::is_none")]
    pub time: Option<Millis>,
    /// How many pictures the result holds beside its text.
    #[serde(skip)]
    pub images: u32,
}

/// Tokens of one request. `input` leaves out cached tokens; `output` includes reasoning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    #[serde(deserialize_with = "count")]
    pub input: u32,
    #[serde(deserialize_with = "count")]
    pub output: u32,
    #[serde(alias = "cached", deserialize_with = "count")]
    pub cache_read: u32,
    #[serde(deserialize_with = "count")]
    pub cache_write: u32,
}

impl Usage {
    /// The size of the prompt.
    pub fn context(&self) -> u32 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }
}

impl Event {
    pub fn time(&self) -> Option<Millis> {
        match self {
            Event::User(message) => message.time,
            Event::Assistant(reply) => reply.time,
            Event::Tool(call) => call.time,
        }
    }

    pub fn as_tool(&self) -> Option<&ToolCall> {
        if let Event::Tool(call) = self { Some(call) } else { None }
    }

    pub fn as_reply(&self) -> Option<&Reply> {
        if let Event::Assistant(reply) = self { Some(reply) } else { None }
    }

    /// The text, if this is a person's own prompt.
    pub fn as_prompt(&self) -> Option<&str> {
        if let Event::User(Message { text, origin: None, .. }) = self { Some(text) } else { None }
    }
}

/// One thing that happened to a conversation. Ids are the host's own.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Append {
        id: String,
        event: Event,
    },
    /// The model now sees `text` in place of this entry's own, or nothing at all.
    Show {
        id: String,
        text: Option<String>,
    },
    /// Requests no longer carry this reply's thinking. It comes after the reply's calls.
    DropThinking {
        id: String,
    },
    /// The summary just appended leaves this entry and all later ones in the context.
    KeepFrom {
        id: String,
    },
    /// The host paid for a request that is no step: a summary, or keeping the cache warm. No `model` is the session's.
    SideBill {
        model: Option<String>,
        usage: Usage,
    },
}

/// A saved session.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Session {
    #[serde(deserialize_with = "text_or_number")]
    pub id: String,
    /// The model of the replies that name none.
    #[serde(default)]
    pub model: Option<String>,
    /// The host.
    #[serde(default, deserialize_with = "only_text")]
    pub harness: Option<String>,
    /// A name or a folder.
    #[serde(default, deserialize_with = "only_text")]
    pub project: Option<String>,
    pub events: Vec<Event>,
    /// Its replies say whether they hold thinking, as a host's own do and the neutral form's do not.
    #[serde(skip)]
    pub shows_thinking: bool,
}

fn null_as_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// Reads `1`, and also `1.0` and `"1"`, which is how a table's column of whole numbers is often exported.
pub fn whole<'de, D: Deserializer<'de>, T: TryFrom<i64>>(deserializer: D) -> Result<Option<T>, D::Error> {
    let Some(value) = Option::<Value>::deserialize(deserializer)? else { return Ok(None) };
    // In some countries "1.000" is a thousand, so text has no point.
    let number = value.as_f64().filter(|n| n.fract() == 0.0).map(|n| n as i64).or_else(|| value.as_str()?.parse().ok());
    let number = number.and_then(|number| T::try_from(number).ok());
    number.map(Some).ok_or_else(|| D::Error::custom(format!("{value} is not a whole number in range")))
}

fn count<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    Ok(whole(deserializer)?.unwrap_or(0))
}

fn only_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Value::deserialize(deserializer)?.as_str().map(String::from))
}

fn text_or_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(text) => Ok(text),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(D::Error::custom("expected a string or a number")),
    }
}

/// Reads an RFC 3339 time, or epoch seconds or milliseconds.
pub fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Millis>, D::Error> {
    // As milliseconds this is in 1973 and as seconds in the year 5138, so no real session is ambiguous.
    const FIRST_MILLIS: f64 = 1e11;
    const YEAR_9000: f64 = 2.2e14;
    match Value::deserialize(deserializer)? {
        Value::Null => Ok(None),
        Value::Number(number) if number.as_f64().is_none_or(|n| !(0.0..YEAR_9000).contains(&n)) => {
            Err(D::Error::custom(format!("{number} is not a time in seconds or milliseconds since 1970")))
        }
        Value::Number(number) => Ok(number.as_f64().map(|n| if n < FIRST_MILLIS { n * 1e3 } else { n } as Millis)),
        Value::String(text) => match text.parse::<jiff::Timestamp>() {
            Ok(time) => Ok(Some(time.as_millisecond())),
            Err(_) => Err(D::Error::custom(format!("`{text}` is not a time like 2027-01-02T15:04:05Z"))),
        },
        _ => Err(D::Error::custom("expected a time, as text or a number")),
    }
}
