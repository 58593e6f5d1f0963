//! What one prune could take out of the context.

use super::plan::unpinned_end;
use super::thinking;
use crate::context::Context;
use crate::item::{Item, last_reply};

/// Positions in the transcript, in order, with their sizes.
#[derive(Default)]
pub struct Batch {
    /// The outputs to fit into a budget. Never empty.
    pub outputs: Vec<usize>,
    /// The calls among those whose arguments go, and the replies whose thinking does.
    pub arguments: Vec<usize>,
    pub thinking: Vec<usize>,
    /// Estimated tokens of the outputs: as shown of those that no prune has ranked, of the others, and of all in full.
    pub new: u32,
    pub ranked: u32,
    pub whole: u32,
    /// Real tokens of the arguments and the thinking.
    pub spent: u32,
}

/// Where the context stands before a prune.
#[derive(Clone, Copy)]
pub struct Scope {
    /// No prune has looked at the items from this position on.
    pub fresh: usize,
    pub between_tasks: bool,
}

/// The position before which outputs may be set aside: not the pinned ones, nor any that the model has yet to read.
pub fn old_end(items: &[Item], pin: u32) -> usize {
    last_reply(items).unwrap_or(0).min(unpinned_end(items, pin as usize))
}

impl Batch {
    /// The old calls and the old thinking, each from the given position on.
    pub fn gather(cx: &Context, scope: Scope, calls_from: usize, thinking_from: usize) -> Option<Batch> {
        let (items, meter) = (cx.view.transcript.items(), &cx.common.meter);
        // Gemini signs a call, and wants it back as it was.
        let takes_arguments = cx.config().compact.old_edits && !cx.view.model.name().contains("gemini");
        let (mut batch, mut arguments) = (Batch::default(), 0);
        for (at, item) in items[..old_end(items, cx.config().compact.pin.0)].iter().enumerate().skip(calls_from) {
            // What is gone altogether stays so, which bounds the work of a prune by the size of the context.
            if !item.is_touchable() || item.is_gone() {
                continue;
            }
            batch.outputs.push(at);
            *(if at < scope.fresh { &mut batch.ranked } else { &mut batch.new }) += item.output_tokens();
            batch.whole += item.whole_output_tokens();
            if takes_arguments && item.spent_tokens() > 0 && !item.lacks_arguments() {
                batch.arguments.push(at);
                arguments += item.spent_tokens();
            }
        }
        batch.thinking = thinking::stale(cx, scope.between_tasks, thinking_from);
        let thought = batch.thinking.iter().map(|&at| thinking::tokens(&items[at..], meter.scale()));
        batch.spent = thought.fold(meter.scaled(arguments), u32::saturating_add).min(cx.tokens());
        (!batch.outputs.is_empty()).then_some(batch)
    }

    /// The position of the first change. A call's arguments stand in the reply that made it.
    pub fn start(&self, items: &[Item]) -> usize {
        let reply_of = |&at: &usize| last_reply(&items[..at]);
        let others = [self.arguments.first().and_then(reply_of), self.thinking.first().copied()];
        others.into_iter().flatten().fold(self.outputs[0], usize::min)
    }
}
