//! An event together with what the model sees of it.

use crate::call::CallFacts;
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
}

impl Item {
    pub fn new(id: String, event: Event) -> Item {
        let call = event.as_tool();
        let output_tokens = call.map_or(0, |call| estimate_tokens(&call.output));
        Item {
            facts: call.map(CallFacts::of).unwrap_or_default(),
            replacement: None,
            said_tokens: said(&event).into_iter().map(estimate_tokens).sum::<u32>()
                + FRAME_TOKENS
                + call.map_or(0, |call| call.images * IMAGE_TOKENS),
            output_tokens,
            whole_output_tokens: output_tokens,
            id,
            event,
        }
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

    pub fn is_pruned(&self) -> bool {
        self.replacement.is_some()
    }

    /// Estimated tokens that the item takes up in the context now.
    pub fn tokens(&self) -> u32 {
        self.said_tokens + self.output_tokens
    }

    pub fn output_tokens(&self) -> u32 {
        self.output_tokens
    }

    /// Estimated tokens of the output that the model does not see.
    pub fn set_aside_tokens(&self) -> u32 {
        self.whole_output_tokens.saturating_sub(self.output_tokens)
    }

    pub fn show(&mut self, text: String) {
        self.output_tokens = estimate_tokens(&text);
        self.replacement = (text != self.output()).then_some(text);
    }
}
