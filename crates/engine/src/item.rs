//! An event together with what the model sees of it.

use crate::call::CallFacts;
use crate::compact::plan::untouchable;
use crate::compact::{marker, spent};
use crate::text::{estimate_tokens, said};
use bursar_protocol::transcript::{Event, ToolCall};

/// Role, ids and other framing around each message.
const FRAME_TOKENS: u32 = 8;
const IMAGE_TOKENS: u32 = 1200;

#[derive(Clone, Debug)]
pub struct Item {
    /// The host's id for the entry.
    pub id: String,
    pub event: Event,
    /// The default for anything but a tool call.
    pub facts: CallFacts,
    /// What stands in for a tool output that is set aside, wholly or in part.
    replacement: Option<String>,
    said_tokens: u32,
    output_tokens: u32,
    whole_output_tokens: u32,
    spent_tokens: u32,
    lacks_arguments: bool,
    /// Real tokens of a reply's thinking that requests no longer carry.
    dropped_thinking: u32,
    /// Asked of every item before each request, so they are worked out once.
    is_touchable: bool,
    is_gone: bool,
}

impl Item {
    pub fn new(id: String, event: Event) -> Item {
        let call = event.as_tool();
        let output_tokens = call.map_or(0, |call| estimate_tokens(&call.output));
        let facts = call.map(CallFacts::of).unwrap_or_default();
        let mut item = Item {
            spent_tokens: call.map_or(0, |call| spent::tokens(call, &facts)),
            lacks_arguments: false,
            dropped_thinking: 0,
            is_touchable: false,
            is_gone: false,
            facts,
            replacement: None,
            said_tokens: said(&event).into_iter().map(estimate_tokens).sum::<u32>()
                + FRAME_TOKENS
                + call.map_or(0, |call| call.images * IMAGE_TOKENS),
            output_tokens,
            whole_output_tokens: output_tokens,
            id,
            event,
        };
        item.is_touchable = item.call().is_some() && untouchable(&item).is_none();
        item
    }

    /// Items for a saved session's events; each one's id is its position.
    pub fn list(events: impl IntoIterator<Item = Event>) -> Vec<Item> {
        events.into_iter().enumerate().map(|(at, event)| Item::new(at.to_string(), event)).collect()
    }

    pub fn call(&self) -> Option<&ToolCall> {
        self.event.as_tool()
    }

    /// A tool call's whole output; empty for other events.
    pub fn output(&self) -> &str {
        self.call().map_or("", |call| &call.output)
    }

    /// A tool call's output as the model sees it now.
    pub fn shown_output(&self) -> &str {
        self.replacement.as_deref().unwrap_or(self.output())
    }

    /// Its output is set aside, wholly or in part.
    pub fn is_pruned(&self) -> bool {
        self.replacement.is_some()
    }

    /// Nothing is left of its output but a marker.
    pub fn is_gone(&self) -> bool {
        self.is_gone
    }

    pub fn lacks_arguments(&self) -> bool {
        self.lacks_arguments
    }

    /// The model sees a marker in it.
    pub fn has_gap(&self) -> bool {
        self.is_pruned() || self.lacks_arguments
    }

    /// It is a tool call whose output may be set aside.
    pub fn is_touchable(&self) -> bool {
        self.is_touchable
    }

    pub fn has_signed_thinking(&self) -> bool {
        self.event.as_reply().is_some_and(|reply| reply.signed_thinking)
    }

    /// Estimated tokens that the item takes up in the context now.
    pub fn tokens(&self) -> u32 {
        self.said_tokens + self.output_tokens - self.absent_arguments()
    }

    /// The estimate for all but a call's output, as it was written.
    pub fn said_tokens(&self) -> u32 {
        self.said_tokens
    }

    pub fn output_tokens(&self) -> u32 {
        self.output_tokens
    }

    pub fn whole_output_tokens(&self) -> u32 {
        self.whole_output_tokens
    }

    /// What leaving out the arguments frees; zero where they are never left out.
    pub fn spent_tokens(&self) -> u32 {
        self.spent_tokens
    }

    /// Estimated tokens of the output and the arguments that the model does not see.
    pub fn set_aside_tokens(&self) -> u32 {
        self.whole_output_tokens.saturating_sub(self.output_tokens) + self.absent_arguments()
    }

    pub fn dropped_thinking(&self) -> u32 {
        self.dropped_thinking
    }

    /// Whether `shown` is this call's result as bursar left it, and not somebody else's edit.
    pub fn is_shown_as(&self, shown: &str) -> bool {
        let output = spent::after_heading(self, shown).unwrap_or(shown);
        self.call().is_some() && (output == self.output() || marker::stands_for(output, self.output()))
    }

    pub fn show(&mut self, text: String) {
        let output = spent::after_heading(self, &text).map(str::to_owned);
        self.lacks_arguments = output.is_some();
        let output = output.unwrap_or(text);
        self.output_tokens = estimate_tokens(&output);
        self.is_gone = output != self.output() && !output.contains('\n');
        self.replacement = (output != self.output()).then_some(output);
    }

    pub fn drop_thinking(&mut self, tokens: u32) {
        if let Event::Assistant(reply) = &mut self.event
            && std::mem::take(&mut reply.signed_thinking)
        {
            self.dropped_thinking = tokens;
        }
    }

    fn absent_arguments(&self) -> u32 {
        if self.lacks_arguments { self.spent_tokens } else { 0 }
    }
}

/// Where the latest reply stands. The model has not yet read what follows it.
pub fn last_reply(items: &[Item]) -> Option<usize> {
    items.iter().rposition(|item| item.event.as_reply().is_some())
}

/// Where the latest prompt stands; without one, the start.
pub fn task_start(items: &[Item]) -> usize {
    items.iter().rposition(|item| item.event.as_prompt().is_some()).unwrap_or(0)
}
