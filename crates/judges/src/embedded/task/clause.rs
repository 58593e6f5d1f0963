//! One clause of a prompt, and whether what it asks for is trivial.

use crate::embedded::lexicon::{Hit, Lexicon, Word, word, words};
use std::sync::LazyLock;

pub static CONCEPTS: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::parse(include_str!("concepts.txt")));

pub const COURTESIES: [&str; 3] = ["filler", "thanks", "reply"];
pub const HARD_SUBJECTS: [&str; 3] = ["trouble", "field", "scope"];
const MAX_NAMERS: usize = 8;
/// The words that end a verb's object.
const LINKS: [Word; 14] = [
    word("in"),
    word("to"),
    word("of"),
    word("on"),
    word("for"),
    word("from"),
    word("about"),
    word("that"),
    word("with"),
    word("so"),
    word("at"),
    word("when"),
    word("into"),
    word("between"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Asked for, or reported.
    Live,
    /// In a clause that asks for something trivial.
    Trivial,
    /// Ruled out, or the background of a trivial request.
    Aside,
    /// In a name, a title, a quotation or pasted text.
    Quoted,
}

pub struct Clause {
    pub words: Vec<Word>,
    pub hits: Vec<Hit<'static>>,
    /// Hard subjects that only name something, as in "the deadlock guide".
    pub titles: Vec<Hit<'static>>,
    pub role: Role,
    /// It ends in a colon.
    pub introduces: bool,
    is_chinese: bool,
}

impl Clause {
    /// One clause, or more where "and" starts another request.
    pub fn all_in(text: &str) -> Vec<Clause> {
        let mut all = words(text);
        let is_chinese = text.contains(|c| ('一'..='鿿').contains(&c));
        let follows_and = |hit: &Hit| hit.at > 1 && [word("and"), word("并")].contains(&all[hit.at - 1]);
        let requests = CONCEPTS.find(&all).into_iter().filter(|hit| hit.is(&["heavy", "work", "edit", "chore"]));
        let starts: Vec<usize> = requests.filter(follows_and).map(|hit| hit.at).collect();
        let mut parts: Vec<Vec<Word>> = starts.into_iter().rev().map(|at| all.split_off(at)).collect();
        parts.push(all);
        parts
            .into_iter()
            .rev()
            .filter(|words| !words.is_empty())
            .map(|words| Clause { introduces: text.ends_with([':', '：']), ..Clause::new(words, is_chinese) })
            .collect()
    }

    fn new(words: Vec<Word>, is_chinese: bool) -> Clause {
        let found = CONCEPTS.find(&words);
        let namers: Vec<&Hit> =
            found.iter().filter(|hit| hit.is(&["docs", "holder", "naming"])).take(MAX_NAMERS).collect();
        let gap = if is_chinese { 4 } else { 1 };
        let is_title = |hit: &Hit| {
            let names = |other: &&Hit| match other.at.checked_sub(hit.end()) {
                Some(distance) => distance <= gap && other.is(&["docs", "holder"]),
                None => other.is(&["naming"]) && hit.at.saturating_sub(other.end()) <= gap + 3,
            };
            (hit.is(&HARD_SUBJECTS) || hit.is(&["heavy"]) && hit.at > 0) && namers.iter().any(names)
        };
        let (titles, hits) = found.iter().partition(|hit| is_title(hit));
        let mut clause = Clause { words, hits, titles, role: Role::Live, introduces: false, is_chinese };
        if clause.is_trivial() {
            clause.role = Role::Trivial;
        } else if clause.first(&["excluded", "heavy", "edit"]).is_some_and(|hit| hit.is(&["excluded"])) {
            clause.role = Role::Aside;
        }
        clause
    }

    fn first(&self, kinds: &[&str]) -> Option<&Hit<'static>> {
        self.hits.iter().find(|hit| hit.is(kinds))
    }

    pub fn has(&self, kinds: &[&str]) -> bool {
        self.first(kinds).is_some()
    }

    /// The concept that the clause opens with, after any courtesies.
    pub fn lead(&self) -> Option<&Hit<'static>> {
        let mut next = usize::from(self.words.first() == Some(&word("0")));
        for hit in &self.hits {
            if hit.at > next || !hit.is(&COURTESIES) {
                return Some(hit).filter(|hit| hit.at <= next);
            }
            next = hit.end();
        }
        None
    }

    pub fn leads_with(&self, kinds: &[&str]) -> bool {
        self.lead().is_some_and(|lead| lead.is(kinds))
    }

    pub fn asks_for_work(&self) -> bool {
        self.leads_with(&["heavy", "work"])
            || self.leads_with(&["edit"]) && self.has(&["trouble", "field", "symptom"])
            || self.has(&["complaint", "diagnose", "mystery"])
    }

    fn is_trivial(&self) -> bool {
        if self.leads_with(&["diagnose", "design", "redesign", "prove"]) {
            return false;
        }
        // In "it hangs since I fixed the typo" the typo is a circumstance. Chinese puts the marker after it.
        let is_circumstance =
            |hit: &Hit| self.first(&["since", "constraint"]).is_some_and(|since| self.is_chinese || since.at < hit.at);
        let is_built = self.leads_with(&["build"]) && self.words.len() > 6;
        if self.first(&["slip"]).is_some_and(|slip| !is_circumstance(slip) && !is_built) {
            return true;
        }
        if self.has(&["diagnose"]) && !self.leads_with(&["edit", "make"]) {
            return false;
        }
        if self.is_chinese { !self.has(&["since"]) && self.is_trivial_chinese() } else { self.is_trivial_english() }
    }

    /// What gets edited is the head of the object: its last noun before a preposition.
    fn is_trivial_english(&self) -> bool {
        let sets_value =
            self.has(&["value"]) && !self.has(&["trouble", "field", "scope", "since"]) && self.words.len() <= 14;
        if self.has(&["only"]) && self.has(&["detail"]) && !self.has(&["trouble", "field", "heavy", "work"]) {
            return true;
        }
        let Some(verb) = self.lead().filter(|lead| lead.is(&["edit", "chore", "make"])) else { return false };
        if verb.is(&["chore"]) {
            // "Commit hooks fail" and "format prices for the locale" only look like chores.
            let needs_care = self.has(&["since", "constraint"])
                || self.words.len() > 8 && self.has(&["trouble"]) && verb.is(&["run"]);
            return verb.is(&["document"])
                || !needs_care && (!self.has(&["symptom"]) || verb.is(&["rename", "lookup"]));
        }
        let start = verb.end() + 1;
        let length = self.words.iter().skip(start).position(|word| LINKS.contains(word));
        let end = length.map_or(self.words.len(), |length| start + length);
        let head =
            self.hits.iter().rfind(|noun| noun.at < end && noun.is(&["detail", "trouble", "field", "symptom", "test"]));
        let ends_in_chore = verb.is(&["make"])
            && self.hits.last().is_some_and(|last| last.is(&["rename"]) && last.end() == self.words.len());
        sets_value
            || ends_in_chore
            || head.is_some_and(|noun| noun.is(&["detail"]) && (noun.end() >= end || noun.is(&["docs"])))
    }

    /// Verbs stand anywhere, and the head of the object is the last noun.
    fn is_trivial_chinese(&self) -> bool {
        if self.leads_with(&["heavy", "work"]) {
            return false;
        }
        let head = self.hits.iter().rfind(|noun| noun.is(&["detail", "value", "trouble", "field", "symptom", "test"]));
        let is_plain = !self.has(&["trouble", "symptom", "constraint"]);
        let is_object_first =
            self.words.contains(&word("把")) && self.hits.last().is_some_and(|last| last.is(&["chore"]));
        self.has(&["edit", "value"]) && head.is_some_and(|noun| noun.is(&["detail", "value"]))
            || self.has(&["rename", "lookup"])
                && (is_plain
                    || self.words.contains(&word("把"))
                    || self.hits.last().is_some_and(|last| last.is(&["lookup", "detail"])))
            || self.has(&["document"])
            || is_object_first
            || self.leads_with(&["chore"]) && is_plain
    }
}
