//! Which old outputs the agent will need again, asked in windows that each hold the outputs they ask about.

use super::{Topic, call, latest, output};
use crate::remote::query::{Limits, Options, Query, Question};
use crate::remote::round::Answers;
use bursar_engine::judge::{Candidate, KeepQuestion};
use bursar_engine::redact::Redactor;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

const PREVIEW_BYTES: usize = 900;
/// Bounds what one prune costs. Those furthest from the cut are left to the embedded judge.
const MOST_ASKED: usize = 1000;
const NEEDED: Options = Options::YesNo {
    yes: "It holds code, errors or facts that the remaining work builds on.",
    no: "It is finished with, out of date or about something else.",
};

pub struct Keep<'a> {
    question: &'a KeepQuestion<'a>,
    /// Positions in `question.candidates`, the most doubtful first.
    order: Vec<usize>,
    /// For each file, the last item that read or changed it.
    last_touch: FxHashMap<&'a str, usize>,
}

pub fn id(candidate: &Candidate) -> String {
    format!("t{}", candidate.item)
}

impl<'a> Keep<'a> {
    pub fn new(question: &'a KeepQuestion<'a>, mut order: Vec<usize>) -> Keep<'a> {
        order.truncate(MOST_ASKED);
        let items = question.items.iter().enumerate();
        let touches = items.flat_map(|(at, item)| item.facts.paths.iter().map(move |path| (path.as_str(), at)));
        Keep { question, order, last_touch: touches.collect() }
    }

    /// A window with no output in it yet: what the agent is doing now.
    fn empty_window(&self, redactor: &Redactor, bytes: usize) -> Query {
        let KeepQuestion { items, goal, .. } = *self.question;
        let prompts = items.iter().rev().filter_map(|item| item.event.as_prompt());
        let mut requests: Vec<&str> =
            [goal].into_iter().chain(prompts).filter(|text| !text.is_empty()).take(3).collect();
        requests.reverse();
        let state = json!({
            "requests": requests.iter().map(|text| redactor.excerpt(text, bytes)).collect::<Vec<_>>(),
            "latest_steps": latest(items.iter(), (bytes / 100).min(8), redactor, bytes / 3),
            "old_calls": [],
        });
        Query { state, questions: Vec::new() }
    }

    fn entry(&self, candidate: &Candidate, redactor: &Redactor, bytes: usize) -> (Value, Question) {
        let (items, id) = (self.question.items, id(candidate));
        let item = &items[candidate.item];
        let mut entry = json!({
            "id": id,
            "call": call(item, redactor, bytes / 4),
            "events_ago": items.len() - candidate.item,
            "failed": item.call().is_some_and(|call| call.is_error),
            "output_bytes": item.output().len(),
            "output": output(item, redactor, bytes),
        });
        let touches = item.facts.paths.iter().filter_map(|path| self.last_touch.get(path.as_str()));
        if let Some(&later) = touches.max().filter(|&&at| at > candidate.item) {
            entry["file_since"] = if items[later].facts.changes_files() { "changed" } else { "read again" }.into();
        }
        let text = format!("Does the coding agent need the output of call {id} for the newest of `requests`?");
        (entry, Question { id, text, options: NEEDED })
    }
}

impl Topic for Keep<'_> {
    fn count(&self) -> usize {
        self.order.len()
    }

    fn queries(&self, limits: Limits, redactor: &Redactor, answered: &Answers) -> Vec<Query> {
        let half = Limits { tokens: limits.tokens / 2, bytes: limits.bytes / 2, ..limits };
        let frame = Query::fitted(half, 1500, |bytes| self.empty_window(redactor, bytes)).state;
        let window = |entries: &[(Value, Question)]| {
            let mut state = frame.clone();
            state["old_calls"] = entries.iter().map(|(entry, _)| entry.clone()).collect();
            Query { state, questions: entries.iter().map(|(_, question)| question.clone()).collect() }
        };
        let open = self.order.iter().map(|&at| &self.question.candidates[at]);
        let entries: Vec<(Value, Question)> = open
            .filter(|candidate| !answered.contains_key(&id(candidate)))
            .map(|candidate| {
                let alone = |bytes| window(&[self.entry(candidate, redactor, bytes)]);
                let mut alone = Query::fitted(limits, PREVIEW_BYTES, alone);
                (alone.state["old_calls"][0].take(), alone.questions.remove(0))
            })
            .collect();
        let (mut queries, mut rest) = (Vec::new(), &entries[..]);
        while !rest.is_empty() {
            let counts: Vec<usize> = (2..=rest.len().min(limits.questions)).collect();
            let count = 1 + counts.partition_point(|&count| window(&rest[..count]).fits(limits));
            queries.push(window(&rest[..count]));
            rest = &rest[count..];
        }
        queries
    }
}
