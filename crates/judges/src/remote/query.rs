//! Typed questions about a state, as every remote backend takes them.

use crate::problem::Problem;
use crate::report::Cost;
use bursar_engine::text::estimate_tokens;
use serde_json::{Map, Value, json};

/// The model's name, the field names and a backend's own framing.
const FRAME_TOKENS: u32 = 60;

pub struct Query {
    /// An object whose text is already redacted.
    pub state: Value,
    pub questions: Vec<Question>,
}

#[derive(Clone)]
pub struct Question {
    /// The model never sees it, so `text` must name its subject.
    pub id: String,
    pub text: String,
    pub options: Options,
}

#[derive(Clone, Copy)]
pub enum Options {
    /// What makes each answer the right one.
    YesNo { yes: &'static str, no: &'static str },
    /// Labels with their criteria. Models lean to the first, so the harmless one goes there.
    Choice(&'static [(&'static str, &'static str)]),
}

/// One for each option, in order; yes comes before no. They sum to 1.
pub type Probabilities = Vec<f32>;

pub struct Reply {
    /// One for each question, in order.
    pub answers: Vec<Result<Probabilities, Problem>>,
    pub cost: Cost,
}

/// What one query may hold.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Estimated, for the state and the questions together.
    pub tokens: u32,
    pub bytes: usize,
    pub questions: usize,
}

impl Query {
    /// The questions as System One takes them.
    pub fn questions_json(&self) -> Value {
        self.questions.iter().map(|question| (question.id.clone(), question.json())).collect::<Map<_, _>>().into()
    }

    pub fn fits(&self, limits: Limits) -> bool {
        let text = format!("{}{}", self.state, self.questions_json());
        text.len() <= limits.bytes && estimate_tokens(&text) + FRAME_TOKENS <= limits.tokens
    }

    /// The fullest query that fits, where `build` quotes about as many bytes of a text as it is told.
    pub fn fitted(limits: Limits, mut bytes: usize, build: impl Fn(usize) -> Query) -> Query {
        loop {
            let query = build(bytes);
            if bytes < 100 || query.fits(limits) {
                return query;
            }
            bytes = bytes * 2 / 3;
        }
    }
}

impl Question {
    fn json(&self) -> Value {
        let (kind, criteria) = match self.options {
            Options::YesNo { yes, no } => ("noul", json!({ "true": yes, "false": no })),
            Options::Choice(options) => ("choice", options.iter().copied().collect()),
        };
        json!({ "type": kind, "instructions": self.text, "criteria": criteria })
    }
}

pub fn softmax(scores: &[f64]) -> Probabilities {
    let top = scores.iter().copied().fold(f64::MIN, f64::max);
    let total: f64 = scores.iter().map(|score| (score - top).exp()).sum();
    scores.iter().map(|score| ((score - top).exp() / total) as f32).collect()
}
