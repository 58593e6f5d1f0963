//! A conversation as one text, for a checkpoint or a child.

use super::plan::{Budget, outputs_before, plan};
use super::{batch, marker, originals, spent};
use crate::archive::Original;
use crate::context::Context;
use crate::item::Item;
use crate::text::{estimate_tokens, one_line};
use bursar_protocol::transcript::{Event, Origin};

pub struct Draft {
    /// Starts each heading. It comes from the content, so no text in the conversation can pose as a heading.
    tag: String,
    entries: Vec<String>,
    /// What the text lacks. It must be archived before the text is used.
    pub set_aside: Vec<Original>,
    pub judged_by: Option<&'static str>,
}

impl Draft {
    fn whole(items: &[Item]) -> Draft {
        let sizes: Vec<u32> = items.iter().map(Item::tokens).collect();
        let tag = marker::handle(&format!("{sizes:?}"))[..3].to_owned();
        let entries = items.iter().map(|item| entry(&tag, item, None, item.output())).collect();
        Draft { tag, entries, set_aside: Vec::new(), judged_by: None }
    }

    /// The first `count` items in about `limit` tokens, with at most the share `keep` of their old output.
    /// Text that is never touched can make it longer.
    pub fn fitted(cx: &Context, items: &[Item], count: usize, fit: Fit) -> Result<Draft, String> {
        let mut draft = Draft::whole(&items[..count]);
        let old = outputs_before(items, batch::old_end(items, fit.pin).min(count));
        for &at in &old {
            let arguments = (items[at].spent_tokens() > 0).then(|| spent::original(&items[at]));
            draft.entries[at] = entry(&draft.tag, &items[at], arguments.as_ref(), "");
            draft.set_aside.extend(arguments);
        }
        let old_tokens: u32 = old.iter().map(|&at| items[at].output_tokens()).sum();
        let budget = fit.limit.saturating_sub(draft.tokens()).min((f64::from(old_tokens) * fit.keep) as u32);
        let plan = plan(items, &old, Budget::Tokens(budget as usize), fit.goal, cx.world.judge)
            .map_err(|error| format!("the judge failed: {error}"))?;
        for planned in &plan.outputs {
            draft.entries[planned.item] += planned.text.as_deref().unwrap_or(items[planned.item].output());
        }
        let pruned = plan.outputs.iter().filter(|planned| planned.text.is_some());
        draft.set_aside.extend(originals::missing(cx, pruned.map(|planned| &items[planned.item])));
        Ok(Draft { judged_by: plan.judged_by, ..draft })
    }

    pub fn tokens(&self) -> u32 {
        const LEGEND_TOKENS: u32 = 80;
        self.entries.iter().map(|entry| estimate_tokens(entry) + 1).sum::<u32>() + LEGEND_TOKENS
    }

    pub fn text(&self) -> String {
        format!(
            "The conversation so far, verbatim. Only lines that start with [{} say who speaks. Where a marker stands, \
             text was set aside: jev_recall returns it.\n\n{}",
            self.tag,
            self.entries.join("\n")
        )
    }

    /// The last resort where text alone is too long: the oldest entries go, as one original.
    fn cut_to(&mut self, limit: u32) {
        const MARKER_TOKENS: u32 = 30;
        let (mut tokens, mut count) = (self.tokens() + MARKER_TOKENS, 0);
        while tokens > limit && count < self.entries.len() {
            tokens -= estimate_tokens(&self.entries[count]) + 1;
            count += 1;
        }
        let original = Original::new("the start of the conversation".into(), &self.entries[..count].join("\n"));
        self.entries.splice(..count, [format!("[{} earlier] {}", self.tag, marker::whole(&original.handle))]);
        self.set_aside.push(original);
    }
}

#[derive(Clone, Copy)]
pub struct Fit<'a> {
    pub limit: u32,
    pub keep: f64,
    pub pin: u32,
    pub goal: &'a str,
}

/// Everything if that is within `aim` tokens; else as much as is, and never more than `room`.
pub fn for_child(cx: &mut Context, items: Vec<Item>, aim: u32, room: u32, goal: &str) -> Result<String, String> {
    if items.is_empty() {
        return Ok(String::new());
    }
    let mut draft = Draft::whole(&items);
    let fit = Fit { limit: aim, keep: 1.0, pin: cx.config().compact.pin.0, goal };
    if draft.tokens() > aim {
        draft = Draft::fitted(cx, &items, items.len(), fit)?;
    }
    if draft.tokens() > room {
        draft = Draft::fitted(cx, &items, items.len(), Fit { pin: 0, ..fit })?;
    }
    if draft.tokens() > room {
        draft.cut_to(room);
    }
    let text = draft.text();
    cx.archive(draft.set_aside).map_err(|error| format!("the archive failed: {error}"))?;
    Ok(text)
}

fn entry(tag: &str, item: &Item, spent_arguments: Option<&Original>, output: &str) -> String {
    match &item.event {
        Event::User(message) => {
            let role = match message.origin {
                None => "user",
                Some(Origin::Harness) => "note",
                Some(Origin::Compaction) => "summary of what came before",
            };
            format!("[{tag} {role}]\n{}", message.text)
        }
        Event::Assistant(reply) if reply.text.trim().is_empty() => String::new(),
        Event::Assistant(reply) => format!("[{tag} assistant]\n{}", reply.text),
        Event::Tool(call) => {
            let (input, heading) = match spent_arguments {
                Some(arguments) => (&spent::target(call, &item.facts), spent::heading(arguments)),
                None => (&call.input, String::new()),
            };
            let failed = if call.is_error { ", failed" } else { "" };
            let pictures = if call.images > 0 { ", its picture left out: call it again to see it" } else { "" };
            format!("[{tag} tool {}{failed}{pictures}] {input}\n{heading}{output}", one_line(&call.name, 80))
        }
    }
}
