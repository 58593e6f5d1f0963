//! llama-server, which can serve either Jev-Style model.

use super::Backend;
use super::letter::Letter;
use super::verdict::{self, Vocabulary};
use crate::problem::Problem;
use crate::remote::query::{Query, Reply};
use crate::remote::wait::Wait;
use bursar_protocol::config::Readout;
use serde_json::Value;
use std::sync::OnceLock;

pub struct Llama {
    letter: Letter,
    /// The user's, or else learnt from the name of the model that the server has loaded.
    readout: OnceLock<Readout>,
    vocabulary: Vocabulary,
}

pub fn readout_of(model: &str) -> Readout {
    if model.to_lowercase().contains("0.8b") { Readout::Verdict } else { Readout::Letter }
}

impl Llama {
    pub fn new(letter: Letter, readout: Option<Readout>) -> Llama {
        Llama { letter, readout: readout.map(OnceLock::from).unwrap_or_default(), vocabulary: Vocabulary::default() }
    }

    fn readout(&self, wait: &Wait) -> Result<Readout, Problem> {
        if let Some(readout) = self.readout.get() {
            return Ok(*readout);
        }
        let http = &self.letter.http;
        let models = http.call(&http.address.join("/v1/models"), &Value::Null, wait)?;
        Ok(*self.readout.get_or_init(|| readout_of(models["data"][0]["id"].as_str().unwrap_or(""))))
    }
}

impl Backend for Llama {
    fn describe(&self) -> String {
        let Letter { http, model, .. } = &self.letter;
        match self.readout.get() {
            Some(Readout::Letter) => self.letter.describe(),
            Some(Readout::Verdict) => {
                format!("{model} by verdict read-out {}", http.describe(&http.address.join("/completion")))
            }
            None => format!("{model} {}", http.describe(&http.address.join(""))),
        }
    }

    fn ask(&self, query: &Query, wait: &Wait) -> Result<Reply, Problem> {
        match self.readout(wait)? {
            Readout::Letter => self.letter.ask(query, wait),
            Readout::Verdict => {
                let Letter { http, model, .. } = &self.letter;
                verdict::Reader { http, model, vocabulary: &self.vocabulary, wait }.ask(query)
            }
        }
    }
}
