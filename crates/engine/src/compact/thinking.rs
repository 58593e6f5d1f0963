//! Claude's thinking in the context: how much there is, and when it may or must go.

use crate::context::Context;
use crate::item::{Item, task_start};
use bursar_protocol::model::Model;
use bursar_protocol::transcript::Reply;
use bursar_protocol::wire::ProviderError;

/// What the model writes around a call's arguments.
const CALL_TOKENS: u32 = 52;
/// The thinking of this many replies stays even once their task is over: the next prompt often takes it up.
const RECENT_REPLIES: usize = 10;

/// The estimate for the first item, a reply, and for the arguments of its calls.
pub fn written(from_reply: &[Item]) -> u32 {
    calls(from_reply).chain(&from_reply[..1]).map(Item::said_tokens).sum()
}

/// The real tokens of a reply's thinking, which hosts show at best as a summary: its output, less what can be seen.
pub fn tokens(from_reply: &[Item], scale: f64) -> u32 {
    let output = from_reply[0].event.as_reply().and_then(|reply| reply.usage).map_or(0, |usage| usage.output);
    let seen = written(from_reply) + CALL_TOKENS * calls(from_reply).count() as u32;
    output.saturating_sub((f64::from(seen) * scale.max(1.0)) as u32)
}

/// The replies from position `from` on whose thinking a prune may take along: old ones, of tasks that are over.
pub fn stale(cx: &Context, between_tasks: bool, from: usize) -> Vec<usize> {
    if !(cx.config().compact.old_thinking && cx.view.host.can_drop_thinking && is_carried(&cx.view.model)) {
        return Vec::new();
    }
    let items = cx.view.transcript.items();
    let mut replies = (0..items.len()).rev().filter(|at| items[*at].event.as_reply().is_some());
    let recent = replies.nth(RECENT_REPLIES - 1).unwrap_or(0);
    let end = if between_tasks { recent } else { recent.min(task_start(items)) };
    // Hosts leave another model's thinking out by themselves.
    let is_own = |reply: &Reply| reply.signed_thinking && reply.model.as_ref() == Some(&cx.view.host.model);
    (from..end).filter(|at| items[*at].event.as_reply().is_some_and(is_own)).collect()
}

/// The replies whose thinking an edit at position `from` would void, and which the provider would then refuse.
pub fn voided(cx: &Context, from: usize) -> Vec<String> {
    if binds(&cx.view.model) && !cx.view.model.drops_stale_thinking { replies(cx, from) } else { Vec::new() }
}

pub fn replies(cx: &Context, from: usize) -> Vec<String> {
    let items = cx.view.transcript.items()[from..].iter();
    items.filter(|item| item.has_signed_thinking()).map(|item| item.id.clone()).collect()
}

pub fn is_refusal(error: &ProviderError) -> bool {
    error.message.contains("signature") && error.message.contains("thinking")
}

fn calls(from_reply: &[Item]) -> impl Iterator<Item = &Item> {
    from_reply[1..].iter().take_while(|item| item.call().is_some())
}

/// Whether earlier tasks' thinking stays in the context and is billed. For older models the provider strips it.
pub fn is_carried(model: &Model) -> bool {
    let first = if model.name().contains("opus") { (4, 5) } else { (4, 6) };
    claude_version(model).is_some_and(|version| version >= first)
}

/// A model that signs its thinking is taken to bind it to all before it, unless it is known to be older than Claude 5.1.
fn binds(model: &Model) -> bool {
    claude_version(model).is_none_or(|version| version >= (5, 1))
}

fn claude_version(model: &Model) -> Option<(u32, u32)> {
    let (_, rest) = model.name().split_once("claude")?;
    let mut numbers =
        rest.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse::<u32>().ok()).filter(|n| *n < 100);
    Some((numbers.next()?, numbers.next().unwrap_or(0)))
}
