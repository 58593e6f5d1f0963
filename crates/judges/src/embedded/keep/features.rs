//! Describes each occurrence of a term that only the candidates hold, at three levels: output, line and term.

use super::calls::{CALL_FEATURES, Calls};
use super::focus::{Focus, VOICES, Voice, remarks};
use super::index::{Index, Line, Name, Scan};
use super::shape::Opening;
use bursar_engine::judge::KeepQuestion;
use std::ops::Range;

/// What a line tells about itself and about the lines around it.
const SIGNALS: usize = 16;
type Signals = [f32; SIGNALS];
/// How far below a definition its body is taken to reach.
const BODY_LINES: usize = 30;

pub const OUTPUT_FEATURES: usize = CALL_FEATURES + SIGNALS;
pub const LINE_FEATURES: usize = 3 * SIGNALS + 22 + 12;
pub const QUOTE_FEATURES: usize = 6;
pub const NAME_FEATURES: usize = QUOTE_FEATURES + 2 * VOICES + 18;

/// One occurrence of a term.
pub struct Occurrence<'a> {
    pub term: u32,
    pub block: usize,
    /// Its place in its output.
    pub bytes: Range<usize>,
    /// [`QUOTE_FEATURES`] for a line, [`NAME_FEATURES`] for a name.
    pub features: &'a [f32],
}

/// Is told of each output, then of each line in it that has occurrences, and after each line of those.
pub trait Reader {
    fn output(&mut self, candidate: usize, features: &[f32; OUTPUT_FEATURES], outdated: bool);
    fn line(&mut self, features: &[f32; LINE_FEATURES]);
    fn occurrence(&mut self, occurrence: Occurrence);
    /// A line in `block` shows something that the latest prompt names; 1 is the sole mention of one name.
    fn asked_about(&mut self, _block: usize, _weight: f32) {}
}

/// Describes every candidate, in order.
pub fn describe(question: &KeepQuestion, reader: &mut impl Reader) {
    let survey = Survey::of(question);
    (0..question.candidates.len()).for_each(|at| survey.describe(at, reader));
}

/// What is known of the candidates together. With it, each can be described apart from the others.
pub(super) struct Survey<'a> {
    question: &'a KeepQuestion<'a>,
    index: Index<'a>,
    focus: Focus,
    calls: Calls<'a>,
}

impl<'a> Survey<'a> {
    pub fn of(question: &'a KeepQuestion<'a>) -> Survey<'a> {
        let remarks = remarks(question);
        let (index, calls) = rayon::join(|| Index::of(question), || Calls::of(question, &remarks));
        Survey { question, focus: Focus::of(&remarks, &index), index, calls }
    }

    pub fn term_count(&self) -> usize {
        self.index.terms.len()
    }

    pub fn describe(&self, at: usize, reader: &mut impl Reader) {
        let Survey { question, index, focus, calls } = self;
        let (item, Scan { lines, names, words }) = (question.candidates[at].item, &index.outputs[at]);
        let output = Output { index, focus, at: at as u32, lines, names, words };
        let own: Vec<Signals> = lines.iter().map(|line| output.signals(line)).collect();
        let mean = own.iter().fold([0.0; SIGNALS], |sum, line| mix(&sum, 1.0, line, 1.0 / own.len() as f32));
        let features = join(&[&calls.features(item, focus), &roots(mean)]);
        reader.output(at, &features, calls.files.is_outdated(question.items, item));
        output.describe_lines(&own, reader);
    }
}

struct Output<'a> {
    index: &'a Index<'a>,
    focus: &'a Focus,
    at: u32,
    lines: &'a [Line<'a>],
    names: &'a [Name],
    words: &'a [u16],
}

impl Output<'_> {
    fn describe_lines(&self, own: &[Signals], reader: &mut impl Reader) {
        let (near, wide) = (smoothed(own, 0.65), smoothed(own, 0.94));
        let size = self.lines.last().map_or(1, |line| line.start + line.text.len());
        let is_new = |term: &u32| !self.focus.is_visible(*term as usize);
        // The latest definition or heading, which a line most likely belongs to.
        let (mut scope, mut scope_asked) = (None, 0.0);
        for (at, line) in self.lines.iter().enumerate() {
            let asked = self.asked_about(line);
            if matches!(line.shape.opening, Opening::Definition | Opening::Heading) {
                (scope, scope_asked) = (Some(at), asked);
            }
            let in_body = scope.is_some_and(|scope| at - scope < BODY_LINES);
            reader.asked_about(line.block, asked + flag(in_body) * scope_asked / 2.0);
            let quote = line.term.filter(is_new);
            let mut names = self.names[line.names.clone()].iter().filter(|name| is_new(&name.term)).peekable();
            if quote.is_none() && names.peek().is_none() {
                continue;
            }
            let heading = scope.map_or([0.0; SIGNALS], |scope| roots(own[scope]));
            let place = [
                log(line.start / 40) - 1.5,
                log((size - line.start) / 40) - 1.5,
                line.start as f32 / size as f32,
                2.0 / (2 + at) as f32,
                log(line.shape.body.len() / 4) - 1.0,
                scope.map_or(0.0, |scope| 3.0 / (3 + at - scope) as f32),
                heading[0],
                heading[1],
                heading[VOICES],
                heading[VOICES + 1],
                heading[VOICES + 2],
                heading[VOICES + 3],
            ];
            reader.line(&join(&[&roots(own[at]), &roots(near[at]), &roots(wide[at]), &line.shape.features(), &place]));
            if let Some(term) = quote {
                let bytes = line.start..line.start + line.text.len();
                reader.occurrence(Occurrence { term, block: line.block, bytes, features: &self.spread(term) });
            }
            for name in names {
                let bytes = line.start + name.bytes.start..line.start + name.bytes.end;
                let features = &self.name_features(name, line);
                reader.occurrence(Occurrence { term: name.term, block: line.block, bytes, features });
            }
        }
    }

    fn asked_about(&self, line: &Line) -> f32 {
        let terms = self.names[line.names.clone()].iter().map(|name| name.term as usize);
        let asked = terms.filter(|term| self.focus.of_term(*term)[Voice::Prompt as usize] >= 1.0);
        asked.map(|term| 1.0 / self.index.terms[term].count as f32).sum()
    }

    fn signals(&self, line: &Line) -> Signals {
        let (mut words, mut names, mut new_names) = ([0.0; VOICES], [0.0f32; VOICES], 0.0f32);
        for word in &self.words[line.words.clone()] {
            words = mix(&words, 1.0, self.focus.of_word(*word), 1.0);
        }
        for name in &self.names[line.names.clone()] {
            let term = name.term as usize;
            if self.focus.is_visible(term) {
                let rarity = (4.0 / (3 + self.index.terms[term].count) as f32).sqrt();
                names = mix(&names, 1.0, self.focus.of_term(term), rarity);
            } else {
                new_names += 0.25;
            }
        }
        let scale = 3.0 / (line.words.len() as f32 + 3.0);
        let quoted = line.term.map_or([0.0; VOICES], |term| *self.focus.of_term(term as usize));
        let term = line.term.map(|term| self.index.terms[term as usize]);
        let rarity = term.map_or(0.0, |term| 2.0 / (1 + term.count) as f32);
        let rest = [
            rarity * quoted[..Voice::Output as usize].iter().sum::<f32>().sqrt(),
            rarity * quoted[Voice::Output as usize],
            flag(term.is_some_and(|term| term.last > self.at)),
            flag(term.is_some_and(|term| term.first < self.at)),
            new_names.min(2.0),
            flag(line.shape.opening == Opening::OpenTask),
        ];
        join(&[&each(words, |heat| heat * scale), &each(names, |heat| heat.min(2.0)), &rest])
    }

    /// How a term is spread over the candidates.
    fn spread(&self, term: u32) -> [f32; QUOTE_FEATURES] {
        let term = self.index.terms[term as usize];
        [
            1.0,
            log(term.count as usize - 1),
            log(term.outputs as usize - 1),
            flag(term.last > self.at),
            flag(term.first < self.at),
            3.0 / (2 + self.index.outputs.len() as u32 - term.last) as f32,
        ]
    }

    fn name_features(&self, name: &Name, line: &Line) -> [f32; NAME_FEATURES] {
        let (before, text, after) =
            (&line.text[..name.bytes.start], &line.text[name.bytes.clone()], &line.text[name.bytes.end..]);
        let stem = text.bytes().position(|byte| byte == b'.').map(|dot| &text[..dot]);
        let stem_term = stem.and_then(|stem| self.index.name_term(stem));
        let count = |is: fn(&u8) -> bool| text.bytes().filter(is).count();
        let (mean, most) = self.focus.of_words(text);
        let form = [
            log(name.repeats as usize),
            log(text.len()) - 1.0,
            flag(stem.is_some()),
            flag(stem_term.is_some_and(|term| self.focus.is_visible(term))),
            flag(text.contains('_')),
            flag(text.starts_with('_')),
            flag(text.as_bytes()[0].is_ascii_uppercase()),
            flag(count(u8::is_ascii_lowercase) == 0),
            log(count(u8::is_ascii_digit)),
            flag(count(u8::is_ascii_hexdigit) == text.len()),
            flag(text.starts_with("test") || text.starts_with("Test")),
            flag(before.ends_with(['.', ':'])),
            flag(before.ends_with(['/', '-'])),
            flag(before.ends_with(['"', '\'', '`'])),
            flag(after.starts_with('(')),
            flag(after.starts_with([':', '='])),
            flag(after.starts_with(['/', '.'])),
            flag(self.names[line.names.start].bytes == name.bytes),
        ];
        join(&[&self.spread(name.term), &each(mean, |heat| 2.0 * heat.sqrt()), &roots(most), &form])
    }
}

/// Each line's neighbours on both sides, each step away weighing `decay` times less.
fn smoothed(lines: &[Signals], decay: f32) -> Vec<Signals> {
    let (mut around, mut carried) = (Vec::with_capacity(lines.len()), [0.0; SIGNALS]);
    for line in lines {
        around.push(carried);
        carried = mix(&carried, decay, line, 1.0 - decay);
    }
    carried = [0.0; SIGNALS];
    for (line, around) in lines.iter().zip(&mut around).rev() {
        *around = mix(around, 0.5, &carried, 0.5);
        carried = mix(&carried, decay, line, 1.0 - decay);
    }
    around
}

#[inline(always)]
fn mix<const N: usize>(a: &[f32; N], of_a: f32, b: &[f32; N], of_b: f32) -> [f32; N] {
    // The tiny term keeps a long decay out of the denormal range, where arithmetic is slow.
    let mut mixed = [0.0; N];
    for at in 0..N {
        mixed[at] = a[at] * of_a + b[at] * of_b + 1e-12;
    }
    mixed
}

/// As `array::map`, which the compiler does not vectorise.
#[inline(always)]
pub fn each<const N: usize>(mut values: [f32; N], change: impl Fn(f32) -> f32) -> [f32; N] {
    for value in &mut values {
        *value = change(*value);
    }
    values
}

#[inline(always)]
pub fn roots<const N: usize>(values: [f32; N]) -> [f32; N] {
    each(values, f32::sqrt)
}

pub fn flag(is: bool) -> f32 {
    f32::from(u8::from(is))
}

/// Roughly the common logarithm of `count + 1`, read off the float's bits: quick, and the same on every machine.
pub fn log(count: usize) -> f32 {
    (((count + 1) as f32).to_bits() - 1f32.to_bits()) as f32 * (0.3 / (1 << 23) as f32)
}

#[inline(always)]
pub fn join<const N: usize>(parts: &[&[f32]]) -> [f32; N] {
    let (mut all, mut at) = ([0.0; N], 0);
    for part in parts {
        all[at..at + part.len()].copy_from_slice(part);
        at += part.len();
    }
    assert_eq!(at, N);
    all
}
