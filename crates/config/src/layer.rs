//! One source of settings, as a list of checked assignments.

use crate::document::Document;
use crate::setting::{self, Setting};
use crate::{ConfigError, Environment};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::{Value, json};

/// A file with more unknown keys than this is some other file; naming them all helps nobody.
const MAX_WARNINGS: usize = 20;

/// Not `Debug`: the value may be a key.
#[derive(Clone)]
pub struct Assignment {
    pub setting: &'static Setting,
    pub value: Value,
    /// `file:line`, a variable, or wherever else it was written.
    pub place: String,
}

impl Assignment {
    pub fn new(key: &str, value: &Value, place: &str) -> Result<Assignment, ConfigError> {
        let setting = Setting::named(key)?;
        Ok(Assignment { setting, value: setting.check(value, place)?, place: place.into() })
    }
}

/// What a `bursar.jsonc` sets.
pub fn of_file(document: &Document, warnings: &mut Vec<String>) -> Result<Vec<Assignment>, ConfigError> {
    let mut reader = Reader { document, assignments: Vec::new(), warnings };
    if let Some(object) = document.object()? {
        reader.section("", object)?;
    }
    Ok(reader.assignments)
}

pub(crate) fn of_variables(
    environment: &Environment,
    warnings: &mut Vec<String>,
) -> Result<Vec<Assignment>, ConfigError> {
    let mut assignments = Vec::new();
    for variable in environment.names() {
        let Some((name, text)) = variable.strip_prefix("BURSAR_").zip(environment.var(variable)) else { continue };
        // Not every such variable is a setting, so only a near miss deserves a warning.
        if Setting::find(name).is_some() {
            assignments.push(Assignment::new(name, &json!(text), variable)?);
        } else if let Some(near) = setting::near_match(name).and_then(Setting::find) {
            warnings.push(format!("{variable} is no setting and is ignored; did you mean {}?", near.variable()));
        }
    }
    Ok(assignments)
}

struct Reader<'a> {
    document: &'a Document,
    assignments: Vec<Assignment>,
    warnings: &'a mut Vec<String>,
}

impl Reader<'_> {
    fn section(&mut self, prefix: &str, object: ast::Object) -> Result<(), ConfigError> {
        for property in object.properties.into_iter().filter(|property| property.name.as_str() != "$schema") {
            let key = format!("{prefix}{}", property.name.as_str());
            let start = property.value.start();
            let place = || self.document.place(start);
            if Setting::find(&key).is_some() {
                self.assign(Assignment::new(&key, &property.value.into(), &place())?)?;
            } else if let Some(first) = Setting::under(&key).next() {
                let ast::Value::Object(section) = property.value else {
                    let remedy = format!("write an object of settings such as `{}`", first.key);
                    return Err(ConfigError::new(place(), format_args!("`{key}` is a section"), remedy));
                };
                self.section(&format!("{key}."), section)?;
            } else if self.warnings.len() < MAX_WARNINGS {
                let suggestion = setting::suggestion(&key);
                let key = key.escape_debug().to_string();
                self.warnings.push(format!("{}: `{key:.80}` is no setting and is ignored; {suggestion}", place()));
            } else {
                let problem = format!("has more than {MAX_WARNINGS} unknown keys");
                return Err(ConfigError::new(place(), problem, "check that the file is meant for bursar"));
            }
        }
        Ok(())
    }

    fn assign(&mut self, new: Assignment) -> Result<(), ConfigError> {
        match self.assignments.iter().find(|old| old.setting.key == new.setting.key) {
            None => self.assignments.push(new),
            Some(old) if old.value == new.value => {}
            Some(old) => {
                let problem = format!("`{}` has another value at {}", new.setting.key, old.place);
                return Err(ConfigError::new(new.place, problem, "remove one of the two"));
            }
        }
        Ok(())
    }
}
