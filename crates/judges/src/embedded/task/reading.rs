//! What a prompt asks for, clause by clause. A hard subject counts only where the prompt asks for work on it:
//! in "fix the typo in the deadlock guide" it is merely mentioned.

use super::clause::{CONCEPTS, COURTESIES, Clause, Role};
use super::prose::Prose;
use crate::embedded::lexicon::{Group, Hit, words};

const DEEP_TROUBLE: [&str; 2] = ["concurrency", "memory"];
const FEW_WORDS: usize = 120;

pub struct Reading {
    pub clauses: Vec<Clause>,
    quoted: Vec<Hit<'static>>,
    pub prose: Prose,
}

impl Reading {
    pub fn of(prompt: &str) -> Reading {
        let prose = Prose::of(prompt);
        let mut clauses: Vec<Clause> = prose.clauses().into_iter().flat_map(Clause::all_in).collect();
        let asks_for_work = clauses.iter().any(|clause| clause.role == Role::Live && clause.asks_for_work());
        // "Run it", "show me" and "commit" go with any request, so they do not make the rest mere background.
        let is_small_edit =
            |clause: &Clause| clause.role == Role::Trivial && !clause.leads_with(&["run", "lookup", "git"]);
        if let Some(edit) = clauses.iter().rposition(is_small_edit).filter(|_| !asks_for_work) {
            for (at, clause) in clauses.iter_mut().enumerate() {
                // Trouble that is reported after the request is a second request.
                if clause.role == Role::Live && (at < edit || !clause.has(&["trouble"])) {
                    clause.role = Role::Aside;
                }
            }
        }
        // What follows "write in the changelog:" is the text to write.
        if let Some(at) = clauses.iter().position(|clause| clause.introduces && is_small_edit(clause)) {
            let dictated = clauses[at + 1..].iter_mut().take_while(|clause| !clause.leads_with(&["heavy", "build"]));
            dictated.for_each(|clause| clause.role = Role::Aside);
        }
        Reading { clauses, quoted: CONCEPTS.find(&words(&prose.quoted)), prose }
    }

    /// Every concept in the prompt, with the part that it plays.
    pub fn concepts(&self) -> impl Iterator<Item = (&'static Group, Role)> {
        let own = self.clauses.iter().flat_map(|clause| clause.hits.iter().map(|hit| (hit.group, clause.role)));
        let titles = self.clauses.iter().flat_map(|clause| &clause.titles);
        own.chain(self.quoted.iter().chain(titles).map(|hit| (hit.group, Role::Quoted)))
    }

    /// Whether a concept with one of these names or sorts plays this part.
    pub fn has(&self, kinds: &[&str], role: Role) -> bool {
        self.concepts().any(|(group, played)| played == role && group.is(kinds))
    }

    pub fn word_count(&self) -> usize {
        self.clauses.iter().map(|clause| clause.words.len()).sum()
    }

    /// How many words say more than "yes, please go on".
    pub fn words_of_substance(&self) -> usize {
        let hits = self.clauses.iter().flat_map(|clause| &clause.hits);
        self.word_count() - hits.filter(|hit| hit.is(&COURTESIES)).map(|hit| hit.length).sum::<usize>()
    }

    /// Trouble that is hard by its very name is reported in a few words, or pasted with little more than "fix this".
    pub fn reports_deep_trouble(&self) -> bool {
        let is_pasted = self.prose.pasted_lines > 0 && self.quoted.iter().any(|hit| hit.is(&DEEP_TROUBLE));
        let is_edited = self.clauses.iter().any(|clause| {
            clause.role == Role::Trivial && !clause.leads_with(&["lookup"]) || clause.has(&["change", "excluded"])
        });
        let is_reported = |clause: &Clause| {
            clause.role == Role::Live
                && clause.has(&DEEP_TROUBLE)
                && !clause.has(&["explain", "lookup"])
                && !clause.leads_with(&["change", "make", "chore"])
        };
        self.word_count() <= FEW_WORDS && (self.clauses.iter().any(is_reported) || is_pasted && !is_edited)
    }

    /// Something trivial is asked for, and nothing else.
    pub fn is_trivial(&self) -> bool {
        self.clauses.iter().any(|clause| clause.role == Role::Trivial)
            && !self.has(&["trouble", "heavy", "work", "symptom", "edit", "complaint"], Role::Live)
    }
}
