//! One pass over the candidates: their lines, and the terms and words in them.
//!
//! A *term* is something that an agent can take from an output: a name, or a line long enough to quote.

use super::shape::Shape;
use bursar_engine::judge::KeepQuestion;
use bursar_engine::text::{is_quotable, lines_with_ends, name_spans};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Words are known by a hash of this many values; a few collisions do no harm.
pub const WORDS: usize = 1 << 16;

#[derive(Default)]
pub struct Index<'a> {
    /// Each candidate's stretch of `lines`.
    pub outputs: Vec<Range<usize>>,
    pub lines: Vec<Line<'a>>,
    pub names: Vec<Name>,
    pub words: Vec<u16>,
    pub terms: Vec<Term>,
    /// How often each word occurs.
    pub word_counts: Vec<u32>,
    pub name_terms: FxHashMap<&'a str, u32>,
    pub line_terms: FxHashMap<&'a str, u32>,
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
    /// Stretches of the index's `names` and `words`.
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
        let mut index = Index { word_counts: vec![0; WORDS], ..Index::default() };
        // About what code has; growing the tables step by step would take a tenth of the time.
        let bytes: usize = question.candidates.iter().map(|at| question.items[at.item].output().len()).sum();
        index.lines.reserve(bytes / 32);
        index.names.reserve(bytes / 32);
        index.words.reserve(bytes / 8);
        index.line_terms.reserve(bytes / 80);
        index.name_terms.reserve(bytes / 160);
        for candidate in question.candidates {
            let (output, first_line) = (question.items[candidate.item].output(), index.lines.len());
            for (block, bytes) in candidate.blocks.iter().map(|block| block.bytes.clone()).enumerate() {
                let mut start = bytes.start;
                for text in lines_with_ends(&output[bytes]) {
                    index.add_line(text, start, block);
                    start += text.len();
                }
            }
            index.outputs.push(first_line..index.lines.len());
        }
        index
    }

    fn add_line(&mut self, text: &'a str, start: usize, block: usize) {
        let shape = Shape::of(text);
        if shape.body.is_empty() {
            return;
        }
        let (output, first_name, first_word) = (self.outputs.len() as u32, self.names.len(), self.words.len());
        let mut count = |known: &mut FxHashMap<&'a str, u32>, text| {
            let id = *known.entry(text).or_insert_with(|| {
                self.terms.push(Term { outputs: 1, first: output, last: output, ..Term::default() });
                self.terms.len() as u32 - 1
            });
            let term = &mut self.terms[id as usize];
            if term.last != output {
                (term.outputs, term.last, term.count_in_last) = (term.outputs + 1, output, 0);
            }
            (term.count, term.count_in_last) = (term.count + 1, term.count_in_last + 1);
            (id, term.count_in_last - 1)
        };
        let term = is_quotable(shape.body).then(|| count(&mut self.line_terms, shape.body).0);
        for bytes in name_spans(text) {
            let (term, repeats) = count(&mut self.name_terms, &text[bytes.clone()]);
            self.names.push(Name { term, bytes, repeats });
        }
        for_each_word(shape.body, |word| {
            self.word_counts[usize::from(word)] += 1;
            self.words.push(word);
        });
        let (names, words) = (first_name..self.names.len(), first_word..self.words.len());
        self.lines.push(Line { text, start, block, shape, term, names, words });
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
