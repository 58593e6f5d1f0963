//! System One: one request holds a state and many questions.

use super::{Backend, cost};
use crate::problem::{Fault, Problem};
use crate::remote::http::Http;
use crate::remote::query::{Options, Probabilities, Query, Question, Reply};
use crate::remote::wait::Wait;
use bursar_engine::text::estimate_tokens;
use serde_json::{Value, json};

/// Replies are rounded to two decimals, so their probabilities only come near to 1.
const SUM_TOLERANCE: f32 = 0.06;

pub struct SystemOne {
    pub http: Http,
    pub model: String,
    pub usd_per_million: Option<f64>,
}

impl Backend for SystemOne {
    fn describe(&self) -> String {
        format!("{} {}", self.model, self.http.describe(&self.http.address.system_one()))
    }

    fn ask(&self, query: &Query, wait: &Wait) -> Result<Reply, Problem> {
        let request = request(query, &self.model);
        let reply = self.http.call(&self.http.address.system_one(), &request, wait)?;
        Ok(read(query, &request, &reply, self.usd_per_million))
    }
}

pub fn request(query: &Query, model: &str) -> Value {
    json!({ "model": model, "state": query.state, "questions": query.questions_json() })
}

pub fn read(query: &Query, request: &Value, reply: &Value, usd_per_million: Option<f64>) -> Reply {
    let asked_model = request["model"].as_str().unwrap_or("");
    let mut cost = cost(reply, asked_model, ["/usage/input_tokens", "/usage/output_tokens"]);
    if cost.usage.input == 0 {
        // A request that comes back uncounted was still paid for.
        cost.usage.input = estimate_tokens(&request.to_string());
    }
    let billed = reply["usage"]["cost"].as_f64().filter(|usd| *usd >= 0.0);
    cost.usd = billed.or(usd_per_million.map(|price| price * f64::from(cost.usage.input) / 1e6));
    let answer = |question: &Question| {
        let invalid = |flaw| Fault::InvalidAnswer.because(format!("the answer to `{}` {flaw}", question.id));
        probabilities(question.options, &reply["answers"][&question.id]).map_err(invalid)
    };
    Reply { answers: query.questions.iter().map(answer).collect(), cost }
}

/// The server's own `choice` and `confidence` are left unread: servers compute them in different ways.
fn probabilities(options: Options, answer: &Value) -> Result<Probabilities, String> {
    if answer.is_null() {
        return Err("is missing".into());
    }
    match options {
        Options::YesNo { .. } => probability(&answer["noul"]).map(|yes| vec![yes, 1.0 - yes]),
        Options::Choice(options) => {
            let given =
                options.iter().map(|(label, _)| answer["probabilities"].get(label).map_or(Ok(0.0), probability));
            let given = given.collect::<Result<Vec<_>, _>>()?;
            let total: f32 = given.iter().sum();
            if (total - 1.0).abs() > SUM_TOLERANCE {
                return Err(format!("gives its options probabilities that sum to {total:.2}"));
            }
            Ok(given.iter().map(|share| share / total).collect())
        }
    }
}

fn probability(value: &Value) -> Result<f32, String> {
    match value.as_f64() {
        Some(share) if (0.0..=1.0).contains(&share) => Ok(share as f32),
        Some(_) => Err(format!("holds {value}, which is not from 0 to 1")),
        None => Err("holds no number".into()),
    }
}
