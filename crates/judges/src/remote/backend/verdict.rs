//! Jev-Style 0.8B v3 on llama-server: each option scores the gap between " yes" and " no" at its arrow.

use super::cost;
use crate::problem::{Fault, Problem};
use crate::remote::http::Http;
use crate::remote::locked;
use crate::remote::query::{Options, Probabilities, Query, Question, Reply, softmax};
use crate::remote::wait::Wait;
use crate::report::Cost;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::Mutex;

/// The model's calibration for yes/no questions, and for choices among three to five options.
const YES_NO_TEMPERATURE: f64 = 0.989;
const CHOICE_TEMPERATURE: f64 = 0.975;
/// Given to both verdicts: it lifts them into the reply and cancels out of their ratio.
const BIAS: u32 = 100;

/// The token ids of the pieces that every prompt repeats.
pub type Vocabulary = Mutex<FxHashMap<String, Vec<u32>>>;

pub struct Reader<'a> {
    pub http: &'a Http,
    pub model: &'a str,
    pub vocabulary: &'a Vocabulary,
    pub wait: &'a Wait,
}

impl Reader<'_> {
    /// The model was trained on exactly this frame, with each piece tokenised alone.
    pub fn ask(&self, query: &Query) -> Result<Reply, Problem> {
        let state = [self.fixed("State:\n")?, self.tokens(&spaced(&query.state))?, self.fixed("\n\n")?].concat();
        let mut cost = Cost::default();
        let answers = query.questions.iter().map(|question| self.answer(state.clone(), question, &mut cost));
        Ok(Reply { answers: answers.collect(), cost })
    }

    fn answer(&self, mut prompt: Vec<u32>, question: &Question, total: &mut Cost) -> Result<Probabilities, Problem> {
        let (kind, temperature, options) = match question.options {
            Options::YesNo { yes, no } => ("noul", YES_NO_TEMPERATURE, vec![("false", no), ("true", yes)]),
            Options::Choice(options) => ("choice", CHOICE_TEMPERATURE, options.to_vec()),
        };
        let options = options.iter().map(|(name, why)| self.fixed(&format!("{name}: {why}")));
        let options = options.collect::<Result<Vec<_>, _>>()?;
        prompt.extend(self.tokens(&format!("Question [{kind}]: {}\nOptions:\n", question.text))?);
        for option in &options {
            prompt.extend([self.fixed("- ")?, option.clone(), self.fixed("\n")?].concat());
        }
        prompt.extend(self.fixed("Judge each option:\n")?);
        let mut scores = Vec::new();
        for option in options {
            prompt.extend([option, self.fixed(" ->")?].concat());
            let (score, cost) = self.score(&prompt)?;
            scores.push(score / temperature);
            *total = std::mem::take(total).plus(cost);
            prompt.extend(self.fixed("\n")?);
        }
        if matches!(question.options, Options::YesNo { .. }) {
            scores.reverse();
        }
        Ok(softmax(&scores))
    }

    fn score(&self, prompt: &[u32]) -> Result<(f64, Cost), Problem> {
        let (&[yes], &[no]) = (&self.fixed(" yes")?[..], &self.fixed(" no")?[..]) else {
            return Err(Fault::InvalidAnswer.because("\" yes\" and \" no\" are not single tokens of this model"));
        };
        let request = json!({
            "model": self.model, "prompt": prompt, "n_predict": 1, "cache_prompt": true,
            "temperature": 1, "samplers": ["top_k", "temperature"], "top_k": 2,
            "logit_bias": [[yes, BIAS], [no, BIAS]], "n_probs": 2, "post_sampling_probs": true,
        });
        let reply = self.http.call(&self.http.address.join("/completion"), &request, self.wait)?;
        let Some(top) = reply["completion_probabilities"][0]["top_probs"].as_array() else {
            return Err(Fault::NoLogProbabilities.because("the reply has no token probabilities"));
        };
        let share =
            |id: u32| top.iter().find(|entry| entry["id"] == id).map_or(Some(0.0), |entry| entry["prob"].as_f64());
        match (share(yes), share(no)) {
            (Some(yes @ 0.0..=1.0), Some(no @ 0.0..=1.0)) if yes + no > 0.0 => {
                // The server leaves out a token whose probability rounds to nothing.
                let score = (yes.max(1e-30) / no.max(1e-30)).ln();
                Ok((score, cost(&reply, self.model, ["/timings/prompt_n", "/tokens_predicted"])))
            }
            _ => Err(Fault::InvalidAnswer.because("the reply has no probabilities for \" yes\" and \" no\"")),
        }
    }

    fn tokens(&self, text: &str) -> Result<Vec<u32>, Problem> {
        let request = json!({ "model": self.model, "content": text, "add_special": false, "parse_special": false });
        let reply = self.http.call(&self.http.address.join("/tokenize"), &request, self.wait)?;
        Vec::deserialize(&reply["tokens"]).map_err(|_| Fault::InvalidAnswer.because("the reply has no token ids"))
    }

    fn fixed(&self, piece: &str) -> Result<Vec<u32>, Problem> {
        if let Some(tokens) = locked(self.vocabulary).get(piece) {
            return Ok(tokens.clone());
        }
        let tokens = self.tokens(piece)?;
        locked(self.vocabulary).insert(piece.into(), tokens.clone());
        Ok(tokens)
    }
}

/// JSON with a space after each comma and colon.
fn spaced(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(spaced).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(name, value)| format!("{}: {}", json!(name), spaced(value)));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}
