use std::fmt::Display;

/// What is wrong, where, and what to do about it. It never holds a key.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}; {remedy}")]
pub struct ConfigError {
    /// A file with its line, a variable or a setting.
    pub place: String,
    pub problem: String,
    pub remedy: String,
}

impl ConfigError {
    pub fn new(place: impl Display, problem: impl Display, remedy: impl Display) -> ConfigError {
        ConfigError { place: place.to_string(), problem: problem.to_string(), remedy: remedy.to_string() }
    }
}
