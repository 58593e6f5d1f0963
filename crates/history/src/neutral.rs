//! Writes sessions in the neutral form.

use bursar_protocol::transcript::Event;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

type Fields<'a> = IndexMap<String, &'a RawValue>;

pub fn write(id: &str, model: Option<&str>, events: &[Event]) -> serde_json::Result<String> {
    #[derive(Serialize)]
    struct Written<'a> {
        id: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        model: Option<&'a str>,
        events: &'a [Event],
    }
    serde_json::to_string(&Written { id, model, events })
}

/// `record` as one line, with the outputs of some events replaced. Everything else passes through as it was written.
pub fn with_outputs<'a>(
    record: &str,
    outputs: impl IntoIterator<Item = (usize, &'a str)>,
) -> serde_json::Result<String> {
    let mut session: Fields = serde_json::from_str(record)?;
    let mut events: Vec<&RawValue> = serde_json::from_str(session.get("events").map_or("[]", |events| events.get()))?;
    let replace = |(at, output): (usize, &str)| {
        let output = to_raw_value(output)?;
        let mut event: Fields = serde_json::from_str(events[at].get())?;
        event.insert("output".into(), &output);
        Ok((at, to_raw_value(&event)?))
    };
    let replaced = outputs.into_iter().map(replace).collect::<serde_json::Result<Vec<_>>>()?;
    for (at, event) in &replaced {
        events[*at] = event;
    }
    let events = to_raw_value(&events)?;
    session.insert("events".into(), &events);
    let line = serde_json::to_string(&session)?;
    // In JSON a raw line break can only be layout.
    Ok(if record.trim_end().contains('\n') { line.replace(['\r', '\n'], "") } else { line })
}
