//! Finds a judge's key.

use crate::problem::{Fault, Problem};
use bursar_config::{Environment, older};
use bursar_protocol::config::Secret;

#[derive(Clone)]
pub struct Key {
    pub secret: String,
    /// A setting, a variable or a file.
    pub source: String,
}

impl Key {
    fn new(secret: &str, source: impl Into<String>) -> Option<Key> {
        let secret = secret.trim();
        (!secret.is_empty()).then(|| Key { secret: secret.into(), source: source.into() })
    }

    pub fn from_variable(name: &str) -> Option<Key> {
        Key::new(&variable(name)?, name)
    }

    /// The key that a section of the settings gives, itself or by naming a variable.
    pub fn configured(section: &str, key: Option<&Secret>, name: Option<&str>) -> Result<Option<Key>, Problem> {
        let written = key.and_then(|key| Key::new(&key.0, format!("`{section}.apiKey`")));
        // The name is not repeated, in case it is the key itself.
        let unset = || Fault::Setup.because(format!("the variable that `{section}.apiKeyEnv` names is not set"));
        written.map(Ok).or_else(|| name.map(|name| Key::from_variable(name).ok_or_else(unset))).transpose()
    }

    /// A key for TypeSafe, from wherever its SDK or the older plugins look.
    pub fn typesafe() -> Option<Key> {
        let (secret, source) = older::typesafe_key(&Environment::of_process().ok()?)?;
        Key::new(&secret, source)
    }
}

/// An environment variable, unless it is blank.
pub fn variable(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}
