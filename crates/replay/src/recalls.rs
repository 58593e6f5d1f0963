//! What the agent would have had to recall: each name or line that it went on to write and could no longer see.

use crate::recording::stretches;
use bursar_engine::compact::{marker, spent};
use bursar_engine::hindsight::{self, Need};
use bursar_engine::item::Item;
use bursar_engine::text::names;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// A gap longer than a page is read from this many lines before the one that is needed.
const LINES_BEFORE: usize = 400;

pub struct Recalls<'a> {
    items: &'a [Item],
    /// In the order in which they were written, from the next one on.
    needs: std::vec::IntoIter<Need<'a>>,
    /// By the number of the event: what stands for a pruned output, and what a recall returned.
    shown: BTreeMap<usize, String>,
    without_arguments: BTreeSet<usize>,
}

impl<'a> Recalls<'a> {
    pub fn new(items: &'a [Item]) -> Recalls<'a> {
        let in_stretch = |stretch: Range<usize>| {
            let needs = hindsight::needs_where(&items[stretch.clone()], |item| item.spent_tokens() > 0);
            needs.into_iter().map(move |mut need| {
                need.item += stretch.start;
                need.sources.iter_mut().for_each(|(source, _)| *source += stretch.start);
                need.arguments.iter_mut().for_each(|source| *source += stretch.start);
                need
            })
        };
        let needs = stretches(items).flat_map(in_stretch).collect::<Vec<_>>().into_iter();
        Recalls { items, needs, shown: BTreeMap::new(), without_arguments: BTreeSet::new() }
    }

    /// Recalls are numbered from the end of the recorded events.
    pub fn show(&mut self, number: usize, text: String) {
        self.shown.insert(number, text);
    }

    pub fn hide_arguments(&mut self, number: usize) {
        self.without_arguments.insert(number);
    }

    pub fn forget_all(&mut self) {
        self.shown.clear();
    }

    /// The needs of the events before `end`.
    pub fn take(&mut self, end: usize) -> Vec<Need<'a>> {
        let count = self.needs.as_slice().partition_point(|need| need.item < end);
        self.needs.by_ref().take(count).collect()
    }

    /// The arguments of the `jev_recall` that brings `need` back, if the reply at `reply` cannot see it. The agent
    /// is taken to read the whole gap, in the newest output or arguments that held it.
    pub fn call_for(&self, need: &Need, reply: usize) -> Option<Value> {
        let holds = |text: &String| text.contains(need.text) && (!need.is_name || names(text).any(|n| n == need.text));
        let mut sources: Vec<usize> = need.sources.iter().map(|(source, _)| *source).collect();
        sources.dedup();
        if sources.iter().any(|source| *source > reply || self.shown.get(source).is_none_or(holds))
            || need.arguments.iter().any(|call| !self.without_arguments.contains(call))
            || self.shown.range(self.items.len()..).any(|(_, text)| holds(text))
        {
            return None;
        }
        if let Some(&call) = need.arguments.last().filter(|call| Some(*call) > sources.last()) {
            let text = spent::original(&self.items[call]).text;
            return Some(recall(&text, text.find(need.text)?, ""));
        }
        let (source, bytes) = need.sources.last()?;
        Some(recall(self.items[*source].output(), bytes.start, &self.shown[source]))
    }
}

/// Asks for the gap in `shown` that holds the given byte of `original`.
fn recall(original: &str, byte: usize, shown: &str) -> Value {
    let (handle, line) = (marker::handle(original), original[..byte].matches('\n').count() + 1);
    let gap = shown.lines().filter_map(|text| gap(text, &handle)).find(|gap| gap.contains(&line));
    let gap = gap.unwrap_or_else(|| 1..original.lines().count() + 1);
    let first = gap.start.max(line.saturating_sub(LINES_BEFORE));
    json!({ "handle": handle, "lines": format!("{first}-{}", gap.end - 1) })
}

/// The lines that `text` stands for, if it is a marker.
fn gap(text: &str, handle: &str) -> Option<Range<usize>> {
    let (first, last) = text.strip_suffix(']')?.rsplit(' ').next()?.split_once('-')?;
    let lines = first.parse().ok()?..last.parse::<usize>().ok()?.checked_add(1)?;
    [true, false].iter().any(|first| marker::gap(handle, &lines, *first) == text).then_some(lines)
}
