//! Newer Claude models refuse a signed thinking block once anything before it has changed.

use crate::context::Context;
use bursar_protocol::model::Model;
use bursar_protocol::wire::ProviderError;

/// The replies whose thinking an edit at position `from` would void, and which the provider would then refuse.
pub fn voided(cx: &Context, from: usize) -> Vec<String> {
    if binds(&cx.view.model) && !cx.view.model.drops_stale_thinking { replies(cx, from) } else { Vec::new() }
}

pub fn replies(cx: &Context, from: usize) -> Vec<String> {
    let items = cx.view.transcript.items()[from..].iter();
    items
        .filter(|item| item.event.as_reply().is_some_and(|reply| reply.signed_thinking))
        .map(|i| i.id.clone())
        .collect()
}

pub fn is_refusal(error: &ProviderError) -> bool {
    error.message.contains("signature") && error.message.contains("thinking")
}

/// A model that signs its thinking is taken to bind it, unless it is known to be older than Claude 5.1.
fn binds(model: &Model) -> bool {
    let Some((_, rest)) = model.name().split_once("claude") else { return true };
    let mut numbers =
        rest.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse::<u32>().ok()).filter(|n| *n < 100);
    numbers.next().is_none_or(|major| (major, numbers.next().unwrap_or(0)) >= (5, 1))
}
