//! Changes to the user's file that leave the rest of it as it was typed.

use crate::document::{Document, input};
use crate::older::{self, Inherited};
use crate::setting::fold;
use crate::{Assignment, ConfigError, Environment};
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp};
use serde_json::json;
use std::fmt;
use std::fs::File;
use std::path::PathBuf;

/// A saved change. It displays as one sentence for the user, never with a key in it.
pub struct Saved {
    /// The setting that was named comes first.
    pub assignments: Vec<Assignment>,
    pub file: PathBuf,
}

/// Checks one dotted key and its value, as typed, and saves it in the user's file.
pub fn set(environment: &Environment, key: &str, value: &str) -> Result<Saved, ConfigError> {
    let typed = older::set_command(key, value).unwrap_or_else(|| vec![(key, json!(value))]);
    let checked = typed.iter().map(|(key, value)| Assignment::new(key, value, "not saved"));
    let saved = Saved { assignments: checked.collect::<Result<_, _>>()?, file: environment.paths().config_file };
    let _turn = wait_for_turn(environment);
    let document = Document::read(&saved.file)?;
    // Once the file exists the older plugins' settings no longer apply, so it starts with them.
    let mut assignments = if document.exists { Vec::new() } else { Inherited::of_user(environment).assignments };
    assignments.extend_from_slice(&saved.assignments);
    document.save(&with_settings(&document, &assignments)?)?;
    Ok(saved)
}

/// The document's text with these settings made, each where the file already spells it.
pub fn with_settings(document: &Document, assignments: &[Assignment]) -> Result<String, ConfigError> {
    let tree = document.tree()?;
    let root = tree.object_value_or_set();
    for Assignment { setting, value, .. } in assignments {
        let written = properties(&root, &fold(&setting.key));
        for property in &written {
            property.set_value(input(value));
        }
        if written.is_empty() {
            let (sections, name) = setting.key.rsplit_once('.').unwrap_or(("", &setting.key));
            let section = sections.split_terminator('.').fold(root.clone(), |object, name| {
                let found = properties(&object, &fold(name)).pop();
                found.unwrap_or_else(|| object.append(name, CstInputValue::Object(Vec::new()))).object_value_or_set()
            });
            section.append(name, input(value));
        }
    }
    Ok(tree.to_string())
}

/// Every property, at any depth, whose path folds to `key`.
fn properties(object: &CstObject, key: &str) -> Vec<CstObjectProp> {
    let within = |property: CstObjectProp| match key.strip_prefix(&fold(&property.decoded_name()?))? {
        "" => Some(vec![property]),
        rest => Some(properties(&property.object_value()?, rest)),
    };
    object.properties().into_iter().filter_map(within).flatten().collect()
}

/// Keeps two hosts from overwriting each other's change. Where no lock is to be had, saving is still atomic.
fn wait_for_turn(environment: &Environment) -> Option<File> {
    let folder = environment.paths().config_file.parent()?.to_owned();
    std::fs::create_dir_all(&folder).ok()?;
    let lock = File::open(folder).ok()?;
    lock.lock().ok().map(|()| lock)
}

impl fmt::Display for Saved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |Assignment { setting, value, .. }: &Assignment| match setting.is_secret() && !value.is_null() {
            true => format!("`{}`", setting.key),
            false => format!("`{}` as {}", setting.key, setting.shown(value)),
        };
        let parts: Vec<_> = self.assignments.iter().map(describe).collect();
        write!(f, "Saved {} in {}", parts.join(" and "), self.file.display())
    }
}
