//! The three plugins that bursar replaces: where they are registered, and their settings in bursar's terms.

mod compaction;
mod orchestrator;
mod thinking_router;

pub use orchestrator::typesafe_key;
pub(crate) use thinking_router::set_command;

use crate::document::Document;
use crate::{Assignment, ConfigError, Environment};
use bursar_protocol::config::Job;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// A part of each plugin's name, as a package, a repository or a folder.
const NAMES: [&str; 4] = [orchestrator::NAME, compaction::NAME, "pi-thinking-router-jev", "pi-jev-router"];

/// What the older plugins' files say. A fault in one of them costs a note, never the start.
#[derive(Default)]
pub struct Inherited {
    pub assignments: Vec<Assignment>,
    pub files: Vec<PathBuf>,
    /// What could not be carried over.
    pub notes: Vec<String>,
}

/// How one plugin reaches Jev.
struct Connection<'a> {
    url: Option<&'a str>,
    model: Option<&'a str>,
    key: Option<Key>,
}

enum Key {
    Text(String),
    Variable(String),
}

/// The older plugin that a package name, address or path stands for.
pub fn named_by(spec: &str) -> Option<&'static str> {
    let spec = spec.to_lowercase();
    NAMES.into_iter().find(|name| spec.contains(name))
}

/// The package and options of an entry in a host's list of plugins, in any of the hosts' forms.
pub fn entry_parts(entry: &Value) -> Option<(&str, &Value)> {
    let spec = [entry, &entry[0], &entry["package"], &entry["source"]].into_iter().find_map(Value::as_str)?;
    Some((spec, if entry.is_array() { &entry[1] } else { &entry["options"] }))
}

/// OpenCode's folder of user settings, on every system.
pub fn opencode_folder(environment: &Environment) -> PathBuf {
    environment.folder("XDG_CONFIG_HOME", ".config").join("opencode")
}

pub const OPENCODE_FILES: [&str; 3] = ["config.json", "opencode.json", "opencode.jsonc"];
pub const OPENCODE_LISTS: [&str; 2] = ["plugin", "plugins"];

impl Inherited {
    pub fn of_user(environment: &Environment) -> Inherited {
        let mut inherited = Inherited::default();
        for read in [orchestrator::of_user, compaction::of_user, thinking_router::of_user] {
            let result = read(&mut inherited, environment);
            inherited.note_fault(result);
        }
        inherited
    }

    pub(crate) fn of_project(folder: &Path) -> Inherited {
        let mut inherited = Inherited::default();
        let result = orchestrator::of_project(&mut inherited, folder);
        inherited.note_fault(result);
        inherited
    }

    /// The file's object, or null if there is no such file.
    fn read(&mut self, path: &Path) -> Result<Value, ConfigError> {
        let document = Document::read(path)?;
        self.files.extend(document.exists.then(|| path.into()));
        document.value()
    }

    /// The first plugin to set a key keeps it.
    fn assign(&mut self, key: &str, value: &Value, file: &Path) {
        if !value.is_null() && self.value(key).is_none() {
            let result = Assignment::new(key, value, &file.display().to_string());
            let result = result.map(|assignment| self.assignments.push(assignment));
            self.note_fault(result);
        }
    }

    /// Carries settings over by JSON pointer.
    fn rename(&mut self, settings: &Value, file: &Path, names: &[(&str, &str)]) {
        for (pointer, key) in names {
            self.assign(key, &in_own_unit(key, settings.pointer(pointer).unwrap_or(&Value::Null)), file);
        }
    }

    /// Gives a job to Jev. There is one `jev` section, and one service's key must never go to another.
    fn connect(&mut self, job: Job, connection: Connection, file: &Path) {
        let url = connection.url.filter(|url| !url.starts_with("https://api.typesafe.ai/"));
        let taken = self.assignments.iter().any(|assignment| assignment.value == "jev");
        if taken && self.value("jev.url").and_then(Value::as_str) != url {
            let file = file.display();
            self.notes
                .push(format!("{file}: another plugin names a different Jev, so `{job}` uses the embedded judge"));
            return;
        }
        self.assign(&format!("{job}.judge"), &json!("jev"), file);
        self.assign("jev.url", &json!(url), file);
        self.assign("jev.model", &json!(connection.model), file);
        if self.value("jev.apiKey").or(self.value("jev.apiKeyEnv")).is_none() {
            self.assign_key("jev", connection.key, file);
        }
    }

    fn assign_key(&mut self, section: &str, key: Option<Key>, file: &Path) {
        match key {
            Some(Key::Text(key)) => self.assign(&format!("{section}.apiKey"), &json!(key), file),
            Some(Key::Variable(name)) => self.assign(&format!("{section}.apiKeyEnv"), &json!(name), file),
            None => {}
        }
    }

    fn value(&self, key: &str) -> Option<&Value> {
        self.assignments.iter().find(|assignment| assignment.setting.key == key).map(|assignment| &assignment.value)
    }

    fn note_fault(&mut self, result: Result<(), ConfigError>) {
        self.notes.extend(result.err().map(|error| format!("{error} (until then it is ignored)")));
    }
}

impl Key {
    fn in_variables(environment: &Environment, names: &[&str]) -> Option<Key> {
        names.iter().find(|name| environment.var(name).is_some()).map(|&name| Key::Variable(name.into()))
    }
}

/// The older plugins count all times in milliseconds.
fn in_own_unit(key: &str, value: &Value) -> Value {
    let millis = value.as_f64().or_else(|| text(value)?.parse().ok()).filter(|_| key.ends_with("Seconds"));
    millis.map_or_else(|| value.clone(), |millis: f64| json!((millis / 1000.0).ceil()))
}

/// A string that is not blank.
fn text(value: &Value) -> Option<&str> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty())
}
