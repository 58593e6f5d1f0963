//! The variables and folders of one user. They are passed in, so that a test can be another user.

use crate::ConfigError;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

pub(crate) const FILE_NAME: &str = "bursar.jsonc";

/// Not `Debug`: the variables hold keys.
#[derive(Clone)]
pub struct Environment {
    pub home: PathBuf,
    variables: BTreeMap<String, OsString>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Paths {
    /// The user's `bursar.jsonc`, which need not exist.
    pub config_file: PathBuf,
    /// Holds the store and the installed adapters.
    pub data_dir: PathBuf,
}

impl Environment {
    pub fn of_process() -> Result<Environment, ConfigError> {
        let home = std::env::home_dir().filter(|home| home.is_absolute());
        let home = home.ok_or_else(|| ConfigError::new("HOME", "there is no home folder", "set it to a full path"))?;
        let named = std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
        Ok(named.fold(Environment::new(home), |environment, (name, value)| environment.with(&name, value)))
    }

    /// A user with this home folder and no variables.
    pub fn new(home: impl Into<PathBuf>) -> Environment {
        Environment { home: home.into(), variables: BTreeMap::new() }
    }

    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Environment {
        // Windows ignores the case of names, and calls one of them `Path`.
        self.variables.insert(if cfg!(windows) { name.to_uppercase() } else { name.to_owned() }, value.into());
        self
    }

    /// A variable's trimmed value. A blank one counts as unset.
    pub fn var(&self, name: &str) -> Option<&str> {
        Some(self.variables.get(name)?.to_str()?.trim()).filter(|value| !value.is_empty())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.variables.keys().map(String::as_str)
    }

    /// The folder that a variable names, or else `default` under the home folder. As the XDG specification asks, a
    /// relative path is ignored.
    pub fn folder(&self, name: &str, default: &str) -> PathBuf {
        let named = self.variables.get(name).map(PathBuf::from).filter(|path| path.is_absolute());
        named.unwrap_or_else(|| self.home.join(default))
    }

    pub fn paths(&self) -> Paths {
        let (config, data) = match cfg!(windows) {
            true => (self.folder("APPDATA", r"AppData\Roaming"), self.folder("LOCALAPPDATA", r"AppData\Local")),
            false => (self.folder("XDG_CONFIG_HOME", ".config"), self.folder("XDG_DATA_HOME", ".local/share")),
        };
        Paths { config_file: config.join("bursar").join(FILE_NAME), data_dir: data.join("bursar") }
    }
}
