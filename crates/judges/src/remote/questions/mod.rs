//! The engine's questions in words. Each has one clause and explicit criteria, and quotes only redacted text.

pub mod failure;
pub mod keep;
pub mod level;
pub mod task;

use super::query::{Limits, Query};
use super::round::Answers;
use bursar_engine::item::Item;
use bursar_engine::redact::{Redactor, names_secret_file};
use bursar_protocol::transcript::Event;
use serde_json::{Value, json};

pub const WITHHELD: &str = "(withheld: it may hold secrets)";

pub trait Topic {
    /// How many single questions it comes to.
    fn count(&self) -> usize;

    /// The queries for what is not `answered` yet, the most useful first.
    fn queries(&self, limits: Limits, redactor: &Redactor, answered: &Answers) -> Vec<Query>;
}

/// A tool call as its tool and target.
fn call(item: &Item, redactor: &Redactor, bytes: usize) -> String {
    let Some(call) = item.call() else { return String::new() };
    let target = item.facts.target(call);
    // What a command writes into such a file is as secret as what it reads there.
    let withheld = item.facts.paths.is_empty() && names_secret_file(target);
    let target = if withheld { WITHHELD.into() } else { redactor.excerpt(target, bytes) };
    format!("{} {target}", redactor.excerpt(&call.name, 40))
}

fn output(item: &Item, redactor: &Redactor, bytes: usize) -> String {
    let is_secret = item.call().is_some_and(|call| names_secret_file(item.facts.target(call)));
    if is_secret { WITHHELD.into() } else { redactor.excerpt(item.output(), bytes) }
}

/// The last `count` of `items` that say anything, oldest first.
fn latest<'a>(
    items: impl DoubleEndedIterator<Item = &'a Item>,
    count: usize,
    redactor: &Redactor,
    bytes: usize,
) -> Value {
    let entry = |item: &Item| match &item.event {
        Event::User(message) => {
            item.event.as_prompt().map(|_| json!({ "user": redactor.excerpt(&message.text, bytes) }))
        }
        Event::Assistant(reply) if reply.text.trim().is_empty() => None,
        Event::Assistant(reply) => Some(json!({ "agent": redactor.excerpt(&reply.text, bytes) })),
        Event::Tool(tool) => Some(json!({ "call": call(item, redactor, bytes / 2), "failed": tool.is_error })),
    };
    let newest_first: Vec<Value> = items.rev().filter_map(entry).take(count).collect();
    newest_first.into_iter().rev().collect()
}
