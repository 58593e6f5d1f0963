//! What asking a remote judge cost, and what went wrong.

use crate::problem::Problem;
use bursar_engine::ledger::{Decision, Record, Spend, Spender};
use bursar_protocol::Millis;
use bursar_protocol::config::Job;
use bursar_protocol::transcript::Usage;
use serde_json::Map;
use std::fmt;

/// One of the engine's questions, however many requests it took.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub job: Job,
    pub judge: &'static str,
    pub latency_ms: u32,
    /// The single questions that it came to, and how many of them got a valid answer.
    pub asked: usize,
    pub answered: usize,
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
    pub usage: Usage,
    /// Absent where there is no known price.
    pub usd: Option<f64>,
}

impl Cost {
    pub fn plus(self, other: Cost) -> Cost {
        let usage = Usage {
            input: self.usage.input.saturating_add(other.usage.input),
            output: self.usage.output.saturating_add(other.usage.output),
            ..Usage::default()
        };
        Cost { model: other.model, usage, usd: self.usd.into_iter().chain(other.usd).reduce(|a, b| a + b) }
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tokens", self.usage.input)?;
        self.usd.map_or(Ok(()), |usd| write!(f, " (${usd:.6})"))
    }
}

impl Report {
    /// The ledger's entries for this report.
    pub fn records(&self, time: Millis) -> Vec<Record> {
        let Report { job, judge, latency_ms, asked, answered, .. } = *self;
        let outcome = format!("{judge} answered {answered} of {asked} in {latency_ms} ms");
        let (action, reason) = match &self.problem {
            Some(problem) => ("judge-failed", format!("{outcome}: {}", problem.explain(judge))),
            None => ("judge-answered", outcome),
        };
        let mut decision = Decision { time, job, action: action.into(), reason, detail: Map::new() };
        decision.with("judge", judge).with("latencyMs", latency_ms);
        if let Some(problem) = &self.problem {
            decision.with("fault", problem.fault);
        }
        let spend = self.cost.clone().map(|Cost { model, usage, usd }| {
            decision.with("judgeModel", &model).with("judgeUsage", usage).with("judgeUsd", usd);
            Record::Spend(Spend::new(time, Spender::Judge, model, usage, usd))
        });
        spend.into_iter().chain([Record::Decision(decision)]).collect()
    }
}
