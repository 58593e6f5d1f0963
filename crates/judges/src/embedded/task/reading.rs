//! What a prompt asks for, clause by clause. A hard subject counts only where the prompt asks for work on it:
//! in "fix the typo in the deadlock guide" it is merely mentioned.

use super::prose::Prose;
use crate::embedded::lexicon::{Group, Hit, Lexicon, Word, word, words};
use std::sync::LazyLock;

static CONCEPTS: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::parse(include_str!("concepts.txt")));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Asked for, or reported.
    Live,
    /// In a clause that asks for something trivial.
    Trivial,
    /// Ruled out, or the background of a trivial request.
    Aside,
    /// In a name, a quotation or pasted text.
    Quoted,
}

pub struct Clause {
    pub words: Vec<Word>,
    pub hits: Vec<Hit<'static>>,
    pub role: Role,
}

pub struct Reading {
    pub clauses: Vec<Clause>,
    pub quoted: Vec<Hit<'static>>,
    pub prose: Prose,
}

fn is(hit: &Hit, sorts: &[&str]) -> bool {
    sorts.contains(&hit.group.sort)
}

const COURTESIES: [&str; 3] = ["filler", "thanks", "reply"];

impl Reading {
    pub fn of(prompt: &str) -> Reading {
        let prose = Prose::of(prompt);
        let mut clauses: Vec<Clause> = prose.clauses().into_iter().flat_map(Clause::all_in).collect();
        let asks_for_work = clauses.iter().any(|clause| clause.role == Role::Live && clause.asks_for_work());
        let settles = |clause: &Clause| {
            clause.role == Role::Trivial
                && !clause.lead().is_some_and(|lead| matches!(lead.group.name, "run" | "lookup" | "git"))
        };
        if !asks_for_work && clauses.iter().any(settles) {
            clauses.iter_mut().filter(|clause| clause.role == Role::Live).for_each(|clause| clause.role = Role::Aside);
        }
        Reading { clauses, quoted: CONCEPTS.find(&words(&prose.quoted)), prose }
    }

    /// Every concept in the prompt, with the part that it plays.
    pub fn concepts(&self) -> impl Iterator<Item = (&'static Group, Role)> {
        let own = self.clauses.iter().flat_map(|clause| clause.hits.iter().map(|hit| (hit.group, clause.role)));
        own.chain(self.quoted.iter().map(|hit| (hit.group, Role::Quoted)))
    }

    /// Whether a concept of this name or sort plays this part.
    pub fn has(&self, name: &str, role: Role) -> bool {
        self.concepts().any(|(group, played)| played == role && (group.name == name || group.sort == name))
    }

    pub fn word_count(&self) -> usize {
        self.clauses.iter().map(|clause| clause.words.len()).sum()
    }

    /// How many words say more than "yes, please go on".
    pub fn words_of_substance(&self) -> usize {
        let hits = self.clauses.iter().flat_map(|clause| &clause.hits);
        self.word_count() - hits.filter(|hit| is(hit, &COURTESIES)).map(|hit| hit.length).sum::<usize>()
    }

    /// Something trivial is asked for, and nothing else.
    pub fn is_trivial(&self) -> bool {
        self.clauses.iter().any(|clause| clause.role == Role::Trivial)
            && !self.clauses.iter().any(|clause| {
                clause.role == Role::Live
                    && clause.hits.iter().any(|hit| is(hit, &["trouble", "heavy", "work", "edit", "complaint"]))
            })
    }
}

impl Clause {
    /// One clause, or more where "and" starts another request.
    fn all_in(text: &str) -> Vec<Clause> {
        let mut all = words(text);
        let is_chinese = text.contains(|c| ('一'..='鿿').contains(&c));
        let is_request = |hit: &&Hit| {
            is(hit, &["heavy", "edit", "chore"]) || matches!(hit.group.name, "build" | "refactor" | "test")
        };
        let hits = CONCEPTS.find(&all);
        let starts = hits
            .iter()
            .filter(is_request)
            .map(|hit| hit.at)
            .filter(|&at| at > 1 && [word("and"), word("并")].contains(&all[at - 1]));
        let mut parts: Vec<Vec<Word>> =
            starts.rev().collect::<Vec<_>>().into_iter().map(|at| all.split_off(at)).collect();
        parts.push(all);
        parts.into_iter().rev().filter(|words| !words.is_empty()).map(|words| Clause::new(words, is_chinese)).collect()
    }

    fn new(words: Vec<Word>, is_chinese: bool) -> Clause {
        let mut clause = Clause { hits: CONCEPTS.find(&words), words, role: Role::Live };
        if clause.is_trivial(is_chinese) {
            clause.role = Role::Trivial;
        } else if clause
            .hits
            .iter()
            .find(|hit| is(hit, &["excluded", "heavy", "edit"]))
            .is_some_and(|hit| is(hit, &["excluded"]))
        {
            clause.role = Role::Aside;
        }
        clause
    }

    /// The concept that the clause opens with, after any courtesies.
    pub fn lead(&self) -> Option<&Hit<'static>> {
        let mut next = usize::from(self.words.first() == Some(&word("0")));
        for hit in &self.hits {
            if hit.at > next || !is(hit, &COURTESIES) {
                return Some(hit).filter(|hit| hit.at <= next);
            }
            next = hit.at + hit.length;
        }
        None
    }

    fn asks_for_work(&self) -> bool {
        self.lead().is_some_and(|lead| {
            is(lead, &["heavy", "work"]) && lead.group.name != "symptom"
                || is(lead, &["edit"])
                    && self.hits.iter().any(|hit| is(hit, &["trouble", "field"]) || hit.group.name == "symptom")
        }) || self.hits.iter().any(|hit| is(hit, &["complaint"]) || matches!(hit.group.name, "diagnose" | "mystery"))
    }

    fn is_trivial(&self, is_chinese: bool) -> bool {
        let first = |sorts: &[&str]| self.hits.iter().position(|hit| is(hit, sorts));
        let before = |at: usize, sorts: &[&str]| first(sorts).is_some_and(|other| other < at);
        let lead = self.lead();
        if lead.is_some_and(|lead| matches!(lead.group.name, "diagnose" | "design" | "prove")) && !is_chinese {
            return false;
        }
        let is_circumstance = |at: usize| if is_chinese { first(&["since"]).is_some() } else { before(at, &["since"]) };
        if first(&["slip"]).is_some_and(|at| !is_circumstance(at) && lead.is_none_or(|lead| lead.group.name != "build"))
        {
            return true;
        }
        if lead.is_some_and(|lead| is(lead, &["chore"])) {
            return !(self.hits.iter().any(|hit| hit.group.name == "diagnose") || is_chinese && is_circumstance(0));
        }
        // What gets edited is the head of the object: in Chinese its last noun, in English the last before a preposition.
        let mut nouns = self.hits.iter().filter(|hit| {
            is(hit, &["detail", "trouble", "field"])
                || matches!(hit.group.name, "symptom" | "test")
                || is_chinese && is(hit, &["chore"])
        });
        if is_chinese {
            let edits = first(&["edit", "chore"]).is_some()
                && !is_circumstance(0)
                && !lead.is_some_and(|lead| is(lead, &["heavy", "work"]));
            return edits && nouns.next_back().is_some_and(|noun| is(noun, &["detail", "chore"]));
        }
        let Some(verb) = lead.filter(|lead| is(lead, &["edit"])) else { return false };
        let links =
            ["in", "to", "of", "on", "for", "from", "about", "that", "with", "so", "at", "when", "where"].map(word);
        let start = verb.at + verb.length + 1;
        let end = self
            .words
            .iter()
            .skip(start)
            .position(|word| links.contains(word))
            .map_or(self.words.len(), |length| start + length);
        nouns
            .rfind(|noun| noun.at < end)
            .is_some_and(|noun| is(noun, &["detail"]) && (noun.at + noun.length >= end || noun.group.name == "docs"))
    }
}
