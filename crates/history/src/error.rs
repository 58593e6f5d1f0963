pub const KNOWN_FORMATS: &str = "give a Pi session file, the output of `opencode export` (V1) or \
    `opencode session export` (V2), or JSON lines of the form {\"id\": ..., \"events\": [...]}";

#[derive(Clone, Debug, thiserror::Error)]
#[error("{place}: {problem}\nhint: {remedy}")]
pub struct ReadError {
    /// The file, and the line where there is one.
    pub place: String,
    pub problem: String,
    pub remedy: &'static str,
}
