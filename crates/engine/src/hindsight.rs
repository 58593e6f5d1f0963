//! What a finished session shows that its agent took from tool outputs. Training and replay use it; no decision may.

use crate::compact::spent;
use crate::item::Item;
use crate::text::{name_spans, names, quoted_lines, said, strings};
use aho_corasick::AhoCorasick;
use bursar_protocol::transcript::Event;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde_json::Value;
use std::ops::Range;

/// A text that is written again and again keeps this many of its sources, so that the work stays linear.
const REMEMBERED_SOURCES: usize = 32;

/// A name or a line that the agent wrote when it had seen it only in text that can be set aside.
#[derive(Debug)]
pub struct Need<'a> {
    /// The position of the reply or call that wrote it.
    pub item: usize,
    pub text: &'a str,
    pub is_name: bool,
    /// The earlier outputs that held it, with its place there, in order.
    pub sources: Vec<(usize, Range<usize>)>,
    /// The earlier calls whose spent arguments held it. One of the two lists is not empty.
    pub arguments: Vec<usize>,
}

/// Where the agent has seen a text so far.
#[derive(Clone, Default)]
struct Seen {
    /// In words that always stay in the context.
    for_good: bool,
    sources: Vec<(usize, Range<usize>)>,
    arguments: Vec<usize>,
}

impl Seen {
    fn need<'a>(&self, item: usize, text: &'a str, is_name: bool) -> Option<Need<'a>> {
        let is_new = !self.for_good && self.arguments.last() != Some(&item);
        let has_source = !self.sources.is_empty() || !self.arguments.is_empty();
        (is_new && has_source).then(|| Need {
            item,
            text,
            is_name,
            sources: self.sources.clone(),
            arguments: self.arguments.clone(),
        })
    }

    fn write(&mut self, at: usize, is_spent: bool) {
        self.for_good |= !is_spent;
        self.arguments.extend((self.arguments.last() != Some(&at)).then_some(at));
        self.sources.drain(..self.sources.len().saturating_sub(REMEMBERED_SOURCES));
        self.arguments.drain(..self.arguments.len().saturating_sub(REMEMBERED_SOURCES));
    }

    fn show(&mut self, at: usize, bytes: Range<usize>) {
        self.sources.extend((!self.for_good).then_some((at, bytes)));
    }
}

/// What was taken from tool outputs, in the order in which it was written.
pub fn needs(items: &[Item]) -> Vec<Need<'_>> {
    needs_where(items, |_| false)
}

/// As [`needs`], where the arguments of the calls that are `spent` can be set aside too.
pub fn needs_where(items: &[Item], spent: impl Fn(&Item) -> bool) -> Vec<Need<'_>> {
    let target = |item: &Item| Some(spent::target(item.call().filter(|_| spent(item))?, &item.facts));
    let targets: Vec<Option<Value>> = items.iter().map(target).collect();
    let is_spent = |at: usize, text: &str| {
        targets[at].as_ref().is_some_and(|target| !strings(target).iter().any(|kept| kept.contains(text)))
    };
    let mut needs = needed_names(items, is_spent);
    needs.extend(needed_lines(items, is_spent));
    needs.sort_by_key(|need| need.item);
    needs
}

fn needed_names(items: &[Item], is_spent: impl Fn(usize, &str) -> bool) -> Vec<Need<'_>> {
    let (mut all, mut needs) = (FxHashMap::<&str, Seen>::default(), Vec::new());
    for (at, item) in items.iter().enumerate() {
        for text in said(&item.event).into_iter().flat_map(names) {
            let seen = all.entry(text).or_default();
            needs.extend(seen.need(at, text, true).filter(|_| !matches!(item.event, Event::User(_))));
            seen.write(at, is_spent(at, text));
        }
        for bytes in name_spans(item.output()) {
            all.entry(&item.output()[bytes.clone()]).or_default().show(at, bytes);
        }
    }
    needs
}

fn needed_lines(items: &[Item], is_spent: impl Fn(usize, &str) -> bool) -> Vec<Need<'_>> {
    let quotes = |at: usize| items[at].call().into_iter().flat_map(|call| quoted_lines(&call.input));
    let lines: IndexSet<&str, FxBuildHasher> = (0..items.len()).flat_map(quotes).collect();
    let Ok(search) = AhoCorasick::new(&lines) else { return Vec::new() };
    let (mut all, mut needs) = (vec![Seen::default(); lines.len()], Vec::new());
    for (at, item) in items.iter().enumerate() {
        for (line, text) in quotes(at).filter_map(|text| lines.get_full(text)) {
            needs.extend(all[line].need(at, text, false));
            all[line].write(at, is_spent(at, text));
        }
        for found in said(&item.event).into_iter().flat_map(|text| search.find_overlapping_iter(text)) {
            all[found.pattern()].write(at, is_spent(at, lines[found.pattern().as_usize()]));
        }
        for found in search.find_overlapping_iter(item.output()) {
            all[found.pattern()].show(at, found.range());
        }
    }
    needs
}
