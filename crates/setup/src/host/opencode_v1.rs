use super::{OWN_COMMAND, Survey, model, process};
use crate::site::Site;
use bursar_config::Environment;
use bursar_config::document::Document;
use serde_json::{Deserializer, Value};
use std::path::Path;

/// The host adds this to a config file that lacks it.
const SCHEMA_LINE: &str = "\n  \"$schema\": \"https://opencode.ai/config.json\",";

/// Leaves the user's config files as they were.
pub(super) fn survey(program: &Path, environment: &Environment) -> Result<Survey, String> {
    let before: Vec<_> =
        Site::Opencode.config_files(environment).iter().flat_map(|file| Document::read(file)).collect();
    let survey = ask(program);
    for document in before.iter().filter(|document| !document.text.contains("$schema")) {
        let is_stamped = |text: &str| {
            text.split_once(SCHEMA_LINE).is_some_and(|(a, b)| [a, b].concat() == document.text.trim_start())
        };
        if Document::read(&document.path).is_ok_and(|now| is_stamped(&now.text)) {
            document.save(&document.text).map_err(|error| error.to_string())?;
        }
    }
    survey
}

fn ask(program: &Path) -> Result<Survey, String> {
    // This is the config as the plugins' hooks have left it.
    let config = objects(&process::output(program, &["debug", "config"], "")?).next().unwrap_or_default();
    let listing = process::output(program, &["models", "--verbose"], "")?;
    Ok(Survey {
        models: objects(&listing).filter_map(|entry| model(&entry)).collect(),
        default_model: config["model"].as_str().map(String::from),
        has_plugin: config["command"][OWN_COMMAND].is_object(),
    })
}

/// The JSON objects that start a line, among other text.
fn objects(text: &str) -> impl Iterator<Item = Value> {
    let starts = text.match_indices('{').map(|(at, _)| at).filter(|&at| at == 0 || text[..at].ends_with('\n'));
    starts.filter_map(|at| Deserializer::from_str(&text[at..]).into_iter().next()?.ok())
}
