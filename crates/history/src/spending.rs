//! What a saved session was billed for. Reading this passes over the conversation, so it is quick.

use bursar_protocol::Millis;
use bursar_protocol::transcript::Usage;
use bursar_protocol::wire::Format;

#[derive(Clone, Debug, PartialEq)]
pub struct Spending {
    pub id: String,
    pub format: Format,
    pub directory: String,
    /// For a child, the session that started it.
    pub parent: Option<String>,
    pub created: Millis,
    /// Where the host records it. Elsewhere a fork shows by requests older than itself.
    pub is_fork: bool,
    /// Also those on abandoned branches, and a fork's copies of its origin's.
    pub requests: Vec<Billed>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Billed {
    pub time: Millis,
    /// `provider/model`.
    pub model: String,
    pub usage: Usage,
    /// As the host reckoned it: zero where it knew no price.
    pub usd: f64,
    pub by_child: bool,
}

impl Billed {
    pub(crate) fn of(time: Option<Millis>, model: Option<String>, usage: Usage, usd: Option<f64>) -> Option<Billed> {
        let model = model.unwrap_or_else(|| "unknown".into());
        Some(Billed { time: time?, model, usage, usd: usd.unwrap_or(0.0), by_child: false })
    }
}
