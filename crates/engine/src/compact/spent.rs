//! The arguments of an edit or a write, which are spent once the file holds them.
//!
//! Models copy the form of their earlier calls. So no marker stands in an argument, where a copy would write it to a
//! file: the text is left out, which makes a copy invalid, and the marker heads the result.

use super::{marker, originals};
use crate::archive::Original;
use crate::call::{CallFacts, is_instructions, patch_headers};
use crate::item::Item;
use crate::text::{estimate_tokens, strings};
use bursar_protocol::transcript::ToolCall;
use serde_json::Value;

/// Less does not repay its marker and the chance of a recall.
const MIN_TOKENS: u32 = 50;
const MARKER_TOKENS: u32 = 16;

/// The estimated tokens that leaving the arguments out would free: none, if they are to stay.
pub fn tokens(call: &ToolCall, facts: &CallFacts) -> u32 {
    // A plan is written in order to be followed.
    let is_plan = |path: &str| path.ends_with(".md") && path.to_ascii_lowercase().contains("plan");
    let guides = facts.paths.iter().any(|path| is_instructions(path) || is_plan(path));
    if !facts.changes_files() || facts.paths.is_empty() || call.is_error || guides {
        return 0;
    }
    let size = |input: &Value| strings(input).into_iter().map(estimate_tokens).sum::<u32>();
    let text = size(&call.input).saturating_sub(size(&target(call, facts)));
    if text >= MIN_TOKENS { text - MARKER_TOKENS } else { 0 }
}

/// What stays of the arguments: the path, flags, and the lines of a patch that name its files.
pub fn target(call: &ToolCall, facts: &CallFacts) -> Value {
    let staying = |value: &Value| match value {
        Value::String(text) if facts.paths.contains(text) => Some(value.clone()),
        Value::String(text) => {
            let names_own_file = |(_, path): &(&str, &str)| facts.paths.iter().any(|own| own == path);
            let headers: Vec<&str> = patch_headers(text).filter(names_own_file).map(|(line, _)| line).collect();
            (!headers.is_empty()).then(|| headers.join("\n").into())
        }
        Value::Array(_) | Value::Object(_) => None,
        _ => Some(value.clone()),
    };
    let fields = call.input.as_object().into_iter().flatten();
    fields.filter_map(|(name, value)| Some((name.clone(), staying(value)?))).collect()
}

/// Each argument under its name, unescaped, so that it can be searched and recalled by lines.
pub fn original(item: &Item) -> Original {
    fn listed(name: &str, value: &Value) -> String {
        match value {
            Value::Object(fields) => fields.iter().map(|(name, value)| listed(name, value)).collect(),
            Value::Array(values) => values.iter().map(|value| listed(name, value)).collect(),
            Value::String(text) => format!("[{name}]\n{text}\n"),
            _ => format!("[{name}] {value}\n"),
        }
    }
    let text = item.call().map(|call| listed("input", &call.input)).unwrap_or_default();
    Original::new(format!("arguments of {}", originals::title(item)), &text)
}

/// The line that heads the result of a call whose arguments are left out.
pub fn heading(arguments: &Original) -> String {
    format!("{}{}]\n", marker::ARGUMENTS, arguments.handle)
}

/// What follows that heading in `shown`, if it is there. Any handle will do: Pi mends a call's arguments for the
/// running session and saves them as they came.
pub fn after_heading<'t>(item: &Item, shown: &'t str) -> Option<&'t str> {
    let (_, rest) = shown.strip_prefix(marker::ARGUMENTS)?.split_once("]\n")?;
    (item.spent_tokens() > 0).then_some(rest)
}
