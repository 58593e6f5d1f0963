//! The protocols that a query can be put in.

pub mod host;
pub mod letter;
pub mod llama;
pub mod system_one;
mod verdict;

use super::query::{Query, Reply};
use super::wait::Wait;
use crate::problem::Problem;
use crate::report::Cost;
use bursar_engine::text::one_line;
use bursar_protocol::transcript::Usage;
use serde_json::Value;

pub trait Backend: Send + Sync {
    /// The model, the address and where the key comes from.
    fn describe(&self) -> String;

    fn ask(&self, query: &Query, wait: &Wait) -> Result<Reply, Problem>;

    /// It works only inside a host, and there is none here.
    fn lacks_host(&self) -> bool {
        false
    }
}

/// The unpriced cost of `reply`, whose token counts are at the two JSON pointers.
fn cost(reply: &Value, asked_model: &str, [input, output]: [&str; 2]) -> Cost {
    let count = |place| reply.pointer(place).and_then(Value::as_u64).and_then(|n| n.try_into().ok()).unwrap_or(0);
    Cost {
        model: one_line(reply["model"].as_str().unwrap_or(asked_model), 80),
        usage: Usage { input: count(input), output: count(output), ..Usage::default() },
        usd: None,
    }
}
