//! What asking a remote judge cost, and what went wrong.

use bursar_engine::ledger::{Decision, Record, Spend, Spender};
use bursar_protocol::Millis;
use bursar_protocol::config::Job;
use bursar_protocol::transcript::Usage;
use serde_json::Map;

/// One of the engine's questions, however many requests it took.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub job: Job,
    pub judge: &'static str,
    pub latency_ms: u32,
    /// Absent where no request was answered.
    pub cost: Option<Cost>,
    /// Also set where only some answers were lost.
    pub problem: Option<Problem>,
    /// For the user. Each kind of problem has one, the first time that it comes up.
    pub notice: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cost {
    /// The model and version that the server says answered.
    pub model: String,
    pub requests: u32,
    pub usage: Usage,
    /// Absent where there is no known price.
    pub usd: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{cause}; {remedy}")]
pub struct Problem {
    /// A fixed word for the log.
    pub kind: &'static str,
    pub cause: String,
    pub remedy: String,
}

impl Report {
    /// The ledger's entries for this report.
    pub fn records(&self, time: Millis) -> Vec<Record> {
        let (action, reason) = match &self.problem {
            Some(problem) => ("judge-failed", problem.to_string()),
            None => ("judge-answered", format!("{} answered in {} ms", self.judge, self.latency_ms)),
        };
        let mut decision = Decision { time, job: self.job, action: action.into(), reason, detail: Map::new() };
        decision.with("judge", self.judge).with("latencyMs", self.latency_ms);
        if let Some(problem) = &self.problem {
            decision.with("problem", problem.kind);
        }
        let spend = self.cost.clone().map(|Cost { model, requests, usage, usd }| {
            decision.with("judgeModel", &model).with("requests", requests).with("judgeUsage", usage);
            Record::Spend(Spend { time, spender: Spender::Judge, model, usage, usd, set_aside_tokens: 0 })
        });
        spend.into_iter().chain([Record::Decision(decision)]).collect()
    }
}
