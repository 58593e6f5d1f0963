//! What each recorded request used and when it was sent. Whatever the recording lacks is estimated.

use crate::catalogue::model_of;
use bursar_engine::compact::thinking::written;
use bursar_engine::item::Item;
use bursar_engine::price;
use bursar_protocol::Millis;
use bursar_protocol::model::Model;
use bursar_protocol::transcript::{Event, Message, Origin, Session, Usage};
use std::ops::Range;

/// The time from one request to the next, where none is recorded.
const STEP: Millis = 5000;

pub struct Request {
    /// The position of its reply.
    pub event: usize,
    /// Its place in the catalogue.
    pub model: usize,
    /// Zero for a request that failed.
    pub usage: Usage,
    pub time: Millis,
}

pub struct Recording {
    pub requests: Vec<Request>,
    /// Real tokens for each estimated token of tool output.
    pub scale: f64,
    /// Some request was served from a cache.
    pub caches: bool,
    /// Some usage is estimated from the text.
    pub estimated: bool,
    /// Otherwise only the usage shows which replies thought.
    pub shows_thinking: bool,
}

impl Recording {
    /// With `infer_gaps`, a request that has no time and found the cache cold came after an idle gap.
    pub fn of(session: &Session, items: &[Item], models: &[Model], infer_gaps: bool) -> Recording {
        let shows_thinking = session.shows_thinking;
        let mut recording =
            Recording { requests: Vec::new(), scale: 1.0, caches: false, estimated: false, shows_thinking };
        let mut clock = items.iter().find_map(|item| item.event.time()).map_or(0, |first| first - STEP);
        // The latest request that was answered, and the estimate for what came after it.
        let (mut before, mut added): (Option<usize>, u32) = (None, 0);
        let mut ratios = Vec::new();
        for (event, item) in items.iter().enumerate() {
            if is_compaction(item) {
                (before, added) = (None, 0);
            }
            if let Some(reply) = item.event.as_reply() {
                let model = models.iter().position(|model| model.id == model_of(session, reply)).unwrap_or(0);
                let (last, lifetime) =
                    (before.map(|at| &recording.requests[at]), price::cache_lifetime(&models[model]));
                let went_cold = |(usage, last): (Usage, &Request)| price::looks_cold(&usage, &last.usage);
                let idled = infer_gaps && recording.caches && reply.usage.zip(last).is_some_and(went_cold);
                let time = reply.time.unwrap_or(clock + STEP + if idled { lifetime } else { 0 });
                let failed = reply.text.is_empty() && items.get(event + 1).and_then(Item::call).is_none();
                let usage = reply.usage.or(failed.then(Usage::default)).unwrap_or_else(|| {
                    recording.estimated = true;
                    let sent = last.map_or(0, |last| last.usage.context());
                    let warm = last.is_some_and(|last| last.model == model && time - last.time <= lifetime);
                    let (cache_read, output) = (if warm { sent } else { 0 }, written(&items[event..]));
                    Usage { input: 0, output, cache_read, cache_write: (sent - cache_read).saturating_add(added) }
                });
                if usage.context() > 0 {
                    ratios.extend(last.and_then(|last| ratio(&items[last.event..event], &last.usage, &usage)));
                    (before, added) = (Some(recording.requests.len()), 0);
                }
                recording.caches |= usage.cache_read > 0;
                recording.requests.push(Request { event, model, usage, time });
                clock = time;
            }
            clock = item.event.time().unwrap_or(clock);
            added = added.saturating_add(item.tokens());
        }
        ratios.sort_by(f64::total_cmp);
        recording.scale = ratios.get(ratios.len().saturating_sub(1) / 2).map_or(1.0, |median| median.clamp(0.3, 2.0));
        recording
    }
}

/// The runs of events between the host's compactions. The agent saw nothing of an earlier one.
pub fn stretches(items: &[Item]) -> impl Iterator<Item = Range<usize>> {
    items.chunk_by(|_, next| !is_compaction(next)).scan(0, |start, stretch| {
        *start += stretch.len();
        Some(*start - stretch.len()..*start)
    })
}

pub fn is_compaction(item: &Item) -> bool {
    matches!(item.event, Event::User(Message { origin: Some(Origin::Compaction), .. }))
}

/// Real to estimated tokens, for a step whose growth is nearly all tool output.
fn ratio(step: &[Item], before: &Usage, after: &Usage) -> Option<f64> {
    let output: u32 = step.iter().map(Item::output_tokens).sum();
    let rest = (step.iter().map(Item::tokens).sum::<u32>() - output).max(before.output);
    let growth = after.context().checked_sub(before.context())?.checked_sub(rest)?;
    (output >= 400 && output / 3 >= rest).then(|| f64::from(growth) / f64::from(output))
}
