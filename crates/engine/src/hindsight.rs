//! What a finished session shows that its agent took from tool outputs. Training and replay use it; no decision may.

use crate::item::Item;
use crate::text::{name_spans, names, quoted_lines, said};
use aho_corasick::AhoCorasick;
use bursar_protocol::transcript::Event;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// A name or a line that the agent wrote when it had seen it in tool outputs and nowhere else.
#[derive(Debug)]
pub struct Need<'a> {
    /// The position of the reply or call that wrote it.
    pub item: usize,
    pub text: &'a str,
    pub is_name: bool,
    /// Every earlier output that held it, with its place there, in order. Never empty.
    pub sources: Vec<(usize, Range<usize>)>,
}

/// In the order in which they were written.
pub fn needs(items: &[Item]) -> Vec<Need<'_>> {
    let mut needs = needed_names(items);
    needs.extend(needed_lines(items));
    needs.sort_by_key(|need| need.item);
    needs
}

fn needed_names(items: &[Item]) -> Vec<Need<'_>> {
    let (mut written, mut shown) = (FxHashSet::default(), FxHashMap::<&str, Vec<_>>::default());
    let mut needs = Vec::new();
    for (at, item) in items.iter().enumerate() {
        for text in said(&item.event).into_iter().flat_map(names) {
            if written.insert(text) && !matches!(item.event, Event::User(_)) {
                needs.extend(shown.remove(text).map(|sources| Need { item: at, text, is_name: true, sources }));
            }
        }
        for bytes in name_spans(item.output()) {
            shown.entry(&item.output()[bytes.clone()]).or_default().push((at, bytes));
        }
    }
    needs
}

fn needed_lines(items: &[Item]) -> Vec<Need<'_>> {
    let (mut known, mut quotes) = (FxHashSet::default(), Vec::new());
    for (at, call) in items.iter().enumerate().filter_map(|(at, item)| Some((at, item.call()?))) {
        let new = quoted_lines(&call.input).filter(|line| known.insert(*line));
        quotes.extend(new.map(|text| Need { item: at, text, is_name: false, sources: Vec::new() }));
    }
    let Ok(search) = AhoCorasick::new(quotes.iter().map(|quote| quote.text)) else { return Vec::new() };
    let mut written_earlier = vec![false; quotes.len()];
    for (at, item) in items.iter().enumerate() {
        for found in said(&item.event).into_iter().flat_map(|text| search.find_overlapping_iter(text)) {
            written_earlier[found.pattern()] |= at < quotes[found.pattern()].item;
        }
        for found in search.find_overlapping_iter(item.output()) {
            if at < quotes[found.pattern()].item {
                quotes[found.pattern()].sources.push((at, found.range()));
            }
        }
    }
    let quotes = quotes.into_iter().zip(written_earlier);
    quotes.filter(|(quote, earlier)| !earlier && !quote.sources.is_empty()).map(|(quote, _)| quote).collect()
}
