//! fast-jev-compaction-opencode: the options of its entry in OpenCode's config.

use super::{Connection, Inherited, Key, OPENCODE_FILES, OPENCODE_LISTS, entry_parts, opencode_folder, text};
use crate::document::Document;
use crate::{ConfigError, Environment};
use bursar_protocol::config::Job;
use serde_json::{Value, json};
use std::path::Path;

pub(super) const NAME: &str = "fast-jev-compaction";

const LOCAL: [(&str, &str); 4] = [
    ("/localBaseUrl", "local.url"),
    ("/localModel", "local.model"),
    ("/localConcurrency", "local.concurrency"),
    ("/localContextTokens", "local.contextTokens"),
];

pub(super) fn of_user(inherited: &mut Inherited, environment: &Environment) -> Result<(), ConfigError> {
    for file in OPENCODE_FILES.iter().rev().map(|name| opencode_folder(environment).join(name)) {
        // A fault in a config that does not name the plugin is for the host to report.
        let Some(document) = Document::read(&file).ok().filter(|document| document.text.contains(NAME)) else {
            continue;
        };
        let config = document.value()?;
        let entries = OPENCODE_LISTS.iter().filter_map(|list| config[list].as_array()).flatten();
        let mut parts = entries.filter_map(entry_parts);
        if let Some((_, options)) = parts.find(|(spec, _)| spec.contains(NAME) && !spec.starts_with('-')) {
            inherited.files.push(file.clone());
            return carry_over(inherited, environment, options, &file);
        }
    }
    Ok(())
}

fn carry_over(
    inherited: &mut Inherited,
    environment: &Environment,
    options: &Value,
    file: &Path,
) -> Result<(), ConfigError> {
    inherited.rename(options, file, &[("/preserveRecentMessages", "compact.pin")]);
    let backend = text(&options["backend"]).unwrap_or_default().to_lowercase();
    if let "local" | "systemone" = backend.as_str() {
        let key = key(&options["localApiKey"], environment, file)?;
        inherited.assign("compact.judge", &json!("local"), file);
        inherited.rename(options, file, &LOCAL);
        inherited.assign_key("local", key, file);
        if backend == "local" {
            inherited.assign("local.model", &json!("jev-style-qwen3.5-2b-decision-mlx"), file);
        } else {
            inherited.assign("local.server", &json!("jev-style"), file);
            inherited.assign("local.url", &json!("http://127.0.0.1:1234/v1"), file);
        }
        return Ok(());
    }
    let key = key(&options["apiKey"], environment, file)?;
    let key = key.or_else(|| Key::in_variables(environment, &["TYPESAFE_API_KEY"]));
    if key.is_some() {
        let connection = Connection { url: text(&options["baseUrl"]), model: text(&options["model"]), key };
        inherited.connect(Job::Compact, connection, file);
        inherited.rename(options, file, &[("/maxRequestTokens", "jev.maxRequestTokens")]);
    }
    Ok(())
}

/// OpenCode fills in `{env:NAME}` and `{file:PATH}` before a plugin sees its options.
fn key(option: &Value, environment: &Environment, file: &Path) -> Result<Option<Key>, ConfigError> {
    let Some(key) = text(option) else { return Ok(None) };
    Ok(Some(match key.strip_suffix('}').and_then(|key| key.split_once(':')) {
        Some(("{env", name)) => Key::Variable(name.into()),
        Some(("{file", path)) => {
            let path = path.strip_prefix("~/").map_or(file.with_file_name("").join(path), |p| environment.home.join(p));
            Key::Text(Document::read(&path)?.text)
        }
        _ => Key::Text(key.into()),
    }))
}
