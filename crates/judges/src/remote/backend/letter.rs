//! Jev-Style 2B v1: one prompt for each question, answered by the log-probabilities of the options' letters.

use super::{Backend, cost};
use crate::problem::{Fault, Problem};
use crate::remote::http::Http;
use crate::remote::query::{Options, Probabilities, Query, Question, Reply, softmax};
use crate::remote::wait::Wait;
use crate::report::Cost;
use serde_json::{Value, json};

/// The most that LM Studio's MLX engine gives.
const TOP_TOKENS: u32 = 10;
/// How far below the last token returned an absent letter is taken to be.
const ABSENT_PENALTY: f64 = 5.0;

pub struct Letter {
    pub http: Http,
    pub model: String,
    pub api: Api,
}

#[derive(Clone, Copy)]
pub enum Api {
    ChatCompletions,
    /// Ollama's own, since its chat completions may drop log-probabilities.
    Ollama {
        context: u32,
    },
}

impl Letter {
    fn url(&self) -> String {
        self.http.address.join(match self.api {
            Api::ChatCompletions => "/v1/chat/completions",
            Api::Ollama { .. } => "/api/generate",
        })
    }

    /// The likeliest first tokens, with their log-probabilities.
    fn complete(&self, prompt: String, wait: &Wait) -> Result<(Value, Cost), Problem> {
        let model = &self.model;
        match self.api {
            Api::ChatCompletions => {
                // LM Studio returns nothing when it is asked for a single token.
                let request = json!({
                    "model": model, "messages": [{ "role": "user", "content": prompt }], "stream": false,
                    "temperature": 0, "max_tokens": 2, "logprobs": true, "top_logprobs": TOP_TOKENS,
                });
                let reply = self.http.call(&self.url(), &request, wait)?;
                let top = reply["choices"][0]["logprobs"]["content"][0]["top_logprobs"].clone();
                Ok((top, cost(&reply, model, ["/usage/prompt_tokens", "/usage/completion_tokens"])))
            }
            Api::Ollama { context } => {
                let request = json!({
                    "model": model, "prompt": prompt, "raw": true, "stream": false,
                    "logprobs": true, "top_logprobs": TOP_TOKENS,
                    "options": { "temperature": 0, "num_predict": 1, "num_ctx": context },
                });
                let reply = self.http.call(&self.url(), &request, wait)?;
                let cost = cost(&reply, model, ["/prompt_eval_count", "/eval_count"]);
                // Ollama says nothing when it cuts a prompt; a full context is the only sign.
                if cost.usage.input >= context - 1 {
                    return Err(Fault::TooLong.because("Ollama cut the prompt to fit its context"));
                }
                Ok((reply["logprobs"][0]["top_logprobs"].clone(), cost))
            }
        }
    }
}

impl Backend for Letter {
    fn describe(&self) -> String {
        format!("{} by letter read-out {}", self.model, self.http.describe(&self.url()))
    }

    fn ask(&self, query: &Query, wait: &Wait) -> Result<Reply, Problem> {
        let mut reply = Reply { answers: Vec::new(), cost: Cost::default() };
        for question in &query.questions {
            let (text, options) = wording(question);
            let (top, cost) = self.complete(prompt(&query.state, &text, &options), wait)?;
            reply.answers.push(read(&top, options.len()));
            reply.cost = reply.cost.plus(cost);
        }
        Ok(reply)
    }
}

fn wording(question: &Question) -> (String, Vec<String>) {
    let text = &question.text;
    match question.options {
        Options::YesNo { yes, no } => (format!("{text} Yes: {yes} No: {no}"), vec!["yes".into(), "no".into()]),
        Options::Choice(options) => {
            (text.clone(), options.iter().map(|(name, why)| format!("{name}: {why}")).collect())
        }
    }
}

/// The model was trained on exactly this frame.
fn prompt(state: &Value, question: &str, options: &[String]) -> String {
    let lines: Vec<String> = ('A'..='Z').zip(options).map(|(letter, option)| format!("{letter}. {option}")).collect();
    format!(
        "You are a decision function. Read the state, then answer the question by choosing exactly one option.\n\n\
         [State]\n{state}\n\n[Question]\n{question}\n\n[Options]\n{}\n\nAnswer:",
        lines.join("\n")
    )
}

fn read(top: &Value, options: usize) -> Result<Probabilities, Problem> {
    let entries = top.as_array().into_iter().flatten();
    let tokens: Vec<(&str, f64)> =
        entries.filter_map(|entry| Some((entry["token"].as_str()?.trim(), entry["logprob"].as_f64()?))).collect();
    let Some(lowest) = tokens.iter().map(|(_, logprob)| *logprob).reduce(f64::min) else {
        return Err(Fault::NoLogProbabilities.because("the reply has no log-probabilities"));
    };
    let mass = |letter: char| {
        tokens.iter().filter(|(token, _)| token.chars().eq([letter])).map(|(_, logprob)| logprob.exp()).sum::<f64>()
    };
    let masses: Vec<f64> = ('A'..='Z').take(options).map(mass).collect();
    match masses.iter().sum::<f64>() {
        0.0 => Err(Fault::InvalidAnswer.because("no option's letter is among the model's likeliest tokens")),
        1.05.. => Err(Fault::InvalidAnswer.because("the letters' probabilities sum to more than 1")),
        _ => {
            let score = |mass: &f64| if *mass > 0.0 { mass.ln() } else { lowest - ABSENT_PENALTY };
            Ok(softmax(&masses.iter().map(score).collect::<Vec<_>>()))
        }
    }
}
