//! What the conversation is about now: how lately each word and term came up in the text that stays.

use super::features::each;
use super::index::{Index, WORDS, for_each_word};
use super::shape::Shape;
use bursar_engine::judge::KeepQuestion;
use bursar_engine::text::{lines_with_ends, names, said};
use bursar_protocol::transcript::Event;

/// Where something came up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Voice {
    Prompt,
    Reply,
    Call,
    Edit,
    /// An output that is no candidate.
    Output,
}

pub const VOICES: usize = 5;

/// For each voice, 1 if it has just come up there, falling towards 0 with age.
pub type Heat = [f32; VOICES];

pub struct Focus {
    /// Scaled by each word's rarity.
    words: Heats,
    terms: Heats,
}

/// Few words or terms have come up. The others share the first heat, which keeps the table small and so quick.
struct Heats {
    places: Vec<u32>,
    heats: Vec<Heat>,
}

impl Heats {
    fn new(count: usize) -> Heats {
        Heats { places: vec![0; count], heats: vec![[0.0; VOICES]] }
    }

    fn of(&self, id: usize) -> &Heat {
        &self.heats[self.places[id] as usize]
    }

    fn warm(&mut self, id: usize, remark: &Remark) {
        if self.places[id] == 0 {
            self.places[id] = self.heats.len() as u32;
            self.heats.push([0.0; VOICES]);
        }
        let heat = &mut self.heats[self.places[id] as usize][remark.voice as usize];
        *heat = heat.max(remark.heat);
    }
}

/// Text that stays in the context.
pub struct Remark<'a> {
    pub text: &'a str,
    pub item: usize,
    pub voice: Voice,
    pub heat: f32,
}

/// Newest first.
pub fn remarks<'a>(question: &KeepQuestion<'a>) -> Vec<Remark<'a>> {
    let mut remarks = vec![Remark { text: question.goal, item: question.items.len(), voice: Voice::Prompt, heat: 1.0 }];
    let mut candidates: Vec<usize> = question.candidates.iter().map(|candidate| candidate.item).collect();
    candidates.sort_unstable();
    let (mut calls, mut prompts) = (0.0f32, if question.goal.is_empty() { 0.0 } else { 1.0f32 });
    for (at, item) in question.items.iter().enumerate().rev() {
        let recent = 1.0 / (1.0 + (calls + 4.0 * prompts) / 5.0);
        let (voice, heat) = match &item.event {
            Event::User(message) if message.origin.is_some() => (Voice::Output, 0.1 * recent),
            Event::User(_) => (Voice::Prompt, 1.0 / (1.0 + 1.5 * prompts)),
            Event::Assistant(_) => (Voice::Reply, recent),
            Event::Tool(_) if item.facts.changes_files() => (Voice::Edit, recent),
            Event::Tool(_) => (Voice::Call, recent),
        };
        remarks.extend(said(&item.event).into_iter().map(|text| Remark { text, item: at, voice, heat }));
        if item.call().is_some() && candidates.binary_search(&at).is_err() {
            // Instructions, and what earlier prunes kept, are in view but say little about the present.
            let heat = if Some(&at) > candidates.last() { recent } else { 0.001 };
            remarks.push(Remark { text: item.shown_output(), item: at, voice: Voice::Output, heat });
        }
        calls += f32::from(item.call().is_some());
        prompts += f32::from(voice == Voice::Prompt);
    }
    remarks
}

impl Focus {
    pub fn of(remarks: &[Remark], index: &Index) -> Focus {
        const COLD: f32 = 0.06;
        let (mut words, mut terms) = (Heats::new(WORDS), Heats::new(index.terms.len()));
        for remark in remarks {
            let named = names(remark.text).filter_map(|name| index.name_term(name));
            let quoted = lines_with_ends(remark.text).filter_map(|line| index.line_term(Shape::of(line).body));
            named.chain(quoted).for_each(|term| terms.warm(term, remark));
            if remark.heat > COLD {
                for_each_word(remark.text, |word| words.warm(word.into(), remark));
            }
        }
        let mut counts = vec![0u32; words.heats.len()];
        for word in index.outputs.iter().flat_map(|output| &output.words) {
            counts[words.places[usize::from(*word)] as usize] += 1;
        }
        let all = (index.outputs.iter().map(|output| output.lines.len()).sum::<usize>() as f32 + 2.0).ln();
        for (heats, count) in words.heats.iter_mut().zip(counts) {
            let rarity = (1.0 - (count as f32 + 1.0).ln() / all).max(0.0);
            *heats = each(*heats, |heat| heat * rarity * rarity);
        }
        Focus { words, terms }
    }

    pub fn of_word(&self, word: u16) -> &Heat {
        self.words.of(word.into())
    }

    pub fn of_term(&self, term: usize) -> &Heat {
        self.terms.of(term)
    }

    /// Whether a term stays in the context whatever is set aside.
    pub fn is_visible(&self, term: usize) -> bool {
        self.terms.places[term] != 0
    }

    /// How hot the words of a short text are: the mean and the hottest.
    pub fn of_words(&self, text: &str) -> (Heat, Heat) {
        let (mut sum, mut most, mut count) = ([0.0; VOICES], [0.0f32; VOICES], 0.5);
        for_each_word(text, |word| {
            for (voice, heat) in self.of_word(word).iter().enumerate() {
                (sum[voice], most[voice]) = (sum[voice] + heat, most[voice].max(*heat));
            }
            count += 1.0;
        });
        (each(sum, |sum| sum / count), most)
    }
}
