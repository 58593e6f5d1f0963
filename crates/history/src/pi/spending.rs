//! The billed requests of a session file.

use super::entry::Usage;
use crate::ReadError;
use crate::input::Input;
use crate::spending::{Billed, Spending};
use bursar_protocol::Millis;
use bursar_protocol::transcript::time;
use bursar_protocol::wire::Format;
use memchr::memmem::Finder;
use serde::Deserialize;

/// The adapter's `kind` on the `usage` entries of children.
const CHILD_KIND: &str = "bursar_child";

/// An entry, or the message in one: usage stands in either.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    #[serde(deserialize_with = "time")]
    timestamp: Option<Millis>,
    message: Option<Box<Entry>>,
    kind: Option<String>,
    provider: Option<String>,
    model: Option<String>,
    usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Header {
    r#type: Option<String>,
    id: Option<String>,
    cwd: Option<String>,
    #[serde(rename = "parentSession")]
    origin: Option<String>,
    #[serde(default, deserialize_with = "time")]
    timestamp: Option<Millis>,
}

/// `None` for a file that is not a session. A broken line is left out, with a warning in `input`.
pub fn spending(input: &mut Input) -> Result<Option<Spending>, ReadError> {
    let (mut session, has_usage) = (None, Finder::new("\"usage\""));
    let mut model = String::from("unknown");
    for number in 1.. {
        let Some(line) = input.read_line(number)? else { break };
        let Some(Spending { requests, created, .. }) = &mut session else {
            if line.is_filler() {
                continue;
            }
            let Header { r#type, id, cwd, origin, timestamp } = line.parse()?;
            let Some(id) = id.filter(|_| r#type.as_deref() == Some("session")) else { break };
            let (directory, created) = (cwd.unwrap_or_default(), timestamp.unwrap_or_default());
            session = Some(Spending {
                id,
                format: Format::Pi,
                directory,
                parent: None,
                created,
                is_fork: origin.is_some(),
                requests: Vec::new(),
            });
            continue;
        };
        if has_usage.find(line.text.as_bytes()).is_none() || line.is_filler() {
            continue;
        }
        let Ok(mut entry) = line.parse::<Entry>().map_err(|error| input.warnings.push(error.to_string())) else {
            continue;
        };
        let time = entry.timestamp.unwrap_or(*created);
        let entry = entry.message.take().map_or(entry, |message| *message);
        let Some(usage) = entry.usage else { continue };
        let by_child = entry.kind.as_deref() == Some(CHILD_KIND);
        // A summary names no model; the session's own wrote it.
        let named = entry.provider.zip(entry.model).map(|(provider, name)| format!("{provider}/{name}"));
        let named = named.unwrap_or_else(|| model.clone());
        if !by_child {
            model.clone_from(&named);
        }
        let usd = usage.usd().unwrap_or(0.0);
        requests.push(Billed { time, model: named, usage: usage.tokens(), usd, by_child });
    }
    Ok(session)
}
