//! One pass over the candidates: their lines, and the terms and words in them.
//!
//! A *term* is something that an agent can take from an output: a name, or a line long enough to quote.

use super::shape::Shape;
use bursar_engine::compact::blocks::Block;
use bursar_engine::judge::{Candidate, KeepQuestion};
use bursar_engine::text::{is_quotable, lines_with_ends, name_spans};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::ops::Range;
use xxhash_rust::xxh3::xxh3_64;

/// Words are known by a hash of this many values; a few collisions do no harm.
pub const WORDS: usize = 1 << 16;

pub struct Index<'a> {
    /// One for each candidate.
    pub outputs: Vec<Scan<'a>>,
    pub terms: Vec<Term>,
    /// A table of the texts themselves would fetch each from afar to compare it, and slow down as it grew.
    by_key: FxHashMap<Key, u32>,
}

/// A term's hash, too wide for two to share one.
type Key = u64;

fn name_key(name: &str) -> Key {
    xxh3_64(name.as_bytes())
}

/// A line that is a single name is still another term.
fn line_key(body: &str) -> Key {
    !name_key(body)
}

/// What one output holds.
pub struct Scan<'a> {
    pub lines: Vec<Line<'a>>,
    pub names: Vec<Name>,
    pub words: Vec<u16>,
}

/// A line that is not blank.
pub struct Line<'a> {
    pub text: &'a str,
    /// Where it starts in its output.
    pub start: usize,
    /// Its block among its output's.
    pub block: usize,
    pub shape: Shape<'a>,
    pub term: Option<u32>,
    /// Stretches of its output's `names` and `words`.
    pub names: Range<usize>,
    pub words: Range<usize>,
}

pub struct Name {
    pub term: u32,
    /// Its place in its line.
    pub bytes: Range<usize>,
    /// How often it came earlier in the same output.
    pub repeats: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Term {
    pub count: u32,
    /// How many candidates hold it, and the first and the last of them.
    pub outputs: u32,
    pub first: u32,
    pub last: u32,
    count_in_last: u32,
}

impl<'a> Index<'a> {
    pub fn of(question: &KeepQuestion<'a>) -> Index<'a> {
        let scan = |candidate: &Candidate| Scan::of(question.items[candidate.item].output(), &candidate.blocks);
        let scans: Vec<_> = question.candidates.par_iter().map(scan).collect();
        let mut index = Index { outputs: Vec::new(), terms: Vec::new(), by_key: FxHashMap::default() };
        index.by_key.reserve(scans.iter().map(|(_, keys)| keys.len()).sum::<usize>() / 4);
        for (mut scan, keys) in scans {
            let mut counted = keys.into_iter().map(|key| index.count(key));
            for line in &mut scan.lines {
                line.term = line.term.and_then(|_| counted.next()).map(|(term, _)| term);
                for (name, counted) in scan.names[line.names.clone()].iter_mut().zip(&mut counted) {
                    (name.term, name.repeats) = counted;
                }
            }
            index.outputs.push(scan);
        }
        index
    }

    pub fn name_term(&self, name: &str) -> Option<usize> {
        self.by_key.get(&name_key(name)).map(|term| *term as usize)
    }

    pub fn line_term(&self, body: &str) -> Option<usize> {
        self.by_key.get(&line_key(body)).map(|term| *term as usize)
    }

    /// The term, and how often it came earlier in the output that is being added.
    fn count(&mut self, key: Key) -> (u32, u32) {
        let output = self.outputs.len() as u32;
        let id = *self.by_key.entry(key).or_insert_with(|| {
            self.terms.push(Term { outputs: 1, first: output, last: output, ..Term::default() });
            self.terms.len() as u32 - 1
        });
        let term = &mut self.terms[id as usize];
        if term.last != output {
            (term.outputs, term.last, term.count_in_last) = (term.outputs + 1, output, 0);
        }
        (term.count, term.count_in_last) = (term.count + 1, term.count_in_last + 1);
        (id, term.count_in_last - 1)
    }
}

impl<'a> Scan<'a> {
    /// With the keys of its terms in order, a line's before its names'. The terms are still to be numbered.
    fn of(output: &'a str, blocks: &[Block]) -> (Scan<'a>, Vec<Key>) {
        let mut lines = Vec::with_capacity(blocks.last().map_or(0, |block| block.lines.end - 1));
        // About what code has.
        let (mut names, mut words) = (Vec::with_capacity(output.len() / 40), Vec::with_capacity(output.len() / 8));
        let mut keys = Vec::with_capacity(lines.capacity() + names.capacity());
        for (block, Block { bytes, .. }) in blocks.iter().enumerate() {
            let mut end = bytes.start;
            for text in lines_with_ends(&output[bytes.clone()]) {
                let (shape, start, first_name, first_word) = (Shape::of(text), end, names.len(), words.len());
                end += text.len();
                if shape.body.is_empty() {
                    continue;
                }
                let term = is_quotable(shape.body).then_some(0);
                keys.extend(term.map(|_| line_key(shape.body)));
                for bytes in name_spans(text) {
                    keys.push(name_key(&text[bytes.clone()]));
                    names.push(Name { term: 0, bytes, repeats: 0 });
                }
                for_each_word(shape.body, |word| words.push(word));
                let (names, words) = (first_name..names.len(), first_word..words.len());
                lines.push(Line { text, start, block, shape, term, names, words });
            }
        }
        (Scan { lines, names, words }, keys)
    }
}

/// The words of prose and of identifiers alike, by their first letters, so that `parseDates` meets "date parser".
pub fn for_each_word(text: &str, mut each: impl FnMut(u16)) {
    const STEM: usize = 5;
    let bytes = text.as_bytes();
    let mut at = 0;
    while let Some(gap) = bytes[at..].iter().position(u8::is_ascii_alphabetic) {
        let start = at + gap;
        let shouts = bytes[start].is_ascii_uppercase() && bytes.get(start + 1).is_some_and(u8::is_ascii_uppercase);
        let letters = if shouts { b'A' } else { b'a' };
        at = start + 1 + bytes[start + 1..].iter().take_while(|byte| byte.wrapping_sub(letters) < 26).count();
        let length = at - start - usize::from(bytes[at - 1] == b's');
        if length >= 3 {
            let stem =
                bytes[start..start + length.min(STEM)].iter().fold(0, |stem, byte| stem << 5 | u32::from(byte & 31));
            each((stem.wrapping_mul(0x9E37_79B1) >> 16) as u16);
        }
    }
}
