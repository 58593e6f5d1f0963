//! How hard a prompt is, and which level to start it on.

use super::level::{LEVELS, likeliest};
use super::{Topic, latest};
use crate::remote::query::{Limits, Options, Query, Question};
use crate::remote::round::Answers;
use bursar_engine::judge::{TaskAnswer, TaskQuestion, Verdict};
use bursar_engine::redact::Redactor;
use bursar_protocol::level::Level;
use serde_json::json;

const PROMPT_BYTES: usize = 8000;
const DIFFICULTIES: [(&str, &str); 3] = [
    ("easy", "Mechanical, factual or bounded everyday work, however long the reply."),
    ("hard", "A bug of unknown cause, design across modules, concurrency, security or a risky migration."),
    ("long", "Hard work that also spans the whole repository or takes hours."),
];

pub struct Task<'a> {
    pub question: &'a TaskQuestion<'a>,
    pub asks_difficulty: bool,
    pub asks_level: bool,
}

impl Task<'_> {
    fn questions(&self) -> impl Iterator<Item = Question> {
        let all = [
            (self.asks_difficulty, "difficulty", "How hard is the work that `request` asks for?", &DIFFICULTIES[..]),
            (self.asks_level, "level", "How much thinking does the work that `request` asks for need?", &LEVELS[..]),
        ];
        all.into_iter().filter(|(asked, ..)| *asked).map(|(_, id, text, options)| Question {
            id: id.into(),
            text: text.into(),
            options: Options::Choice(options),
        })
    }
}

impl Topic for Task<'_> {
    fn count(&self) -> usize {
        self.questions().count()
    }

    fn queries(&self, limits: Limits, redactor: &Redactor, answered: &Answers) -> Vec<Query> {
        let query = |first: usize| {
            Query::fitted(limits, PROMPT_BYTES, |bytes| {
                let talk = self.question.history.iter().filter(|item| item.call().is_none());
                let state = json!({
                    "setting": "A user's newest request to a coding agent. If it only says to go on, it asks for the earlier work.",
                    "earlier": latest(talk, 6, redactor, bytes / 10),
                    "request": redactor.excerpt(self.question.prompt, bytes),
                });
                Query { state, questions: self.questions().skip(first).take(limits.questions).collect() }
            })
        };
        let queries = (0..self.count()).step_by(limits.questions).map(query);
        queries.filter(|query| query.questions.iter().any(|question| !answered.contains_key(&question.id))).collect()
    }
}

/// Writes the judge's verdict into `answer`, if it gave one.
pub fn read_difficulty(answers: &Answers, min_confidence: f32, answer: &mut TaskAnswer) -> Option<()> {
    let &[easy, hard, long] = &answers.get("difficulty")?[..] else { return None };
    answer.hard = (hard + long).min(1.0);
    answer.verdict = match answer.hard - easy {
        lead if lead.abs() < min_confidence || lead == 0.0 => Verdict::Unsure,
        lead if lead > 0.0 => Verdict::Hard,
        _ => Verdict::Easy,
    };
    answer.long = answer.verdict == Verdict::Hard && long > hard;
    Some(())
}

pub fn read_level(answers: &Answers) -> Option<Level> {
    likeliest(answers.get("level")?)
}
