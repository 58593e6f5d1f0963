//! Which level the next request of a running task needs.

use super::{Topic, latest, output};
use crate::remote::query::{Limits, Options, Query, Question};
use crate::remote::round::Answers;
use bursar_engine::judge::{LevelQuestion, LevelTrigger};
use bursar_engine::redact::Redactor;
use bursar_protocol::level::Level;
use serde_json::json;

pub const LEVELS: [(&str, &str); 4] = [
    ("low", "Trivial or mechanical work, documentation, or carrying out a settled plan."),
    ("medium", "Ordinary coding or debugging."),
    ("high", "Hard debugging, concurrency, performance or design, or a try at medium has failed."),
    ("xhigh", "A last resort: design of a whole system, or tries at high keep failing."),
];

impl Topic for LevelQuestion<'_> {
    fn count(&self) -> usize {
        1
    }

    fn queries(&self, limits: Limits, redactor: &Redactor, _: &Answers) -> Vec<Query> {
        let query = |bytes: usize| {
            let mut state = json!({
                "task": redactor.excerpt(self.prompt, bytes),
                "first_level": self.base,
                "current_level": self.current,
                "context_tokens": self.context_tokens,
                "counts": self.counters,
                "latest_steps": latest(self.steps.iter(), 6, redactor, bytes / 5),
            });
            let text = match self.trigger {
                LevelTrigger::ReasoningFailure => {
                    let calls = || self.steps.iter().rev().filter(|item| item.call().is_some());
                    let flagged = calls().take(4).find(|item| item.call().is_some_and(|call| call.is_error));
                    state["failure"] = flagged.or(calls().next()).map(|item| output(item, redactor, bytes)).into();
                    "A coding agent's last step on `task` failed. How much thinking does its next step need?"
                }
                LevelTrigger::Stable => {
                    "A coding agent's last steps on `task` went well. How much thinking does its next step need?"
                }
            };
            let question = Question { id: "level".into(), text: text.into(), options: Options::Choice(&LEVELS) };
            Query { state, questions: vec![question] }
        };
        vec![Query::fitted(limits, 1500, query)]
    }
}

/// Of levels that are equally likely, the cheapest.
pub fn likeliest(probabilities: &[f32]) -> Option<Level> {
    Level::ALL.into_iter().zip(probabilities).min_by(|(_, a), (_, b)| b.total_cmp(a)).map(|(level, _)| level)
}
