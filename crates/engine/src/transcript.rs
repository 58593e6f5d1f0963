//! The conversation as the model sees it now.

use crate::compact::thinking;
use crate::item::{self, Item};
use bursar_protocol::transcript::{Event, Message, Origin};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Transcript {
    items: Vec<Item>,
    positions: FxHashMap<String, usize>,
    tokens: u32,
    set_aside_tokens: u32,
    /// By the model that thought it.
    dropped_thinking: FxHashMap<String, u32>,
    pictures: u32,
    /// What summaries have taken the place of, until the end of the sync: the host may yet keep a tail of it.
    summarised: Vec<Item>,
}

impl Transcript {
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    /// The estimate for all the messages.
    pub fn tokens(&self) -> u32 {
        self.tokens
    }

    pub fn set_aside_tokens(&self) -> u32 {
        self.set_aside_tokens
    }

    /// In real tokens, since the estimates leave thinking out.
    pub fn dropped_thinking(&self, model: &str) -> u32 {
        self.dropped_thinking.get(model).copied().unwrap_or(0)
    }

    /// How many the tool results hold.
    pub fn pictures(&self) -> u32 {
        self.pictures
    }

    pub fn last_reply(&self) -> Option<usize> {
        item::last_reply(&self.items)
    }

    /// An id that is there already names the same event, so it is passed over.
    pub fn append(&mut self, id: String, event: Event) {
        if self.positions.contains_key(&id) {
            return;
        }
        if matches!(event, Event::User(Message { origin: Some(Origin::Compaction), .. })) {
            let before = self.split_off(0);
            self.summarised.extend(before);
        }
        self.push(Item::new(id, event));
    }

    pub fn keep_from(&mut self, id: &str) {
        let at = self.summarised.iter().rposition(|item| item.id == id).unwrap_or(self.summarised.len());
        for item in self.summarised.split_off(at) {
            self.push(item);
        }
    }

    /// Returns the item if it now has a gap. Somebody else's edit becomes the new original.
    pub fn show(&mut self, id: &str, text: Option<String>) -> Option<&Item> {
        let at = self.position(id)?;
        let Some(text) = text else {
            for item in self.split_off(at).into_iter().skip(1) {
                self.push(item);
            }
            return None;
        };
        self.count(at, u32::saturating_sub);
        let item = &mut self.items[at];
        if item.is_shown_as(&text) {
            item.show(text);
        } else if item.event.as_reply().is_none_or(|reply| reply.text != text) {
            let mut event = item.event.clone();
            match &mut event {
                Event::User(message) => message.text = text,
                Event::Assistant(reply) => reply.text = text,
                Event::Tool(call) => (call.output, call.images) = (text, 0),
            }
            *item = Item::new(id.to_owned(), event);
        }
        self.count(at, u32::saturating_add);
        Some(&self.items[at]).filter(|item| item.has_gap())
    }

    pub fn drop_thinking(&mut self, id: &str, scale: f64) {
        let Some(at) = self.position(id) else { return };
        let tokens = thinking::tokens(&self.items[at..], scale);
        self.count(at, u32::saturating_sub);
        self.items[at].drop_thinking(tokens);
        self.count(at, u32::saturating_add);
    }

    /// What has left the context for good.
    pub fn take_summarised(&mut self) -> Vec<Item> {
        std::mem::take(&mut self.summarised)
    }

    fn push(&mut self, item: Item) {
        self.positions.insert(item.id.clone(), self.items.len());
        self.items.push(item);
        self.count(self.items.len() - 1, u32::saturating_add);
    }

    fn split_off(&mut self, from: usize) -> Vec<Item> {
        for at in from..self.items.len() {
            self.count(at, u32::saturating_sub);
            self.positions.remove(&self.items[at].id);
        }
        self.items.split_off(from)
    }

    fn count(&mut self, at: usize, change: fn(u32, u32) -> u32) {
        let item = &self.items[at];
        self.tokens = change(self.tokens, item.tokens());
        self.set_aside_tokens = change(self.set_aside_tokens, item.set_aside_tokens());
        if item.dropped_thinking() > 0
            && let Some(model) = item.event.as_reply().and_then(|reply| reply.model.clone())
        {
            let dropped = self.dropped_thinking.entry(model).or_default();
            *dropped = change(*dropped, item.dropped_thinking());
        }
        self.pictures = change(self.pictures, item.call().map_or(0, |call| call.images));
    }
}
