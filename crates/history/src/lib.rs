//! Reads the hosts' sessions into the neutral form, from files or live from an adapter. It never writes to them.

pub mod database;
mod error;
pub mod input;
pub mod json;
pub mod live;
pub mod neutral;
mod opencode_tokens;
mod opencode_v1;
mod opencode_v2;
pub mod pi;
pub mod spending;

pub use error::ReadError;

use bursar_protocol::transcript::Session;
use input::{Input, Line};
use serde::Deserialize;
use serde::de::IgnoredAny;

/// A session that is found but not yet parsed, so that many can be parsed at once.
pub enum Record {
    Neutral(Line),
    Parsed(Session),
}

impl Record {
    pub fn parse(self) -> Result<Session, ReadError> {
        match self {
            Record::Neutral(line) => line.parse(),
            Record::Parsed(session) => Ok(session),
        }
    }
}

/// The fields of a file's first record that tell its format.
#[derive(Deserialize)]
struct Signature {
    r#type: Option<serde_json::Value>,
    events: Option<IgnoredAny>,
    messages: Option<IgnoredAny>,
    #[serde(default)]
    info: serde_json::Value,
}

/// The sessions in a file of any known format.
pub fn records(input: &mut Input) -> Result<Vec<Record>, ReadError> {
    let lines = input.records()?;
    let Some(first) = lines.first() else { return Ok(Vec::new()) };
    let unknown = || first.error("this is not a session in a known format", error::KNOWN_FORMATS);
    if !first.text.trim_start().starts_with(['{', '[']) {
        return Err(unknown());
    }
    match first.parse()? {
        Signature { events: Some(_), .. } => Ok(lines.into_iter().map(Record::Neutral).collect()),
        Signature { messages: Some(_), info, .. } if info.get("location").is_some() => {
            lines.iter().map(|line| opencode_v2::read(line).map(Record::Parsed)).collect()
        }
        Signature { messages: Some(_), .. } => lines.iter().map(|l| opencode_v1::read(l).map(Record::Parsed)).collect(),
        Signature { r#type: Some(kind), .. } if kind == "session" => Ok(vec![Record::Parsed(pi::read(lines)?)]),
        _ => Err(unknown()),
    }
}
