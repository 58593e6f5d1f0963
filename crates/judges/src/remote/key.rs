//! Finds a judge's key.

use crate::problem::{Fault, Problem};
use bursar_protocol::config::Secret;
use encoding_rs_io::DecodeReaderBytes;
use std::fs::File;
use std::io::{BufRead, BufReader};

/// The names that TypeSafe's SDK and the older plugins read, in their order.
const TYPESAFE_VARIABLES: [&str; 3] = ["JEV_API_KEY", "JEV_KEY", "TYPESAFE_API_KEY"];
const KEY_FILE: &str = ".config/opencode/opencode-jev-orchestrator.key";
const ENV_FILE: &str = ".config/opencode/.env";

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
        let in_key_file = || {
            let mut lines = BufReader::new(open(KEY_FILE)?).lines().map_while(Result::ok);
            lines.find_map(|line| Key::new(line.split('#').next()?, format!("~/{KEY_FILE}")))
        };
        let in_env_file = |name: &str| {
            let (_, secret) = dotenvy::from_read_iter(open(ENV_FILE)?).flatten().find(|(found, _)| found == name)?;
            Key::new(&secret, format!("{name} in ~/{ENV_FILE}"))
        };
        let in_environment = TYPESAFE_VARIABLES.into_iter().find_map(Key::from_variable);
        in_environment.or_else(in_key_file).or_else(|| TYPESAFE_VARIABLES.into_iter().find_map(in_env_file))
    }
}

/// An environment variable, unless it is blank.
pub fn variable(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}

fn open(under_home: &str) -> Option<DecodeReaderBytes<File, Vec<u8>>> {
    let file = File::open(std::env::home_dir()?.join(under_home)).ok()?;
    Some(encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).bom_override(true).build(file))
}
