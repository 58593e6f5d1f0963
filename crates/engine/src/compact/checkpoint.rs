//! Stands in for the host's summary with the conversation itself, less its old output.

use super::render::{Draft, Fit};
use super::{marker, originals};
use crate::archive::Original;
use crate::context::Context;
use crate::item::Item;
use crate::text::head;
use crate::wording;
use bursar_protocol::config::Job;
use bursar_protocol::effect::Effect;
use bursar_protocol::transcript::{Event, Message, Origin};

/// Followed by the handle of the checkpoint's structure, from which the next one is made.
const BANNER: &str = "[bursar checkpoint ";

/// Answers the host's compaction. With no checkpoint the host writes its own summary.
pub fn offer(cx: &mut Context, keep_from: Option<&str>, instructions: &str) {
    if !cx.is_on(Job::Compact) {
        return;
    }
    let before = cx.tokens();
    match make(cx, keep_from, instructions) {
        Ok((text, after, judge)) => {
            let sizes = [before, after].map(wording::tokens);
            cx.notice(format!("Compacted verbatim, {} → {} tokens; the rest can be recalled", sizes[0], sizes[1]));
            cx.decide(Job::Compact, "checkpoint", "the host is compacting")
                .with("afterTokens", after)
                .with("judge", judge);
            cx.change(Effect::Checkpoint { text });
        }
        Err(reason) => {
            cx.warn("native", format!("The host writes its own summary: {reason}"));
            cx.decide(Job::Compact, "native", reason);
        }
    }
    cx.common.meter.note_prefix_change();
}

pub fn is_checkpoint(item: &Item) -> bool {
    structure_handle(item).is_some()
}

/// The items with their whole outputs, and with a checkpoint turned back into the events that it was made from.
pub fn expand<'a>(cx: &Context, items: impl IntoIterator<Item = &'a Item>) -> Vec<Item> {
    let whole = |item: &Item| {
        let mut item = item.clone();
        if item.has_gap() {
            item.show(item.output().to_owned());
        }
        vec![item]
    };
    items.into_iter().flat_map(|item| restore(cx, item).unwrap_or_else(|| whole(item))).collect()
}

fn make(cx: &mut Context, keep_from: Option<&str>, goal: &str) -> Result<(String, u32, Option<&'static str>), String> {
    let (transcript, meter, settings) = (&cx.view.transcript, &cx.common.meter, &cx.config().compact);
    if !cx.view.host.can_recall && !cx.config().shadow {
        return Err("the model may not call jev_recall".into());
    }
    let split = keep_from.map_or(Some(transcript.items().len()), |id| transcript.position(id));
    let (leaving, tail) = transcript.items().split_at(split.ok_or("the host keeps messages that bursar has not seen")?);
    let unread = leaving.get(transcript.last_reply().unwrap_or(0)..).unwrap_or_default();
    if unread.iter().filter_map(Item::call).any(|call| call.images > 0) {
        return Err("a checkpoint cannot hold the picture that the model has yet to see".into());
    }
    let before = cx.tokens();
    let staying = before.saturating_sub(meter.scaled(leaving.iter().map(Item::tokens).sum()));
    let half = before.min(cx.view.host.compacts_at.unwrap_or(u32::MAX).saturating_add(before / 8)) / 2;
    if staying >= half {
        return Err("the system prompt, the tools and the newest messages alone fill half the context".into());
    }

    let mut items = expand(cx, leaving);
    let count = items.len();
    items.extend_from_slice(tail);
    let limit = meter.unscaled(half - staying);
    let mut draft = Draft::fitted(cx, &items, count, Fit { limit, keep: settings.keep.0, pin: settings.pin.0, goal })?;
    if draft.tokens() > limit {
        return Err("keeping the messages verbatim cannot halve the context".into());
    }
    let structure = structure(&items[..count]);
    let text = format!("{BANNER}{}] {}", structure.handle, draft.text());
    let after = staying + meter.scaled(draft.tokens());
    draft.set_aside.extend(originals::missing(cx, &items[..count]));
    draft.set_aside.push(structure);
    cx.archive(draft.set_aside).map_err(|error| format!("the archive failed: {error}"))?;
    Ok((text, after, draft.judged_by))
}

/// The events with a handle in place of each output.
fn structure(items: &[Item]) -> Original {
    let by_handle = |item: &Item| {
        let mut event = item.event.clone();
        if let Event::Tool(call) = &mut event
            && !call.output.is_empty()
        {
            call.output = marker::handle(&call.output);
        }
        event
    };
    let events: Vec<Event> = items.iter().map(by_handle).collect();
    Original::new(String::new(), &serde_json::to_string(&events).unwrap_or_default())
}

fn structure_handle(item: &Item) -> Option<&str> {
    let Event::User(Message { text, origin: Some(Origin::Compaction), .. }) = &item.event else { return None };
    // Hosts wrap a summary in a few lines of their own.
    Some(head(text, 1000).split_once(BANNER)?.1.split_once(']')?.0)
}

/// Without its structure, as on another machine, a checkpoint is text like any summary.
fn restore(cx: &Context, item: &Item) -> Option<Vec<Item>> {
    let stored = |handle: &str| cx.world.archive.get(handle).ok().flatten().map(|original| original.text);
    let mut events: Vec<Event> = serde_json::from_str(&stored(structure_handle(item)?)?).ok()?;
    for event in &mut events {
        if let Event::Tool(call) = event
            && !call.output.is_empty()
        {
            call.output = stored(&call.output)?;
        }
    }
    Some(Item::list(events))
}
